"""Find the sales from which a home may borrow the facts that it lacks."""

from collections.abc import Iterator
from dataclasses import dataclass, fields

import numpy as np
import pandas as pd

from skhousing._utils.search import PointSearch
from skhousing.evidence._design import Rows
from skhousing.evidence._stand_ins import LinearSurrogate, StandIns
from skhousing.schema import last_sale_year, levels

_N_LIKE = 200  # sales that are found for each home
_TIE = 0.05  # costs that differ by less are as good as equal
# The candidates are the nearest sales, some from each of the home's areas, and some
# from anywhere.
_N_NEAREST, _N_PER_AREA, _N_ANYWHERE = 60, 100, 500
_MIN_AREAS = 12  # a category with as many levels may be a district, so it is matched
# Each costs as much as the unknown facts being a standard deviation off in the mean:
# an area that differs, the log of the distance, and the distance between known facts.
_OTHER_AREA, _FURTHER, _UNLIKE = 0.5, 0.25, 2.0
_OLDER = 0.1  # for each year, as facts such as the remaining lease grow stale
# All the sales are searched for the most alike only if the unknown facts vary this
# much, beside the noise of a price.
_MIN_SEARCHED = 0.5
_BLOCK = 200  # homes whose candidates are compared at once
_NEXT_DOOR = 20.0  # metres
_APART = 10.0  # of areas in a search, so that another is entered only for want of sales
_FAR_WORSE, _UNUSABLE = 100.0, 1e6


@dataclass
class Homes:
    """What is compared of some rows. Each array has an entry for each.

    ``areas`` has a key for each way to divide the map, which is 0 where not known.
    """

    matrix: np.ndarray
    scores: np.ndarray
    areas: np.ndarray
    points: np.ndarray
    own: np.ndarray

    def __getitem__(self, rows: np.ndarray) -> "Homes":
        return Homes(*(getattr(self, field.name)[rows] for field in fields(self)))


@dataclass
class LikeSales:
    """A row of sales for each home, in order of how poor a match each is."""

    sales: np.ndarray
    costs: np.ndarray

    def likest(self, count: int) -> np.ndarray:
        """Mark the best few, and any as good. One that cannot serve is a last resort.

        Homes of which little is known have many equal matches. An arbitrary few of
        those would put all such homes wrong in the same way.
        """
        limits = np.minimum(
            self.costs[:, count - 1] + _TIE, self.costs[:, 0] + _FAR_WORSE
        )
        return self.costs <= limits[:, None]

    def choose(self, count: int, residuals: np.ndarray) -> np.ndarray:
        """Choose some of the likest, evenly by their residuals, and -1 for too few."""
        pool = self.likest(count)
        order = np.argsort(np.where(pool, residuals[self.sales], np.inf), kind="stable")
        sizes = pool.sum(axis=1, keepdims=True)
        steps = np.maximum(sizes / count, 1) * (np.arange(count) + 0.5)
        picks = np.take_along_axis(order, steps.astype(int), axis=1)
        picks = np.sort(np.where(steps < sizes, picks, _N_LIKE), axis=1)
        return np.take_along_axis(
            np.pad(self.sales, [(0, 0), (0, 1)], constant_values=-1), picks, axis=1
        )


