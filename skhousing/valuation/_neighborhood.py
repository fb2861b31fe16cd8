"""What a home's nearby sales tell the trees."""

import numpy as np

from skhousing._utils.stats import winsorize
from skhousing.spatial import Neighbors

# How many of the nearest sales each feature looks at. They are a few different scales:
# next door, the block and the street. Other features use all the neighbours.
_NEXT_DOOR, _BLOCK, _STREET = 4, 9, 16
_CLIP_SD = 4.0


class NeighborhoodFeatures:
    """The training sales' values, to be averaged over each home's neighbours.

    A sale's site value is its log price less the effects of its numeric features, which
    together are its quality.
    """

    def __init__(
        self,
        y: np.ndarray,
        weights: np.ndarray,
        qualities: np.ndarray,
        residuals: np.ndarray,
    ) -> None:
        self.qualities, self.residuals = qualities, residuals
        self.site_values = winsorize(y - qualities, weights, _CLIP_SD)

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
