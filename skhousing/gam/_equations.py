"""The penalised normal equations, in coordinates where every penalty is diagonal."""

from contextlib import AbstractContextManager
from functools import cached_property

import numpy as np
from scipy import linalg

from skhousing._utils.threads import limit_blas_threads
from skhousing.gam._cross_products import CrossProducts, is_wide
from skhousing.gam._design import Design

# The residual is a difference of two sums, so a nearly exact fit leaves only rounding,
# which would steer the smoothing. It is kept above this share of the total.
_NOISE_FLOOR = 1e-6
# Below this size, NumPy's and SciPy's separate thread pools only slow each other down.
_MIN_THREADED_COEFS = 2000


def limit_threads_for(n_coefs: int) -> AbstractContextManager:
    """Keep the linear algebra of all but large equations on one thread."""
    return limit_blas_threads(1 if n_coefs < _MIN_THREADED_COEFS else None)


class NormalEquations:
    """Rotated cross-products, as ``[[gram, cross.T], [cross, diag(counts)]]``.

    The diagonal block belongs to the widest factor, which is eliminated before
    anything is factored. Its cost is then linear in its number of levels. The
    intercept is the last coordinate of ``gram``.
    """

    def __init__(self, design: Design, sums: CrossProducts) -> None:
        self.design, self.deviance = design, sums.deviance
        terms = design.terms
        narrow = [i for i, term in enumerate(terms) if not is_wide(term)]
        wide = [i for i, term in enumerate(terms) if is_wide(term)]
        factors = [i for i in wide if terms[i].rotation is None]
        apart = sorted(factors, key=lambda i: terms[i].n_coefs)[-1:]
        owner = np.repeat(wide, [terms[i].n_coefs for i in wide])
        eliminated = np.flatnonzero(np.isin(owner, apart))
        kept = np.flatnonzero(~np.isin(owner, apart))
        self._kept = [i for i in wide if i not in apart] + narrow

        among_kept, mixed = sums.wide[kept][:, kept].toarray(), sums.mixed[kept]
        products = np.block([[among_kept, mixed], [mixed.T, sums.dense]])
        cross = np.hstack(
            [sums.wide[eliminated][:, kept].toarray(), sums.mixed[eliminated]]
        )
        self.weight, self.squares = products[-2, -2], products[-1, -1]
        # The mean of each basis, in the order of the design's coefficients.
        order = wide + narrow
        term_of = np.repeat(order, [terms[i].n_coefs for i in order])
        totals = np.concatenate([sums.mixed[:, -2], sums.dense[:-2, -2]])
        self.basis_means = totals[np.argsort(term_of, kind="stable")] / self.weight

        products, cross = (
            self._rotate(self._rotate(products).T),
            self._rotate(cross.T).T,
        )
        self.gram, self.cross = products[:-1, :-1], cross[:, :-1]
        self.counts = sums.wide.diagonal()[eliminated]
        self.moments = np.concatenate([products[:-1, -1], cross[:, -1]])
        self.intercept = len(self.gram) - 1

        self.places: dict[int, slice] = {}
        start = 0
        for i in self._kept + apart:
            start += i in apart
            self.places[i] = slice(start, start + len(terms[i].roughness))
            start = self.places[i].stop

    def _rotate(self, array: np.ndarray) -> np.ndarray:
        parts, start = [], 0
        for term in (self.design.terms[i] for i in self._kept):
            parts.append(term.rotate(array[start : start + term.n_coefs]))
            start += term.n_coefs
        return np.vstack([*parts, array[start:]])

    def unrotate(self, array: np.ndarray) -> np.ndarray:
        """Take rows from the solver's coordinates to the design's coefficients."""
        terms = enumerate(self.design.terms)
        parts = [term.unrotate(array[self.places[i]]) for i, term in terms]
        return np.concatenate([*parts, array[[self.intercept]]])

    def sum_of_squares(self, coef: np.ndarray) -> float:
        """Return the weighted sum of squares of the values that ``coef`` fits."""
        main, rest = np.split(coef, [len(self.gram)])
        mixed = 2 * self.cross @ main + self.counts * rest
        return max(float(main @ self.gram @ main + rest @ mixed), 0.0)

    def squared_error(self, coef: np.ndarray) -> float:
        """Return the weighted sum of squares of the residuals of ``coef``."""
        explained = 2 * coef @ self.moments - self.sum_of_squares(coef)
        return max(float(self.squares - explained), 0.0)


class PenalizedSolution:
    """The Cholesky factor and solution of ``A``, the equations plus a penalty."""

    def __init__(self, equations: NormalEquations, penalty: np.ndarray) -> None:
        self.penalty = penalty
        self.n_main = n_main = len(equations.gram)
        self.diagonal = equations.counts + penalty[n_main:]
        self.coupling = equations.cross / self.diagonal[:, None]
        reduced = equations.gram.copy()
        if len(self.diagonal):
            halves = equations.cross / np.sqrt(self.diagonal[:, None])
            reduced -= halves.T @ halves
        reduced[np.diag_indices(n_main)] += penalty[:n_main]
        self._root = linalg.cholesky(reduced.T, overwrite_a=True, check_finite=False)
        self.log_determinant = float(
            2 * np.log(np.diag(self._root)).sum() + np.log(self.diagonal).sum()
        )
        self.coef = self.solve(equations.moments[:, None])[:, 0]
        unexplained = equations.squares - self.coef @ equations.moments
        floor = max(_NOISE_FLOOR * equations.squares, 1e-300)
        self.residual = float(np.hypot(unexplained, floor))  # a smooth maximum

    def solve(self, right: np.ndarray) -> np.ndarray:
        """Return ``inv(A) @ right``."""
        main, rest = right[: self.n_main], right[self.n_main :]
        main = main - self.coupling.T @ rest
        main = linalg.cho_solve((self._root, False), main, check_finite=False)
        return np.vstack([main, rest / self.diagonal[:, None] - self.coupling @ main])

    def main_inverse(self) -> np.ndarray:
        """Return the block of ``inv(A)`` that leaves out the eliminated factor."""
        upper, _ = linalg.lapack.dpotri(self._root)
        inverse = upper + upper.T
        inverse[np.diag_indices(self.n_main)] /= 2
        return inverse

    @cached_property
    def inverse_root(self) -> tuple[np.ndarray, np.ndarray]:
        """``R, d`` such that ``inv(A) = R @ R.T + diag(d)``."""
        root, _ = linalg.lapack.dtrtri(self._root)
        diagonal = np.concatenate([np.zeros(self.n_main), 1 / self.diagonal])
        return np.vstack([root, -self.coupling @ root]), diagonal

    def freedom(self) -> np.ndarray:
        """Return each coordinate's effective degrees of freedom, from 0 to 1."""
        root, diagonal = self.inverse_root
        return 1 - self.penalty * (np.einsum("ij,ij->i", root, root) + diagonal)
