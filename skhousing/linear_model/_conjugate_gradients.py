"""Solve a sparse ridge regression for several targets at once."""

from collections.abc import Callable

import numpy as np
from scipy import linalg, sparse

from skhousing.linear_model._row_blocks import RowBlocks

# Columns that many rows share, such as a county and its towns, are nearly collinear and
# would take hundreds of steps. This many of them are solved for exactly at each step.
_DENSE_COLUMNS = 500
_TOLERANCE, _MAX_STEPS = 1e-3, 100
_INTERCEPT_PENALTY = 1e-9  # keeps the equations regular when a fold leaves no rows


class RidgeSystem:
    """The normal equations of a design with an intercept, which comes last.

    They are solved by preconditioned conjugate gradients (Saad 2003, Iterative Methods
    for Sparse Linear Systems, algorithm 9.1). SciPy's takes only one target at a time,
    which reads the design once for each.

    Most streets and stretches have one sale. A column with one row only adds to that
    row's variance, so it is left out of the equations and solved for afterwards.
    """

    def __init__(
        self,
        X: sparse.csr_array,
        weights: np.ndarray,
        penalties: np.ndarray,
        n_threads: int,
    ) -> None:
        is_lone = np.bincount(X.indices, minlength=X.shape[1]) <= 1
        self.is_lone, self.weights = np.append(is_lone, False), weights
        self.X, self.lone = RowBlocks(X, ~is_lone, n_threads), X[:, is_lone]
        self.lone_squares = self.lone.power(2)

        weights, penalties, _ = self._reduce(penalties)
        stiffness = self._sum_squares(weights) / penalties
        self.dense = np.argsort(-stiffness, kind="stable")[:_DENSE_COLUMNS]
        shares = weights / weights.sum()

        def cross_products(rows: slice, block: sparse.csr_array) -> np.ndarray:
            columns = block[:, self.dense]
            weighted = sparse.diags_array(shares[rows]) @ columns
            return (columns.T @ weighted).toarray()

        self.gram = self.X.sum(cross_products)

    def _sum_squares(self, weights: np.ndarray) -> np.ndarray:
        return self.X.sum(lambda rows, block: weights[rows] @ _square(block))

    def _reduce(self, penalties: np.ndarray) -> tuple[np.ndarray, ...]:
        """Return the rows' weights, and the shared and lone columns' penalties."""
        penalties = np.append(penalties, _INTERCEPT_PENALTY)
        of_lone = penalties[self.is_lone]
        weights = self.weights / (
            1 + self.weights * (self.lone_squares @ (1 / of_lone))
        )
        return weights, penalties[~self.is_lone], of_lone

    def predict(self, coef: np.ndarray) -> np.ndarray:
        """Return the fitted values of each column of coefficients."""
        return self.X @ coef[~self.is_lone] + self.lone @ coef[self.is_lone]

    def solve(
        self,
        targets: np.ndarray,
        penalties: np.ndarray,
        *,
        start: np.ndarray | None = None,
        kept: np.ndarray | None = None,
        max_steps: int = _MAX_STEPS,
        tolerance: float = _TOLERANCE,
    ) -> np.ndarray:
        """Return coefficients for each target, or for each column of rows ``kept``."""
        weights, penalties, of_lone = self._reduce(penalties)
        gram = weights.sum() * self.gram + np.diag(penalties[self.dense])
        factor = linalg.lu_factor(gram)
        diagonal = (self._sum_squares(weights) + penalties)[:, None]
        weights = weights[:, None] * (1 if kept is None else kept)

        def multiply(coef: np.ndarray) -> np.ndarray:
            product = self.X.sum(lambda rows, X: X.T @ (weights[rows] * (X @ coef)))
            return product + penalties[:, None] * coef

        def precondition(residual: np.ndarray) -> np.ndarray:
            step = residual / diagonal
            step[self.dense] = linalg.lu_solve(factor, residual[self.dense])
            return step

        right = self.X.sum(lambda rows, X: X.T @ (weights[rows] * targets[rows]))
        start = None if start is None else start[~self.is_lone]
        shared = _iterate(multiply, precondition, right, start, max_steps, tolerance)
        errors = weights * (targets - self.X @ shared)
        coef = np.empty((len(self.is_lone), shared.shape[1]))
        coef[~self.is_lone] = shared
        coef[self.is_lone] = self.lone.T @ errors / of_lone[:, None]
        return coef


def _square(X: sparse.csr_array) -> sparse.csr_array:
    """Square each cell, without the sorting and the copies of ``X.power(2)``."""
    return sparse.csr_array((X.data**2, X.indices, X.indptr), shape=X.shape)


def _iterate(
    multiply: Callable[[np.ndarray], np.ndarray],
    precondition: Callable[[np.ndarray], np.ndarray],
    right: np.ndarray,
    start: np.ndarray | None,
    max_steps: int,
    tolerance: float,
) -> np.ndarray:
    """Solve ``multiply(coef) = right``, each column by its own steps."""
    goal = tolerance**2 * _dot(right, precondition(right))
    coef = np.zeros_like(right) if start is None else start.copy()
    residual = right.copy() if start is None else right - multiply(coef)
    direction = precondition(residual)
    error = _dot(residual, direction)
    for _ in range(max_steps):
        if (error <= goal).all():
            break
        product = multiply(direction)
        length = _divide(error, _dot(direction, product))
        coef += length * direction
        residual -= length * product
        step = precondition(residual)
        previous, error = error, _dot(residual, step)
        direction = step + _divide(error, previous) * direction
    return coef


def _dot(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->j", left, right)


def _divide(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    """Divide, giving 0 for a target that is already solved exactly."""
    return np.divide(top, bottom, out=np.zeros(len(top)), where=bottom > 0)
