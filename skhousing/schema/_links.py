"""Which rows with one date and price are of one deal, and which met by chance.

A link is an array of keys. Rows with the same key are linked, unless it is 0.
"""

import numpy as np
import pandas as pd
from scipy import sparse, stats
from scipy.sparse.csgraph import connected_components

from skhousing._utils.cells import matches
from skhousing._utils.columns import as_text, from_days
from skhousing._utils.keys import hash_rows, mix
from skhousing._utils.search import link_points
from skhousing.schema import names
from skhousing.schema._formulas import count_zeros
from skhousing.schema._identifiers import CODE, pair_rows
from skhousing.schema._schema import Schema

# Rows are linked if chance would bring them together less often than this.
_CHANCE_IN_ONE_PLACE, _CHANCE_ANYWHERE = 0.01, 1e-3
_ADJOINING = 100.0  # metres
_MAP_CELLS = (5000.0, 1000.0, 250.0)  # metres: a district, a neighbourhood, a street
# An area tells something if it has this share of the levels of the finest one.
_MIN_FINENESS = 0.1
# Of the first rows, this share have different addresses, even if sales have several.
_PROBE, _MIN_DISTINCT_ADDRESSES = 2000, 0.25
_ROUND_DIGITS = 3  # before the zeros of a round price
_MONTH_ENDS = 4  # the different days of the month that dates by month may have


def hash_deals(days: np.ndarray, prices: np.ndarray) -> np.ndarray:
    """Return a key that is equal for the rows with one date and price."""
    return hash_rows(pd.DataFrame({"day": days, "price": prices}))


