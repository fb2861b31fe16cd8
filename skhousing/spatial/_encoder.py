"""Location features from neighbouring sales."""

import warnings
from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_scalar

from skhousing._utils.clock import Clock, last_time
from skhousing._utils.columns import column_kinds, to_numbers
from skhousing._utils.frames import (
    RawTableMixin,
    TableLike,
    by_column,
    check_new_names,
    check_table,
    find_columns,
    input_names,
    like_input,
)
from skhousing._utils.identity import property_keys, row_keys
from skhousing._utils.places import read_points
from skhousing._utils.roles import complete_homes, find_roles, role_params
from skhousing._utils.stats import weighted_quantile
from skhousing._utils.threads import count_threads
from skhousing._utils.validation import check_target, check_weights
from skhousing.spatial._kriging import Sites
from skhousing.spatial._neighbours import NeighbourModel, Neighbours

_OUTPUTS = [
    "nearby_price",
    "nearby_mean",
    "nearby_spread",
    "nearby_distance",
    "nearby_uncertainty",
]


class NearbySalesEncoder(RawTableMixin, TransformerMixin, BaseEstimator):
    """Append what the nearest training sales say about each home's location.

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
    coordinate_columns : "auto", pair of str or int, or None, default="auto"
        Latitude and longitude, or northing and easting.
    coordinate_units : {"auto", "degrees", "m", "ft"}, default="auto"
        Their units. Distances between degrees are measured on the globe.
    date_column : "auto", str, int or None, default="auto"
        With it, sales close in time can count for more.
    id_column : "auto", str, int or None, default="auto"
        With it, a home's own other sales can count for more.
    likeness_columns : list of str or int, or dict of weights, default=None
        Numeric columns by which similar homes can count for more.
    n_jobs : int, default=None
        Number of threads. None means all that the process may use.

    Attributes
    ----------
    column_roles_ : dict
        The columns that were chosen, under the names of these parameters.
    median_ : float
        The median of y.
    radius_ : float
        The typical distance to the last neighbour, in metres.
    n_features_in_ : int
        Number of columns seen during ``fit``.
    feature_names_in_ : ndarray of shape (`n_features_in_`,)
        Their names, when X is a frame with text column names.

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
        coordinate_columns: Any = "auto",
        coordinate_units: str = "auto",
        date_column: Any = "auto",
        id_column: Any = "auto",
        likeness_columns: Any = None,
        n_jobs: int | None = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.coordinate_columns = coordinate_columns
        self.coordinate_units = coordinate_units
        self.date_column = date_column
        self.id_column = id_column
        self.likeness_columns = likeness_columns
        self.n_jobs = n_jobs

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
        check_scalar(self.n_neighbors, "n_neighbors", Integral, min_val=1, max_val=200)
        table = check_table(self, X, reset=True)
        target = check_target(y, len(table))
        weights = check_weights(sample_weight, len(table))
        self.column_roles_ = roles = find_roles(table, **role_params(self))
        if roles["coordinate_columns"] is None:
            warnings.warn(
                "NearbySalesEncoder found no coordinates, so its features are "
                "constant. Name the two columns with coordinate_columns.",
                UserWarning,
                stacklevel=2,
            )
        self._learn_columns(table[weights > 0], weights[weights > 0])
        self._model = NeighbourModel(
            self._sites(table),
            target,
            weights,
            self.n_neighbors,
            roles["coordinate_units"],
        )
        self.median_ = float(weighted_quantile(target, weights, 0.5))
        self.radius_ = self._model.radius
        self._deviations = target - self.median_
        self._spread = float(np.sqrt(np.average(self._deviations**2, weights=weights)))
        return self

    def _learn_columns(self, table: pd.DataFrame, weights: np.ndarray) -> None:
        roles = self.column_roles_
        date, identifier = roles["date_column"], roles["id_column"]
        self._kinds = {n: k for n, k in column_kinds(table).items() if n != identifier}
        self._clock, self._last_year = None, np.nan
        if date is not None and table[date].notna().any():
            self._clock = Clock.of(table[date])
            self._last_year = last_time(self._clock.read(table[date]), weights=weights)
        self._resales = False
        if identifier is not None:
            sales = {
                "id": property_keys(table[identifier]),
                "row": row_keys(table, self._kinds),
            }
            ids = pd.DataFrame(sales).drop_duplicates()["id"]
            self._resales = bool(ids[ids != 0].duplicated().any())

        given, names = self.likeness_columns, list(table)
        if not isinstance(given, Mapping):
            given = dict.fromkeys(find_columns(given, names, "likeness_columns"), 1.0)
        importance = by_column(given, names, "likeness_columns")
        total = np.linalg.norm(list(importance.values()))
        self._traits = {}
        for name, weight in importance.items():
            values = to_numbers(table[name])
            known = ~np.isnan(values)
            if known.any() and weight and np.ptp(values[known]) > 0:
                mean = np.average(values[known], weights=weights[known])
                variance = np.average(
                    (values[known] - mean) ** 2, weights=weights[known]
                )
                self._traits[name] = (
                    float(mean),
                    float(weight / total / np.sqrt(variance)),
                )

    def _sites(self, table: pd.DataFrame) -> Sites:
        roles, nothing = self.column_roles_, np.empty((len(table), 0))
        traits = np.empty((len(table), len(self._traits)), dtype=np.float32)
        for i, (name, (mean, factor)) in enumerate(self._traits.items()):
            traits[:, i] = np.nan_to_num((to_numbers(table[name]) - mean) * factor)
        years, properties, keys = nothing, nothing, row_keys(table, self._kinds)
        if self._clock is not None:
            years = self._clock.read(table[roles["date_column"]])[:, None]
            years = np.nan_to_num(years, nan=self._last_year)
        if self._resales:
            ids = property_keys(table[roles["id_column"]])
            properties = np.where(ids != 0, ids, keys)[:, None]
        return Sites(
            read_points(table, roles), traits.clip(-5, 5), years, properties, keys
        )

    def neighbors(self, X: TableLike) -> Neighbours:
        """Find and weigh the training sales near each home.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features)
            The homes.

        Returns
        -------
        neighbours : object
            With the arrays ``sales`` (row positions, nearest first), ``distances``
            and ``weights``. Its ``krige(values)`` and ``average(values)`` carry any
            values of the training rows over to the homes.
        """
        table = check_table(self, complete_homes(self, X), reset=False)
        return self._model.find(self._sites(table), count_threads(self.n_jobs))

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
        X = complete_homes(self, X)
        table = check_table(self, X, reset=False)
        check_new_names(_OUTPUTS, list(table))
        near, deviations = self.neighbors(X), self._deviations
        features = [
            self.median_ + near.krige(deviations).astype(float),
            self.median_ + np.nan_to_num(near.average(deviations)).astype(float),
            np.nan_to_num(near.spread(deviations), nan=self._spread).astype(float),
            np.nan_to_num(near.distance(), nan=self.radius_).astype(float),
            np.sqrt(near.variances) * getattr(self._model, "scale", self._spread),
        ]
        new = dict(zip(_OUTPUTS, features, strict=True))
        return like_input(X, table, table.columns, new)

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
