"""Features from a home's own earlier sales."""

import warnings
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags

from skhousing._utils.frames import (
    RawTableMixin,
    TableLike,
    check_new_names,
    input_names,
    like_input,
)
from skhousing._utils.validation import check_target
from skhousing.base import Contributions
from skhousing.market._earlier import EarlierSales, HomeKeys
from skhousing.market._index import HedonicPriceIndex
from skhousing.schema import (
    Addresses,
    Gazetteer,
    Schema,
    align_homes,
    fit_screened_schema,
    hash_ids,
)

_OUTPUTS = [
    "history_sales",
    "history_years",
    "history_last_price",
    "history_mean_price",
]
_MAX_LOG_PRICE = 100  # far beyond the log of any price, and below any price


class SalesHistoryEncoder(RawTableMixin, TransformerMixin, BaseEstimator):
    """Append what each home was sold for before, moved with the market to its date.

    A home's last price carries all that the columns leave out. The home is known by its
    id or, without one, by its address. Only sales over four weeks before a row's date
    count, so training rows can be transformed as they are. A row without a date is
    taken at the last sale's.

    ``history_sales`` counts the earlier sales, and ``history_years`` is the time since
    the last. ``history_last_price`` is its log price, and ``history_mean_price`` the
    mean of them all, restated by a :class:`~skhousing.HedonicPriceIndex`. All
    but the count are NaN for a home that was not sold before.

    Parameters
    ----------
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
    index_estimator_ : HedonicPriceIndex
        The index.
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
    TreeFeatureEncoder : Gives trees these features among others.

    References
    ----------
    Nagaraja, C. H., Brown, L. D. and Zhao, L. H. (2011). An autoregressive approach to
    house price modeling. Annals of Applied Statistics, 5(1), 124-149.

    Examples
    --------
    >>> import numpy as np
    >>> from skhousing import SalesHistoryEncoder
    >>> from skhousing.datasets import make_house_sales
    >>> X, y = make_house_sales(1000, random_state=0)
    >>> history = SalesHistoryEncoder().fit_transform(X, np.log(y))
    >>> float(np.exp(history["history_last_price"] - np.log(y)).median().round(1))
    1.0
    """

    def __init__(
        self,
        *,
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
        """Estimate the index, and keep the sales.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features)
            The sales.
        y : array-like of shape (n_samples,)
            Their log prices.
        sample_weight : array-like of shape (n_samples,), default=None
            A weight of 2 counts a row twice.

        Returns
        -------
        self : object
            The fitted transformer.
        """
        y = check_target(y)
        if y.max() > _MAX_LOG_PRICE:
            raise ValueError(
                f"y must be log prices, but reaches {y.max():,.0f}. Give "
                "np.log(prices), or put this step inside a LogTargetRegressor."
            )
        table, prices, weights, kept = fit_screened_schema(
            self, X, np.exp(y), sample_weight
        )
        weights = weights * np.isin(np.arange(len(y)), kept)
        schema = self.schema_
        if not (schema.date_columns and (schema.id_column or schema.address_columns)):
            warnings.warn(
                "SalesHistoryEncoder found no date, or no id or address, so its "
                "features are constant. Name the columns with date_column, id_column "
                "or address_columns, and put it before any step that removes them.",
                UserWarning,
                stacklevel=2,
            )
        index = HedonicPriceIndex(screen=False, schema=schema)
        self.index_estimator_ = index.fit(table, prices, weights)
        self._gazetteer = Gazetteer(schema)
        keys = self._keys(table, self._gazetteer.fit_locate(table, weights))
        restated = y - np.log(index.predict(table))
        self._earlier = EarlierSales(keys, {"price": restated}, weights)
        return self

    def _keys(self, table: pd.DataFrame, addresses: Addresses) -> HomeKeys:
        ids = hash_ids(table, self.schema_)
        return HomeKeys(ids, addresses.home, self.schema_.years(table))

    def transform(self, X: TableLike) -> TableLike:
        """Append the features.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features)
            Homes, or the training sales.

        Returns
        -------
        X_new : ndarray or DataFrame of shape (n_samples, n_features + 4)
            X and the features, in X's kind of container.
        """
        X = align_homes(self, X)
        table, index = self.schema_.read(X), self.index_estimator_
        check_new_names(_OUTPUTS, list(table))
        keys = self._keys(table, self._gazetteer.locate(table))
        years = np.nan_to_num(keys.years, nan=index.last_year_)
        found, levels = (
            self._earlier.find(HomeKeys(keys.ids, keys.addresses, years)),
            index.predict(table),
        )
        prices = (np.log(levels) + found[name] for name in ("last_price", "mean_price"))
        features = found["n_sales"], found["years_since_sale"], *prices
        new = dict(zip(_OUTPUTS, features, strict=True))
        return like_input(X, self.schema_.cells(X), list(table), new)

    def trace_contributions(
        self, X: TableLike, contributions: Contributions
    ) -> Contributions:
        """Credit the effects of the four features to the place, or else to the id.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features)
            The homes.
        contributions : Contributions
            By output column.

        Returns
        -------
        contributions : Contributions
            By column of X.
        """
        source = [*self.schema_.place_columns, *self.schema_.with_role("id")][:1]
        return contributions.rename({new: name for new in _OUTPUTS for name in source})

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Name the output columns.

        Parameters
        ----------
        input_features : array-like of str, default=None
            Names of the input columns.

        Returns
        -------
        feature_names_out : ndarray of str
            The input's names, and those of the four features.
        """
        return np.array([*input_names(self, input_features), *_OUTPUTS], dtype=object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags
