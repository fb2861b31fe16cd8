"""A correction that values cheap and dear homes at the same level."""

from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_scalar

from skhousing._utils.frames import TableLike, column_names
from skhousing._utils.memo import share_parsing
from skhousing._utils.stats import weighted_quantile
from skhousing._utils.wrappers import fitted_parts
from skhousing.base import (
    Contributions,
    SupportsRestating,
    fits_log_prices,
    predict_contributions,
    predict_with_uncertainty,
    supports,
)
from skhousing.calibration._base import BaseCalibratedRegressor
from skhousing.calibration._splits import period_share
from skhousing.calibration._stretch import Stretch
from skhousing.calibration._trials import Trials
from skhousing.schema import Schema, align_homes


class VerticalEquityRegressor(BaseCalibratedRegressor):
    """Correct any regressor, so that cheap and dear homes are valued at one level.

    An accurate model pulls its values towards the middle. Cheap homes are then valued
    high and dear ones low, and a tax on those values is regressive. This measures the
    price-related bias (PRB) on sales that the regressor has not seen: later ones, or
    random folds where there are no dates. It then spreads the values out just enough
    to remove it::

        corrected = pivot_ * (value / pivot_) ** exponent_

    The homes keep their order, and a typical one keeps its value. The price is a
    slightly larger error.

    Parameters
    ----------
    estimator : estimator, default=None
        Takes X and prices in currency. None means a
        :class:`~skhousing.HousePriceRegressor`. To correct a model that is already
        fitted, wrap it in ``FrozenEstimator`` and fit this on *other* sales.
    tolerance : float, default=0.01
        The held-out PRB, either side of 0, at which the correction stops. The IAAO
        allows 0.05, but PRB moves by a few hundredths from one period to the next.
        With few sales, it stops sooner, at the standard error of their PRB.
    max_error_increase : float or None, default=0.03
        The share by which the held-out RMSLE may grow. In a noisy register this stops
        the correction early. None removes the bias at any cost.
    follow_market : bool, default=False
        Move the pivot with the regressor's price index, if it has one. Use it for
        dates at which prices were far from their latest level. The order is then kept
        among homes of one date, and not between dates.
    cv : int, cross-validation generator or iterable, default=None
        The held-out sales. None takes the latest 4,000 or so, in up to three periods of
        at most a sixth each, or else five shuffled folds. An int is the number of
        periods or folds.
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
    estimator_ : estimator
        The regressor, fitted on all the sales.
    exponent_ : float
        From 0.5 to 2. It is 1 where fewer than 20 sales could be held out.
    pivot_ : float
        The value that stays as it is: the median price of the latest sales.
    prb_before_, prb_after_ : float
        The held-out PRB without and with the correction, or NaN for too few sales.
    error_increase_ : float
        The share by which the correction raised the held-out RMSLE.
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
    PriceIntervalRegressor : Put it around this one, for ranges.
    skhousing.metrics.ratio_study : Measure the level and fairness of values.

    References
    ----------
    International Association of Assessing Officers (2013). Standard on Ratio Studies,
    appendix D.

    Examples
    --------
    >>> from skhousing import MarketIndexRegressor, VerticalEquityRegressor
    >>> from skhousing.datasets import make_house_sales
    >>> X, y = make_house_sales(1000, random_state=0)
    >>> model = VerticalEquityRegressor(MarketIndexRegressor()).fit(X, y)
    >>> model.prb_before_ < model.prb_after_ and model.exponent_ > 1
    True
    """

    _regressor_parameter = "estimator"
    # The bias drifts with the market, so the latest sales tell it best.
    _has_short_periods = True

    def __init__(
        self,
        estimator: BaseEstimator | None = None,
        *,
        tolerance: float = 0.01,
        max_error_increase: float | None = 0.03,
        follow_market: bool = False,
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
        self.estimator = estimator
        self.tolerance = tolerance
        self.max_error_increase = max_error_increase
        self.follow_market = follow_market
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
        """Fit the regressor, and learn the correction from held-out sales.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features)
            The sales.
        y : array-like of shape (n_samples,)
            Positive prices.
        sample_weight : array-like of shape (n_samples,), default=None
            Weighs the held-out sales, and is passed to the regressor.
        **fit_params : dict
            Passed to the regressor's ``fit``. ``groups`` goes to ``cv``.

        Returns
        -------
        self : object
            The fitted estimator.
        """
        check_scalar(self.tolerance, "tolerance", Real, min_val=0)
        if (limit := self.max_error_increase) is not None:
            check_scalar(limit, "max_error_increase", Real, min_val=0)
        trials, splits = self._plan_trials(X, y, sample_weight, fit_params)
        stretch = Stretch(trials.predict_held_out(splits))
        self.estimator_ = trials.fit_all(len(splits))

        self.pivot_ = _latest_median_price(trials)
        self.exponent_, self.error_increase_ = 1.0, 0.0
        self.prb_before_ = self.prb_after_ = np.nan
        if stretch.is_measurable:
            self.exponent_ = stretch.solve(self.tolerance, limit)
            self.prb_before_ = stretch.bias(1.0)
            self.prb_after_ = stretch.bias(self.exponent_)
            if error := stretch.error(1.0):
                self.error_increase_ = stretch.error(self.exponent_) / error - 1
        return self

    def _pivots(self, X: TableLike) -> np.ndarray | float:
        """Return the pivot at each home's date."""
        parts = fitted_parts(self.estimator_)
        index = next((one for one in parts if supports(one, SupportsRestating)), None)
        if not self.follow_market or index is None:
            return self.pivot_
        table = self.schema_.read(X)
        pivots = np.full(len(table), self.pivot_)
        if (dated := ~np.isnan(self.schema_.years(table))).any():
            dates = self.schema_.dates(table)[dated]
            pivots[dated] /= index.restate(np.ones(len(dates)), dates, None)
        return pivots

    def _correct(self, values: ArrayLike, pivots: np.ndarray | float) -> np.ndarray:
        values = np.ravel(values).astype(float)
        # A regressor in currency may go below zero, and there too the order is kept.
        stretched = pivots * (values.clip(min=0) / pivots) ** self.exponent_
        return np.where(values > 0, stretched, values)

    def predict(self, X: TableLike) -> np.ndarray:
        """Predict prices, corrected.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features)
            The homes.

        Returns
        -------
        prices : ndarray of shape (n_samples,)
            In the same order as the regressor's.
        """
        X = align_homes(self, X)
        return self._correct(self.estimator_.predict(X), self._pivots(X))

    def predict_with_uncertainty(self, X: TableLike) -> tuple[np.ndarray, pd.DataFrame]:
        """Predict prices, with what the regressor knows of its uncertainty.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features)
            The homes.

        Returns
        -------
        prices : ndarray of shape (n_samples,)
            As from :meth:`predict`.
        uncertainty_features : DataFrame
            See :class:`skhousing.base.SupportsUncertainty`.
        """
        X = align_homes(self, X)
        values, features = predict_with_uncertainty(self.estimator_, X)
        return self._correct(values, self._pivots(X)), features

    def predict_contributions(self, X: TableLike, **kwargs: Any) -> Contributions:
        """Split the corrected prices by column. Each reason grows in proportion.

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
        found = predict_contributions(self.estimator_, X, **kwargs)
        values = found.total()
        typical = self._correct(found.base_value, self.pivot_)
        latest = self._correct(values, self.pivot_)
        before, after = values - found.base_value, latest - typical
        factors = np.divide(after, before, out=np.ones(len(after)), where=before != 0)
        # What a moving pivot adds is due to the date alone.
        moved = self._correct(values, self._pivots(X)) - latest
        names = dict(zip(self.schema_.columns, column_names(X), strict=True))
        by_date = {
            names[n]: moved for n in self.schema_.date_columns[:1] if moved.any()
        }
        scaled = Contributions(typical, found.values.mul(factors, axis=0))
        return scaled + Contributions(0.0, pd.DataFrame(by_date, range(len(moved))))

    @property
    def fits_log_prices(self) -> bool:
        """Whether the regressor fits log prices."""
        return fits_log_prices(self.estimator_)


def _latest_median_price(trials: Trials) -> float:
    """Return the median price of the last period's sales, or of all without dates."""
    rows = trials.used
    years, weights = trials.schema.years(trials.table)[rows], trials.weights[rows]
    years = np.nan_to_num(years, nan=-np.inf)
    start = weighted_quantile(years, weights, 1 - period_share(len(rows), short=True))
    return float(
        weighted_quantile(trials.prices[rows], weights * (years >= start), 0.5)
    )
