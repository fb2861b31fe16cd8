"""Products of a long sparse matrix, shared among threads."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np
from scipy import sparse

from skhousing._utils.threads import map_in_threads

# A block with fewer cells does not repay a thread, and each block adds a vector as long
# as the columns. The cuts ignore the number of threads, so that the rounding does too.
_MIN_CELLS, _MAX_BLOCKS = 100_000, 4


class RowBlocks:
    """Some columns of a sparse matrix, and then one of ones, cut into runs of rows."""

    def __init__(
        self, X: sparse.csr_array, columns: np.ndarray, n_threads: int
    ) -> None:
        def cut(rows: slice) -> tuple[slice, sparse.csr_array]:
            ones = sparse.csr_array(np.ones((rows.stop - rows.start, 1)))
            return rows, sparse.hstack([X[rows][:, columns], ones], format="csr")

        n_blocks = int(np.clip(X.nnz // _MIN_CELLS, 1, _MAX_BLOCKS))
        edges = np.linspace(0, X.shape[0], n_blocks + 1).astype(int)
        self.n_threads = n_threads
        self.blocks = [cut(slice(*ends)) for ends in pairwise(edges)]

    def sum(
        self, function: Callable[[slice, sparse.csr_array], np.ndarray]
    ) -> np.ndarray:
        """Add up what a function makes of each block's rows and cells."""
        first, *others = map_in_threads(
            lambda block: function(*block), self.blocks, self.n_threads
        )
        return sum(others, first)

    def __matmul__(self, coef: np.ndarray) -> np.ndarray:
        return np.concatenate(
            map_in_threads(lambda block: block[1] @ coef, self.blocks, self.n_threads)
        )
