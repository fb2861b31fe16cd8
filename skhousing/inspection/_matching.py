"""Choose the sales that are near, recent and like a home."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from skhousing._utils.geometry import along_ground
from skhousing._utils.search import PointSearch
from skhousing.inspection._likeness import Likeness
from skhousing.schema import Addresses, Gazetteer, HomeRecognizer, RowKeys, Schema

_CANDIDATES = 16  # nearest sales looked at first, for each comparable wanted
_ENOUGH_CHOICE = 4  # eligible sales for each comparable; with fewer, the search widens
_MAX_PAIRS = 500_000  # of homes and candidates at once, to bound the memory
_SEARCHED_EFFECTS = 8  # a k-d tree in more dimensions is hardly faster than a scan
# Each of these makes a sale as poor a match as the others do: a difference in log
# price, an age in years, and a distance of twice the nearest sales' plus a few doors.
_UNIT_DIFFERENCE, _UNIT_YEARS = 0.1, 2.0
_UNIT_DISTANCE_FACTOR, _UNIT_DISTANCE_METRES = 2.0, 50.0
# By address, another building costs this much and another street as much again, which
# few differences between homes outweigh. The other two costs are for each tenfold in
# the sales of the smallest area that two share, and in the gap between house numbers.
_OTHER_BUILDING = _OTHER_STREET = 10.0
_WIDER_AREA, _FURTHER_ALONG = 2.0, 0.5


@dataclass
class _Rows:
    """Homes or sales, with each main feature's effect on log price, or NaN."""

    keys: RowKeys
    days: np.ndarray
    effects: np.ndarray
    addresses: Addresses
    area_sizes: np.ndarray
    positions: np.ndarray


@dataclass
class _Candidates:
    """A row for each home, and in it an entry for each sale that might serve."""

    homes: np.ndarray
    sales: np.ndarray
    distances: np.ndarray
    ages: np.ndarray
    eligible: np.ndarray


