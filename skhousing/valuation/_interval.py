"""Conformal price ranges around any regressor."""

from collections.abc import Iterable
from itertools import islice
from math import ceil
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, clone
from sklearn.model_selection import check_cv
from sklearn.utils.validation import check_is_fitted

from skhousing._utils.columns import column_kinds
from skhousing._utils.frames import (
    TableLike,
    as_table,
    check_table,
    index_of,
    input_names,
    take_rows,
)
from skhousing._utils.meta import PriceMetaRegressor, accept_weights, split_rows
from skhousing._utils.places import read_points
from skhousing._utils.roles import (
    complete_homes,
    count_dates,
    find_date,
    find_roles,
    is_auto,
    model_roles,
    named_in,
    role_params,
)
from skhousing._utils.validation import check_fraction, check_prices, check_weights
from skhousing.model_selection import SaleDateSplit
from skhousing.valuation._asking import judge_asking_prices, split_asking_prices
from skhousing.valuation._evidence import Evidence
from skhousing.valuation._regressor import HousePriceRegressor
from skhousing.valuation._spread import Spread, assess

_PERIOD = 1 / 6  # of the sales
_ENOUGH_ERRORS = 4000
_MAX_ERRORS = 50_000
# Markets do what they have not done before. On validation periods of dated markets,
# errors ran this much larger than in the periods that had calibrated them.
_SURPRISE = 1.05


