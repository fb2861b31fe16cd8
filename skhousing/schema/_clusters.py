"""Sales that crowd into a few buildings or estates."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Self

import numpy as np
import pandas as pd

from skhousing._utils.columns import to_numbers
from skhousing._utils.keys import find_keys
from skhousing._utils.search import PointSearch, link_points
from skhousing.schema import levels
from skhousing.schema._gazetteer import Gazetteer
from skhousing.schema._identity import SAME_SPOT
from skhousing.schema._schema import Schema

# With more clusters, a model cannot learn each by heart. With fewer, or with fewer
# sales in each, there is no telling a cluster's own level from the rest.
_MIN_CLUSTERS, _MAX_CLUSTERS, _MIN_SALES_EACH = 3, 300, 4
# The share of the sales that must be in them, and of them that must share a number.
_MIN_CLUSTERED = 0.8
_BUILDING_METRES = 50.0
# An estate is at most this many metres from its centre, as a root mean square, and so
# covers at most this many squares of a building's size.
_MAX_SPREAD, _MAX_SQUARES_EACH = 120.0, 10
_REACH = 1.2  # of a cluster from its centre, over that of any cluster's farthest sale
_MIN_OWN_VALUES = 4  # fewer describe a kind of home, as a lift does
# Reading more addresses takes time, and so many sales are never in a few buildings.
_MAX_ADDRESSES = 10_000


@dataclass
class Clusters:
    """The few buildings or estates that hold all of some sales.

    A thousand sales in twenty buildings are only twenty facts about location, or about
    the year of building. A flexible model takes them for a thousand, and is confidently
    wrong in any other building. Make one with :meth:`find`.

    Attributes
    ----------
    schema : Schema
        The schema of the sales.
    n_clusters : int
        Number of clusters.
    """

    schema: Schema
    n_clusters: int
    _centres: PointSearch | None = None
    _reach: float = 0.0
    _by: str | Gazetteer = ""
    _keys: np.ndarray | None = None
    _own_numbers: dict[str, np.ndarray] = field(default_factory=dict)

    @classmethod
    def find(cls, sales: pd.DataFrame, schema: Schema) -> Self | None:
        """Look for clusters that have their own coordinates, or numbers of their own.

        Parameters
        ----------
        sales : pandas.DataFrame
            From :meth:`Schema.read`.
        schema : Schema
            Their schema.

        Returns
        -------
        clusters : Clusters or None
            None if the sales are not in 3 to 300 of them.
        """
        points = schema.points(sales)
        if len(points := points[~np.isnan(points[:, 0])]):
            clusters = cls._of_points(points, schema)
        else:
            found = cls._of_names(sales, schema)
            clusters = max(found, key=lambda one: one.n_clusters, default=None)
        if clusters is not None:
            labels = clusters.label(sales)
            inside = labels >= 0
            clusters._own_numbers = _own_numbers(sales[inside], schema, labels[inside])
        return clusters

    @classmethod
    def _of_names(cls, sales: pd.DataFrame, schema: Schema) -> Iterator[Self]:
        """Yield the addresses' buildings, and categories with numbers of their own."""
        if schema.address_columns and len(sales) <= _MAX_ADDRESSES:
            gazetteer = Gazetteer(schema)
            keys = gazetteer.fit_locate(sales).building
            distinct = np.unique(keys := keys[keys != 0])
            if _are_few(len(distinct), len(keys)):
                yield cls(schema, len(distinct), _by=gazetteer, _keys=distinct)
        for name in schema.categorical_features:
            distinct = np.unique(keys := levels.hash_levels(sales[name]))
            if _are_few(len(distinct), len(keys)) and _own_numbers(sales, schema, keys):
                yield cls(schema, len(distinct), _by=name, _keys=distinct)

    @classmethod
    def _of_points(cls, points: np.ndarray, schema: Schema) -> Self | None:
        """Join the sales that are a few doors apart, and see if few groups remain."""
        squares = pd.DataFrame(points // _BUILDING_METRES).drop_duplicates()
        if len(squares) > _MAX_SQUARES_EACH * _MAX_CLUSTERS:
            return None
        groups = link_points(points, _BUILDING_METRES)
        sizes = np.bincount(groups)
        centres = pd.DataFrame(points).groupby(groups).mean().to_numpy()
        radii = np.linalg.norm(points - centres[groups], axis=1)
        is_large = sizes >= _MIN_SALES_EACH
        if not (
            _are_few(is_large.sum(), len(points))
            and sizes[is_large].sum() >= _MIN_CLUSTERED * len(points)
            and np.sqrt(np.mean(radii**2)) <= _MAX_SPREAD
        ):
            return None
        reach = max(SAME_SPOT, _REACH * float(radii.max()))
        return cls(schema, int(is_large.sum()), PointSearch(centres[is_large]), reach)

    def label(self, table: pd.DataFrame) -> np.ndarray:
        """Label each row's cluster, from 0.

        Parameters
        ----------
        table : pandas.DataFrame
            From :meth:`Schema.read`.

        Returns
        -------
        labels : ndarray of shape (n_samples,)
            -1 for a row that is elsewhere, and NaN for one that does not say where.
        """
        labels = self._locate(table)
        for name, seen in self._own_numbers.items():
            # A year of building that no cluster has tells of another building too.
            values = to_numbers(table[name])
            labels[np.isnan(labels) & ~np.isnan(values) & ~np.isin(values, seen)] = -1
        return labels

    def _locate(self, table: pd.DataFrame) -> np.ndarray:
        if self._centres is not None:
            distances, found = self._centres.nearest(self.schema.points(table), 1)
            labels = np.where(distances > self._reach, -1, found)[:, 0]
            return np.where(np.isnan(distances[:, 0]), np.nan, labels)
        assert self._keys is not None
        if isinstance(self._by, Gazetteer):
            keys = self._by.locate(table).building
        else:
            column = table[self._by]
            keys = levels.hash_levels(column) * ~levels.is_empty(column)
        return np.where(keys != 0, find_keys(self._keys, keys), np.nan)


def _are_few(n_clusters: int, n_sales: int) -> bool:
    most = min(_MAX_CLUSTERS, n_sales / _MIN_SALES_EACH)
    return _MIN_CLUSTERS <= n_clusters <= most


def _own_numbers(
    sales: pd.DataFrame, schema: Schema, keys: np.ndarray
) -> dict[str, np.ndarray]:
    """Find the numbers that tell most groups apart, and are constant in each."""
    found = {}
    for name in schema.features:
        if schema.columns[name].kind == "number":
            values = to_numbers(sales[name])
            values, known = values[~np.isnan(values)], keys[~np.isnan(values)]
            groups, distinct = pd.factorize(known)
            seen = pd.unique(values)
            if (
                max(_MIN_OWN_VALUES, len(distinct) / 2)
                <= len(seen)
                <= 2 * len(distinct)
            ):
                n_values = pd.Series(values).groupby(groups).nunique()
                if (n_values == 1).mean() >= _MIN_CLUSTERED:
                    found[name] = seen
    return found
