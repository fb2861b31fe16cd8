"""Reduce any number of rows to a small least-squares problem with the same answer."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import linalg, sparse

from skhousing._utils.threads import count_threads, limit_blas_threads, map_in_threads

EPS = np.finfo(float).eps
# The Gram matrix squares the condition number. Past this, too few digits are left.
_MAX_GRAM_CONDITION = 1e9
_BLOCK_CELLS = 100_000  # 800 kB, which stays in the processor's cache
_CENTRE_ROWS = 200
# BLAS makes poor use of threads on a narrow product, so runs of rows are shared out.
_NARROW, _THREAD_ROWS = 200, 50_000


@dataclass
class Summary:
    """Rows ``[R Z]`` such that ``|R b - Z|`` is least where ``|X b - y|`` is.

    X and y are centred on ``means`` (zero without an intercept) and weighted.
    """

    rows: np.ndarray
    means: np.ndarray
    n_features: int
    n_samples: int
    weight: float

    def __add__(self, other: Self) -> "Summary":
        weight = self.weight + other.weight
        gap = other.means - self.means
        between = np.sqrt(self.weight * other.weight / weight) * gap
        stacked = np.vstack([self.rows, other.rows, between])
        return Summary(
            _triangle(stacked)[: self.n_features],
            self.means + gap * other.weight / weight,
            self.n_features,
            self.n_samples + other.n_samples,
            weight,
        )


def _triangle(rows: np.ndarray) -> np.ndarray:
    return np.asarray(np.linalg.qr(rows, mode="r"))


def blocks(X: Any, min_rows: int = 256) -> Iterator[slice]:
    """Cut the rows into blocks that stay in the processor's cache."""
    size = max(min_rows, _BLOCK_CELLS // X.shape[1])
    return (slice(start, start + size) for start in range(0, X.shape[0], size))


@contextmanager
def share_threads(X: Any) -> Iterator[int]:
    """Give the threads for :func:`summarize`, and keep BLAS's own from competing."""
    if X.shape[1] > _NARROW or X.shape[0] <= _THREAD_ROWS:
        yield 1
        return
    n_threads = count_threads(None)
    with limit_blas_threads(1):
        yield n_threads


def summarize(
    X: Any, y: np.ndarray, weights: np.ndarray | None, centre: bool, n_threads: int
) -> Summary:
    """Summarise by the Gram matrix where its conditioning allows, else by QR."""
    n_samples, n_features = X.shape
    shift = np.zeros(n_features + y.shape[1])
    if centre:
        # A rough centre is enough to stop cancellation, and saves a pass.
        counted = range(n_samples) if weights is None else np.flatnonzero(weights)
        sample = np.array(counted[:: max(1, len(counted) // _CENTRE_ROWS)])
        shift[n_features:] = np.median(y[sample], axis=0)
        if not sparse.issparse(X):
            shift[:n_features] = np.median(X[sample], axis=0)
    with np.errstate(invalid="ignore", over="ignore"):
        gram = _gram(X, y, weights, shift, n_threads)
    if not np.isfinite(gram).all():
        raise FloatingPointError

    weight, sums, products = gram[-1, -1], gram[-1, :-1] * centre, gram[:-1, :-1]
    centred = products - np.outer(sums, sums) / weight
    means = shift + sums / weight
    rows = _factor_gram(centred, np.diag(products)[:n_features], X, weights, means)
    if rows is None:
        rows = _factor_rows(X, y, weights, means, centre)
    return Summary(rows, means, n_features, n_samples, weight)


def _shifted_blocks(
    X: Any, y: np.ndarray, weights: np.ndarray | None, shift: np.ndarray, min_rows: int
) -> Iterator[np.ndarray]:
    """Yield weighted blocks of ``[X - shift, y - shift, 1]`` in one reused buffer."""
    n_features = X.shape[1]
    buffer = np.ones((len(y[next(blocks(X, min_rows))]), len(shift) + 1))
    for rows in blocks(X, min_rows):
        features = X[rows].toarray() if sparse.issparse(X) else X[rows]
        block = buffer[: len(features)]
        np.subtract(features, shift[:n_features], out=block[:, :n_features])
        np.subtract(y[rows], shift[n_features:], out=block[:, n_features:-1])
        if weights is not None:
            block[:, -1] = 1
            block *= np.sqrt(weights[rows, None])
        yield block


def _gram(
    X: Any, y: np.ndarray, weights: np.ndarray | None, shift: np.ndarray, n_threads: int
) -> np.ndarray:
    if sparse.issparse(X):
        dense = np.column_stack([y - shift[X.shape[1] :], np.ones(len(y))])
        full = sparse.hstack([X, sparse.csr_array(dense)], format="csr")
        weighted = full if weights is None else sparse.diags_array(weights) @ full
        return (full.T @ weighted).toarray()

    def sum_rows(rows: slice) -> np.ndarray:
        gram = np.zeros((len(shift) + 1, len(shift) + 1))
        part = X[rows], y[rows], None if weights is None else weights[rows]
        # Each thread has its own settings. A gap is reported from the result.
        with np.errstate(invalid="ignore", over="ignore"):
            for block in _shifted_blocks(*part, shift, min_rows=1024):
                gram += block.T @ block
        return gram

    if X.shape[1] > _NARROW:
        return sum_rows(slice(None))
    return np.sum(map_in_threads(sum_rows, blocks(X, _THREAD_ROWS), n_threads), axis=0)


def _factor_gram(
    centred: np.ndarray,
    squares: np.ndarray,
    X: Any,
    weights: np.ndarray | None,
    means: np.ndarray,
) -> np.ndarray | None:
    """Factor the Gram matrix, or return None if it has lost too many digits."""
    n_features = len(squares)
    # Scaled by the sums of squares before centring, rounding is eps in every entry.
    scales = np.sqrt(np.where(squares > 0, squares, 1))
    scaled = centred[:n_features, :n_features] / np.outer(scales, scales)
    moments = centred[:n_features, n_features:] / scales[:, None]
    values, vectors = np.linalg.eigh(scaled)
    strong = values > max(values[-1], 1) / _MAX_GRAM_CONDITION
    if strong.all():
        root = linalg.cholesky(scaled)
        projected = linalg.solve_triangular(root, moments, trans="T")
        return np.hstack([root * scales, projected])

    # A full set of dummies is singular, not ill-conditioned. Only X itself shows which.
    weak = vectors[:, ~strong] / scales[:, None]
    lengths = np.zeros(weak.shape[1])
    for rows in blocks(X):
        squared = (X[rows] @ weak - means[:n_features] @ weak) ** 2
        lengths += squared.sum(axis=0) if weights is None else weights[rows] @ squared
    if np.sqrt(lengths.max()) > max(X.shape) * EPS:
        return None
    roots, basis = np.sqrt(values[strong, None]), vectors[:, strong].T
    return np.hstack([roots * basis * scales, basis @ moments / roots])


def _factor_rows(
    X: Any, y: np.ndarray, weights: np.ndarray | None, means: np.ndarray, centre: bool
) -> np.ndarray:
    """Householder QR, a block at a time."""
    triangle = np.empty((0, len(means) + centre))
    for block in _shifted_blocks(X, y, weights, means, min_rows=4 * len(means)):
        # With the ones first, QR takes out what rounding left of the means.
        block = np.roll(block, 1, axis=1) if centre else block[:, :-1]
        triangle = _triangle(np.vstack([triangle, block]))
    return triangle[int(centre) :, int(centre) :][: X.shape[1]]
