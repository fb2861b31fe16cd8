"""A quality-adjusted price index, with a forecast."""

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from skhousing._utils.frames import RawTableMixin, TableLike
from skhousing._utils.validation import check_fraction, check_prices
from skhousing.market._periods import Periods
from skhousing.market._quality import adjust_for_quality
from skhousing.market._smoothing import smooth_levels
from skhousing.schema import Schema, fit_screened_schema, last_sale_year, read_homes

_HORIZON = 20  # years after the last sale; the index is flat beyond
_MAX_HISTORY_STEPS = 2000  # of the grid on which the index is kept
# In less time than this, in years, a yearly cycle cannot be told from a trend.
_MIN_SEASONAL_HISTORY = 1.5
# What a forecast expects until the sales show otherwise, in log price a year. Nominal
# prices have risen about this fast in the long run, and it validated best.
_USUAL_GROWTH = 0.05


class HedonicPriceIndex(RawTableMixin, BaseEstimator):
    """Follow the price of a home of constant quality over time, and forecast it.

    An average of prices moves when different homes sell, even if no home's price has
    changed. This index first takes each home's features and place out of its price,
    with a GAM. It then averages what is left by month, and smooths those averages as a
    Gaussian process. A trend is extended only as far as past trends have lasted.

    Each region and kind of home also has its own deviation from the overall index,
    shrunk by the evidence for it. :meth:`predict` includes it, and :meth:`local_index`
    tabulates it.

    Parameters
    ----------
    seasonal : bool, default=True
        Whether the index may have a yearly cycle. It needs 18 months of sales.
    local : bool, default=True
        Whether regions and kinds of home may deviate from the overall index.
    screen : bool, default=True
        Whether to leave out nominal prices, placeholder dates and copies of a sale,
        with a :class:`~skhousing.schema.ScreeningWarning` that counts them.
    date_column, coordinate_columns, coordinate_units, id_column : default="auto"
        The columns' roles, as for :func:`~skhousing.schema.infer_schema`.
    address_columns, text_columns : default="auto"
        The address or its parts, and any descriptions, likewise.
    categorical_features : "auto" or list of str or int, default="auto"
        Further columns to treat as categories, such as codes stored as numbers.
    schema : Schema, default=None
        The kinds and roles, if already decided. The parameters above overrule it.

    Attributes
    ----------
    index_ : DataFrame
        The index in each period that had sales: ``date``, ``index`` (100 at the last
        sale), the unsmoothed ``observed`` level, and ``n_sales``. It exists only if
        the sales had dates.
    local_markets_ : list of str
        The ways of dividing the sales that :meth:`local_index` can tabulate: columns,
        parts of the address, and squares of the map.
    first_year_, last_year_ : float
        The times of the first and last sales, such as 2024.5, or NaN without dates.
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
    MarketIndexRegressor : Put this index around any regressor.
    skhousing.plotting.PriceIndexDisplay : Draw it.

    References
    ----------
    Eurostat (2013). Handbook on Residential Property Prices Indices, chapter 5.

    Rasmussen, C. E. and Williams, C. K. I. (2006). Gaussian Processes for Machine
    Learning, chapters 2 and 5. MIT Press.

    Examples
    --------
    >>> from skhousing import HedonicPriceIndex
    >>> from skhousing.datasets import make_house_sales
    >>> X, y = make_house_sales(1000, random_state=0)
    >>> index = HedonicPriceIndex().fit(X, y)
    >>> index.predict(X.iloc[[0, -1]]).round(1)
    array([0.7, 1. ])
    """

    def __init__(
        self,
        *,
        seasonal: bool = True,
        local: bool = True,
        screen: bool = True,
        date_column: Any = "auto",
        coordinate_columns: Any = "auto",
        coordinate_units: str = "auto",
        id_column: Any = "auto",
        address_columns: Any = "auto",
        text_columns: Any = "auto",
        categorical_features: Any = "auto",
        schema: Schema | None = None,
    ) -> None:
        self.seasonal = seasonal
        self.local = local
        self.screen = screen
        self.date_column = date_column
        self.coordinate_columns = coordinate_columns
        self.coordinate_units = coordinate_units
        self.id_column = id_column
        self.address_columns = address_columns
        self.text_columns = text_columns
        self.categorical_features = categorical_features
        self.schema = schema

    def fit(
        self, X: TableLike, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Estimate the index from the sales that have dates.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features)
            The sales.
        y : array-like of shape (n_samples,)
            Positive prices.
        sample_weight : array-like of shape (n_samples,), default=None
            A weight of 2 counts a row twice.

        Returns
        -------
        self : object
            The fitted estimator.
        """
        table, prices, weights, kept = fit_screened_schema(self, X, y, sample_weight)
        table, log_prices, weights = (
            table.iloc[kept],
            np.log(prices[kept]),
            weights[kept],
        )
        years = np.where(weights > 0, self.schema_.years(table), np.nan)
        self.first_year_, self.last_year_ = np.nan, last_sale_year(years, weights)
        if np.isnan(self.last_year_):
            return self
        self.first_year_ = float(np.nanmin(years))
        used = years <= self.last_year_
        weights = weights[used]
        levels, self._markets = adjust_for_quality(
            table[used], self.schema_, log_prices[used], weights, self.local
        )
        self._smooth(Periods.of(years[used], levels, weights))
        return self

    def _smooth(self, periods: Periods) -> None:
        """Keep the log level on a grid of times, as zero at the last sale."""
        first, last = self.first_year_, self.last_year_
        step = max(periods.width / 2, (last - first) / _MAX_HISTORY_STEPS)
        steps = np.arange(-np.ceil((last - first) / step), _HORIZON / step)
        self._grid = np.maximum(last + step * steps, first)
        observed = periods.levels - np.average(periods.levels, weights=periods.counts)
        has_seasons = self.seasonal and self.schema_.clock.calendar_years
        # On a clock of unknown units, there is no telling what growth is usual.
        growth = _USUAL_GROWTH * self.schema_.clock.calendar_years
        middle = np.average(periods.years, weights=periods.counts)
        levels, self._errors = smooth_levels(
            periods.years - first,
            observed - growth * (periods.years - middle),
            periods.variances,
            self._grid - first,
            seasonal=has_seasons and last - first > _MIN_SEASONAL_HISTORY,
        )
        levels += growth * (self._grid - middle)
        latest = np.interp(last, self._grid, levels)
        self._levels = levels - latest
        self._periods, self._observed = periods, observed - latest

    def _at(self, years: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the log level and its standard error. NaN means at the last sale."""
        if np.isnan(self.last_year_):
            return np.zeros(len(years)), np.zeros(len(years))
        years = np.nan_to_num(years, nan=self.last_year_)
        return (
            np.interp(years, self._grid, self._levels),
            np.interp(years, self._grid, self._errors),
        )

    def predict(self, X: TableLike) -> np.ndarray:
        """Give the price level at each row's date, in its own market.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features)
            The homes.

        Returns
        -------
        levels : ndarray of shape (n_samples,)
            As a multiple of the level at the last sale. It is 1 without a date.
        """
        return self.predict_with_uncertainty(X)[0]

    def predict_with_uncertainty(self, X: TableLike) -> tuple[np.ndarray, pd.DataFrame]:
        """Give the price level at each row's date, with its standard error.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features)
            The homes.

        Returns
        -------
        levels : ndarray of shape (n_samples,)
            As from :meth:`predict`.
        uncertainty_features : DataFrame
            ``index_error``, the standard error of the log level.
        """
        table = read_homes(self, X)
        years = np.nan_to_num(self.schema_.years(table), nan=self.last_year_)
        log_levels, errors = self._at(years)
        if not np.isnan(self.last_year_):
            log_levels += self._markets.deviations(table, years)[0]
        return np.exp(log_levels), pd.DataFrame({"index_error": errors})

    def _to_years(self, dates: Any) -> np.ndarray:
        check_is_fitted(self)
        if np.isnan(self.last_year_):
            raise ValueError(
                "There is no index, as the sales had no dates. Name the column with "
                "date_column."
            )
        if not isinstance(dates, pd.Series):
            dates = [dates] if np.ndim(dates) == 0 else list(dates)
            dates = pd.Series(dates, name="dates")
        return np.nan_to_num(self.schema_.clock.to_years(dates), nan=self.last_year_)

    def price_index(self, dates: Any, confidence_level: float = 0.9) -> pd.DataFrame:
        """Tabulate the overall index at any dates, past or future.

        Parameters
        ----------
        dates : date or array-like of dates
            Spelled as in the date column. None means the date of the last sale.
        confidence_level : float, default=0.9
            The coverage of the band.

        Returns
        -------
        index : DataFrame
            ``date``, ``index`` (100 at the last sale), ``low`` and ``high``.
        """
        check_fraction(confidence_level, "confidence_level")
        years = self._to_years(dates)
        log_levels, errors = self._at(years)
        index = 100 * np.exp(log_levels)
        margin = np.exp(stats.norm.ppf((1 + confidence_level) / 2) * errors)
        return pd.DataFrame(
            {
                "date": self.schema_.clock.from_years(years),
                "index": index,
                "low": index / margin,
                "high": index * margin,
            }
        )

    def local_index(self, by: str | None = None, dates: Any = None) -> pd.DataFrame:
        """Tabulate the index of each region, or of each kind of home.

        Parameters
        ----------
        by : str, default=None
            One of ``local_markets_``. None picks one whose markets differ the most.
        dates : array-like of dates, default=None
            Past or future. None means the periods that had sales.

        Returns
        -------
        index : DataFrame
            A row for each date, and a column for each market with at least 30 sales,
            the largest first. Each is 100 at the last sale.
        """
        years = self._to_years(self.index_["date"] if dates is None else dates)
        log_levels = self._markets.tabulate(by, years).add(self._at(years)[0], axis=0)
        index = pd.Index(self.schema_.clock.from_years(years), name="date")
        return (100 * np.exp(log_levels)).set_axis(index)

    @property
    def local_markets_(self) -> list[str]:
        """The ways of dividing the sales that :meth:`local_index` can tabulate."""
        return [] if np.isnan(self.last_year_) else list(self._markets.summaries)

    def restate(
        self,
        prices: ArrayLike,
        dates: Any,
        to_date: Any = None,
        homes: TableLike | None = None,
    ) -> np.ndarray:
        """Restate prices at another date.

        Parameters
        ----------
        prices : array-like of shape (n_samples,)
            The prices paid.
        dates : date or array-like of shape (n_samples,)
            When they were paid.
        to_date : date or array-like of shape (n_samples,), default=None
            When to restate them. None means the date of the last training sale.
        homes : array-like or DataFrame of shape (n_samples, n_features), default=None
            With them, each price moves with its home's own market.

        Returns
        -------
        restated : ndarray of shape (n_samples,)
            The prices, moved with the index.
        """
        start, end = self._to_years(dates), self._to_years(to_date)
        change = self._at(end)[0] - self._at(start)[0]
        if homes is not None:
            before, after = self._markets.deviations(
                read_homes(self, homes), start, end
            )
            change = change + after - before
        n_dates = len(change) if len(change) > 1 else None
        return check_prices(np.atleast_1d(prices), n_dates, "prices") * np.exp(change)

    @property
    def index_(self) -> pd.DataFrame:
        """The index in each period that had sales."""
        if np.isnan(getattr(self, "last_year_", np.nan)):
            raise AttributeError(
                "index_ exists once sales with dates have been fitted."
            )
        clock, periods = self.schema_.clock, self._periods
        dates = pd.Series(clock.from_years(periods.years))
        return pd.DataFrame(
            {
                "date": dates.dt.round("D") if clock.calendar else dates,
                "index": 100 * np.exp(self._at(periods.years)[0]),
                "observed": 100 * np.exp(self._observed),
                "n_sales": periods.counts,
            }
        )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = tags.target_tags.positive_only = True
        return tags
