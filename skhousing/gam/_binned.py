"""Cross-products of very many rows, from tables of their binned columns.

Each value is replaced by the mean of its narrow bin. The cross-products of two terms
then follow from the counts in their pairs of bins, however many bases they have. See
Li and Wood (2020), Faster model matrix crossproducts for large generalized linear
models with discretized covariates, Statistics and Computing, 30, 19-25.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Self

import numpy as np
from scipy import sparse

from skhousing._utils.stats import weighted_std
from skhousing.gam._basis import Term
from skhousing.gam._cross_products import (
    CrossProducts,
    cross_products,
    is_wide,
    sparse_basis,
)
from skhousing.gam._design import Design, row_blocks

# With fewer rows, the exact sums take no longer.
_MIN_ROWS = 100_000
_BLOCK_ROWS = 250_000  # whose bins take 2 MB for each term
_N_BINS, _MIN_BINS_PER_BASIS = 256, 8
# With this standard deviation, in bins, a column keeps 99.97% of its variance.
_MIN_SPREAD = 16


@dataclass
class _Bins:
    """Each row's bin, and each bin's total weight and bases."""

    codes: np.ndarray
    totals: np.ndarray
    bases: np.ndarray

    @classmethod
    def of(
        cls, term: Term, values: np.ndarray, weights: np.ndarray | None
    ) -> Self | None:
        """Bin a term's column, or return None if that would blur it."""
        (margin,) = term.margins
        if term.kind == "factor":
            codes = values.astype(np.intp)
            totals = np.bincount(codes, weights, term.n_coefs)
            return cls(codes, totals, np.eye(term.n_coefs))
        values = np.ascontiguousarray(values)
        codes = margin.stretch(values, _N_BINS - 1).astype(np.intp)
        totals = np.bincount(codes, weights, _N_BINS)
        if weighted_std(np.arange(_N_BINS), totals) < _MIN_SPREAD:
            return None
        weighted = values if weights is None else weights * values
        means = np.bincount(codes, weighted, _N_BINS) / np.where(totals, totals, 1)
        columns = [means] * (margin.position + 1)
        bases = sparse_basis([term], columns, slice(None)).toarray()
        return cls(codes, totals, bases)

    def cross(self, other: Self, weights: np.ndarray | None) -> np.ndarray:
        """Return the weighted cross-products of two terms' bases."""
        shape = len(self.bases), len(other.bases)
        cells = self.codes * shape[1]
        cells += other.codes
        table = np.bincount(cells, weights, shape[0] * shape[1]).reshape(shape)
        return self.bases.T @ (table.astype(float, copy=False) @ other.bases)


def _can_bin(term: Term) -> bool:
    if term.kind == "interaction" or is_wide(term):
        return False
    return term.kind == "factor" or _MIN_BINS_PER_BASIS * term.n_coefs <= _N_BINS


def binned_cross_products(
    design: Design,
    columns: Sequence[np.ndarray],
    y: np.ndarray,
    weights: np.ndarray | None,
) -> CrossProducts:
    """Do as :func:`cross_products` does, from bins where that is quicker and safe."""
    if len(y) < _MIN_ROWS or not all(map(_can_bin, design.terms)):
        return cross_products(design, columns, y, weights)
    first, *others = (
        _sum_block(
            design,
            [column[rows] for column in columns],
            y[rows],
            None if weights is None else weights[rows],
        )
        for rows in row_blocks(len(y), _BLOCK_ROWS)
    )
    return sum(others, first)


def _sum_block(
    design: Design,
    columns: Sequence[np.ndarray],
    y: np.ndarray,
    weights: np.ndarray | None,
) -> CrossProducts:
    binned = []
    for term, place in design:
        bins = _Bins.of(term, columns[term.margins[0].position], weights)
        if bins is None:
            return cross_products(design, columns, y, weights)
        binned.append((bins, place))

    width = design.n_coefs + 1
    upper, weighted = np.zeros((width, width)), y if weights is None else weights * y
    for (bins, place), (other, other_place) in combinations(binned, 2):
        upper[place, other_place] = bins.cross(other, weights)
    for bins, place in binned:
        sums = np.bincount(bins.codes, weighted, len(bins.bases))
        upper[place, place] = bins.bases.T * bins.totals @ bins.bases
        upper[place, -2:] = bins.bases.T @ np.column_stack([bins.totals, sums])
    upper[-2, -2:] = len(y) if weights is None else weights.sum(), weighted.sum()
    upper[-1, -1] = weighted @ y
    dense = np.triu(upper) + np.triu(upper, 1).T
    return CrossProducts(dense, np.zeros((0, width)), sparse.csr_array((0, 0)))
