"""Nearest-neighbour search that can be saved with a model."""

from typing import Any

import numpy as np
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
        """Return the distances and positions of up to ``count`` points for each."""
        count = min(count, self._tree.n)
        distances, positions = self._tree.query(points, count)
        return distances.reshape(-1, count), positions.reshape(-1, count)
