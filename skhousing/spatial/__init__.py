"""Location, from coordinates or from addresses."""

from skhousing.spatial._address import (
    AREA_EFFECT,
    STREET_EFFECT,
    AddressEncoder,
    address_terms,
)
from skhousing.spatial._encoder import NearbySalesEncoder
from skhousing.spatial._neighbors import Neighbors

__all__ = [
    "AREA_EFFECT",
    "STREET_EFFECT",
    "AddressEncoder",
    "NearbySalesEncoder",
    "Neighbors",
    "address_terms",
]
