"""Products of a long sparse matrix, shared among threads and without a copy of it."""

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import Any

import numpy as np
from scipy import sparse

from skhousing._utils.threads import map_in_threads

# A block with fewer cells does not repay a thread, and each block adds a vector as long
# as the columns. The cuts ignore the number of threads, so that the rounding does too.
_MIN_CELLS, _MAX_BLOCKS = 100_000, 4
_ROWS_PER_LEVEL = 5  # on average, or ordering by a factor would bring few rows together
_PIECE_ROWS = 20_000  # copied at a time, where a product needs a copy
# SciPy multiplies by one column in a third of the time that it takes for two or three.
_QUICKER_APART = (2,)


def order_by_place(parts: list[sparse.csr_array]) -> np.ndarray:
    """Order rows by the finest of some factors whose levels are shared, as streets are.

    Rows that follow each other then read the same coefficients, from the cache.
    """
    factors = [
        part
        for part in parts
        if part.nnz >= _ROWS_PER_LEVEL * part.shape[1]
        and np.diff(part.indptr).max() == 1
    ]
    if not factors:
        return np.arange(parts[0].shape[0])
    finest = max(factors, key=lambda part: part.shape[1])
    return np.argsort(finest.sign() @ np.arange(finest.shape[1]), kind="stable")


def join_columns(parts: list[sparse.csr_array], order: np.ndarray) -> sparse.csr_array:
    """Return ``hstack(parts)[order]``, emptying the list. SciPy would hold 4 copies."""
    n_rows, n_columns = parts[0].shape[0], sum(part.shape[1] for part in parts)
    n_cells = sum(part.nnz for part in parts)
    dtype = sparse.get_index_dtype(maxval=max(n_cells, n_columns))
    lengths = sum(np.diff(part.indptr) for part in parts)
    starts = np.append(0, np.cumsum(np.take(lengths, order))).astype(dtype)
    data, indices = np.empty(n_cells), np.empty(n_cells, dtype=dtype)
    # Each row is filled from its end.
    ends, first_column = starts[1:].copy(), n_columns
    while parts:
        part = parts.pop()[order]
        counts, first_column = np.diff(part.indptr), first_column - part.shape[1]
        cells = np.repeat(ends - part.indptr[1:], counts)
        cells += np.arange(part.nnz, dtype=dtype)
        data[cells], indices[cells] = part.data, part.indices + first_column
        ends -= counts
    return sparse.csr_array((data, indices, starts), shape=(n_rows, n_columns))


class RowBlocks:
    """A sparse matrix, as views of runs of its rows."""

    def __init__(self, X: sparse.csr_array, n_threads: int) -> None:
        self.X, self.n_threads = X, n_threads
        n_blocks = int(np.clip(X.nnz // _MIN_CELLS, 1, _MAX_BLOCKS))
        edges = np.linspace(0, X.shape[0], n_blocks + 1).astype(int).tolist()
        self.blocks = [_Block(X, *ends) for ends in pairwise(edges)]

    def __matmul__(self, coef: np.ndarray) -> np.ndarray:
        if coef.shape[1:] == _QUICKER_APART:
            return np.column_stack([self @ one for one in coef.T.copy()])
        return np.concatenate(self._map(lambda block: block.X @ coef))

    def project(self, values: np.ndarray) -> np.ndarray:
        """Return ``X.T @ values``."""
        if values.shape[1:] == _QUICKER_APART:
            return np.column_stack([self.project(one) for one in values.T.copy()])
        return self._sum(lambda block: block.transposed @ values[block.rows])

    def sum_pieces(
        self, function: Callable[[slice, sparse.csr_array], np.ndarray]
    ) -> np.ndarray:
        """Add up what a function makes of a few rows at a time, and their cells."""
        return self._sum(
            lambda block: sum(function(rows, self.X[rows]) for rows in block.pieces())
        )

    def _map(self, function: Callable[["_Block"], Any]) -> list[np.ndarray]:
        return map_in_threads(function, self.blocks, self.n_threads)

    def _sum(self, function: Callable[["_Block"], Any]) -> np.ndarray:
        total, *others = self._map(function)
        for other in others:
            total += other
        return total


class _Block:
    """Some rows of a matrix, and their transpose."""

    def __init__(self, X: sparse.csr_array, start: int, stop: int) -> None:
        self.rows, cells = slice(start, stop), slice(X.indptr[start], X.indptr[stop])
        self.X = sparse.csr_array((stop - start, X.shape[1]))
        self.transposed = sparse.csc_array(self.X.shape[::-1])
        # SciPy's constructors would copy a small part of a large array.
        for view in self.X, self.transposed:
            view.data, view.indices = X.data[cells], X.indices[cells]
            view.indptr = X.indptr[start : stop + 1] - cells.start

    def pieces(self) -> Iterator[slice]:
        """Cut the rows into short runs."""
        starts = range(self.rows.start, self.rows.stop, _PIECE_ROWS)
        return (slice(*ends) for ends in pairwise([*starts, self.rows.stop]))
