"""Each home's neighbouring sales, with the weight that each deserves."""

from collections.abc import Iterator
from dataclasses import dataclass
from math import comb

import numpy as np

from skhousing._utils.geometry import along_ground
from skhousing._utils.search import PointSearch
from skhousing._utils.stats import (
    unit_weight,
    weighted_quantile,
    weighted_std,
    winsorize,
)
from skhousing._utils.threads import limit_blas_threads, map_in_threads
from skhousing.schema import RowKeys
from skhousing.spatial._kriging import Sites, fit_variances, krige

_FITTING_ROWS = 1000  # enough to fit a dozen variances
_CLIP_SD = 3.0
# The variances are fitted in single precision, which would magnify the rounding errors
# that the order of the rows leaves in the values.
_DECIMALS = 5
_MIN_ROWS_PER_THREAD = 512  # fewer do not repay starting it
# Pairs of sales in a block of homes. With fewer, threads would queue for the GIL.
_BLOCK_PAIRS = 500_000
_BLOCK_HOMES = 4096  # whose neighbours' values stay in the processor's cache


@dataclass
class Neighbors:
    """Arrays with a row for each home and a column for each neighbour.

    Attributes
    ----------
    sales : ndarray of int
        The neighbours' positions among the training rows, nearest first.
    distances : ndarray
        Their distances in metres.
    counts : ndarray
        Their sample weights. An entry of 0 is not a neighbour: it is the home's own
        sale, or the home has no coordinates, or it only pads the row.
    weights : ndarray
        Their kriging weights, for deviations from the typical value.
    variances : ndarray of shape (n_homes,)
        The variance of the kriging error, as a share of the variance of the values.
    """

    sales: np.ndarray
    distances: np.ndarray
    counts: np.ndarray
    weights: np.ndarray
    variances: np.ndarray

    def krige(self, deviations: np.ndarray) -> np.ndarray:
        """Predict each home's deviation from those of the training rows."""
        blocks = self._gather(deviations)
        return np.concatenate([(self.weights[at] * one).sum(1) for at, one in blocks])

    def average(self, values: np.ndarray, n_nearest: int | None = None) -> np.ndarray:
        """Average the training rows' values over each home's neighbours, or NaN."""
        blocks = self._gather(values, n_nearest)
        return np.concatenate([self._average(*block) for block in blocks])

    def spread(self, values: np.ndarray) -> np.ndarray:
        """Return the standard deviation of values among each home's neighbours."""
        variances = [
            self._average(at, (one - self._average(at, one)[:, None]) ** 2)
            for at, one in self._gather(values)
        ]
        return np.sqrt(np.concatenate(variances))

    def distance(self, n_nearest: int | None = None) -> np.ndarray:
        """Return the mean distance to each home's neighbours."""
        return np.concatenate(
            [self._average(at, self.distances[at, :n_nearest]) for at in self._blocks()]
        )

    def _blocks(self) -> Iterator[slice]:
        starts = range(0, len(self.sales), _BLOCK_HOMES)
        return (slice(start, start + _BLOCK_HOMES) for start in starts)

    def _gather(
        self, values: np.ndarray, n_nearest: int | None = None
    ) -> Iterator[tuple[slice, np.ndarray]]:
        """Yield some homes at a time, with their neighbours' values."""
        values = values.astype(np.float32)
        return ((at, values.take(self.sales[at, :n_nearest])) for at in self._blocks())

    def _average(self, homes: slice, gathered: np.ndarray) -> np.ndarray:
        counts = self.counts[homes, : gathered.shape[1]]
        if (gaps := np.isnan(gathered)).any():
            counts, gathered = counts * ~gaps, np.where(gaps, 0, gathered)
        totals = np.einsum("ij->i", counts)
        sums = np.einsum("ij->i", counts * gathered)
        return sums / np.where(totals > 0, totals, np.nan)


