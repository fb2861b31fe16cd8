"""Fit a regressor on some of the sales, and try it on the others."""

import warnings
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from skhousing._utils.frames import TableLike, take_rows
from skhousing._utils.meta import fit_rows, label_sales
from skhousing.base import predict_with_uncertainty
from skhousing.calibration._held_out import HeldOut
from skhousing.calibration._splits import Split
from skhousing.calibration._support import TrainingSupport
from skhousing.schema import Schema, ScreeningWarning

_MAX_ERRORS = 50_000  # from each split; more would only take longer


def assess(
    model: BaseEstimator,
    support: TrainingSupport,
    X: TableLike,
    table: pd.DataFrame,
    floor: float,
) -> tuple[np.ndarray, pd.DataFrame]:
    """Return a model's prices, and every feature of their uncertainty."""
    prices, of_model = predict_with_uncertainty(model, X)
    features = support.uncertainty_features(table, of_model.astype(float))
    return prices, features.assign(log_value=np.log(prices.clip(floor)))


@dataclass
class Trials:
    """A regressor with the arguments of its ``fit``, and the table that X reads as.

    Only the rows in ``used`` are evidence. A row and its repeats are one sale, and so
    give one error, of their total weight.
    """

    regressor: BaseEstimator
    X: TableLike
    prices: np.ndarray
    params: Mapping[str, Any]
    table: pd.DataFrame
    schema: Schema
    weights: np.ndarray
    used: np.ndarray

    def __post_init__(self) -> None:
        used = self.used
        # A regressor in currency may go below zero, where there is no log.
        self.floor = float(self.prices[used].min() / 2)
        self._sales = np.full(len(self.table), -1)
        self._sales[used] = label_sales(self.table.iloc[used], self.prices[used])
        totals = np.bincount(self._sales[used], self.weights[used])
        self._totals = totals / totals.mean()

    def once(self, rows: np.ndarray) -> np.ndarray:
        """Keep the first row of each sale."""
        rows = rows[self._sales[rows] >= 0]
        return rows[np.sort(np.unique(self._sales[rows], return_index=True)[1])]

    def with_repeats(self, rows: np.ndarray) -> np.ndarray:
        """Invert :meth:`once`."""
        return np.flatnonzero(np.isin(self._sales, self._sales[rows]))

    def fit(self, rows: np.ndarray) -> tuple[BaseEstimator, TrainingSupport]:
        """Fit a clone of the regressor on some rows, and record what they support."""
        model = fit_rows(self.regressor, self.X, self.prices, rows, self.params)
        rows = self.once(rows)
        sales, log_prices = self.table.iloc[rows], np.log(self.prices[rows])
        support = TrainingSupport(sales, self.schema, log_prices)
        features = predict_with_uncertainty(model, take_rows(self.X, rows[:1]))[1]
        if "blank_error" not in features:
            support.keep_sales(sales, log_prices, self._totals[self._sales[rows]])
        return model, support

    def hold_out(self, splits: Iterable[Split]) -> HeldOut:
        """Measure the errors in each split."""
        # The fit on all the sales says whatever there is to warn of.
        with warnings.catch_warnings(action="ignore", category=ScreeningWarning):
            return HeldOut.join([self._try(*split) for split in splits])

    def _try(self, train: np.ndarray, test: np.ndarray) -> HeldOut:
        test = self.once(test)[:: 1 + len(test) // _MAX_ERRORS]
        homes = take_rows(self.X, test), self.table.iloc[test].reset_index(drop=True)
        features = assess(*self.fit(train), *homes, self.floor)[1]
        errors = np.log(self.prices[test]) - features["log_value"].to_numpy()
        weights = self._totals[self._sales[test]]
        return HeldOut(test, errors, weights, features).without_market_error()
