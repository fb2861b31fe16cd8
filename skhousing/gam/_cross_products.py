"""Cross-products of the basis, summed in blocks. The whole basis is never held."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from skhousing.gam._basis import Term
from skhousing.gam._design import Design, row_blocks

# Past this many coefficients a term is cheaper as a sparse matrix.
_MAX_DENSE_TERM = 64
_BLOCK_CELLS = 1_000_000  # 8 MB of basis at a time
_MIN_BLOCK_ROWS = 2048  # fewer would slow the matrix product


@dataclass
class CrossProducts:
    """Cross-products of ``D = [narrow terms, 1, y]`` and ``S = wide terms``."""

    dense: np.ndarray  # D'WD
    mixed: np.ndarray  # S'WD
    wide: sparse.csr_array  # S'WS
    deviance: float = 0.0
    saturated: float = 0.0  # see Family.saturated

    def __add__(self, other: Self) -> "CrossProducts":
        return CrossProducts(
            self.dense + other.dense,
            self.mixed + other.mixed,
            self.wide + other.wide,
            self.deviance + other.deviance,
            self.saturated + other.saturated,
        )


def is_wide(term: Term) -> bool:
    """Mark the terms that are summed as sparse matrices."""
    return term.n_coefs > _MAX_DENSE_TERM


def cross_products(
    design: Design,
    columns: Sequence[np.ndarray],
    y: np.ndarray,
    weights: np.ndarray | None,
) -> CrossProducts:
    """Sum the cross-products of the basis, the intercept and the target."""
    narrow = [term for term in design.terms if not is_wide(term)]
    wide = [term for term in design.terms if is_wide(term)]
    width = sum(term.n_coefs for term in narrow) + 2
    n_wide = sum(term.n_coefs for term in wide)
    sums = CrossProducts(
        np.zeros((width, width)),
        np.zeros((n_wide, width)),
        sparse.csr_array((n_wide, n_wide)),
    )
    size = min(len(y), max(_MIN_BLOCK_ROWS, _BLOCK_CELLS // width))
    buffer = np.empty(size * width)
    for rows in row_blocks(len(y), size):
        n_rows = rows.stop - rows.start
        roots = None if weights is None else np.sqrt(weights[rows])
        block = buffer[: n_rows * width].reshape(width, n_rows)
        start = 0
        for term in narrow:
            _write_basis(
                block[start : start + term.n_coefs], term, columns, rows, roots
            )
            start += term.n_coefs
        block[-2] = 1 if roots is None else roots
        block[-1] = y[rows] * block[-2]
        sums.dense += block @ block.T
        if wide:
            basis = (
                sparse_basis(wide, columns, rows).multiply(block[-2, :, None]).tocsr()
            )
            sums.mixed += basis.T @ block.T
            sums.wide += basis.T @ basis
    return sums


def _write_basis(
    out: np.ndarray,
    term: Term,
    columns: Sequence[np.ndarray],
    rows: slice,
    roots: np.ndarray | None,
) -> None:
    """Write a term's bases into the rows of a contiguous block."""
    first, steps, values = term.evaluate(columns, rows)
    if roots is not None:
        values *= roots
    n_rows, cells = out.shape[1], out.reshape(-1)
    cells[:] = 0
    where = first * n_rows + np.arange(n_rows)
    for step, value in zip(steps, values, strict=True):
        cells[step * n_rows :][where] = value


def sparse_basis(
    terms: Sequence[Term], columns: Sequence[np.ndarray], rows: slice
) -> sparse.csr_array:
    """Return the terms' bases side by side."""
    start, indices, data = 0, [], []
    for term in terms:
        first, steps, values = term.evaluate(columns, rows)
        indices.append(start + first + steps[:, None])
        data.append(values)
        start += term.n_coefs
    positions = np.vstack(indices).T
    pointers = np.arange(0, positions.size + 1, positions.shape[1])
    return sparse.csr_array(
        (np.vstack(data).T.ravel(), positions.ravel(), pointers),
        shape=(len(positions), start),
    )
