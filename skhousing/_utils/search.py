"""Nearest-neighbour search that can be saved with a model."""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree


class PointSearch:
    """A k-d tree that is saved as its points, as skops cannot save the tree."""

    def __init__(self, points: np.ndarray) -> None:
        self._tree = KDTree(points)

    def __getstate__(self) -> dict[str, Any]:
        return {"points": self._tree.data}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._tree = KDTree(state["points"])

    def nearest(self, points: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
        """Return the distances and positions of up to ``count`` points for each.

        From a point with NaN, the distances are NaN.
        """
        shape = len(points), min(count, self._tree.n)
        distances, positions = np.full(shape, np.nan), np.zeros(shape, dtype=np.intp)
        known = ~np.isnan(points).any(axis=1)
        ranks = np.arange(1, shape[1] + 1)
        distances[known], positions[known] = self._tree.query(points[known], ranks)
        return distances, positions


def link_points(points: np.ndarray, reach: float) -> np.ndarray:
    """Label points from 0, and alike where a chain of steps within a reach joins them.

    They are first rounded to a third of the reach, so that a crowd costs no more time.
    """
    step = reach / 3
    cells, which = np.unique(np.round(points / step), axis=0, return_inverse=True)
    pairs = KDTree(step * cells).query_pairs(reach, output_type="ndarray")
    links = sparse.coo_array((np.ones(len(pairs)), pairs.T), shape=(len(cells),) * 2)
    return connected_components(links, directed=False)[1][which.ravel()]
