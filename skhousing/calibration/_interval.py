"""Conformal price ranges around any regressor."""

from math import ceil, floor
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, clone
from sklearn.utils.validation import check_is_fitted

from skhousing._utils.frames import TableLike, index_of, take_rows
from skhousing._utils.meta import MetaRegressor, accept_weights, fit_rows, split_rows
from skhousing._utils.validation import check_fraction, check_prices, check_weights
from skhousing._utils.wrappers import is_frozen
from skhousing.base import (
    Contributions,
    fits_log_prices,
    predict_contributions,
    predict_with_uncertainty,
)
from skhousing.calibration._asking import judge_asking_prices, read_asking_prices
from skhousing.calibration._error_scale import ErrorScaleModel
from skhousing.calibration._splits import Split, default_splits, shuffled_splits
from skhousing.calibration._support import TrainingSupport
from skhousing.schema import Schema, align_homes, fit_schema, hand_down, read_homes
from skhousing.valuation import HousePriceRegressor

_MAX_ERRORS = 50_000  # from each split; more would only take longer
# Markets do things that they have not done before. On validation periods of dated
# markets, errors ran this much larger than in the periods that had calibrated them.
_FORWARD_WIDENING = 1.05


class PriceIntervalRegressor(MetaRegressor):
    """Give any regressor's prices a range, at a confidence level chosen later.

    A value alone does not say how far to trust it. This measures the regressor's errors
    on sales that it has not seen: later ones, or random folds where there are no dates.
    It learns how large an error to expect for each home, and sets the range from the
    quantiles of error / expected error (normalised conformal prediction). Ranges are
    wider for unusual homes, thin or volatile areas, and dates further ahead.

    Parameters
    ----------
    regressor : estimator, default=None
        Takes X and prices in currency. None means a
        :class:`~skhousing.HousePriceRegressor`. To give ranges to a model that is
        already fitted, wrap it in ``FrozenEstimator`` and fit this on *other* sales.
        Errors and cautions then come from those sales alone.
    cv : int, cross-validation generator or iterable, default=None
        The held-out sales. None takes up to three periods of a sixth each, or five
        shuffled folds, stopping at about 4,000 sales. An int, even 1, is the number of
        periods or folds.
    random_state : int, RandomState instance or None, default=0
        Shuffles the folds.
    date_column, coordinate_columns, coordinate_units, id_column : default="auto"
        The columns' roles, as for :func:`~skhousing.schema.infer_schema`. "auto"
        follows the regressor, and the regressor's own "auto" follows these.
    address_columns, text_columns : default="auto"
        The address or its parts, and any descriptions, likewise.
    categorical_features : "auto" or list of str or int, default="auto"
        Further columns to treat as categories, such as codes stored as numbers.
    schema : Schema, default=None
        The kinds and roles, if already decided. The parameters above overrule it.

    Attributes
    ----------
    regressor_ : estimator
        The regressor, fitted on all the sales. It makes the predictions.
    scores_ : ndarray
        The held-out log errors, each divided by its expected size, in order.
    schema_ : Schema
        Each column's kind and role, with the reason.
    column_roles_ : dict
        The columns that were chosen, under the names of these parameters.
    n_features_in_ : int
        Number of columns seen during ``fit``.
    feature_names_in_ : ndarray of shape (`n_features_in_`,)
        Their names, when X is a frame with text column names.

    See Also
    --------
    skhousing.evaluation.backtest : Check the ranges' coverage on later sales.

    References
    ----------
    Lei, J., G'Sell, M., Rinaldo, A., Tibshirani, R. J. and Wasserman, L. (2018).
    Distribution-free predictive inference for regression, section 5.2. Journal of the
    American Statistical Association, 113(523), 1094-1111.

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
        random_state: Any = 0,
        date_column: Any = "auto",
        coordinate_columns: Any = "auto",
        coordinate_units: str = "auto",
        id_column: Any = "auto",
        address_columns: Any = "auto",
        text_columns: Any = "auto",
        categorical_features: Any = "auto",
        schema: Schema | None = None,
    ) -> None:
        self.regressor = regressor
        self.cv = cv
        self.random_state = random_state
        self.date_column = date_column
        self.coordinate_columns = coordinate_columns
        self.coordinate_units = coordinate_units
        self.id_column = id_column
        self.address_columns = address_columns
        self.text_columns = text_columns
        self.categorical_features = categorical_features
        self.schema = schema

    def _default_regressor(self) -> BaseEstimator:
        return accept_weights(HousePriceRegressor())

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
            Passed to the regressor's ``fit``. ``groups`` goes to ``cv``.

        Returns
        -------
        self : object
            The fitted estimator.
        """
        table = fit_schema(self, X, sample_weight)
        schema, X = self.schema_, self.schema_.align(X)
        prices = check_prices(y, len(table))
        weights = check_weights(sample_weight, len(table))
        given = None if sample_weight is None else weights
        params, split_params = self._route(given, fit_params)
        regressor = hand_down(schema, self._get_regressor())
        self.regressor_ = clone(regressor).fit(X, prices, **params)
        used, log_prices = np.flatnonzero(weights), np.log(prices)
        # A regressor in currency may go below zero, where there is no log.
        self._floor = float(prices[used].min() / 2)

        features, tested = [], []
        for train, test in self._splits(table, prices, used, split_params):
            test = test[:: 1 + len(test) // _MAX_ERRORS]
            model = fit_rows(regressor, X, prices, train, params)
            support = TrainingSupport(table.iloc[train], schema, log_prices[train])
            homes = take_rows(X, test), table.iloc[test]
            features.append(self._assess(model, support, *homes)[1])
            tested.append(test)
            del model, support  # before the next ones are fitted, to save memory
        held_out, rows = pd.concat(features, ignore_index=True), np.concatenate(tested)

        errors = log_prices[rows] - held_out["log_value"].to_numpy()
        self._support = TrainingSupport(table.iloc[used], schema, log_prices[used])
        points = self._support.points(table.iloc[rows])
        self._error_scale = ErrorScaleModel()
        scales = self._error_scale.fit_predict(held_out, points, errors, weights[rows])
        order = np.argsort(scores := errors / scales)
        self.scores_, self._score_weights = scores[order], weights[rows][order]
        return self

    def _splits(
        self,
        table: pd.DataFrame,
        prices: np.ndarray | None,
        used: np.ndarray,
        params: dict[str, Any],
    ) -> list[Split]:
        """Split the rows in ``used``, which are those that have any weight."""
        if not isinstance(self.cv, int | np.integer | None):
            given = split_rows(self.cv, table, prices, None, **params)
            splits = [
                (np.intersect1d(a, used), np.intersect1d(b, used)) for a, b in given
            ]
            return [(train, test) for train, test in splits if len(train) and len(test)]
        sales, n_splits = table.iloc[used], None if self.cv is None else int(self.cv)
        if is_frozen(self.regressor):
            # It has seen none of these sales. Folds are still needed, so that a sale is
            # not counted among its own neighbours.
            splits = shuffled_splits(sales, n_splits, self.random_state)
        else:
            splits = default_splits(sales, self.schema_, n_splits, self.random_state)
        return [(used[train], used[test]) for train, test in splits]

    def supported_level(self, X: TableLike, confidence_level: float = 0.9) -> float:
        """Find, before fitting, what confidence level some sales are enough for.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features)
            The sales.
        confidence_level : float, default=0.9
            The level that is wanted.

        Returns
        -------
        confidence_level : float
            That level, or the highest whole percentage below it that they support.
        """
        check_fraction(confidence_level, "confidence_level")
        trial = clone(self)
        table = fit_schema(trial, X)
        splits = trial._splits(table, None, np.arange(len(table)), {})
        n_errors = sum(len(test) for _, test in splits)
        if n_errors >= _errors_needed(confidence_level):
            return confidence_level
        if (highest := floor(100 * (1 - 2 / (n_errors + 1))) / 100) <= 0:
            raise ValueError(
                f"{len(table)} sales on these dates are too few to give ranges."
            )
        return highest

    def _assess(
        self,
        model: BaseEstimator,
        support: TrainingSupport,
        X: TableLike,
        table: pd.DataFrame,
    ) -> tuple[np.ndarray, pd.DataFrame]:
        """Return a model's prices, and every feature of their uncertainty."""
        prices, of_model = predict_with_uncertainty(model, X)
        features = of_model.astype(float).assign(**support.uncertainty_features(table))
        return prices, features.assign(log_value=np.log(prices.clip(self._floor)))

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
        X = align_homes(self, X)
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
        return self.predict_with_interval(X, confidence_level)[:, 1:]

    def predict_with_interval(
        self, X: TableLike, confidence_level: float = 0.9
    ) -> np.ndarray:
        """Predict prices and their ranges in one pass.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features)
            The homes.
        confidence_level : float, default=0.9
            The share of sales that should fall within their ranges.

        Returns
        -------
        values : ndarray of shape (n_samples, 3)
            Each home's value, low and high.
        """
        X = align_homes(self, X)
        table, bounds = self.schema_.read(X), self._score_bounds(confidence_level)
        prices, features = self._assess(self.regressor_, self._support, X, table)
        scales = self._error_scale.predict(features, self._support.points(table))
        ranges = prices.clip(self._floor)[:, None] * np.exp(scales[:, None] * bounds)
        return np.column_stack([prices, ranges])

    def _score_bounds(self, confidence_level: float) -> np.ndarray:
        """Return the conformal quantile of each tail, widened to include the value."""
        check_fraction(confidence_level, "confidence_level")
        weights, needed = self._score_weights, _errors_needed(confidence_level)
        if len(weights) < needed:
            raise ValueError(
                f"Too few sales for confidence_level={confidence_level}: it needs "
                f"{needed} held-out sales, and there were {len(weights)}. Lower the "
                "level, or fit on more sales."
            )
        # The home to be valued counts as one more score, of average weight.
        tail = (1 - confidence_level) / 2 * (weights.sum() + weights.mean())
        below, above = (
            max(np.searchsorted(np.cumsum(side), tail * (1 + 1e-9), side="right"), 1)
            for side in (weights, weights[::-1])
        )
        low, high = min(self.scores_[below - 1], 0), max(self.scores_[-above], 0)
        widening = _FORWARD_WIDENING if self._support.spans_time else 1
        return widening * np.array([low, high])

    def predict_contributions(self, X: TableLike, **kwargs: Any) -> Contributions:
        """Split the regressor's predictions by column.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features)
            The homes.
        **kwargs : dict
            Passed to :func:`skhousing.base.predict_contributions`.

        Returns
        -------
        contributions : Contributions
            In currency.
        """
        X = align_homes(self, X)
        return predict_contributions(self.regressor_, X, **kwargs)

    @property
    def fits_log_prices(self) -> bool:
        """Whether the regressor fits log prices."""
        return fits_log_prices(self.regressor_)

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
        asking = read_asking_prices(X, asking_price)
        found = self.predict_with_interval(X, confidence_level)
        values = pd.DataFrame(
            found, columns=["value", "low", "high"], index=index_of(X)
        )
        values["caution"] = self._support.cautions(read_homes(self, X))
        if asking is not None:
            values["asking_price"] = asking
            values["verdict"] = judge_asking_prices(asking, found[:, 1], found[:, 2])
        return values


def _errors_needed(confidence_level: float) -> int:
    """Count the held-out errors with which each tail of a range has one beyond it."""
    return ceil(2 / (1 - confidence_level) - 1e-9) - 1