class Linker:
    """Link some rows of a table, each of which shares its date and price with another.

    Attributes
    ----------
    areas, cells, kinds : list of ndarray
        Every row's code, or -1, in each area of the address, in ever smaller cells of
        the map, and in each other category.
    is_daily, has_house_numbers : bool
        Whether the sales are dated to the day, and addressed to the door.
    """

    def __init__(
        self, table: pd.DataFrame, schema: Schema, prices: np.ndarray, rows: np.ndarray
    ) -> None:
        self._table, self._schema, self._rows = table, schema, rows
        days, points = schema.days(table), schema.points(table)
        self._prices, self._points = prices[rows], points[rows]
        self._deals = hash_deals(days[rows], prices[rows])
        self._n_sales = np.count_nonzero(prices > 0)
        self._n_that_day, self._n_that_price = _count(days)[rows], _count(prices)[rows]
        dates = pd.DatetimeIndex(from_days(pd.unique(days)))
        self.is_daily = schema.clock.calendar and dates.day.nunique() > _MONTH_ENDS
        self.has_house_numbers = any(
            _numbers_houses(table[name], schema) for name in schema.with_role("address")
        )
        self.areas = _find_areas(table, schema)
        self.cells = [
            _find_cells(points, width)
            for width in _MAP_CELLS
            if schema.coordinate_columns
        ]
        others = set(schema.categorical_features) - set(schema.place_columns)
        self.kinds = [pd.factorize(as_text(table[name]))[0] for name in sorted(others)]

    def by_id(self) -> dict[str, np.ndarray]:
        """Link the rows that share the id of a sale, a deed or a parcel, by column."""
        links = {}
        for name in self._schema.with_role("id", "unused"):
            if name == self._schema.id_column or not names.of_party(name):
                text = as_text(self._table[name].iloc[self._rows])
                # A buyer's name is no id, and neither is the 0 that stands for none.
                is_code = matches(text, CODE) & ~matches(text, r"[0.]+")
                links[name] = mix(self._deals, pd.factorize(text)[0]) * is_code
        return links

    def by_place(self) -> tuple[list[np.ndarray], list[np.ndarray]]:
        """Link the rows that are too close for chance: in small areas, and in wide."""
        schema = self._schema
        small: list[np.ndarray] = []
        wide: list[np.ndarray] = []
        if not schema.date_columns:
            # Neighbours often fetch one price at different times.
            if self.has_house_numbers:
                addresses = self._table[schema.place_columns].iloc[self._rows]
                small.append(mix(self._deals, hash_rows(addresses)))
            return small, wide
        areas = self.areas if schema.place_columns else self.kinds
        least = _MIN_FINENESS * max(map(np.max, areas + self.cells), default=0)
        for area in areas:
            links = small if area.max() >= least else wide
            links.append(self._within(area, area[self._rows]))
        if self.cells:
            # One more axis keeps the deals out of each other's reach.
            apart = 2 * _ADJOINING * pd.factorize(self._deals)[0]
            points = np.column_stack([np.nan_to_num(self._points), apart])
            small.append(self._within(self.cells[-1], link_points(points, _ADJOINING)))
        return small, wide

    def by_rare_price(self) -> tuple[np.ndarray, np.ndarray]:
        """Link the rows, wherever they are, at an odd price; and those at a round one.

        A round price is chance, unless at least three sales have it on one day.
        """
        n_sharing = _count(self._deals)
        chance = stats.poisson.sf(n_sharing - 2, self._expected(n_sharing))
        rare = (chance < _CHANCE_ANYWHERE) & bool(self._schema.date_columns)
        is_odd = np.log10(self._prices) >= count_zeros(self._prices) + _ROUND_DIGITS
        is_crowded = (n_sharing > 2) & self.is_daily
        return self._deals * (rare & is_odd), self._deals * (rare & is_crowded)

    def _expected(self, n_together: np.ndarray) -> np.ndarray:
        """Count the day's other sales that would hit the price, going by the rest."""
        share = (self._n_that_price - n_together + 0.5) / self._n_sales
        return (self._n_that_day - 1) * share

    def _within(self, area: np.ndarray, together: np.ndarray) -> np.ndarray:
        keys = mix(self._deals, together)
        n_together = _count(keys)
        n_others = np.maximum(_count(area)[self._rows] - n_together, 0)
        chance = self._expected(n_together) * (n_others + 0.5) / self._n_sales
        return keys * ((chance < _CHANCE_IN_ONE_PLACE) & (area[self._rows] >= 0))

    def join(self, links: list[np.ndarray]) -> np.ndarray:
        """Label the rows alike where a chain of links joins them."""
        pairs = [pair_rows(np.where(keys, pd.factorize(keys)[0], -1)) for keys in links]
        ends = np.concatenate([np.empty((2, 0), dtype=int), *pairs], axis=1)
        graph = sparse.coo_array((np.ones(ends.shape[1]), ends), (len(self._rows),) * 2)
        return connected_components(graph, directed=False)[1]


def _numbers_houses(column: pd.Series, schema: Schema) -> bool:
    name, text = str(column.name), as_text(column.iloc[:_PROBE])
    if names.is_house_number(name) or names.is_place(name):
        return names.is_house_number(name)
    varied = text.nunique() > _MIN_DISTINCT_ADDRESSES * len(text)
    return schema.kinds[name] == "text" or (
        varied and matches(text, r".*\d.*").mean() > 0.5
    )


def _find_areas(table: pd.DataFrame, schema: Schema) -> list[np.ndarray]:
    """Code each column of the address as it is, and without its house numbers."""
    areas = []
    for name in schema.with_role("address"):
        if not (names.is_house_number(name) or names.is_building(name)):
            codes, cells = pd.factorize(as_text(table[name]))
            streets = cells.str.lower().str.replace(
                r"\b\d+[a-z]?\b|[ ,.-]", "", regex=True
            )
            has_numbers = streets.nunique() < len(cells)
            for labels in (cells, streets) if has_numbers else (cells,):
                areas.append(pd.factorize(labels.where(labels != ""))[0][codes])
    return areas


def _find_cells(points: np.ndarray, width: float) -> np.ndarray:
    cells = pd.factorize(hash_rows(pd.DataFrame(np.floor(points / width))))[0]
    return np.where(np.isnan(points[:, 0]), -1, cells)


def _count(keys: np.ndarray) -> np.ndarray:
    """Count the rows that have each row's key."""
    codes = pd.factorize(keys, use_na_sentinel=False)[0]
    return np.bincount(codes)[codes]
