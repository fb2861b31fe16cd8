"""What a home of some size and place usually fetches, roughly and without a model."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from skhousing._utils.columns import stored_kind, to_numbers
from skhousing.schema import names
from skhousing.schema.quantities import is_size

_PROBE = 5000  # rows
# A size serves to judge prices if enough sales have it, and prices rise with it.
_MIN_FILLED, _MIN_CORRELATION = 0.25, 0.3
_WORTH_OF_A_NAME = 0.15  # in correlation; the area of a garage has the name too
_PRIOR_SALES = 2  # at the wider average, which every group is taken to have
_MAX_RESIDUAL = 2.0  # in log price, so that one wild sale moves its group little


def find_floor_area(
    features: pd.DataFrame, prices: np.ndarray, by_values: bool = False
) -> str | None:
    """Name the floor area that prices follow most closely, if they follow any.

    Parameters
    ----------
    features : pandas.DataFrame
        The sales' features, without any that give the price away.
    prices : ndarray of shape (n_samples,)
        Their prices, or NaN.
    by_values : bool, default=False
        Consider any size but the land's, whatever its name.

    Returns
    -------
    name : str or None
        The column.
    """
    rows = np.flatnonzero(prices > 0)
    rows = rows[:: 1 + len(rows) // _PROBE]
    scores = {}
    for name, column in features.iloc[rows].items():
        if stored_kind(column) != "number" or names.of_land(name):
            continue
        sizes, named = to_numbers(column), names.is_floor_area(name)
        sizes, paid = sizes[sizes > 0], prices[rows][sizes > 0]
        if len(sizes) <= _MIN_FILLED * len(rows) or not (
            np.ptp(sizes) and np.ptp(paid)
        ):
            continue
        if named or (by_values and is_size(sizes, np.ones(len(sizes)))):
            related = pd.Series(sizes).corr(pd.Series(paid), method="spearman")
            if related > _MIN_CORRELATION:
                scores[name] = related + _WORTH_OF_A_NAME * named
    return max(scores, key=scores.__getitem__, default=None)


def usual_prices(
    prices: np.ndarray, sizes: np.ndarray, groupings: Sequence[np.ndarray]
) -> np.ndarray:
    """Estimate each row's price from its size, then from the averages of its groups.

    Only the rows with a price count. Sizes are relative to the usual home's. Each
    grouping has a code for each row, or -1. It is NaN where no like row has a price.
    """
    usual = np.full(len(prices), np.nan)
    # Land and garages, which have no size, would blur the prices of homes.
    for rows in (sizes == 0, sizes != 0):
        if np.isfinite(prices[rows]).any():
            usual[rows] = _fit(
                prices[rows], sizes[rows], [codes[rows] for codes in groupings]
            )
    return usual


def _fit(
    prices: np.ndarray, sizes: np.ndarray, groupings: Sequence[np.ndarray]
) -> np.ndarray:
    known = ~np.isnan(prices)
    logs, size = np.log(prices[known]), np.log(np.where(sizes > 0, sizes, 1))
    fitted = np.full(len(prices), np.median(logs))
    if variance := size[known] @ size[known]:
        slope = size[known] @ (logs - fitted[known]) / variance
        fitted += size * np.clip(slope, 0, 1)
    for codes in sorted(groupings, key=np.max):
        residuals = np.clip(logs - fitted[known], -_MAX_RESIDUAL, _MAX_RESIDUAL)
        sums = np.bincount(codes[known] + 1, residuals, codes.max() + 2)
        counts = np.bincount(codes[known] + 1, minlength=len(sums))
        fitted += (sums / (counts + _PRIOR_SALES))[codes + 1]
    return np.exp(fitted)
