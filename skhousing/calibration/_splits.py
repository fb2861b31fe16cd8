"""Which sales to hold out, so as to measure a model's errors."""

from collections.abc import Iterable
from itertools import islice
from math import ceil
from typing import Any

import numpy as np
import pandas as pd

from skhousing._utils.meta import split_rows
from skhousing.model_selection import SaleDateSplit
from skhousing.schema import Schema

Split = tuple[np.ndarray, np.ndarray]

# This many errors put the coverage of a 90% range within about half a point.
_ENOUGH_ERRORS = 4000
# Each period is a share of the sales. By default the earliest leaves half to train on,
# and however many are asked for, they leave a quarter.
_PERIOD, _MAX_PERIODS, _MAX_HELD_OUT = 1 / 6, 3, 0.75
_N_FOLDS, _N_CLUSTER_FOLDS = 5, 4
# From this many sales, one refit gave as good ranges on validation periods as several.
# It holds out about this many of them, but from a sixth to a third.
_MANY_SALES, _ERRORS_OF_ONE_REFIT, _LONGEST_PERIOD = 9000, 6000, 1 / 3


def period_share(n_sales: int, short: bool) -> float:
    """Return the share of the sales in a period. A short one has just enough."""
    return min(_PERIOD, _ENOUGH_ERRORS / n_sales) if short else _PERIOD


def default_splits(
    table: pd.DataFrame,
    prices: np.ndarray | None,
    schema: Schema,
    n_splits: int | None,
    random_state: Any,
    short_periods: bool = False,
) -> list[Split]:
    """Hold out the latest periods or, without dates, some shuffled folds."""
    share = period_share(len(table), short_periods)
    refit_once = not (n_splits or short_periods) and len(table) >= _MANY_SALES
    if refit_once:
        share = np.clip(_ERRORS_OF_ONE_REFIT / len(table), _PERIOD, _LONGEST_PERIOD)
    if (n_days := schema.count_days(table)) > 1:
        needed = 1 if refit_once else ceil(_ENOUGH_ERRORS / _PERIOD / len(table))
        wanted = n_splits or min(_MAX_PERIODS, needed)
        splitter = SaleDateSplit(
            min(wanted, n_days - 1),
            date_column=schema.date_column,
            test_size=min(float(share), _MAX_HELD_OUT / wanted),
        )
        return list(splitter.split(table))
    if refit_once:
        return [next(split_rows(round(1 / share), table, prices, random_state))]
    wanted = n_splits or ceil(_N_FOLDS * _ENOUGH_ERRORS / len(table))
    return list(islice(shuffled_splits(table, prices, n_splits, random_state), wanted))


def shuffled_splits(
    table: pd.DataFrame,
    prices: np.ndarray | None,
    n_splits: int | None,
    random_state: Any,
) -> list[Split]:
    """Hold out every sale once, together with any repeats of it."""
    return list(split_rows(max(_N_FOLDS, n_splits or 0), table, prices, random_state))


def restrict_splits(splits: Iterable[Split], rows: np.ndarray) -> list[Split]:
    """Keep only some rows in each split, and drop any split that loses a side."""
    kept = [(np.intersect1d(a, rows), np.intersect1d(b, rows)) for a, b in splits]
    return [(train, test) for train, test in kept if len(train) and len(test)]


def cluster_splits(labels: np.ndarray) -> list[Split]:
    """Hold out every cluster once, whole. Rows that are in none are never held out."""
    folds = labels % _N_CLUSTER_FOLDS
    held_out = ((folds == fold) & (labels >= 0) for fold in range(_N_CLUSTER_FOLDS))
    return [(np.flatnonzero(~one), np.flatnonzero(one)) for one in held_out]
