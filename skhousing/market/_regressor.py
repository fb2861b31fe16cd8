"""Take the market out of prices, and put it back."""

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats
from sklearn.base import BaseEstimator, clone
from sklearn.utils.validation import check_is_fitted

from skhousing._utils.clock import Clock, last_time
from skhousing._utils.frames import TableLike, check_table, find_columns, like_input
from skhousing._utils.meta import PriceMetaRegressor, accept_weights
from skhousing._utils.roles import complete_homes, find_roles, is_auto, role_params
from skhousing._utils.validation import check_fraction, check_prices, check_weights
from skhousing.compose import LogTargetRegressor
from skhousing.gam import GAMRegressor
from skhousing.market._index import PriceIndex, adjust_for_quality


class MarketIndexRegressor(PriceMetaRegressor):
    """Fit a regressor on prices with the market taken out, and put it back by date.

    The index follows the price of a home of constant quality. Past the last sale it
    extends its trend, damped by how long trends have lasted so far, and its seasons
    where the history shows them. A row without a date is valued at the last sale's
    date. With no dates at all, the regressor is fitted on the prices as they are.

    Parameters
    ----------
    regressor : estimator, default=None
        Takes X and prices in currency. None means a GAM on log price.
    date_column : "auto", str, int or None, default="auto"
        The sale date: datetimes, year-first text, or numbers that run evenly.
    coordinate_columns : "auto", pair of str or int, or None, default="auto"
        Latitude and longitude, or northing and easting. With them, a change in where
        homes sell is not taken for a change in prices.
    coordinate_units : {"auto", "degrees", "m", "ft"}, default="auto"
        Their units.
    id_column : "auto", str, int or None, default="auto"
        The property's id, which is never a feature.
    categorical_features : "auto" or list of str or int, default="auto"
        Codes stored as numbers, for the quality adjustment.
    seasonal : bool, default=True
        Whether the index may have a yearly cycle. It needs 18 months of sales.
    passthrough : bool, default=False
        The regressor gets X without its date and id columns. True leaves them in,
        with the date as a year such as 2024.5, as does a regressor with column roles.

    Attributes
    ----------
    regressor_ : estimator
        The regressor, fitted on prices restated at the last sale's date.
    index_ : DataFrame
        The index in each period that had sales: ``date``, ``index`` (100 at the last
        sale), the unsmoothed ``observed`` level, and ``n_sales``.
    column_roles_ : dict
        The columns that were chosen, under the names of these parameters.
    n_features_in_ : int
        Number of columns seen during ``fit``.
    feature_names_in_ : ndarray of shape (`n_features_in_`,)
        Their names, when X is a frame with text column names.

    Examples
    --------
    >>> import numpy as np, pandas as pd
    >>> from skhousing import MarketIndexRegressor
    >>> dates = pd.date_range("2020-01-01", "2024-01-01", freq="W")
    >>> sales = pd.DataFrame({"sold": dates, "area": np.resize([80, 120], len(dates))})
    >>> prices = 2000 * sales["area"] * 1.1 ** (np.arange(len(dates)) / 52.18)
    >>> model = MarketIndexRegressor().fit(sales, prices)
    >>> model.restate([100_000], ["2021-01-01"], "2023-01-01").round(-3)
    array([121000.])
    """

    def __init__(
        self,
        regressor: BaseEstimator | None = None,
        *,
        date_column: Any = "auto",
        coordinate_columns: Any = "auto",
        coordinate_units: str = "auto",
        id_column: Any = "auto",
        categorical_features: Any = "auto",
        seasonal: bool = True,
        passthrough: bool = False,
    ) -> None:
        self.regressor = regressor
        self.date_column = date_column
        self.coordinate_columns = coordinate_columns
        self.coordinate_units = coordinate_units
        self.id_column = id_column
        self.categorical_features = categorical_features
        self.seasonal = seasonal
        self.passthrough = passthrough

    def _default_regressor(self) -> BaseEstimator:
        return LogTargetRegressor(accept_weights(GAMRegressor()))

    def fit(
        self,
        X: TableLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        **fit_params: Any,
    ) -> Self:
        """Estimate the index, and fit the regressor on restated prices.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features)
            The sales. One without a date, or with a lone date far beyond the rest,
            is taken to be at the average level.
        y : array-like of shape (n_samples,)
            Positive prices.
        sample_weight : array-like of shape (n_samples,), default=None
            Used for the index, and passed to the regressor.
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
        self.column_roles_ = find_roles(table, **role_params(self))
        self._index: PriceIndex | None = None
        years = np.full(len(table), np.nan)
        if (date := self.column_roles_["date_column"]) is not None:
            self._clock = Clock.of(table[date][weights > 0])
            years = self._clock.read(table[date])
        dated = ~np.isnan(years) & (weights > 0)
        if dated.any():
            years[years > last_time(years[dated], weights=weights[dated])] = np.nan
            dated &= ~np.isnan(years)
            index = self._index = self._estimate_index(
                table[dated], years[dated], prices[dated], weights[dated]
            )
            prices = prices / np.exp(np.nan_to_num(index.at(years), nan=index.average))
        params = self._route(None if sample_weight is None else weights, fit_params)
        features = self._features(X, table, years)
        self.regressor_ = clone(self._get_regressor()).fit(features, prices, **params)
        return self

    def _estimate_index(
        self,
        table: pd.DataFrame,
        years: np.ndarray,
        prices: np.ndarray,
        weights: np.ndarray,
    ) -> PriceIndex:
        named = (
            None if is_auto(self.categorical_features) else self.categorical_features
        )
        codes = find_columns(named, list(table), "categorical_features")
        levels = adjust_for_quality(
            table, self.column_roles_, codes, years, np.log(prices), weights
        )
        seasonal = self.seasonal and self._clock.tells_years
        return PriceIndex(years, levels, weights, seasonal)

    def _features(
        self, X: TableLike, table: pd.DataFrame, years: np.ndarray
    ) -> TableLike:
        roles = self.column_roles_
        date, identifier = roles["date_column"], roles["id_column"]
        kept = [name for name in table if name not in (date, identifier)]
        # A regressor with roles of its own expects the user's columns.
        if kept and not (self.passthrough or role_params(self._get_regressor())):
            return X if len(kept) == table.shape[1] else like_input(X, table, kept)
        return like_input(X, table, table.columns, {date: years} if date else {})

    def _split(self, X: TableLike) -> tuple[TableLike, np.ndarray, np.ndarray]:
        """Return the regressor's input, and the log level with its standard error."""
        X = complete_homes(self, X)
        table = check_table(self, X, reset=False)
        if self._index is None:
            zeros = np.zeros(len(table))
            return self._features(X, table, zeros + np.nan), zeros, zeros
        years = self._years(table[self.column_roles_["date_column"]])
        level, error = self._index.at(years), self._index.error_at(years)
        return self._features(X, table, years), level, error

    def predict(self, X: TableLike) -> np.ndarray:
        """Predict prices at each row's date.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features)
            The homes. A frame may leave out the date and id columns.

        Returns
        -------
        prices : ndarray of shape (n_samples,)
            In the currency of the y given to :meth:`fit`.
        """
        features, level, _ = self._split(X)
        return np.ravel(self.regressor_.predict(features)) * np.exp(level)

    def _fitted_index(self) -> PriceIndex:
        check_is_fitted(self)
        if self._index is None:
            raise ValueError(
                "There is no index, as the sales had no dates. Name the column with "
                "date_column."
            )
        return self._index

    def _years(self, dates: Any) -> np.ndarray:
        last = self._fitted_index().last
        if not isinstance(dates, pd.Series):
            dates = pd.Series(
                [dates] if np.ndim(dates) == 0 else list(dates), name="dates"
            )
        return np.nan_to_num(self._clock.read(dates), nan=last)

    def price_index(self, dates: Any, confidence_level: float = 0.9) -> pd.DataFrame:
        """Tabulate the index at any dates, past or future.

        Parameters
        ----------
        dates : date or array-like of dates
            Spelled as in the date column.
        confidence_level : float, default=0.9
            The coverage of the band.

        Returns
        -------
        index : DataFrame
            ``date``, ``index`` (100 at the last sale), ``low`` and ``high``.
        """
        check_fraction(confidence_level, "confidence_level")
        index, years = self._fitted_index(), self._years(dates)
        level = 100 * np.exp(index.at(years))
        margin = np.exp(
            stats.norm.ppf((1 + confidence_level) / 2) * index.error_at(years)
        )
        return pd.DataFrame(
            {
                "date": self._clock.show(years),
                "index": level,
                "low": level / margin,
                "high": level * margin,
            }
        )

    def restate(self, prices: ArrayLike, dates: Any, to_date: Any = None) -> np.ndarray:
        """Restate prices at another date.

        Parameters
        ----------
        prices : array-like of shape (n_samples,)
            The prices paid.
        dates : date or array-like of shape (n_samples,)
            When they were paid.
        to_date : date or array-like of shape (n_samples,), default=None
            When to restate them. None means the date of the last training sale.

        Returns
        -------
        restated : ndarray of shape (n_samples,)
            The prices, moved with the index.
        """
        index = self._fitted_index()
        change = index.at(self._years(to_date)) - index.at(self._years(dates))
        n_dates = len(change) if len(change) > 1 else None
        return check_prices(np.atleast_1d(prices), n_dates, "prices") * np.exp(change)

    @property
    def index_(self) -> pd.DataFrame:
        """The index in each period that had sales."""
        if getattr(self, "_index", None) is None:
            raise AttributeError(
                "index_ exists once sales with dates have been fitted."
            )
        index = self._fitted_index()
        dates = self._clock.show(index.times)
        return pd.DataFrame(
            {
                "date": pd.Series(dates).dt.round("D")
                if self._clock.calendar
                else dates,
                "index": 100 * np.exp(index.at(index.times)),
                "observed": 100 * np.exp(index.observed),
                "n_sales": index.counts,
            }
        )