class ComparablesSearch:
    """The sales, ready to be searched for each home's best matches."""

    def __init__(
        self,
        sales: pd.DataFrame,
        likeness: Likeness,
        schema: Schema,
        *,
        n_comparables: int,
        max_distance: float,
        max_age: float,
    ) -> None:
        self.schema, self.n_comparables = schema, n_comparables
        self.max_distance, self.max_age = max_distance, max_age
        self.likeness, self.gazetteer = likeness, Gazetteer(schema)
        self.sales = self._describe(
            sales, likeness.sales, self.gazetteer.fit_locate(sales)
        )
        self.recognizer = HomeRecognizer(self.sales.keys)
        self.undated = bool(np.isnan(self.sales.days).all())

    def _describe(
        self, table: pd.DataFrame, effects: np.ndarray, addresses: Addresses
    ) -> _Rows:
        return _Rows(
            RowKeys.of(table, self.schema),
            self.schema.days(table),
            effects,
            addresses,
            self.gazetteer.count_sales(addresses),
            self.gazetteer.positions(addresses),
        )

    def match(self, table: pd.DataFrame) -> pd.DataFrame:
        """Return ``home``, ``sale``, ``distance`` and ``age``, the best match first."""
        homes, sales = (
            self._describe(table, self.likeness.homes, self.gazetteer.locate(table)),
            self.sales,
        )
        on_map = ~np.isnan(sales.keys.points[:, 0])
        placed = ~np.isnan(homes.keys.points[:, 0]) & on_map.any()
        found = [pd.DataFrame({"home": [], "sale": [], "distance": [], "age": []})]
        found += self._search(
            homes, placed, on_map, homes.keys.points, sales.keys.points
        )
        if self.max_distance == np.inf:
            found += self._search_off_the_map(homes, ~placed)
        matches = pd.concat(found).astype({"home": int, "sale": int})
        return matches.sort_values("home", kind="stable", ignore_index=True)

    def _search_off_the_map(
        self, homes: _Rows, chosen: np.ndarray
    ) -> list[pd.DataFrame]:
        """Search by address and then by the main features, or by these alone."""
        found, sales = [], self.sales
        own, others = (
            np.column_stack([rows.positions, rows.effects[:, :_SEARCHED_EFFECTS]])
            for rows in (homes, sales)
        )
        known = ~np.isnan(own)
        for axes in np.unique(known[chosen], axis=0):
            # With nothing known, every sale is at the one point.
            points = (np.where(axes, one, 0) for one in (own, others))
            usable = ~np.isnan(others[:, axes]).any(axis=1)
            found += self._search(
                homes, chosen & (known == axes).all(axis=1), usable, *points
            )
        return found

    def _search(
        self,
        homes: _Rows,
        chosen_homes: np.ndarray,
        chosen_sales: np.ndarray,
        home_points: np.ndarray,
        sale_points: np.ndarray,
    ) -> list[pd.DataFrame]:
        """Look at more and more of the nearest sales, until each home has a choice."""
        waiting, pool = np.flatnonzero(chosen_homes), np.flatnonzero(chosen_sales)
        if not len(waiting):
            return []
        search, found = PointSearch(sale_points[pool]), []
        width = _CANDIDATES * self.n_comparables
        while len(waiting):
            n_blocks = min(len(waiting), 1 + len(waiting) * width // _MAX_PAIRS)
            unfinished = []
            for rows in np.array_split(waiting, n_blocks):
                nearest = pool[search.nearest(home_points[rows], width)[1]]
                candidates = self._compare(homes, rows, nearest)
                n_eligible = candidates.eligible.sum(axis=1)
                done = (
                    (n_eligible >= _ENOUGH_CHOICE * self.n_comparables)
                    | (candidates.distances[:, -1] > self.max_distance)
                    | (width >= len(pool))
                )
                candidates.eligible &= done[:, None]
                found.append(self._best(homes, candidates))
                unfinished.append(rows[~done])
            waiting, width = np.concatenate(unfinished), _ENOUGH_CHOICE * width
        return found

    def _compare(
        self, homes: _Rows, rows: np.ndarray, sales: np.ndarray
    ) -> _Candidates:
        """Find which sales are earlier ones of other homes, and within the limits."""
        keys = homes.keys[rows]
        chords = keys[:, None].distance(self.sales.keys[sales])
        distances = along_ground(chords, self.schema.coordinate_units)
        ages = homes.days[rows, None] - self.sales.days[sales]
        address = homes.addresses.home[rows, None]
        at_address = (address == self.sales.addresses.home[sales]) & (address != 0)
        eligible = (
            ((ages >= 0) | self.undated)
            & ~self.recognizer.is_same_home(keys, sales, at_address)
            & ~(distances > self.max_distance)
            & ~(ages > self.max_age)
        )
        return _Candidates(rows, sales, distances, ages, eligible)

    def _separation(self, homes: _Rows, found: _Candidates) -> np.ndarray:
        """Return what it costs that each sale's address is not the home's."""
        own, other = homes.addresses, self.sales.addresses
        rows, sales = found.homes[:, None], found.sales

        def differ(keys: np.ndarray, other_keys: np.ndarray) -> np.ndarray:
            return (keys[rows] != other_keys[sales]) | (keys[rows] == 0)

        sizes = np.where(differ(own.path, other.path), np.inf, homes.area_sizes[rows])
        smallest = sizes.min(axis=2, initial=len(other.path))
        doors = np.nan_to_num(np.abs(own.number[rows] - other.number[sales]))
        return (
            _OTHER_BUILDING * differ(own.building, other.building)
            + _WIDER_AREA * np.log10(smallest)
            + np.where(
                differ(own.street, other.street),
                _OTHER_STREET,
                _FURTHER_ALONG * np.log10(1 + doors),
            )
        )

    def _best(self, homes: _Rows, found: _Candidates) -> pd.DataFrame:
        # What counts as far depends on whether the home is in town or country.
        usual = found.distances[:, :_CANDIDATES].mean(axis=1, keepdims=True)
        unit_distance = _UNIT_DISTANCE_FACTOR * usual + _UNIT_DISTANCE_METRES
        costs = (
            self.likeness.distances(found.homes, found.sales) / _UNIT_DIFFERENCE
            + np.nan_to_num(found.distances / unit_distance)
            + self._separation(homes, found)
            + np.nan_to_num(found.ages / self.schema.clock.year / _UNIT_YEARS)
        )
        costs[~found.eligible] = np.inf
        best = np.argsort(costs, axis=1, kind="stable")[:, : self.n_comparables]
        row, rank = np.nonzero(np.take_along_axis(found.eligible, best, axis=1))
        picked = row, best[row, rank]
        return pd.DataFrame(
            {
                "home": found.homes[row],
                "sale": found.sales[picked],
                "distance": found.distances[picked],
                "age": found.ages[picked],
            }
        )
