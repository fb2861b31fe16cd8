"""Sales that crowd into a few buildings or estates."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from skhousing._utils.columns import to_numbers
from skhousing._utils.keys import find_keys
from skhousing._utils.search import PointSearch
from skhousing._utils.stats import group_means
from skhousing.schema import levels
from skhousing.schema._gazetteer import Gazetteer
from skhousing.schema._identity import SAME_SPOT
from skhousing.schema._schema import Schema

# With more clusters, a model cannot learn each by heart. With fewer, or with fewer
# sales in each, there is no telling a cluster's own level from the rest.
_N_CLUSTERS, _MIN_SALES_EACH = range(5, 301), 4
_BUILDING_METRES = 50.0
_REACH = 4.0  # of a cluster from its centre, in root mean square distances
# A number belongs to the cluster if this little of its variance lies within clusters.
_MAX_WITHIN = 0.01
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
            None if the sales are not in 5 to 300 of them.
        """
        points = schema.points(sales)
        if len(points := points[~np.isnan(points[:, 0])]):
            return cls._of_points(points, schema)
        choices: dict[str | Gazetteer, np.ndarray] = {}
        if schema.address_columns and len(sales) <= _MAX_ADDRESSES:
            gazetteer = Gazetteer(schema)
            choices[gazetteer] = gazetteer.fit_locate(sales).building
        choices |= {
            n: levels.hash_levels(sales[n]) for n in schema.categorical_features
        }
        found = [
            cls(schema, len(distinct), _by=by, _keys=distinct)
            for by, keys in choices.items()
            if _are_few(
                len(distinct := np.unique(keys[keys != 0])), keys.astype(bool).sum()
            )
            and (isinstance(by, Gazetteer) or _have_own_numbers(sales, schema, keys))
        ]
        return max(found, key=lambda clusters: clusters.n_clusters, default=None)

    @classmethod
    def _of_points(cls, points: np.ndarray, schema: Schema) -> Self | None:
        squares = pd.DataFrame(points // _BUILDING_METRES)
        groups = pd.factorize(
            pd.util.hash_pandas_object(squares, index=False), sort=True
        )[0]
        if not _are_few(groups.max() + 1, len(points)):
            return None
        centres = pd.DataFrame(points).groupby(groups).mean().to_numpy()
        spread = np.sqrt(((points - centres[groups]) ** 2).sum(axis=1).mean())
        reach = max(SAME_SPOT, _REACH * float(spread))
        return cls(schema, len(centres), PointSearch(centres), reach)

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
    return n_clusters in _N_CLUSTERS and n_sales >= _MIN_SALES_EACH * n_clusters


def _have_own_numbers(sales: pd.DataFrame, schema: Schema, keys: np.ndarray) -> bool:
    """Return whether some number tells most groups apart, and is constant in each."""
    for name in schema.features:
        if schema.columns[name].kind == "number":
            values = to_numbers(sales[name])
            values, known = values[~np.isnan(values)], keys[~np.isnan(values)]
            groups, distinct = pd.factorize(known)
            if len(distinct) in _N_CLUSTERS and 2 * len(set(values)) > len(distinct):
                within = values - group_means(groups, values, np.ones(len(values)))
                if within.var() < _MAX_WITHIN * values.var():
                    return True
    return False
