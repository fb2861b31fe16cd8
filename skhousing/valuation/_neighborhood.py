"""What a home's place, its nearby sales and its own earlier ones tell the trees."""

from collections.abc import Iterator

import numpy as np

from skhousing._utils.geometry import find_centre, to_plane
from skhousing._utils.stats import winsorize
from skhousing.market import EarlierSales, HomeKeys
from skhousing.schema import hash_ids
from skhousing.spatial import AREA_EFFECT, STREET_EFFECT, Neighbors
from skhousing.valuation._additive import AdditiveRegressor
from skhousing.valuation._decomposition import Decomposition

# How many of the nearest sales each feature looks at. They are a few different scales:
# next door, the block and the street. Other features use all the neighbours.
_NEXT_DOOR, _BLOCK, _STREET = 4, 9, 16
_CLIP_SD = 4.0

Features = dict[str, np.ndarray]


class NeighborhoodFeatures:
    """The training sales' values, to be carried to the homes around them.

    A sale's site value is its log price less the effects of its numeric features, which
    together are its quality.
    """

    def __init__(
        self,
        additive: AdditiveRegressor,
        sales: Decomposition,
        y: np.ndarray,
        weights: np.ndarray,
        qualities: np.ndarray,
    ) -> None:
        self.schema, self.gazetteer = additive.schema_, additive.gazetteer_
        self.qualities, self.residuals = qualities, additive.residuals_
        self.site_values = winsorize(y - qualities, weights, _CLIP_SD)
        self.centre = find_centre(self.schema.coordinates(sales.table), weights)

        years = self.schema.years(sales.table)
        # The nearby sales are not taken out, as they include the home's later ones.
        own = winsorize(y - sales.prediction + sales.kriged, weights, _CLIP_SD)
        carried = {"price": y, "residual": own}
        self.of_home = EarlierSales(self._home(sales, years), carried, weights)
        carried = {"residual": self.residuals, "quality": qualities}
        self.of_street = EarlierSales(_street(sales, years), carried, weights, gap=0)

    def _home(self, parts: Decomposition, years: np.ndarray) -> HomeKeys:
        return HomeKeys(hash_ids(parts.table, self.schema), parts.addresses.home, years)

    def groups(
        self, parts: Decomposition, years: np.ndarray
    ) -> Iterator[tuple[str, Features]]:
        """Yield each group of features that the table has the columns for."""
        if self.of_home.has_resales:
            yield "history", self.of_home.find(self._home(parts, years))
        if parts.addresses.areas:
            yield "address", self._address(parts)
        if self.of_street.has_resales:
            of_street = self.of_street.find(_street(parts, years))
            # In a busy street it is days for every sale, but months for any later home.
            del of_street["years_since_sale"]
            yield "street", of_street
        if self.schema.coordinate_columns:
            yield "place", self._place(parts)
        if parts.neighbors is not None:
            yield "nearby", self._nearby(parts.neighbors)

    def _address(self, parts: Decomposition) -> Features:
        districts = [
            name for name in parts.terms if name in self.schema.with_role("address")
        ]
        area = (
            parts.terms[districts].sum(axis=1).to_numpy() + parts.effects[AREA_EFFECT]
        )
        counts = self.gazetteer.count_neighbors(parts.addresses)
        return {
            "area": area,
            "street": parts.effects[STREET_EFFECT],
            "effect": area + parts.effects[STREET_EFFECT],
            "number": parts.addresses.number,
        } | {f"sales_{depth}": column for depth, column in enumerate(counts.T, start=1)}

    def _place(self, parts: Decomposition) -> Features:
        coordinates = self.schema.coordinates(parts.table)
        north, east = to_plane(coordinates, self.centre, self.schema.coordinate_units).T
        diagonals = {"northeast": north + east, "northwest": north - east}
        return {"north": north, "east": east} | diagonals

    def _nearby(self, neighbors: Neighbors) -> Features:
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


def _street(parts: Decomposition, years: np.ndarray) -> HomeKeys:
    """Take a whole street for one home, so as to look up its earlier sales."""
    streets = parts.addresses.street
    return HomeKeys(np.zeros_like(streets), streets, years)
