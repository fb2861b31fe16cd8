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
        self, X: RowBlocks, weights: np.ndarray, penalties: np.ndarray
    ) -> None:
        def count(rows: slice, piece: sparse.csr_array) -> np.ndarray:
            is_used = np.repeat(weights[rows] > 0, np.diff(piece.indptr))
            return np.bincount(piece.indices[is_used], minlength=piece.shape[1])

        is_lone = X.sum_pieces(count) <= 1
        self.X, self.weights, self.shared = X, weights, np.flatnonzero(~is_lone)
        self.is_lone, self.lone = np.append(is_lone, False), X.X[:, is_lone]
        self.lone_squares = self.lone.power(2)

        weights, penalties, _ = self._reduce(penalties)
        # Rounded, columns that tie do so whatever the order of the rows.
        stiffness = (self._sum_squares(weights) / penalties).astype(np.float32)
        stiffest = np.argsort(-stiffness[:-1], kind="stable")[:_DENSE_COLUMNS]
        self.dense, shares = np.append(stiffest, -1), weights / weights.sum()

        def cross_products(rows: slice, piece: sparse.csr_array) -> np.ndarray:
            ones = sparse.csr_array(np.ones((piece.shape[0], 1)))
            columns = sparse.hstack([piece[:, self.shared[stiffest]], ones], "csr")
            return (columns.T @ (sparse.diags_array(shares[rows]) @ columns)).toarray()

        self.gram = X.sum_pieces(cross_products)

    def _sum_squares(self, weights: np.ndarray) -> np.ndarray:
        def sum_squares(rows: slice, piece: sparse.csr_array) -> np.ndarray:
            piece.data **= 2
            return weights[rows] @ piece

        return np.append(self.X.sum_pieces(sum_squares)[self.shared], weights.sum())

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
        fitted = self.X @ coef[:-1]
        fitted += coef[-1]
        return fitted

    def _widen(self, shared: np.ndarray) -> np.ndarray:
        """Give the lone columns coefficients of zero."""
        coef = np.zeros((len(self.is_lone), shared.shape[1]))
        coef[self.shared], coef[-1] = shared[:-1], shared[-1]
        return coef

    def _project(self, values: np.ndarray) -> np.ndarray:
        """Multiply by the transpose of the shared columns and the intercept's."""
        shared = self.X.project(values).take(self.shared, axis=0)
        return np.vstack([shared, np.einsum("ij->j", values)])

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
            fitted = self.predict(self._widen(coef))
            fitted *= weights
            return self._project(fitted) + penalties[:, None] * coef

        def precondition(residual: np.ndarray) -> np.ndarray:
            step = residual / diagonal
            step[self.dense] = linalg.lu_solve(factor, residual[self.dense])
            return step

        right = self._project(weights * targets)
        start = None if start is None else start[~self.is_lone]
        shared = _iterate(multiply, precondition, right, start, max_steps, tolerance)
        coef = self._widen(shared)
        errors = weights * (targets - self.predict(coef))
        coef[self.is_lone] = self.lone.T @ errors / of_lone[:, None]
        return coef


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
