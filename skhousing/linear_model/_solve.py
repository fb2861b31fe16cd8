"""Solve a summarised least-squares problem, and refine the answer on the rows."""

from typing import Any

import numpy as np
from scipy import sparse

from skhousing.linear_model._summary import EPS, Summary, blocks

# Extended precision has no BLAS, so it is kept for tables where it takes milliseconds.
_SMALL_TABLE = 200_000
# Below this condition number the Gram matrix already gives about 12 digits.
_WELL_CONDITIONED = 50
# Multiples of the machine's precision within which rounding alone can explain a
# column's variation, or a column's part in a dependency among the columns.
_CONSTANT_TOLERANCE, _NULL_TOLERANCE = 8 * EPS, 64 * EPS
# A column with a smaller part than this in a dependency owes it to rounding.
_INVOLVED = 1e-6
_N_REFINEMENTS = 2  # the second step gains what the first leaves; a third, nothing
_SPARSE_BLOCK_ROWS = 100_000  # slicing a sparse matrix is slow, so its blocks are long


class Solution:
    """The minimum-norm coefficients of a summary, with its rank and conditioning."""

    def __init__(self, summary: Summary, alpha: float) -> None:
        self.summary, self.alpha = summary, alpha
        n_features = summary.n_features
        root, target = np.hsplit(summary.rows, [n_features])
        self._decompose(root)
        self.rank = len(self._values)
        self.condition = self._values[0] / self._values[-1] if self.rank else np.inf
        if alpha > 0:
            self._decompose(np.vstack([root, np.sqrt(alpha) * np.eye(n_features)]))
        projected = self._left[: len(root)].T @ target
        self.coef = self._shortest(self._right @ (projected / self._values[:, None]))
        self.intercept = (
            summary.means[n_features:] - summary.means[:n_features] @ self.coef
        )

    def _decompose(self, root: np.ndarray) -> None:
        """Take the SVD on columns of unit length, so that units cannot set the rank."""
        summary, n_features = self.summary, root.shape[1]
        offsets = np.abs(summary.means[:n_features]) * np.sqrt(summary.weight)
        lengths = np.linalg.norm(root, axis=0)
        varies = lengths > _CONSTANT_TOLERANCE * offsets
        scales = np.where(varies, lengths, 1)
        padded = np.zeros((max(len(root), n_features), n_features))
        padded[: len(root)] = root * varies / scales
        left, values, right = np.linalg.svd(padded, full_matrices=False)
        # Rounding comes from the sums, and from storing columns far from zero.
        noise = max(summary.n_samples, n_features) * values[0]
        noise += 2 * np.abs(right) @ (offsets * varies / scales)
        kept = values > EPS * noise
        self._left, self._values = left[:, kept], values[kept]
        self._right = right[kept].T * (varies / scales)[:, None]
        null = np.where(np.abs(right[~kept]) > _NULL_TOLERANCE, right[~kept], 0)
        self._null, self._scales = null.T / scales[:, None], scales

    @property
    def inverse_root(self) -> np.ndarray:
        """B such that ``B @ B.T`` is a generalised inverse of the Gram matrix."""
        return self._right / self._values

    def find_identified(self) -> np.ndarray:
        """Mark the intercept, then each coefficient, if all best fits agree on it."""
        is_involved = np.abs(self._null) * self._scales[:, None] > _INVOLVED
        # The intercept takes up what a dependency adds to the mean of the fit.
        means = self.summary.means[: len(self._null)] * np.sqrt(self.summary.weight)
        shifts = means[:, None] * self._null * is_involved
        moves = np.abs(shifts.sum(axis=0)) > _INVOLVED * (
            1 + np.abs(shifts).sum(axis=0)
        )
        return ~np.append(moves.any(), is_involved.any(axis=1))

    def _shortest(self, coef: np.ndarray) -> np.ndarray:
        """Move along the null space to the smallest norm in the user's units."""
        if self._null.size == 0:
            return coef
        null = self._null / np.linalg.norm(self._null, axis=0)
        return coef - null @ np.linalg.lstsq(null, coef, rcond=None)[0]

    def refine(
        self, X: Any, y: np.ndarray, weights: np.ndarray | None, centre: bool
    ) -> None:
        """Recover lost digits by fitting the residuals (iterative refinement)."""
        is_sparse = sparse.issparse(X)
        small = not is_sparse and X.size <= _SMALL_TABLE
        if not (small or is_sparse or self.condition > _WELL_CONDITIONED):
            return
        dtype: Any = np.longdouble if small else np.float64
        means = self.summary.means[: X.shape[1]]
        coef, intercept = self.coef.astype(dtype), self.intercept.astype(dtype)
        # Centring a sparse block would fill it.
        shift = np.zeros_like(means) if is_sparse else means
        for _ in range(_N_REFINEMENTS):
            gradient, total = -self.alpha * coef, np.zeros_like(intercept)
            for rows in blocks(X, _SPARSE_BLOCK_ROWS) if is_sparse else blocks(X):
                block = X[rows] if is_sparse else X[rows] - shift.astype(dtype)
                residuals = y[rows] - (intercept + shift @ coef) - block @ coef
                if weights is not None:
                    residuals *= weights[rows, None]
                gradient += block.T @ residuals
                total += residuals.sum(axis=0)
            gradient -= np.outer(means - shift, total)
            projected = self._right.T @ gradient / self._values[:, None] ** 2
            step = self._shortest((self._right @ projected).astype(float))
            coef += step
            intercept += centre * (total / self.summary.weight - means @ step)
        self.coef, self.intercept = coef.astype(float), intercept.astype(float)
