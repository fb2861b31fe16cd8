"""Find the sales from which a home may borrow the facts that it lacks."""

from collections.abc import Iterator
from dataclasses import dataclass, fields

import numpy as np
import pandas as pd

from skhousing._utils.search import PointSearch
from skhousing.evidence._design import Rows, areas_of
from skhousing.evidence._stand_ins import LinearSurrogate, StandIns
from skhousing.schema import last_sale_year, levels

N_LIKE = 40  # sales that are found for each home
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
_APART, _UNUSABLE = 10.0, 1e6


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
        keys = list(areas_of(rows.addresses).values())
        for name in self.districts:
            keys.append(
                levels.hash_levels(rows.table[name]) * ~unknown[name].to_numpy()
            )
        areas = np.array(keys, dtype=np.uint64).reshape(len(keys), len(matrix)).T
        return Homes(
            matrix, self.surrogate.scores(matrix), areas, rows.points, rows.own
        )

    def match(
        self, homes: Homes, stand_ins: StandIns, needed: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return each home's like sales, the best first, and which are usable.

        The homes all lack the columns that ``needed`` marks.
        """
        facts, weights = list(stand_ins.likeness), list(stand_ins.likeness.values())
        alike = np.empty((len(homes.own), 0), dtype=np.intp)
        if facts and stand_ins.variance > _MIN_SEARCHED * self.surrogate.noise:
            alike = self._most_alike(homes, facts, weights)
        like, usable = [], []
        for rows in np.array_split(np.arange(len(alike)), 1 + len(alike) // _BLOCK):
            sales = np.sort(
                np.hstack([alike[rows], *self._around(homes[rows])]), axis=1
            )
            costs = self._costs(homes[rows], sales, stand_ins, needed)
            is_first = np.diff(sales, axis=1, prepend=-1) > 0
            allowed = is_first & (sales != homes.own[rows, None])
            # Rounded, so that ties fall the same way in any batch.
            costs = np.where(allowed, costs.round(6), np.inf)
            best = np.argsort(costs, axis=1, kind="stable")[:, :N_LIKE]
            like.append(np.take_along_axis(sales, best, axis=1))
            usable.append(np.take_along_axis(allowed, best, axis=1))
        return np.vstack(like), np.vstack(usable)

    def _most_alike(
        self, homes: Homes, facts: list[int], weights: list[float]
    ) -> np.ndarray:
        """Search all the sales by some facts, within each home's finest large area."""
        sizes = np.zeros((len(homes.own), len(self.members) + 1))
        for way, (keys, ordered) in enumerate(
            zip(homes.areas.T, self.sorted_areas, strict=True)
        ):
            start, stop = (
                np.searchsorted(ordered, keys, side) for side in ("left", "right")
            )
            sizes[:, way] = (stop - start) * (keys != 0)
        sizes[:, -1] = len(self.sales.own) + _N_PER_AREA
        finest = np.where(sizes > _N_PER_AREA, sizes, np.inf).argmin(axis=1)

        found = np.zeros((len(homes.own), _N_NEAREST), dtype=np.intp)
        for way in np.unique(finest):
            rows = np.flatnonzero(finest == way)
            sales, asked = (
                (one.scores[:, facts] * weights).round(6)
                for one in (self.sales, homes[rows])
            )
            if way < len(self.members):
                # Areas are put far apart, on a further axis.
                sales, asked = (
                    np.column_stack(
                        [
                            points,
                            _APART
                            * np.searchsorted(self.sorted_areas[way], keys[:, way]),
                        ]
                    )
                    for points, keys in (
                        (sales, self.sales.areas),
                        (asked, homes.areas[rows]),
                    )
                )
            nearest = PointSearch(sales).nearest(asked, _N_NEAREST)[1]
            found[rows, : nearest.shape[1]] = nearest
        return found

    def _around(self, homes: Homes) -> Iterator[np.ndarray]:
        """Yield some sales from anywhere, from each home's areas, and from nearby."""
        n_sales = len(self.sales.own)
        yield np.tile(np.arange(_N_ANYWHERE) % n_sales, (len(homes.own), 1))
        for keys, ordered, members in zip(
            homes.areas.T, self.sorted_areas, self.members, strict=True
        ):
            if keys.any():
                start, stop = (
                    np.searchsorted(ordered, keys, side)[:, None]
                    for side in ("left", "right")
                )
                at = start + np.arange(_N_PER_AREA)
                inside = (at < stop) & (keys != 0)[:, None]
                yield members[at.clip(max=n_sales - 1)] * inside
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
        costs += _UNLIKE * np.sqrt(squared_distances(*scores))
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