class NeighborSearch:
    """The training sales that have a place, and how their values covary."""

    def __init__(
        self,
        sites: Sites,
        keys: RowKeys,
        values: np.ndarray,
        weights: np.ndarray,
        n_neighbors: int,
        units: str,
    ) -> None:
        self.units, self.n_neighbors = units, n_neighbors
        self.rows, self.counts = _distinct_rows(keys, values, weights)
        # One more than asked for, as a training sale finds itself.
        self.width = min(n_neighbors + 1, len(self.rows))
        self.radius, self.scale = 1.0, weighted_std(values, weights)
        if not self.width:
            return
        self.sites, self.keys = sites[self.rows], keys[self.rows]
        self._search = PointSearch(_search_points(self.sites))

        # The rows are in the order of a hash, so the first ones are a random sample.
        sample = np.arange(min(_FITTING_ROWS, len(self.rows)))
        groups, found, counts, distances = self._gather(
            self.sites[sample], self.keys[sample]
        )
        radii = distances[:, -1][distances[:, -1] > 0]
        self.radius = float(np.median(radii)) if len(radii) else 1.0
        values = winsorize(values[self.rows], self.counts, _CLIP_SD)
        values -= weighted_quantile(values, self.counts, 0.5)
        self.scale = float(np.sqrt(np.average(values**2, weights=self.counts)))
        values = values[np.column_stack([sample, found])] / (self.scale or 1)
        with limit_blas_threads(1):
            self.variances = fit_variances(
                groups,
                counts,
                self.radius,
                values.round(_DECIMALS),
                self.counts[sample],
            )

    def _gather(
        self, homes: Sites, keys: RowKeys
    ) -> tuple[Sites, np.ndarray, np.ndarray, np.ndarray]:
        """Return homes with their neighbours, and the latter's rows, counts, metres."""
        _, found = self._search.nearest(_search_points(homes), self.width)
        own, others = keys[:, None], self.keys[found]
        usable = ~own.is_same_sale(others)
        usable &= np.cumsum(usable, axis=1) <= self.n_neighbors
        return (
            homes.with_neighbors(self.sites[found]),
            found,
            self.counts[found] * usable,
            along_ground(own.distance(others), self.units),
        )

    def find(self, homes: Sites, keys: RowKeys, n_threads: int) -> Neighbors:
        """Find and weigh the neighbours of homes, a block at a time."""
        shape = len(homes.points), max(self.width, 1)
        result = Neighbors(
            sales=np.zeros(shape, dtype=np.int32),
            distances=np.full(shape, np.nan, dtype=np.float32),
            counts=np.zeros(shape, dtype=np.float32),
            weights=np.zeros(shape, dtype=np.float32),
            variances=np.ones(shape[0]),
        )
        if not self.width:
            return result
        result.variances[:] = self.variances.sum()
        placed = np.flatnonzero(~np.isnan(homes.points[:, 0]))
        size = _BLOCK_PAIRS // comb(self.width + 2, 2)

        def fill(rows: np.ndarray) -> None:
            for start in range(0, len(rows), size):
                block = rows[start : start + size]
                groups, found, counts, metres = self._gather(homes[block], keys[block])
                result.sales[block], result.distances[block] = self.rows[found], metres
                result.counts[block] = counts
                kriged = krige(groups, counts, self.radius, self.variances)
                result.weights[block], result.variances[block] = kriged

        n_threads = min(n_threads, 1 + len(placed) // _MIN_ROWS_PER_THREAD)
        map_in_threads(fill, np.array_split(placed, n_threads), n_threads)
        return result


def _search_points(sites: Sites) -> np.ndarray:
    """Add millimetres for time and quality, to break ties among sales at one spot."""
    ties = np.column_stack([sites.years, sites.likeness.sum(axis=1)])
    return np.column_stack([sites.points, 1e-3 * ties])


def _distinct_rows(
    keys: RowKeys, values: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Merge repeated rows, so that a row twice is a weight of 2."""
    rows = np.flatnonzero(~np.isnan(keys.points[:, 0]) & (weights > 0))
    if not len(rows):
        return rows, weights[rows]
    rows = rows[np.lexsort((values[rows], keys.rows[rows]))]
    hashes, ordered = keys.rows[rows], values[rows]
    first = np.append(True, (hashes[1:] != hashes[:-1]) | (ordered[1:] != ordered[:-1]))
    counts = np.add.reduceat(weights[rows], np.flatnonzero(first))
    return rows[first], counts / unit_weight(weights[rows])
