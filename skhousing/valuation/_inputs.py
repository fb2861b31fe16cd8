"""What the trees are shown: the columns, and what a valuer would work out from them."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from skhousing._utils.clock import Clock
from skhousing._utils.columns import to_floats, to_numbers
from skhousing._utils.identity import property_keys
from skhousing._utils.levels import count_levels, encode_levels, sort_levels
from skhousing._utils.places import find_centre, read_coordinates, to_plane
from skhousing._utils.stats import pull_in
from skhousing.spatial._neighbours import Neighbours
from skhousing.valuation._additive import AdditiveModel

# A rarer level's effect is mostly its own rows' prices, which the trees would learn.
_MIN_LEVEL_COUNT = 5
_MAX_RATIO_COLUMNS = 5
_FLOAT32_MAX = float(np.finfo(np.float32).max)


@dataclass
class Input:
    """One input of the trees, and each column's share of its effect.

    Quality has none: its effect follows the terms that it sums.
    """

    values: np.ndarray
    columns: dict[str, float]
    direction: int = 0


class TreeInputs:
    """Turn a table into numbers. XGBoost never sees a category or a column's name."""

    def __init__(
        self,
        additive: AdditiveModel,
        kinds: dict[str, str],
        table: pd.DataFrame,
        terms: pd.DataFrame,
        y: np.ndarray,
        weights: np.ndarray,
    ) -> None:
        self.additive, self.kinds = additive, kinds
        roles = additive.roles
        self.levels = {}
        for name in additive.factors:
            counts = count_levels(table[name], np.ones(len(y)))
            common = [level for level in counts if counts[level] >= _MIN_LEVEL_COUNT]
            self.levels[name] = sort_levels(common)
        numbers = {
            name: to_numbers(table[name])
            for name in additive.features
            if kinds[name] == "number"
        }
        self.free = [name for name in numbers if name not in additive.directions]
        sizes = [name for name in self.free if _is_size(numbers[name])]
        importance = terms[sizes].std(ddof=0) + 1e-9
        self.sizes = importance.nlargest(_MAX_RATIO_COLUMNS).to_dict()

        self.years, self.year_columns, self.properties = None, [], None
        if date := roles["date_column"]:
            self.years = to_numbers(table[date])
            if Clock.of(table[date]).tells_years:
                self.year_columns = [
                    name for name in numbers if _is_year(numbers[name])
                ]
            if roles["id_column"]:
                self.properties = property_keys(table[roles["id_column"]])
        if columns := roles["coordinate_columns"]:
            places = read_coordinates(table, columns, roles["coordinate_units"])
            self.place, self.centre = columns[0], find_centre(places)
        self.qualities = self.quality_terms(terms).sum(axis=1)
        self.land = pull_in(y - self.qualities, weights, 4.0)

    def quality_terms(self, terms: pd.DataFrame) -> np.ndarray:
        """Return the terms that sum to a home's quality, wherever it stands."""
        return terms[self.free].to_numpy(dtype=float)

    def build(
        self, table: pd.DataFrame, terms: pd.DataFrame, near: Neighbours | None
    ) -> list[Input]:
        """Return every input."""
        additive, roles = self.additive, self.additive.roles
        inputs, values = [], {}
        for name in additive.features:
            if name in self.levels:
                known = self.levels[name]
                common = encode_levels(table[name], known) < len(known)
                values[name] = terms[name].to_numpy() * common
            else:
                values[name] = to_floats(table[name], self.kinds[name])
            direction = additive.directions.get(name, 0)
            inputs.append(Input(values[name], {name: 1}, direction))
        for top, bottom in combinations(self.sizes, 2):
            ratios = values[top] / np.where(values[bottom] > 0, values[bottom], np.nan)
            share = self.sizes[top] / (self.sizes[top] + self.sizes[bottom])
            inputs.append(Input(ratios, {top: share, bottom: 1 - share}))
        quality = self.quality_terms(terms).sum(axis=1)
        inputs.append(Input(quality, {}))

        if date := roles["date_column"]:
            years = to_numbers(table[date])
            inputs.append(Input(years, {date: 1}))
            for name in self.year_columns:
                direction = -additive.directions.get(name, 0)
                ages = np.floor(years) - values[name]
                inputs.append(Input(ages, {name: 1}, direction))
        if columns := roles["coordinate_columns"]:
            units = roles["coordinate_units"]
            places = read_coordinates(table, columns, units)
            north, east = to_plane(places, self.centre, units).T
            axes = north, east, north + east, north - east
            inputs += [Input(axis, {self.place: 1}) for axis in axes]
        if near is not None:
            inputs += self._nearby(table, quality, near)
        return inputs

    def credit(
        self,
        parts: pd.DataFrame,
        inputs: list[Input],
        effects: np.ndarray,
        terms: pd.DataFrame,
    ) -> None:
        """Add the effects of the inputs to the parts of their columns, in place."""
        of_quality = np.zeros(len(parts))
        for one, effect in zip(inputs, effects.T, strict=True):
            of_quality += 0 if one.columns else effect
            for name, share in one.columns.items():
                parts[name] += share * effect
        if not self.free:
            return
        # In proportion to each term, except where the terms all but cancel.
        own = self.quality_terms(terms)
        quality, sizes = own.sum(axis=1), np.abs(own) + 1e-12
        slope = (
            of_quality * quality / (quality**2 + 0.05 * self.qualities.var() + 1e-12)
        )
        rest = (of_quality - slope * quality) / sizes.sum(axis=1)
        parts[self.free] += slope[:, None] * own + rest[:, None] * sizes

    def _nearby(
        self, table: pd.DataFrame, quality: np.ndarray, near: Neighbours
    ) -> list[Input]:
        residuals, usual_quality = (
            self.additive.residuals,
            near.average(self.qualities, 16),
        )
        found = [
            near.krige(residuals),
            near.variances,
            near.spread(residuals),
            near.distance(4),
            near.distance(),
            near.average(self.land, 9),
            near.average(self.land),
            usual_quality,
        ]
        if self.properties is not None:
            found += self._last_sale(table, near)
        inputs = [Input(values, {self.place: 1}) for values in found]
        return [*inputs, Input(quality - usual_quality, {})]

    def _last_sale(self, table: pd.DataFrame, near: Neighbours) -> list[np.ndarray]:
        """Return the years since the home's own last sale, and how it sold then."""
        assert self.properties is not None and self.years is not None
        roles, sales = self.additive.roles, near.sales[:, :8]
        ids = property_keys(table[roles["id_column"]])[:, None]
        same = (self.properties[sales] == ids) & (ids != 0) & (near.counts[:, :8] > 0)
        gaps = to_numbers(table[roles["date_column"]])[:, None] - self.years[sales]
        gaps = np.where(same & (gaps > 0), gaps, np.inf)
        rows, latest = np.arange(len(gaps)), gaps.argmin(axis=1)
        unsold = np.where(np.isinf(gaps[rows, latest]), np.nan, 0)
        residuals = self.additive.residuals[sales[rows, latest]]
        return [gaps[rows, latest] + unsold, residuals + unsold]


def to_matrix(inputs: list[Input]) -> np.ndarray:
    """Stack inputs as single-precision columns."""
    matrix = np.empty((len(inputs[0].values), len(inputs)), dtype=np.float32)
    for position, one in enumerate(inputs):
        matrix[:, position] = one.values.clip(-_FLOAT32_MAX, _FLOAT32_MAX)
    return matrix


def _is_size(values: np.ndarray) -> bool:
    """Tell an area or a count, whose ratio to another has a meaning."""
    values = values[~np.isnan(values)]
    if len(np.unique(values[:10_000])) < 5:
        return False
    low, high = np.quantile(values, [0.01, 0.99])
    return bool(0 < 3 * low < high)


def _is_year(values: np.ndarray) -> bool:
    """Tell a year built or renovated, where 0 may stand for never."""
    values = values[values > 0]
    return bool(len(values) and np.mean((values > 1700) & (values < 2100)) > 0.98)
