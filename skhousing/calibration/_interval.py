"""Conformal price ranges around any regressor."""

from itertools import chain
from math import floor
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, clone
from sklearn.utils.validation import check_is_fitted

from skhousing._utils.frames import TableLike, index_of
from skhousing._utils.memo import share_parsing
from skhousing._utils.meta import split_rows
from skhousing._utils.validation import check_fraction
from skhousing._utils.wrappers import is_frozen
from skhousing.base import (
    Contributions,
    fits_log_prices,
    predict_contributions,
)
from skhousing.calibration._asking import judge_asking_prices, read_asking_prices
from skhousing.calibration._base import BaseCalibratedRegressor
from skhousing.calibration._cautions import cautions_of_blanks
from skhousing.calibration._error_scale import ErrorScaleModel
from skhousing.calibration._held_out import HeldOut
from skhousing.calibration._scores import (
    ConformalScores,
    errors_needed,
    forward_widening,
    max_level,
)
from skhousing.calibration._splits import (
    cluster_splits,
    restrict_splits,
)
from skhousing.calibration._trials import assess
from skhousing.schema import (
    Schema,
    add_absent_columns,
    align_homes,
    fit_schema,
    read_homes,
)

_WIDEST = 50.0  # in log price, so that the range of a wild home is still finite


