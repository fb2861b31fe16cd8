"""Location, learned from neighbouring sales."""

from skhousing.spatial._encoder import NearbySalesEncoder
from skhousing.spatial._neighbors import Neighbors

__all__ = ["NearbySalesEncoder", "Neighbors"]
