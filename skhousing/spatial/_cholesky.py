"""Solve many small positive definite systems side by side.

LAPACK takes one matrix at a time, and at this size most of that time is overhead. Here
the last axis runs over the systems, so each step of the factorisation does them all.
"""

from functools import cache

import numpy as np

#: The row and the column of each entry on or above the diagonal, row by row.
upper_triangle = cache(np.triu_indices)


def solve_stacked(
    packed: np.ndarray, diagonal: np.ndarray, right: np.ndarray
) -> np.ndarray:
    """Return ``inv(A + diag(diagonal)) @ right`` for each system, by Cholesky.

    ``packed`` has each A's entries in the order of :func:`upper_triangle`. ``right`` is
    of shape (size, n_right_hand_sides, n_systems), and so is the result.
    """
    size, n_sides, n_systems = right.shape
    # Alone, a system would be summed in another order, and so be rounded differently.
    shape = size, size + n_sides, max(n_systems, 2)
    factor = np.empty(shape, dtype=packed.dtype)
    factor[:, size:] = right
    pivots = np.empty_like(factor[:, 0])
    pivots[:] = diagonal
    start = 0
    # Beside the factor U, the right-hand sides become inv(U') @ right.
    for j in range(size):
        factor[j, j:size] = packed[start : (start := start + size - j)]
        row = factor[j, j:]
        row -= np.einsum("kis,ks->is", factor[:j, j:], factor[:j, j])
        pivots[j] = np.sqrt(pivots[j] + row[0])
        row /= pivots[j]
    solutions = factor[:, size:]
    for j in reversed(range(size)):
        later = slice(j + 1, size)
        solutions[j] -= np.einsum("kis,ks->is", solutions[later], factor[j, later])
        solutions[j] /= pivots[j]
    return solutions[..., :n_systems].astype(float)