class PriceIntervalRegressor(BaseCalibratedRegressor):
    """Give any regressor's prices a range, at a confidence level chosen later.

    A value alone does not say how far to trust it. This measures the regressor's errors
    on sales that it has not seen: later ones, or random folds where there are no dates.
    It learns how large an error to expect for each home, and sets the range from the
    quantiles of error / expected error (normalised conformal prediction). Ranges are
    wider for unusual homes, unknown facts, thin or volatile areas, and later dates.

    Parameters
    ----------
    regressor : estimator, default=None
        Takes X and prices in currency. None means a
        :class:`~skhousing.HousePriceRegressor`. To give ranges to a model that is
        already fitted, wrap it in ``FrozenEstimator`` and fit this on *other* sales.
        Errors and cautions then come from those sales alone.
    cv : int, cross-validation generator or iterable, default=None
        The held-out sales. None takes three periods of a sixth each, or up to five
        shuffled folds. From 9,000 sales it takes one, of a third to a sixth of them. An
        int, even 1, is the number of periods or folds.
    random_state : int, RandomState instance or None, default=0
        Shuffles the folds.
    screen : bool, default=True
        Whether to leave out nominal prices, placeholder dates and copies of a sale,
        with a :class:`~skhousing.schema.ScreeningWarning` that counts them.
    verbose : bool, default=False
        Report each fit on the ``skhousing`` logger, or else on standard error.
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
    held_out_rows_, held_out_values_ : ndarray of shape (n_held_out,)
        The positions of the held-out sales, and their values by models that had not
        seen them.
    scores_ : ndarray
        The held-out log errors, each divided by its expected size, in order.
    max_confidence_level_ : float
        The highest level that there are enough scores for.
    forward_widening_ : float
        The factor on every range, for how much larger the later scores ran than the
        earlier. It is 1 without dates.
    new_cluster_error_ : float
        Where the sales are in a few buildings or estates, the further standard error in
        log price of a home in another, from holding each of them out. Otherwise 0.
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
        screen: bool = True,
        verbose: bool = False,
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
        self.screen = screen
        self.verbose = verbose
        self.date_column = date_column
        self.coordinate_columns = coordinate_columns
        self.coordinate_units = coordinate_units
        self.id_column = id_column
        self.address_columns = address_columns
        self.text_columns = text_columns
        self.categorical_features = categorical_features
        self.schema = schema

    @share_parsing()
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
        trials, splits = self._plan_trials(X, y, sample_weight, fit_params)
        held_out, self._floor = trials.hold_out(splits), trials.floor
        self.held_out_rows_ = held_out.rows
        self.held_out_values_ = np.exp(held_out.features["log_value"].to_numpy())
        self.regressor_ = trials.fit_all(len(splits))
        self._support = trials.support(self.regressor_, trials.kept)

        self.new_cluster_error_, clusters = 0.0, self._support.clusters
        if clusters and self._has_default_splits() and not is_frozen(trials.regressor):
            splits = cluster_splits(clusters.label(trials.table))
            in_new = trials.hold_out(restrict_splits(splits, trials.used))
            self.new_cluster_error_ = in_new.excess_error(held_out, clusters.n_clusters)
        self._calibrate(held_out, trials.table.iloc[held_out.rows])
        return self

    def _calibrate(self, held_out: HeldOut, sales: pd.DataFrame) -> None:
        errors, weights = held_out.errors, held_out.weights
        features = self._allow_for_new_clusters(held_out.features)
        self._error_scale = ErrorScaleModel()
        points = self._support.points(sales)
        scores = errors / self._error_scale.fit_predict(
            features, points, errors, weights
        )
        self._scores = ConformalScores(
            scores, weights, features["log_value"].to_numpy()
        )
        self.scores_, self.forward_widening_ = self._scores.scores, 1.0
        self.max_confidence_level_ = max_level(len(scores))
        if self._support.spans_time:
            years = self.schema_.years(sales)
            self.forward_widening_ = forward_widening(scores, weights, years)

    def _allow_for_new_clusters(self, features: pd.DataFrame) -> pd.DataFrame:
        """Give homes in new clusters the measured error, in place of any rule's."""
        is_new = features.pop("is_new_cluster").to_numpy(bool)
        if not self.new_cluster_error_:
            return features
        by_rule = features.reindex(
            columns=["place_error", "level_error"], fill_value=0.0
        )
        return features.assign(
            place_error=by_rule["place_error"].mask(is_new, self.new_cluster_error_),
            level_error=by_rule["level_error"].mask(is_new, 0.0),
        )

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
        splits = (
            trial._default_splits(table, None, np.arange(len(table)))
            if self._has_default_splits()
            else list(split_rows(self.cv, table, None, None))
        )
        n_errors = sum(len(test) for _, test in splits)
        if n_errors >= errors_needed(confidence_level):
            return confidence_level
        if (highest := floor(100 * max_level(n_errors)) / 100) <= 0:
            raise ValueError(
                f"{len(table)} sales on these dates are too few to give ranges."
            )
        return highest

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
        return self._predict_with_interval(X, confidence_level)[0]

    @share_parsing()
    def _predict_with_interval(
        self, X: TableLike, confidence_level: float
    ) -> tuple[np.ndarray, pd.DataFrame]:
        """Return the values and ranges, and the features that the ranges are from."""
        X = align_homes(self, X)
        table = self.schema_.read(X)
        prices, features = assess(self.regressor_, self._support, X, table, self._floor)
        features = self._allow_for_new_clusters(features)
        scales = self._error_scale.predict(features, self._support.points(table))
        log_values = features["log_value"].to_numpy()
        bounds = self._scores.bounds(confidence_level, log_values)
        bounds *= self.forward_widening_ * scales[:, None]
        ranges = prices.clip(self._floor)[:, None] * np.exp(
            bounds.clip(-_WIDEST, _WIDEST)
        )
        # The floor must not leave a value outside its own range.
        ranges[:, 0] = np.minimum(ranges[:, 0], prices)
        return np.column_stack([prices, ranges]), features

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
            The homes. A frame may lack any of the sales' columns, with a warning.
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
        X, absent = add_absent_columns(X, self.schema_)
        found, features = self._predict_with_interval(X, confidence_level)
        values = pd.DataFrame(
            found, columns=["value", "low", "high"], index=index_of(X)
        )
        notes: list[list[str]] = [[] for _ in range(len(values))]
        for row, note in chain(
            cautions_of_blanks(features, self.schema_, absent),
            self._support.cautions(read_homes(self, X)),
        ):
            notes[row].append(note)
        values["caution"] = ["; ".join(row) for row in notes]
        if asking is not None:
            values["asking_price"] = asking
            values["verdict"] = judge_asking_prices(asking, found[:, 1], found[:, 2])
        return values
