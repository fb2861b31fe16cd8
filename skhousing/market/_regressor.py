"""Take the market out of prices, and put it back."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, clone
from sklearn.utils import get_tags
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from skhousing._utils.frames import (
    TableLike,
    column_names,
    is_frame,
    like_input,
    take_rows,
)
from skhousing._utils.memo import share_parsing
from skhousing._utils.meta import (
    MetaRegressor,
    accept_weights,
    optional_weights,
    take_params,
)
from skhousing._utils.validation import describe_rows
from skhousing._utils.wrappers import mentioned_strings
from skhousing.base import (
    Contributions,
    predict_contributions,
    predict_with_uncertainty,
)
from skhousing.compose import LogTargetRegressor
from skhousing.gam import GAMRegressor
from skhousing.linear_model import BaseEffectsEncoder
from skhousing.market._index import HedonicPriceIndex
from skhousing.schema import (
    Schema,
    align_homes,
    fit_screened_schema,
    hand_down,
    last_sale_year,
    read_homes,
    takes_roles,
)


def _index_has(method: str) -> Callable[[Any], bool]:
    def check(self: "MarketIndexRegressor") -> bool:
        return self.index_estimator is None or hasattr(self.index_estimator, method)

    return check


class MarketIndexRegressor(MetaRegressor):
    """Fit a regressor on prices with the market taken out, and put it back by date.

    Most regressors cannot extend a trend, so they value later homes at yesterday's
    level. This divides each price by a price index before the regressor sees it, and
    multiplies each prediction by the index at the home's date. A home without a date is
    valued at the last sale's. With no dates at all, the prices are left as they are.

    Parameters
    ----------
    regressor : estimator, default=None
        Takes X and prices in currency. None means a GAM on log price.
    index_estimator : estimator, default=None
        Is fitted on the sales and prices, and predicts the price level at each row's
        date, on any positive scale. None means a :class:`~skhousing.HedonicPriceIndex`.
        ``restate``, ``price_index``, ``local_index`` and ``index_`` exist only if it
        has them.
    seasonal : bool, default=True
        Whether the default index may have a yearly cycle.
    passthrough : bool, default=False
        By default the regressor gets X without its date, id, free text and unused
        columns, unless it names them in its parameters or has an encoder of them. True
        leaves them all in, with the date as a year such as 2024.5. A regressor with
        column roles always gets the whole table.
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
    regressor_ : estimator
        The regressor, fitted on prices restated at the last sale's date.
    index_estimator_ : estimator
        The fitted index.
    index_ : DataFrame
        The index in each period that had sales: ``date``, ``index`` (100 at the last
        sale), the unsmoothed ``observed`` level, and ``n_sales``.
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
    HedonicPriceIndex : The index alone.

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

    fits_log_prices = True
    # Tells the schema that a position in the regressor's parameters may not be that
    # position in X.
    drops_columns = True

    def __init__(
        self,
        regressor: BaseEstimator | None = None,
        *,
        index_estimator: BaseEstimator | None = None,
        seasonal: bool = True,
        passthrough: bool = False,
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
        self.regressor = regressor
        self.index_estimator = index_estimator
        self.seasonal = seasonal
        self.passthrough = passthrough
        self.screen = screen
        self.date_column = date_column
        self.coordinate_columns = coordinate_columns
        self.coordinate_units = coordinate_units
        self.id_column = id_column
        self.address_columns = address_columns
        self.text_columns = text_columns
        self.categorical_features = categorical_features
        self.schema = schema

    def _default_regressor(self) -> BaseEstimator:
        return LogTargetRegressor(accept_weights(GAMRegressor()))

    @share_parsing()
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
            The sales. One that has no date is taken to be at the average level.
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
        # A warning points past the decorator too.
        table, prices, weights, kept = fit_screened_schema(
            self, X, y, sample_weight, stacklevel=4
        )
        X = self.schema_.align(X)
        if len(kept) < len(table):
            fit_params = take_params(fit_params, kept, len(table))
            X, table = take_rows(X, kept), table.iloc[kept].reset_index(drop=True)
            prices, weights = prices[kept], weights[kept]
        index = self.index_estimator
        if index is None:
            index = HedonicPriceIndex(seasonal=self.seasonal, screen=False)
        self.index_estimator_ = hand_down(self.schema_, index)
        self.index_estimator_.fit(table, prices, **optional_weights(index, weights))

        years = self.schema_.years(table)
        self._last_year = last_sale_year(years, weights)
        if not np.isnan(self._last_year):
            dated = years <= self._last_year
            log_levels = np.log(np.ravel(self.index_estimator_.predict(table)))
            self._last_level = np.exp(log_levels[years == self._last_year].mean())
            log_levels -= np.log(self._last_level)
            average = np.average(log_levels[dated], weights=weights[dated])
            prices = prices / np.exp(np.where(dated, log_levels, average))
            years = np.where(dated, years, np.nan)

        regressor = self._get_regressor()
        self._choose_columns(regressor)
        if self._gives_dates:
            regressor = hand_down(self.schema_, regressor)
        params, _ = self._route(None if sample_weight is None else weights, fit_params)
        features = self._features(X, table, years)
        self.regressor_ = clone(regressor).fit(features, prices, **params)
        return self

    def _choose_columns(self, regressor: BaseEstimator) -> None:
        """Decide which columns the regressor gets, and the form of the date."""
        schema = self.schema_
        hidden = {*schema.date_columns, *schema.with_role("id"), *schema.non_features}
        hidden -= mentioned_strings(regressor)
        for part in [regressor, *regressor.get_params().values()]:
            if isinstance(part, BaseEffectsEncoder):
                hidden -= set(schema.with_role(part.role))
        self._gives_dates = takes_roles(regressor)
        self._gives_years = not self._gives_dates and (
            self.passthrough or len(hidden) == len(schema.columns)
        )
        if self._gives_dates or self._gives_years:
            hidden = set()
        self._columns = [name for name in schema.columns if name not in hidden]

    def _features(
        self, X: TableLike, table: pd.DataFrame, years: np.ndarray
    ) -> TableLike:
        """Return the regressor's input, in X's kind of container."""
        schema, new = self.schema_, {}
        if self._gives_years:
            new = dict.fromkeys(schema.date_columns[:1], years)
        elif self._gives_dates and not np.array_equal(
            years, schema.years(table), equal_nan=True
        ):
            new = schema.date_cells(years)
        if not new and len(self._columns) == len(schema.columns):
            return X
        cells = schema.cells(X)
        if not is_frame(X) and not get_tags(self).input_tags.allow_nan:
            _refuse_gaps(cells.drop(columns=self._columns))
        return like_input(X, cells, self._columns, new)

    def _split(self, X: TableLike) -> tuple[TableLike, pd.DataFrame]:
        """Return the regressor's input and the index's, for homes."""
        X = align_homes(self, X)
        table = self.schema_.read(X)
        years = self.schema_.years(table)
        undated = np.isnan(years)
        years = np.where(undated, self._last_year, years)
        features = self._features(X, table, years)
        if undated.any():
            table = table.assign(**self.schema_.date_cells(years))
        return features, table

    def _levels(self, table: pd.DataFrame) -> tuple[np.ndarray, pd.DataFrame]:
        """Return each home's price level over the last sale's, and its uncertainty."""
        if np.isnan(self._last_year):
            return np.ones(len(table)), pd.DataFrame(index=table.index)
        levels, uncertainty = predict_with_uncertainty(self.index_estimator_, table)
        return levels / self._last_level, uncertainty

    @share_parsing()
    def predict(self, X: TableLike) -> np.ndarray:
        """Predict prices at each row's date.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features)
            The homes. A frame is matched by column name, and may lack the date and id.

        Returns
        -------
        prices : ndarray of shape (n_samples,)
            In the currency of the y given to :meth:`fit`.
        """
        features, table = self._split(X)
        restated = np.ravel(self.regressor_.predict(features))
        return restated * self._levels(table)[0]

    @share_parsing()
    def predict_with_uncertainty(self, X: TableLike) -> tuple[np.ndarray, pd.DataFrame]:
        """Predict prices, with the uncertainty of the regressor and of the index.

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
        features, table = self._split(X)
        restated, of_regressor = predict_with_uncertainty(self.regressor_, features)
        levels, of_index = self._levels(table)
        return restated * levels, of_regressor.assign(**of_index)

    @share_parsing()
    def predict_contributions(
        self, X: TableLike, *, background: TableLike | None = None, **kwargs: Any
    ) -> Contributions:
        """Split the predicted prices by column. The market is credited to the date.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features)
            The homes.
        background : array-like or DataFrame, default=None
            As for :func:`skhousing.base.predict_contributions`.
        **kwargs : dict
            Passed to that function.

        Returns
        -------
        contributions : Contributions
            In currency.
        """
        features, table = self._split(X)
        if background is not None:
            background = self._split(background)[0]
        # The columns of an array are renumbered when some are dropped.
        renamed = dict(zip(self._columns, column_names(features), strict=True))
        kwargs["together"] = [renamed.get(n, n) for n in kwargs.get("together", ())]
        found = predict_contributions(
            self.regressor_, features, background=background, **kwargs
        ).rename({inner: name for name, inner in renamed.items()})
        market = found.total() * (self._levels(table)[0] - 1)
        by_date = dict.fromkeys(self.schema_.date_columns[:1], market)
        return found + Contributions(0.0, pd.DataFrame(by_date, table.index))

    @available_if(_index_has("price_index"))
    def price_index(self, dates: Any, confidence_level: float = 0.9) -> pd.DataFrame:
        """Tabulate the index at any dates, past or future.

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
        check_is_fitted(self)
        return self.index_estimator_.price_index(dates, confidence_level)

    @available_if(_index_has("restate"))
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
        check_is_fitted(self)
        local = {} if homes is None else {"homes": read_homes(self, homes)}
        return self.index_estimator_.restate(prices, dates, to_date, **local)

    @available_if(_index_has("local_index"))
    def local_index(self, by: str | None = None, dates: Any = None) -> pd.DataFrame:
        """Tabulate the index of each region, or of each kind of home.

        Parameters
        ----------
        by : str, default=None
            A column such as the town. None picks one whose markets differ the most.
        dates : array-like of dates, default=None
            Past or future. None means the periods that had sales.

        Returns
        -------
        index : DataFrame
            As from :meth:`HedonicPriceIndex.local_index`.
        """
        check_is_fitted(self)
        return self.index_estimator_.local_index(by, dates)

    @property
    def index_(self) -> pd.DataFrame:
        """The index in each period that had sales."""
        return self.index_estimator_.index_


def _refuse_gaps(hidden: pd.DataFrame) -> None:
    """Hold the whole of an array to the regressor's tags, which are also ours."""
    for name, column in hidden.items():
        if (gaps := (column.isna() | column.isin([np.inf, -np.inf])).to_numpy()).any():
            raise ValueError(
                f"Column {name!r} contains NaN or infinity in {describe_rows(gaps)}, "
                "and the regressor takes no array with gaps. Give X as a DataFrame."
            )
