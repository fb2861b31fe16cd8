"""Location features from neighbouring sales."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin, clone
from sklearn.utils import Tags
from sklearn.utils.validation import check_scalar

from skhousing._utils.columns import to_numbers
from skhousing._utils.frames import (
    RawTableMixin,
    TableLike,
    as_table,
    by_column,
    check_new_names,
    find_columns,
    input_names,
    like_input,
)
from skhousing._utils.meta import optional_weights
from skhousing._utils.stats import weighted_quantile, weighted_std
from skhousing._utils.threads import count_threads
from skhousing._utils.validation import check_target, check_weights
from skhousing.base import Contributions
from skhousing.schema import (
    RowKeys,
    Schema,
    align_homes,
    fit_schema,
    last_sale_year,
    read_homes,
)
from skhousing.spatial._kriging import Sites
from skhousing.spatial._neighbors import Neighbors, NeighborSearch

_MAX_NEIGHBORS = 200  # the time grows with the cube of their number
_MAX_LIKENESS_SD = 5  # so that one mistyped value cannot outweigh the other columns
# Rounded, a sale's effects are the same in any batch, so that it is recognised.
_EFFECT_DECIMALS = 5
_OUTPUTS = [
    "nearby_price",
    "nearby_mean",
    "nearby_spread",
    "nearby_distance",
    "nearby_uncertainty",
]


class NearbySalesEncoder(RawTableMixin, TransformerMixin, BaseEstimator):
    """Append what the nearest training sales say about each home's location.

    Location is the largest part of a price that a table's columns leave out. This
    learns it by kriging, which is a weighted average of nearby sales. The weights come
    from how fast prices were found to differ with distance, time and unlikeness.

    ``nearby_price`` is y kriged from the neighbours, and ``nearby_uncertainty`` its
    standard error. ``nearby_mean`` and ``nearby_spread`` are their plain mean and
    standard deviation, and ``nearby_distance`` their mean distance in metres. All but
    the last are on the scale of y, for which log prices work best.

    A sale never informs a row identical to it, or at its spot on its date, so
    training rows can be transformed without leaking their prices. Far from any sale,
    ``nearby_price`` fades to the median. Missing and (0, 0) coordinates get the
    features of the whole market.

    Parameters
    ----------
    n_neighbors : int, default=35
        Number of neighbouring sales.
    likeness_columns : list of str or int, or dict of weights, default=None
        Numeric columns by which similar homes can count for more.
    likeness_model : GAMRegressor, default=None
        With it, homes are compared by this model's terms for ``likeness_columns``,
        which may then be categories too. It is fitted on X and y, unless it is frozen.
    n_jobs : int, default=None
        Number of threads. None means all that the process may use.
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
    median_ : float
        The median of y.
    radius_ : float
        The typical distance to the last neighbour, in metres.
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
    AdditiveRegressor : A GAM whose residuals are kriged by this.

    References
    ----------
    Cressie, N. (1993). Statistics for Spatial Data, chapter 3. Wiley.

    Examples
    --------
    >>> import numpy as np, pandas as pd
    >>> from skhousing import NearbySalesEncoder
    >>> street = pd.DataFrame({"northing": np.arange(50) * 20.0, "easting": 500.0})
    >>> encoder = NearbySalesEncoder(n_neighbors=3).fit(street, np.linspace(12, 13, 50))
    >>> home = pd.DataFrame({"northing": [490.0], "easting": 500.0})
    >>> encoder.transform(home)[["nearby_price", "nearby_distance"]].round(2)
       nearby_price  nearby_distance
    0          12.5            16.67
    """

    def __init__(
        self,
        n_neighbors: int = 35,
        *,
        likeness_columns: Any = None,
        likeness_model: BaseEstimator | None = None,
        n_jobs: int | None = None,
        date_column: Any = "auto",
        coordinate_columns: Any = "auto",
        coordinate_units: str = "auto",
        id_column: Any = "auto",
        address_columns: Any = "auto",
        text_columns: Any = "auto",
        categorical_features: Any = "auto",
        schema: Schema | None = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.likeness_columns = likeness_columns
        self.likeness_model = likeness_model
        self.n_jobs = n_jobs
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
        """Keep the sales, and learn how fast their relevance fades.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features)
            The sales.
        y : array-like of shape (n_samples,)
            Their log prices, prices, or a model's residuals.
        sample_weight : array-like of shape (n_samples,), default=None
            A weight of 2 counts a row twice.

        Returns
        -------
        self : object
            The fitted transformer.
        """
        check_scalar(
            self.n_neighbors, "n_neighbors", Integral, min_val=1, max_val=_MAX_NEIGHBORS
        )
        table = fit_schema(self, X, sample_weight)
        target = check_target(y, len(table))
        weights = check_weights(sample_weight, len(table))
        if self.schema_.coordinate_columns is None:
            warnings.warn(
                "NearbySalesEncoder found no coordinates, so its features are "
                "constant. Name the two columns with coordinate_columns.",
                UserWarning,
                stacklevel=2,
            )
        self._last_year = last_sale_year(self.schema_.years(table), weights)

        likeness = self._fit_likeness(table, target, weights)
        keys = self._keys(table, likeness)
        sales = pd.DataFrame({"id": keys.ids, "row": keys.rows})
        sales = sales[(keys.ids != 0) & (weights > 0)].drop_duplicates()
        self._has_resales = bool(sales["id"].duplicated().any())
        self._search = NeighborSearch(
            self._sites(keys, likeness),
            keys,
            target,
            weights,
            self.n_neighbors,
            self.schema_.coordinate_units,
        )
        self.median_ = float(weighted_quantile(target, weights, 0.5))
        self.radius_ = self._search.radius
        self._deviations = target - self.median_
        self._spread = float(np.sqrt(np.average(self._deviations**2, weights=weights)))
        return self

    def _fit_likeness(
        self, table: pd.DataFrame, target: np.ndarray, weights: np.ndarray
    ) -> pd.DataFrame:
        """Learn the likeness columns' scales and weights, and return their values."""
        given, names = self.likeness_columns, list(table)
        if not isinstance(given, Mapping):
            given = dict.fromkeys(find_columns(given, names, "likeness_columns"), 1.0)
        importances = by_column(given, names, "likeness_columns")
        self._likeness_columns, self._likeness_model = list(importances), None
        if (model := self.likeness_model) is not None:
            params = optional_weights(model, weights)
            self._likeness_model = clone(model).fit(table, target, **params)
        likeness = self._likeness(table)

        total = np.linalg.norm(list(importances.values()))
        self._scaling: dict[str, tuple[float, float]] = {}
        for name, importance in importances.items():
            values = likeness[name].to_numpy()
            known = ~np.isnan(values) & (weights > 0)
            if known.any() and importance and np.ptp(values[known]) > 0:
                mean = np.average(values[known], weights=weights[known])
                factor = (
                    importance / total / weighted_std(values[known], weights[known])
                )
                self._scaling[name] = float(mean), float(factor)
        return likeness

    def _likeness(self, table: pd.DataFrame) -> pd.DataFrame:
        names = self._likeness_columns
        if self._likeness_model is None:
            return pd.DataFrame({n: to_numbers(table[n]) for n in names}, table.index)
        return self._likeness_model.predict_terms(table, names).round(_EFFECT_DECIMALS)

    def _keys(self, table: pd.DataFrame, likeness: pd.DataFrame) -> RowKeys:
        # With a model, a sale is recognised by its likeness terms alone. Otherwise a
        # change to a monotone column could make a sale its own neighbour, and so move
        # the prediction the wrong way.
        features = None if self._likeness_model is None else likeness
        keys = RowKeys.of(table, self.schema_, features)
        return replace(keys, years=np.nan_to_num(keys.years, nan=self._last_year))

    def _sites(self, keys: RowKeys, likeness: pd.DataFrame) -> Sites:
        scores = np.empty((len(likeness), len(self._scaling)), dtype=np.float32)
        for i, (name, (mean, factor)) in enumerate(self._scaling.items()):
            scores[:, i] = np.nan_to_num((likeness[name].to_numpy() - mean) * factor)
        unused = np.empty((len(likeness), 0))
        # A home without an id is a property of its own.
        ids = np.where(keys.ids != 0, keys.ids, keys.rows)
        return Sites(
            points=keys.points,
            likeness=scores.clip(-_MAX_LIKENESS_SD, _MAX_LIKENESS_SD),
            years=unused if np.isnan(self._last_year) else keys.years[:, None],
            ids=ids[:, None] if self._has_resales else unused,
        )

    def neighbors(self, X: TableLike) -> Neighbors:
        """Find and weigh the training sales near each home.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features)
            The homes.

        Returns
        -------
        neighbors : Neighbors
            With the arrays ``sales`` (row positions, nearest first), ``distances``
            and ``weights``. Its ``krige(values)`` and ``average(values)`` carry any
            values of the training rows over to the homes.
        """
        table = read_homes(self, X)
        likeness = self._likeness(table)
        keys = self._keys(table, likeness)
        sites = self._sites(keys, likeness)
        return self._search.find(sites, keys, count_threads(self.n_jobs))

    def transform(self, X: TableLike) -> TableLike:
        """Append the location features.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features)
            Homes, or the training sales.

        Returns
        -------
        X_new : ndarray or DataFrame of shape (n_samples, n_features + 5)
            X and the features, in X's kind of container.
        """
        X = align_homes(self, X)
        table = as_table(X).set_axis(input_names(self), axis=1)
        check_new_names(_OUTPUTS, list(table))
        near, deviations = self.neighbors(X), self._deviations
        features = [
            self.median_ + near.krige(deviations).astype(float),
            self.median_ + np.nan_to_num(near.average(deviations)).astype(float),
            np.nan_to_num(near.spread(deviations), nan=self._spread).astype(float),
            np.nan_to_num(near.distance(), nan=self.radius_).astype(float),
            np.sqrt(near.variances) * self._search.scale,
        ]
        new = dict(zip(_OUTPUTS, features, strict=True))
        return like_input(X, table, table.columns, new)

    def trace_contributions(
        self, X: TableLike, contributions: Contributions
    ) -> Contributions:
        """Credit the effects of the five features to the first coordinate.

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
        place = self.schema_.with_role("north")
        return contributions.rename({new: name for new in _OUTPUTS for name in place})

    def get_feature_names_out(
        self, input_features: Sequence[str] | None = None
    ) -> np.ndarray:
        """Name the output columns.

        Parameters
        ----------
        input_features : array-like of str, default=None
            Names of the input columns.

        Returns
        -------
        feature_names_out : ndarray of str
            The input's names, and those of the five features.
        """
        return np.array([*input_names(self, input_features), *_OUTPUTS], dtype=object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags
