"""Fit a regressor on some of the sales, and try it on the others."""

import warnings
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from skhousing._utils.frames import TableLike, take_rows
from skhousing._utils.meta import fit_rows, label_sales
from skhousing._utils.progress import Progress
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

    Only the ``kept`` rows that have weight are ``used`` as evidence. A row and its
    repeats are one sale, and so give one error, of their total weight.
    """

    regressor: BaseEstimator
    X: TableLike
    prices: np.ndarray
    params: Mapping[str, Any]
    table: pd.DataFrame
    schema: Schema
    weights: np.ndarray
    kept: np.ndarray
    progress: Progress

    def __post_init__(self) -> None:
        self.used = used = self.kept[self.weights[self.kept] > 0]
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

    def fit_all(self, n_splits: int) -> BaseEstimator:
        """Fit a clone of the regressor on all the kept rows, after some splits."""
        self.progress(f"Fitting {len(self.used):,} sales", n_splits, n_splits + 1)
        return fit_rows(self.regressor, self.X, self.prices, self.kept, self.params)

    def _fit_splits(
        self, splits: Sequence[Split]
    ) -> Iterator[tuple[BaseEstimator, np.ndarray, np.ndarray]]:
        """Yield each split's fitted regressor, its rows and the sales to try it on."""
        for number, (train, test) in enumerate(splits, start=1):
            message = f"Measuring the errors ({number} of {len(splits)})"
            self.progress(message, number - 1, len(splits) + 1)
            # The fit on all the sales says whatever there is to warn of.
            with warnings.catch_warnings(action="ignore", category=ScreeningWarning):
                model = fit_rows(
                    self.regressor, self.X, self.prices, train, self.params
                )
            yield model, train, self.once(test)[:: 1 + len(test) // _MAX_ERRORS]

    def _weigh(self, rows: np.ndarray) -> np.ndarray:
        return self._totals[self._sales[rows]]

    def support(self, model: BaseEstimator, rows: np.ndarray) -> TrainingSupport:
        """Record what the rows that a model was fitted on support."""
        rows = self.once(rows)
        sales, log_prices = self.table.iloc[rows], np.log(self.prices[rows])
        support = TrainingSupport(sales, self.schema, log_prices)
        features = predict_with_uncertainty(model, take_rows(self.X, rows[:1]))[1]
        if "blank_error" not in features:
            support.keep_sales(sales, log_prices, self._weigh(rows))
        return support

    def predict_held_out(self, splits: Sequence[Split]) -> list[list[np.ndarray]]:
        """Return the values, prices and weights of each split's held-out sales."""
        found = []
        for model, _, test in self._fit_splits(splits):
            values = np.ravel(model.predict(take_rows(self.X, test))).astype(float)
            found.append(
                [values.clip(self.floor), self.prices[test], self._weigh(test)]
            )
        return found

    def hold_out(self, splits: Sequence[Split]) -> HeldOut:
        """Measure the errors in each split, with the features of their uncertainty."""
        return HeldOut.join([self._try(*one) for one in self._fit_splits(splits)])

    def _try(
        self, model: BaseEstimator, train: np.ndarray, test: np.ndarray
    ) -> HeldOut:
        homes = take_rows(self.X, test), self.table.iloc[test].reset_index(drop=True)
        features = assess(model, self.support(model, train), *homes, self.floor)[1]
        errors = np.log(self.prices[test]) - features["log_value"].to_numpy()
        return HeldOut(test, errors, self._weigh(test), features).without_market_error()
