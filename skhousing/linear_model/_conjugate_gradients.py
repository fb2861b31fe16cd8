"""Solve a sparse ridge regression for several targets at once."""

import numpy as np
from scipy import linalg, sparse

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
    """

    def __init__(
        self, X: sparse.csr_array, weights: np.ndarray, penalties: np.ndarray
    ) -> None:
        ones = sparse.csr_array(np.ones((X.shape[0], 1)))
        self.X, self.weights = sparse.hstack([X, ones], format="csr"), weights[:, None]
        self.diagonal = weights @ self.X.power(2)
        stiffness = self.diagonal / np.append(penalties, _INTERCEPT_PENALTY)
        self.dense = np.argsort(-stiffness, kind="stable")[:_DENSE_COLUMNS]
        columns = self.X[:, self.dense]
        self.gram = (columns.T @ columns.multiply(self.weights).tocsr()).toarray()

    def predict(self, coef: np.ndarray) -> np.ndarray:
        """Return the fitted values of each column of coefficients."""
        return self.X @ coef

    def solve(
        self,
        targets: np.ndarray,
        penalties: np.ndarray,
        *,
        start: np.ndarray | None = None,
        kept: np.ndarray | None = None,
        max_steps: int = _MAX_STEPS,
    ) -> np.ndarray:
        """Return coefficients for each target, or for each column of rows ``kept``."""
        weights = self.weights if kept is None else self.weights * kept
        penalties = np.append(penalties, _INTERCEPT_PENALTY)
        factor = linalg.lu_factor(self.gram + np.diag(penalties[self.dense]))
        diagonal = (self.diagonal + penalties)[:, None]

        def multiply(coef: np.ndarray) -> np.ndarray:
            return self.X.T @ (weights * (self.X @ coef)) + penalties[:, None] * coef

        def precondition(residual: np.ndarray) -> np.ndarray:
            step = residual / diagonal
            step[self.dense] = linalg.lu_solve(factor, residual[self.dense])
            return step

        residual = self.X.T @ (weights * targets)
        goal = _TOLERANCE**2 * _dot(residual, precondition(residual))
        coef = np.zeros_like(residual) if start is None else start.copy()
        if start is not None:
            residual -= multiply(coef)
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
