"""Homes in a building that had no sale, or far from every sale."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from skhousing._utils.search import PointSearch
from skhousing.base import Contributions
from skhousing.gam import GAMRegressor, discount_outliers
from skhousing.schema import Clusters, ColumnInfo, Schema

_CLUSTER = "(cluster)"
# With this many clusters, a flexible model does as well in a new one as a stiff model.
_EVEN_CLUSTERS = 200
# With fewer clusters, a finer curve or a surface over the map would only follow chance.
_MANY_CLUSTERS, _N_SPLINES, _STIFF_SPLINES = 50, 8, 5
# The sales' place starts to fade at half the market's radius from any of them, or at
# twice the widest usual gap between them. It is gone three times as far away.
_RADIUS_SHARE, _GAP_FACTOR, _GAP_QUANTILE, _GONE = 0.5, 2.0, 0.995, 3.0
_MIN_METRES = 1000.0
_SAMPLE = 5000
_SQUARES_TO_START = 8  # one sale in each square of the map is enough to measure from


class ClusterModel:
    """A GAM in which each cluster has a shrunken effect of its own.

    The curves of what a whole cluster shares then get only the weight of the number of
    clusters, so they stay flat unless these agree.
    """

    def __init__(
        self,
        clusters: Clusters,
        table: pd.DataFrame,
        y: np.ndarray,
        weights: np.ndarray,
        directions: Mapping[str, int],
    ) -> None:
        self.clusters, schema = clusters, clusters.schema
        self.weight = 1 / (1 + (clusters.n_clusters / _EVEN_CLUSTERS) ** 2)
        own = {_CLUSTER: ColumnInfo("category", "it numbers the clusters")}
        are_many, place = (
            clusters.n_clusters >= _MANY_CLUSTERS,
            schema.coordinate_columns,
        )
        self.gam = GAMRegressor(
            interactions=[place] if place and are_many else None,
            monotonic_cst=dict(directions),
            n_splines=_N_SPLINES if are_many else _STIFF_SPLINES,
            schema=Schema(schema.columns | own, schema.coordinate_units, schema.clock),
        )
        X = table.assign(**{_CLUSTER: clusters.label(table)})
        self.gam.fit(X, y, discount_outliers(self.gam, X, y, weights))

    def shares(self, table: pd.DataFrame) -> np.ndarray:
        """Return this model's share in each home's value."""
        return self.weight * (self.clusters.label(table) == -1)

    def contributions(self, table: pd.DataFrame) -> Contributions:
        """Predict homes in new clusters, by column."""
        found = self.gam.predict_contributions(table.assign(**{_CLUSTER: -1}))
        return Contributions(
            found.base_value + found.values.pop(_CLUSTER).to_numpy(), found.values
        )


class MarketExtent:
    """Where on the map there were sales, and how soon that stops telling."""

    def __init__(self, points: np.ndarray) -> None:
        sample = np.unique(points[:: 1 + len(points) // _SAMPLE], axis=0)
        radius = np.median(np.linalg.norm(sample - np.median(sample, axis=0), axis=1))
        gaps = PointSearch(sample).nearest(sample, 2)[0][:, -1]
        gap = np.quantile(gaps, _GAP_QUANTILE)
        self.start = max(_RADIUS_SHARE * radius, _GAP_FACTOR * gap, _MIN_METRES)
        side = self.start / _SQUARES_TO_START
        squares = pd.DataFrame(points // side).drop_duplicates().to_numpy()
        self.search = PointSearch((squares + 0.5) * side)

    def fading(self, points: np.ndarray) -> np.ndarray:
        """Return 0 for a home among the sales, rising to 1 far from them all."""
        distances = np.nan_to_num(self.search.nearest(points, 1)[0][:, 0])
        return ((distances / self.start - 1) / (_GONE - 1)).clip(0, 1)
