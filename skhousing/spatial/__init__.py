"""Location, learned from neighbouring sales."""

from skhousing.spatial._encoder import NearbySalesEncoder

__all__ = ["NearbySalesEncoder"]
