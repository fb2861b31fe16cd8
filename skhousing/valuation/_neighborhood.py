"""What a home's nearby sales, and its own earlier ones, tell the trees."""

import numpy as np
import pandas as pd

from skhousing._utils.stats import winsorize
from skhousing.schema import Schema, hash_ids
from skhousing.spatial import Neighbors

# How many of the nearest sales each feature looks at. They are a few different scales:
# next door, the block and the street. Other features use all the neighbours.
_NEXT_DOOR, _BLOCK, _STREET = 4, 9, 16
# A home's own sales are at its spot, so they are among its first neighbours.
_OWN_SALES_AMONG = 8
_CLIP_SD = 4.0


class NeighborhoodFeatures:
    """The training sales' values, to be averaged over each home's neighbours.

    A sale's site value is its log price less the effects of its numeric features, which
    together are its quality.
    """

    def __init__(
        self,
        table: pd.DataFrame,
        schema: Schema,
        y: np.ndarray,
        weights: np.ndarray,
        qualities: np.ndarray,
        residuals: np.ndarray,
    ) -> None:
        self.schema, self.qualities, self.residuals = schema, qualities, residuals
        self.site_values = winsorize(y - qualities, weights, _CLIP_SD)
        self.ids, self.years = hash_ids(table, schema), schema.years(table)

    def nearby(self, neighbors: Neighbors) -> dict[str, np.ndarray]:
        """Describe the sales around each home."""
        return {
            "residual": neighbors.krige(self.residuals),
            "kriging_variance": neighbors.variances,
            "residual_spread": neighbors.spread(self.residuals),
            "nearest_distance": neighbors.distance(_NEXT_DOOR),
            "distance": neighbors.distance(),
            "nearest_site_value": neighbors.average(self.site_values, _BLOCK),
            "site_value": neighbors.average(self.site_values),
            "quality": neighbors.average(self.qualities, _STREET),
        }

    def history(
        self, table: pd.DataFrame, years: np.ndarray, neighbors: Neighbors
    ) -> dict[str, np.ndarray]:
        """Give the years since each home's own last sale, and its residual then."""
        if not (self.schema.id_column and self.schema.date_columns):
            return {}
        sales = neighbors.sales[:, :_OWN_SALES_AMONG]
        ids = hash_ids(table, self.schema)[:, None]
        own = (self.ids[sales] == ids) & (ids != 0)
        own &= neighbors.counts[:, :_OWN_SALES_AMONG] > 0
        ages = years[:, None] - self.years[sales]
        ages = np.where(own & (ages > 0), ages, np.inf)
        latest = np.arange(len(ages)), ages.argmin(axis=1)
        sold_before = np.isfinite(ages[latest])
        return {
            "years_since_sale": np.where(sold_before, ages[latest], np.nan),
            "residual": np.where(sold_before, self.residuals[sales[latest]], np.nan),
        }