class DonorSearch:
    """Like sales are near, and have known facts that imply the same unknown ones.

    The sales must be in a random order, so that any run of them is a fair sample.
    """

    def __init__(
        self, sales: Rows, surrogate: LinearSurrogate, unknown: pd.DataFrame
    ) -> None:
        self.surrogate, self.design = surrogate, surrogate.design
        self.unknown, schema = unknown.to_numpy(), self.design.schema
        self.districts = [
            name
            for name in schema.with_role("feature")
            if schema.columns[name].kind == "category"
            and sales.table[name].nunique() >= _MIN_AREAS
        ]
        years = schema.years(sales.table)
        self.ages = np.nan_to_num(last_sale_year(years) - years)
        self.sales = self.describe(sales, self.design.matrix, unknown)
        self.members = np.argsort(self.sales.areas.T, axis=1, kind="stable")
        self.sorted_areas = np.take_along_axis(self.sales.areas.T, self.members, axis=1)

    def describe(self, rows: Rows, matrix: np.ndarray, unknown: pd.DataFrame) -> Homes:
        """Gather what is compared, given the rows' design."""
        keys = list(rows.areas.values())
        for name in self.districts:
            keys.append(
                levels.hash_levels(rows.table[name]) * ~unknown[name].to_numpy()
            )
        areas = np.array(keys, dtype=np.uint64).reshape(len(keys), len(matrix)).T
        return Homes(
            matrix, self.surrogate.scores(matrix), areas, rows.points, rows.own
        )

    def match(self, homes: Homes, stand_ins: StandIns, needed: np.ndarray) -> LikeSales:
        """Find the like sales of homes that all lack the ``needed`` columns."""
        facts, weights = list(stand_ins.likeness), list(stand_ins.likeness.values())
        alike = np.empty((len(homes.own), 0), dtype=np.intp)
        if facts and stand_ins.variance > _MIN_SEARCHED * self.surrogate.noise:
            alike = self._most_alike(homes, facts, weights)
        like, like_costs = [], []
        for rows in np.array_split(np.arange(len(alike)), 1 + len(alike) // _BLOCK):
            sales = np.sort(
                np.hstack([alike[rows], *self._around(homes[rows])]), axis=1
            )
            costs = self._costs(homes[rows], sales, stand_ins, needed)
            is_first = np.diff(sales, axis=1, prepend=-1) > 0
            costs += _UNUSABLE * (sales == homes.own[rows, None])
            # Rounded, so that ties fall the same way in any batch.
            costs = np.where(is_first, costs.round(6), np.inf)
            best = np.argsort(costs, axis=1, kind="stable")[:, :_N_LIKE]
            like.append(np.take_along_axis(sales, best, axis=1))
            like_costs.append(np.take_along_axis(costs, best, axis=1))
        return LikeSales(np.vstack(like), np.vstack(like_costs))

    def _most_alike(
        self, homes: Homes, facts: list[int], weights: list[float]
    ) -> np.ndarray:
        """Search all the sales by some facts, within each home's finest large area."""
        found = np.zeros((len(homes.own), _N_LIKE), dtype=np.intp)
        finest = self._finest_large_areas(homes)
        for way in np.unique(finest):
            rows = np.flatnonzero(finest == way)
            sales, asked = (
                np.column_stack(
                    [one.scores[:, facts] * weights, self._area_axis(one, way), ages]
                ).round(6)
                for one, ages in [
                    (self.sales, _OLDER / _UNLIKE * self.ages),
                    (homes[rows], np.zeros(len(rows))),
                ]
            )
            nearest = PointSearch(sales).nearest(asked, _N_LIKE)[1]
            found[rows, : nearest.shape[1]] = nearest
        return found

    def _finest_large_areas(self, homes: Homes) -> np.ndarray:
        """Choose a way to divide the map for each home, or -1 for none."""
        sizes = np.full((len(homes.own), 1 + len(self.members)), np.inf)
        for way in range(len(self.members)):
            start, stop = self._members_of(homes, way)
            sizes[:, 1 + way] = np.where(
                stop - start > _N_PER_AREA, stop - start, np.inf
            )
        return sizes.argmin(axis=1) - 1

    def _members_of(self, homes: Homes, way: int) -> tuple[np.ndarray, np.ndarray]:
        """Return where the sales of each home's area start and stop in ``members``."""
        keys, ordered = homes.areas[:, way], self.sorted_areas[way]
        start, stop = (np.searchsorted(ordered, keys, s) for s in ("left", "right"))
        return start, np.where(keys != 0, stop, start)

    def _area_axis(self, rows: Homes, way: int) -> np.ndarray:
        """Put each area far from the others, along one more axis."""
        if way < 0:
            return np.zeros(len(rows.own))
        return _APART * self._members_of(rows, way)[0]

    def _around(self, homes: Homes) -> Iterator[np.ndarray]:
        """Yield some sales from anywhere, from each home's areas, and from nearby."""
        n_sales = len(self.sales.own)
        yield np.tile(np.arange(_N_ANYWHERE) % n_sales, (len(homes.own), 1))
        for way in np.flatnonzero(homes.areas.any(axis=0)).tolist():
            start, stop = self._members_of(homes, way)
            at = start[:, None] + np.arange(_N_PER_AREA)
            yield self.members[way, at.clip(max=n_sales - 1)] * (at < stop[:, None])
        if (search := self.design.search) is not None:
            distances, nearest = search.nearest(homes.points, _N_NEAREST)
            yield self.design.placed[nearest] * ~np.isnan(distances)

    def _costs(
        self, homes: Homes, sales: np.ndarray, stand_ins: StandIns, needed: np.ndarray
    ) -> np.ndarray:
        distinct = np.flatnonzero(np.bincount(sales.ravel()))
        position = np.zeros(len(self.sales.own), dtype=np.intp)
        position[distinct] = np.arange(len(distinct))
        others, at = self.sales[distinct], position[sales]

        def squared_distances(ours: np.ndarray, theirs: np.ndarray) -> np.ndarray:
            pairs = zip(ours.T, np.ascontiguousarray(theirs.T), strict=True)
            return sum(
                ((b[at] - a[:, None]) ** 2 for a, b in pairs), np.zeros(at.shape)
            )

        both = homes, others
        costs = squared_distances(*(one.matrix @ stand_ins.matched for one in both))
        facts, weights = list(stand_ins.likeness), list(stand_ins.likeness.values())
        scores = (one.scores[:, facts] * weights for one in both)
        unlike = np.sqrt(squared_distances(*scores))
        # The root favours an exact match, which is often a home of the same design.
        costs += _UNLIKE * (unlike + np.sqrt(unlike)) / 2
        for ours, theirs in zip(homes.areas.T[:, :, None], others.areas.T, strict=True):
            if ours.any():
                costs += _OTHER_AREA * ((theirs[at] != ours) & (ours != 0))
        if not np.isnan(homes.points).all():
            metres = np.sqrt(squared_distances(homes.points, others.points))
            costs += _FURTHER * np.log(
                _NEXT_DOOR + np.nan_to_num(metres, nan=_UNUSABLE)
            )
        lacking = self.unknown[distinct][:, needed].mean(axis=1)
        return costs + (_OLDER * self.ages[distinct] + _UNUSABLE * lacking)[at]
