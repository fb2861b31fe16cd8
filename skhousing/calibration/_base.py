"""What the estimators that learn from a regressor's held-out errors have in common."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator

from skhousing._utils.frames import TableLike
from skhousing._utils.meta import MetaRegressor, accept_weights, split_rows
from skhousing._utils.progress import Progress
from skhousing._utils.wrappers import is_frozen
from skhousing.calibration._splits import (
    Split,
    default_splits,
    restrict_splits,
    shuffled_splits,
)
from skhousing.calibration._trials import Trials
from skhousing.schema import Schema, fit_screened_schema, hand_down
from skhousing.valuation import HousePriceRegressor


class BaseCalibratedRegressor(MetaRegressor):
    """Base of the estimators that try a regressor on sales that it has not seen."""

    cv: Any
    random_state: Any
    verbose: bool
    schema_: Schema

    # Whether a large register's held-out period is cut to the sales that are needed.
    _has_short_periods = False

    def _default_regressor(self) -> BaseEstimator:
        return accept_weights(HousePriceRegressor())

    def _has_default_splits(self) -> bool:
        return isinstance(self.cv, int | np.integer | None)

    def _plan_trials(
        self,
        X: TableLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None,
        fit_params: Mapping[str, Any],
    ) -> tuple[Trials, list[Split]]:
        """Read and screen the sales, and choose those to hold out."""
        # A warning points past this method, fit and its decorator.
        table, prices, weights, kept = fit_screened_schema(
            self, X, y, sample_weight, stacklevel=5
        )
        schema = self.schema_
        given = None if sample_weight is None else weights
        params, split_params = self._route(given, fit_params)
        trials = Trials(
            hand_down(schema, self._get_regressor()),
            schema.align(X),
            prices,
            params,
            table,
            schema,
            weights,
            kept,
            Progress(self.verbose),
        )
        if self._has_default_splits():
            splits = self._default_splits(table, prices, trials.once(trials.used))
            return trials, [(trials.with_repeats(a), b) for a, b in splits]
        chosen = split_rows(self.cv, table, prices, None, **split_params)
        return trials, restrict_splits(chosen, trials.used)

    def _default_splits(
        self, table: pd.DataFrame, prices: np.ndarray | None, used: np.ndarray
    ) -> list[Split]:
        """Split the rows in ``used`` by date, or else at random."""
        sales, n_splits = table.iloc[used], None if self.cv is None else int(self.cv)
        paid = None if prices is None else prices[used]
        if is_frozen(self._get_regressor()):
            # It has seen none of these sales. Folds are still needed, so that a sale is
            # not counted among its own neighbours.
            splits = shuffled_splits(sales, paid, n_splits, self.random_state)
        else:
            splits = default_splits(
                sales,
                paid,
                self.schema_,
                n_splits,
                self.random_state,
                short_periods=self._has_short_periods,
            )
        return [(used[train], used[test]) for train, test in splits]
