"""Each home's neighbouring sales, with the weight that each deserves."""

from dataclasses import dataclass

import numpy as np
from joblib import Parallel, delayed

from skhousing._utils.identity import SAME_SPOT
from skhousing._utils.places import along_ground
from skhousing._utils.search import PointSearch
from skhousing._utils.stats import pull_in, weighted_quantile
from skhousing._utils.threads import limit_blas_threads
from skhousing.spatial._kriging import Sites, fit_sizes, krige

_FITTING_ROWS = 1000
_BLOCK = 128  # rows whose covariances fit in the processor's cache


@dataclass
class Neighbours:
    """Arrays with a row for each home and a column for each neighbour.

    Attributes
    ----------
    sales : ndarray of int
        The neighbours' positions among the training rows, nearest first.
    distances : ndarray
        Their distances in metres.
    counts : ndarray
        Their sample weights; 0 for the home's own sale, a spare, or a home unplaced.
    weights : ndarray
        Their kriging weights, for deviations from the typical value.
    variances : ndarray of shape (n_homes,)
        The variance that the neighbours leave, as a share of the total.
    """

    sales: np.ndarray
    distances: np.ndarray
    counts: np.ndarray
    weights: np.ndarray
    variances: np.ndarray

    def krige(self, deviations: np.ndarray) -> np.ndarray:
        """Predict each home's deviation from those of the training rows."""
        return (self.weights * deviations.astype(np.float32)[self.sales]).sum(axis=1)

    def average(self, values: np.ndarray, n_nearest: int | None = None) -> np.ndarray:
        """Average the training rows' values over each home's neighbours, or NaN."""
        return self._average(values.astype(np.float32)[self.sales[:, :n_nearest]])

    def spread(self, values: np.ndarray) -> np.ndarray:
        """Return the standard deviation of values among each home's neighbours."""
        gathered = values.astype(np.float32)[self.sales]
        return np.sqrt(
            self._average((gathered - self._average(gathered)[:, None]) ** 2)
        )

    def distance(self, n_nearest: int | None = None) -> np.ndarray:
        """Return the mean distance to each home's neighbours."""
        return self._average(self.distances[:, :n_nearest])

    def _average(self, gathered: np.ndarray) -> np.ndarray:
        counts = self.counts[:, : gathered.shape[1]] * ~np.isnan(gathered)
        totals = counts.sum(axis=1)
        sums = (counts * np.nan_to_num(gathered)).sum(axis=1)
        return sums / np.where(totals > 0, totals, np.nan)


class NeighbourModel:
    """The training sales that have a place, and how their values covary."""

    def __init__(
        self,
        sites: Sites,
        values: np.ndarray,
        weights: np.ndarray,
        n_neighbors: int,
        units: str,
    ) -> None:
        self.units, self.wanted = units, n_neighbors
        self.rows, self.counts = _distinct_rows(sites, values, weights)
        # One more than asked for, as a training sale finds itself.
        self.width = min(n_neighbors + 1, len(self.rows))
        self.radius = 1.0
        if not self.width:
            return
        self.sites = sites[self.rows]
        self._search = PointSearch(_search_points(self.sites))

        # The rows are in the order of a hash, so the first ones are a random sample.
        sample = np.arange(min(_FITTING_ROWS, len(self.rows)))
        groups, found, counts, distances = self._gather(self.sites[sample])
        radii = distances[:, -1][distances[:, -1] > 0]
        self.radius = float(np.median(radii)) if len(radii) else 1.0
        values = pull_in(values[self.rows], self.counts, 3.0)
        values -= weighted_quantile(values, self.counts, 0.5)
        self.scale = float(np.sqrt(np.average(values**2, weights=self.counts)))
        values = values[np.column_stack([sample, found])] / (self.scale or 1)
        with limit_blas_threads(1):
            self.sizes = fit_sizes(
                groups, counts, self.radius, values, self.counts[sample]
            )

    def _gather(self, homes: Sites) -> tuple[Sites, np.ndarray, np.ndarray, np.ndarray]:
        _, found = self._search.nearest(_search_points(homes), self.width)
        groups = homes.with_neighbours(self.sites[found])
        chords = np.linalg.norm(groups.points[:, 1:] - groups.points[:, :1], axis=2)
        own = groups.keys[:, 1:] == groups.keys[:, :1]
        if groups.years.size:
            own |= (chords < SAME_SPOT) & (groups.years[:, 1:, 0] == groups.years[:, 0])
        counts = self.counts[found] * (~own & (np.cumsum(~own, axis=1) <= self.wanted))
        return groups, found, counts, along_ground(chords, self.units)

    def find(self, homes: Sites, n_threads: int) -> Neighbours:
        """Find and weigh the neighbours of homes, a block at a time."""
        shape = len(homes.keys), max(self.width, 1)
        result = Neighbours(
            sales=np.zeros(shape, dtype=np.int32),
            distances=np.full(shape, np.nan, dtype=np.float32),
            counts=np.zeros(shape, dtype=np.float32),
            weights=np.zeros(shape, dtype=np.float32),
            variances=np.ones(shape[0]),
        )
        if not self.width:
            return result
        result.variances[:] = self.sizes.sum()
        placed = np.flatnonzero(~np.isnan(homes.points[:, 0]))

        def fill(rows: np.ndarray) -> None:
            for start in range(0, len(rows), _BLOCK):
                block = rows[start : start + _BLOCK]
                groups, found, counts, result.distances[block] = self._gather(
                    homes[block]
                )
                result.sales[block], result.counts[block] = self.rows[found], counts
                kriged = krige(groups, counts, self.radius, self.sizes)
                result.weights[block], result.variances[block] = kriged

        n_threads = min(n_threads, 1 + len(placed) // (4 * _BLOCK))
        Parallel(n_threads, require="sharedmem")(
            delayed(fill)(rows) for rows in np.array_split(placed, n_threads)
        )
        return result


def _search_points(sites: Sites) -> np.ndarray:
    """Among sales at one spot, prefer the recent and alike, by millimetres."""
    ties = np.column_stack([sites.years, sites.traits.sum(axis=1)])
    return np.column_stack([sites.points, 1e-3 * ties])


def _distinct_rows(
    sites: Sites, values: np.ndarray, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Merge repeated rows, so that a row twice is a weight of 2."""
    rows = np.flatnonzero(~np.isnan(sites.points[:, 0]) & (weights > 0))
    if not len(rows):
        return rows, weights[rows]
    rows = rows[np.lexsort((values[rows], sites.keys[rows]))]
    keys, ordered = sites.keys[rows], values[rows]
    first = np.append(True, (keys[1:] != keys[:-1]) | (ordered[1:] != ordered[:-1]))
    counts = np.add.reduceat(weights[rows], np.flatnonzero(first))
    return rows[first], counts / min(1, weights[rows].mean())
