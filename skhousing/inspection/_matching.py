"""Choose the sales that are near, recent and like a home."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from skhousing._utils.clock import DAYS_IN_YEAR, Clock, read_days
from skhousing._utils.columns import column_kinds
from skhousing._utils.identity import SAME_SPOT, property_keys, row_keys
from skhousing._utils.places import along_ground, read_points
from skhousing._utils.roles import Roles, role_columns
from skhousing._utils.search import PointSearch

_CANDIDATES = 16  # for each comparable
_MAX_CELLS = 500_000
# Each of these makes a sale as poor a match as the others do.
_UNLIKENESS = 0.1  # in log price
_YEARS = 2.0
# With more different homes than this, one point is a block or a postcode.
_MAX_HOMES_AT_A_POINT = 2


@dataclass
class _Rows:
    points: np.ndarray
    days: np.ndarray
    ids: np.ndarray  # 0 where unknown
    features: np.ndarray
    traits: np.ndarray


class Matcher:
    """The sales, ready to be searched. ``traits`` are log effects by column."""

    def __init__(self, sales: pd.DataFrame, traits: np.ndarray, roles: Roles) -> None:
        self.roles, self.year = roles, DAYS_IN_YEAR
        kinds = column_kinds(sales)
        self.kinds = {n: kinds[n] for n in kinds if n not in role_columns(roles)}
        if (date := roles["date_column"]) and sales[date].notna().any():
            self.year = Clock.of(sales[date]).year
        self.sales = rows = self._read(sales, traits)
        self.undated = bool(np.isnan(rows.days).all())
        known = rows.ids[rows.ids != 0]
        # Ids that hardly ever repeat may number the sales, not the homes.
        self.trust_ids = len(np.unique(known)) < 0.99 * len(known)
        # Where few sales have the same features, those that do are the same home.
        self.rare_twins = len(np.unique(rows.features)) > 0.8 * len(sales)
        homes = pd.DataFrame(rows.points).assign(features=rows.features)
        by_point = homes.groupby(list(range(rows.points.shape[1])))["features"]
        self.shared = (by_point.transform("nunique") > _MAX_HOMES_AT_A_POINT).to_numpy()

    def _read(self, table: pd.DataFrame, traits: np.ndarray) -> _Rows:
        days, ids = np.full(len(table), np.nan), np.zeros(len(table), dtype=np.uint64)
        if date := self.roles["date_column"]:
            days = read_days(table[date])
        if identifier := self.roles["id_column"]:
            ids = property_keys(table[identifier])
        points = read_points(table, self.roles)
        return _Rows(points, days, ids, row_keys(table, self.kinds), traits)

    def match(
        self,
        table: pd.DataFrame,
        traits: np.ndarray,
        count: int,
        max_distance: float,
        max_age: float,
    ) -> pd.DataFrame:
        """Return ``home``, ``sale``, ``distance`` and ``age``, the best match first."""
        homes, sales = self._read(table, traits), self.sales
        usable = ~np.isnan(sales.points[:, 0])
        placed = ~np.isnan(homes.points[:, 0]) & usable.any()
        searches = [(placed, np.flatnonzero(usable), homes.points, sales.points)]
        if max_distance == np.inf:
            everything = np.arange(len(usable))
            searches.append(
                (~placed, everything, homes.traits[:, :8], sales.traits[:, :8])
            )
        found = [pd.DataFrame({"home": [], "sale": [], "distance": [], "age": []})]
        for chosen, pool, queries, points in searches:
            if not chosen.any():
                continue
            search, waiting = PointSearch(points[pool]), np.flatnonzero(chosen)
            width = _CANDIDATES * count
            while len(waiting):
                n_blocks = min(len(waiting), 1 + len(waiting) * width // _MAX_CELLS)
                again = []
                for rows in np.array_split(waiting, n_blocks):
                    candidates = pool[search.nearest(queries[rows], width)[1]]
                    distances, ages, eligible = self._compare(homes, rows, candidates)
                    spent = (distances[:, -1] > max_distance) | (width >= len(pool))
                    eligible &= ~(distances > max_distance) & ~(ages > max_age)
                    done = spent | (eligible.sum(axis=1) >= 4 * count)
                    again.append(rows[~done])
                    parts = (
                        a[done] for a in (rows, candidates, distances, ages, eligible)
                    )
                    found.append(self._best(homes, count, *parts))
                waiting, width = np.concatenate(again), 4 * width
        matches = pd.concat(found).astype({"home": int, "sale": int})
        return matches.sort_values("home", kind="stable", ignore_index=True)

    def _compare(
        self, homes: _Rows, rows: np.ndarray, candidates: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return distances, ages, and which sales are earlier ones of other homes."""
        sales = self.sales
        chords = np.linalg.norm(
            sales.points[candidates] - homes.points[rows, None], axis=2
        )
        ages = homes.days[rows, None] - sales.days[candidates]
        earlier = (ages >= 0) | self.undated

        named = (homes.ids[rows, None] != 0) & (sales.ids[candidates] != 0)
        same_id = named & (homes.ids[rows, None] == sales.ids[candidates])
        twin = homes.features[rows, None] == sales.features[candidates]
        at_spot, shared = chords < SAME_SPOT, self.shared[candidates]
        unplaced_twin = np.isnan(chords) & (self.rare_twins | ~(ages > 0))
        alike = twin & (at_spot | unplaced_twin) & ~(named & self.trust_ids)
        same = same_id | (at_spot & ~shared) | alike
        return (
            along_ground(chords, self.roles["coordinate_units"]),
            ages,
            earlier & ~same,
        )

    def _best(
        self,
        homes: _Rows,
        count: int,
        rows: np.ndarray,
        candidates: np.ndarray,
        distances: np.ndarray,
        ages: np.ndarray,
        eligible: np.ndarray,
    ) -> pd.DataFrame:
        gaps = self.sales.traits[candidates] - homes.traits[rows, None]
        # Distance counts against what is near for this home, in town or country.
        near = distances[:, :_CANDIDATES].mean(axis=1, keepdims=True) * 2 + 50
        costs = np.linalg.norm(gaps, axis=2) / _UNLIKENESS
        costs += np.nan_to_num(distances / near) + np.nan_to_num(
            ages / self.year / _YEARS
        )
        order = np.argsort(np.where(eligible, costs, np.inf), axis=1, kind="stable")
        home, rank = np.nonzero(np.take_along_axis(eligible, order[:, :count], axis=1))
        picked = home, order[home, rank]
        return pd.DataFrame(
            {
                "home": rows[home],
                "sale": candidates[picked],
                "distance": distances[picked],
                "age": ages[picked],
            }
        )