class PriceIntervalRegressor(PriceMetaRegressor):
    """Give any regressor's prices a range, at a confidence level chosen later.

    Copies of the regressor are fitted on earlier sales and tested on later ones, or
    on random folds where there are no dates. Their errors, each divided by the size
    expected for that home, set the range (normalised conformal prediction). Ranges
    are wider for unusual homes, thin or volatile areas, and dates further ahead.
    Predictions come from a copy fitted on all the sales.

    Parameters
    ----------
    regressor : estimator, default=None
        Takes X and prices in currency. None means a
        :class:`~skhousing.HousePriceRegressor`.
    cv : int, cross-validation generator or iterable, default=None
        The held-out sales. None takes up to three periods of a sixth each, or five
        shuffled folds, stopping at about 4,000 sales. A number sets how many.
    date_column, coordinate_columns, coordinate_units, id_column : default="auto"
        As for :class:`~skhousing.HousePriceRegressor`. "auto" follows the regressor,
        and a regressor's own "auto" follows these.
    random_state : int, RandomState instance or None, default=0
        Shuffles the folds.

    Attributes
    ----------
    regressor_ : estimator
        The regressor, fitted on all the sales.
    scores_ : ndarray
        The held-out log errors over their expected sizes, in order.
    column_roles_ : dict
        The columns that were chosen, under the names of these parameters.
    n_features_in_ : int
        Number of columns seen during ``fit``.
    feature_names_in_ : ndarray of shape (`n_features_in_`,)
        Their names, when X is a frame with text column names.

    Examples
    --------
    >>> from skhousing import MarketIndexRegressor, PriceIntervalRegressor
    >>> from skhousing.datasets import make_house_sales
    >>> X, y = make_house_sales(1000, random_state=0)
    >>> model = PriceIntervalRegressor(MarketIndexRegressor()).fit(X[:800], y[:800])
    >>> low, high = model.predict_interval(X[800:], confidence_level=0.9).T
    >>> bool(y[800:].between(low, high).mean() > 0.85)
    True
    """

    def __init__(
        self,
        regressor: BaseEstimator | None = None,
        *,
        cv: Any = None,
        date_column: Any = "auto",
        coordinate_columns: Any = "auto",
        coordinate_units: str = "auto",
        id_column: Any = "auto",
        random_state: Any = 0,
    ) -> None:
        self.regressor = regressor
        self.cv = cv
        self.date_column = date_column
        self.coordinate_columns = coordinate_columns
        self.coordinate_units = coordinate_units
        self.id_column = id_column
        self.random_state = random_state

    def _default_regressor(self) -> BaseEstimator:
        return accept_weights(HousePriceRegressor())

    def _get_regressor(self) -> BaseEstimator:
        """Return the regressor, with the roles that were named only here."""
        regressor, own = super()._get_regressor(), role_params(self)
        open_roles = [
            r for r, value in role_params(regressor).items() if is_auto(value)
        ]
        return clone(regressor).set_params(**{role: own[role] for role in open_roles})

    def fit(
        self,
        X: TableLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        **fit_params: Any,
    ) -> Self:
        """Fit the regressor, and measure its errors on held-out sales.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features)
            The sales.
        y : array-like of shape (n_samples,)
            Positive prices.
        sample_weight : array-like of shape (n_samples,), default=None
            Weighs the errors, and is passed to the regressor.
        **fit_params : dict
            Passed to the regressor's ``fit``.

        Returns
        -------
        self : object
            The fitted estimator.
        """
        table = check_table(self, X, reset=True)
        prices = check_prices(y, len(table))
        weights = check_weights(sample_weight, len(table))
        self.column_roles_ = roles = find_roles(table, **model_roles(self))
        params = self._route(None if sample_weight is None else weights, fit_params)
        self.regressor_ = clone(self._get_regressor()).fit(X, prices, **params)
        used, logs = np.flatnonzero(weights), np.log(prices)
        # A regressor in currency may go below zero, where there is no log.
        self._floor = float(prices[used].min() / 2)

        codes = named_in(self, ["categorical_features"]).get("categorical_features")
        kinds = column_kinds(table, codes)
        signs, tested = [], []
        for train, test in self._splits(table, used, prices):
            test = test[:: 1 + len(test) // _MAX_ERRORS]
            model = self._fit_rows(X, prices, train, params)
            evidence = Evidence(table.iloc[train], kinds, roles, logs[train])
            signs.append(self._assess(model, evidence, take_rows(X, test))[1])
            tested.append(test)
            del model, evidence
        held, rows = pd.concat(signs, ignore_index=True), np.concatenate(tested)
        errors = logs[rows] - held["value"].to_numpy()
        self._spread = Spread()
        points = read_points(table.iloc[rows], roles)
        scores = errors / self._spread.fit_predict(held, points, errors, weights[rows])
        order = np.argsort(scores)
        self.scores_, self._score_weights = scores[order], weights[rows][order]

        self._evidence = Evidence(table.iloc[used], kinds, roles, logs[used])
        return self

    def _splits(
        self, table: pd.DataFrame, used: np.ndarray, prices: np.ndarray
    ) -> list[tuple[np.ndarray, np.ndarray]]:
        """Split the rows that have any weight."""
        if isinstance(self.cv, int | np.integer | None):
            own = self._own_splits(table.iloc[used])
            return [(used[train], used[test]) for train, test in own]
        given = check_cv(self.cv).split(table, prices)
        splits = [(np.intersect1d(a, used), np.intersect1d(b, used)) for a, b in given]
        return [(train, test) for train, test in splits if len(train) and len(test)]

    def _own_splits(
        self, table: pd.DataFrame
    ) -> Iterable[tuple[np.ndarray, np.ndarray]]:
        date = find_date(table, model_roles(self)["date_column"])
        if (n_dates := count_dates(table, date)) > 1:
            wanted = self.cv or min(3, ceil(_ENOUGH_ERRORS / _PERIOD / len(table)))
            n_splits, share = min(wanted, n_dates - 1), min(_PERIOD, 0.75 / wanted)
            splitter = SaleDateSplit(n_splits, date_column=date, test_size=share)
            return splitter.split(table)
        wanted = self.cv or ceil(5 * _ENOUGH_ERRORS / len(table))
        n_folds, rows = max(5, self.cv or 0), np.arange(len(table))
        return islice(split_rows(n_folds, table, rows, self.random_state), wanted)

    def _assess(
        self, model: BaseEstimator, evidence: Evidence, X: TableLike
    ) -> tuple[np.ndarray, pd.DataFrame]:
        found = assess(model, X)
        signs = pd.concat([found.signs, evidence.measure(self._table(X))], axis=1)
        return found.prices, signs.assign(value=np.log(found.prices.clip(self._floor)))

    def _table(self, X: TableLike) -> pd.DataFrame:
        return as_table(X).set_axis(input_names(self), axis=1)

    def _check_homes(self, X: TableLike) -> TableLike:
        X = complete_homes(self, X)
        check_table(self, X, reset=False)
        return X

    def predict(self, X: TableLike) -> np.ndarray:
        """Predict prices.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features)
            The homes.

        Returns
        -------
        prices : ndarray of shape (n_samples,)
            The regressor's predictions.
        """
        X = self._check_homes(X)
        return np.ravel(self.regressor_.predict(X))

    def predict_interval(
        self, X: TableLike, confidence_level: float = 0.9
    ) -> np.ndarray:
        """Predict the range in which each home would sell.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features)
            The homes.
        confidence_level : float, default=0.9
            The share of sales that should fall within their ranges.

        Returns
        -------
        ranges : ndarray of shape (n_samples, 2)
            The low and high prices.
        """
        return self._predict_with_range(X, confidence_level)[:, 1:]

    def _predict_with_range(self, X: TableLike, confidence_level: float) -> np.ndarray:
        X = self._check_homes(X)
        bounds = self._score_bounds(confidence_level)
        prices, signs = self._assess(self.regressor_, self._evidence, X)
        spreads = self._spread.predict(
            signs, read_points(self._table(X), self.column_roles_)
        )
        ranges = prices.clip(self._floor)[:, None] * np.exp(spreads[:, None] * bounds)
        return np.column_stack([prices, ranges])

    def _score_bounds(self, confidence_level: float) -> np.ndarray:
        """Return the conformal quantile of each tail, with the value between them."""
        check_fraction(confidence_level, "confidence_level")
        tail, weights = (1 - confidence_level) / 2, self._score_weights
        if (len(weights) + 1) * tail < 1 - 1e-9:
            raise ValueError(
                f"Too few sales for confidence_level={confidence_level}: it needs "
                f"{ceil(1 / tail - 1e-9) - 1} held-out sales, and there were "
                f"{len(weights)}. Lower the level, or fit on more sales."
            )
        beyond = tail * (weights.sum() + weights.mean()) * (1 + 1e-9)
        below, above = (
            max(np.searchsorted(np.cumsum(side), beyond, side="right"), 1)
            for side in (weights, weights[::-1])
        )
        bounds = np.array(
            [min(self.scores_[below - 1], 0), max(self.scores_[-above], 0)]
        )
        return bounds * (_SURPRISE if self._evidence.spans_time else 1)

    def value(
        self,
        X: TableLike,
        asking_price: ArrayLike | str | None = None,
        confidence_level: float = 0.9,
    ) -> pd.DataFrame:
        """Tabulate each home's value and range, and where the evidence is thin.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features)
            The homes.
        asking_price : array-like of shape (n_samples,) or str, default=None
            Prices to judge, with gaps where there is none, or their column in X.
        confidence_level : float, default=0.9
            The share of sales that should fall within their ranges.

        Returns
        -------
        values : DataFrame
            ``value``, ``low``, ``high`` and ``caution``, which is empty where there
            is no reason for any. With asking prices, also ``asking_price`` and
            ``verdict``: "under-priced", "within range" or "over-priced".
        """
        check_is_fitted(self)
        index = index_of(X)
        X, asking = split_asking_prices(X, asking_price, input_names(self))
        X = self._check_homes(X)
        found = self._predict_with_range(X, confidence_level)
        values = pd.DataFrame(found, columns=["value", "low", "high"], index=index)
        values["caution"] = self._evidence.cautions(self._table(X))
        if asking is not None:
            values["asking_price"] = asking
            values["verdict"] = judge_asking_prices(asking, found[:, 1], found[:, 2])
        return values
