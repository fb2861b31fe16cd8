"""Penalised iteratively reweighted least squares, over any source of sums."""

import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from skhousing._utils.threads import limit_blas_threads
from skhousing.gam._design import Design
from skhousing.gam._family import Family
from skhousing.gam._monotone import constrain, remove_dips
from skhousing.gam._profile import Profile
from skhousing.gam._smoothing import Smoothing
from skhousing.gam._sums import Sums, cross_products
from skhousing.gam._system import Factored, System

_OUTLIER = 3.0  # standard deviations
_MANY_ROWS_PER_COEF = 200


@dataclass
class Pass:
    """One pass over the rows, at coefficients relative to the intercept ``origin``.

    For least squares, the target is clipped to within ``limit`` of their fit.
    """

    design: Design
    family: Family
    origin: float
    coef: np.ndarray | None = None
    limit: float = np.inf

    def __call__(
        self, columns: Sequence[np.ndarray], y: np.ndarray, weights: np.ndarray | None
    ) -> Sums:
        """Sum the cross-products of the working least-squares problem."""
        if self.family.is_least_squares:
            target = y - self.origin
            if self.coef is not None:
                fitted = self.design.predict(columns, self.coef)
                target.clip(fitted - self.limit, fitted + self.limit, out=target)
            return cross_products(self.design, columns, target, weights)
        linear = np.full(len(y), self.origin)
        if self.coef is not None:
            linear += self.design.predict(columns, self.coef)
        response, weights, deviance = self.family.linearize(y, linear, weights)
        sums = cross_products(self.design, columns, response - self.origin, weights)
        sums.deviance = deviance
        return sums


@dataclass
class Fit:
    """Coefficients, with the covariance ``root @ root.T + diag(own)``."""

    coef: np.ndarray
    root: np.ndarray
    own: np.ndarray
    shares: np.ndarray
    lam: np.ndarray
    edf: np.ndarray
    scale: float
    n_observations: float
    n_iter: int


def fit_design(
    design: Design,
    family: Family,
    profile: Profile,
    sum_rows: Callable[[Pass], Sums],
    *,
    fixed: Mapping[str, float],
    max_iter: int,
    tol: float,
) -> Fit:
    """Fit the terms. ``sum_rows`` applies a pass to all the rows, wherever they are."""
    start = Pass(design, family, family.link_of(profile.target_sum / profile.weight))
    sums = sum_rows(start)
    # NumPy and SciPy each bring a pool of threads, and on small matrices they fight.
    with limit_blas_threads(1 if len(sums.dense) < 2000 else None):
        system = System(design, sums)
        smoothing = Smoothing(system, fixed, profile.n_observations, family.known_scale)
        if family.is_least_squares:
            factored = _least_squares(start, sum_rows, system, smoothing)
            coef, n_iter, converged = constrain(system, factored), 1, True
        else:
            steps = _reweight(start, sum_rows, sums, smoothing, tol)
            for n_iter, state in enumerate(steps, start=1):
                system, factored, coef, converged = state
                if converged or n_iter == max_iter:
                    break
        fit = _summarize(system, factored, smoothing, coef, n_iter)
    if not (converged and smoothing.converged):
        warnings.warn(
            f"GAMRegressor did not converge in max_iter={max_iter} iterations. Raise "
            "max_iter, or check that the distribution and link suit the target.",
            ConvergenceWarning,
            stacklevel=4,
        )
    fit.coef[-1] += start.origin
    return fit


def _least_squares(
    start: Pass, sum_rows: Callable[[Pass], Sums], system: System, smoothing: Smoothing
) -> Factored:
    """Choose the smoothing, and solve at it.

    REML takes noise to be normal, and would relax a whole term to reach one wild
    price. Where rows are few, it is therefore shown the target with its outliers
    pulled in. The coefficients are always those of the target itself.
    """
    many_rows = smoothing.n_observations > _MANY_ROWS_PER_COEF * start.design.n_coefs
    if many_rows or not smoothing.is_free:
        return smoothing.optimize(system)
    coef = smoothing.solve(system).coef
    limit = _OUTLIER * np.sqrt(system.squared_error(coef) / system.weight)
    clipped = sum_rows(replace(start, coef=system.unrotate(coef), limit=limit))
    smoothing.optimize(System(start.design, clipped))
    return smoothing.solve(system)


def _reweight(
    start: Pass,
    sum_rows: Callable[[Pass], Sums],
    sums: Sums,
    smoothing: Smoothing,
    tol: float,
) -> Iterator[tuple[System, Factored, np.ndarray, bool]]:
    """Yield each step's system and coefficients, and whether they have settled."""
    system = System(start.design, sums)
    coef = np.zeros(len(system.moments))
    while True:
        factored = smoothing.optimize(system)
        step = constrain(system, factored) - coef
        if system.sum_of_squares(step) <= tol**2 * system.squares:
            yield system, factored, coef + step, True
        ceiling = (sums.deviance + factored.penalty @ coef**2) * (1 + 1e-9)
        for _ in range(30):
            sums = sum_rows(replace(start, coef=system.unrotate(coef + step)))
            if sums.deviance + factored.penalty @ (coef + step) ** 2 <= ceiling:
                break
            step /= 2
        coef = coef + step
        yield system, factored, coef, False
        system = System(start.design, sums)


def _summarize(
    system: System,
    factored: Factored,
    smoothing: Smoothing,
    coef: np.ndarray,
    n_iter: int,
) -> Fit:
    design, n_observations = system.design, smoothing.n_observations
    root, own = factored.inverse_root()
    freedom = 1 - factored.penalty * (np.einsum("ij,ij->i", root, root) + own)
    edf = np.array([freedom[system.places[i]].sum() for i in range(len(design.terms))])
    scale = 1.0
    if not smoothing.known_scale:
        scale = system.squared_error(coef) / max(n_observations - freedom.sum(), 1)
    return Fit(
        coef=centre_coefficients(design, system.shares, system.unrotate(coef)),
        root=_centre(design, system.shares, system.unrotate(root * np.sqrt(scale))),
        own=system.unrotate(own * scale),
        shares=system.shares,
        lam=smoothing.lam[: 2 * len(design.terms)].reshape(-1, 2),
        edf=edf.clip(min=0),
        scale=float(scale),
        n_observations=n_observations,
        n_iter=n_iter,
    )


def centre_coefficients(
    design: Design, shares: np.ndarray, coef: np.ndarray
) -> np.ndarray:
    """Put a solver's coefficients in the form that the model keeps."""
    coef = _centre(design, shares, coef)
    remove_dips(design, coef)
    return coef


def _centre(design: Design, shares: np.ndarray, array: np.ndarray) -> np.ndarray:
    """Make each term average zero, and an unseen level the average level, in place."""
    for term, place in design:
        block = array[place].reshape(*term.shape, -1)
        weights = shares[place].reshape(term.shape)
        for axis, margin in enumerate(term.margins):
            by_level = np.moveaxis(weights, axis, 0).reshape(margin.n_bases, -1).sum(1)
            if margin.degree == 0 and by_level[-1] == 0:
                levels = np.moveaxis(block, axis, 0)
                levels[-1] = np.tensordot(by_level, levels, 1)
        array[place] = block.reshape(array[place].shape)
        mean = shares[place] @ array[place]
        array[place] -= mean
        array[-1] += mean
    return array
