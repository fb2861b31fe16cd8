"""Penalised iteratively reweighted least squares, over any source of sums."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from skhousing.gam._design import Design
from skhousing.gam._family import Family
from skhousing.gam._monotone import constrain, remove_dips
from skhousing.gam._profile import Profile
from skhousing.gam._smoothing import Smoothing
from skhousing.gam._sums import Sums, cross_products
from skhousing.gam._system import Factored, System


@dataclass
class Pass:
    """One pass over the rows, at coefficients relative to the intercept ``origin``."""

    design: Design
    family: Family
    origin: float
    coef: np.ndarray | None = None

    def __call__(
        self, columns: Sequence[np.ndarray], y: np.ndarray, weights: np.ndarray | None
    ) -> Sums:
        """Sum the cross-products of the working least-squares problem."""
        if self.family.is_least_squares:
            return cross_products(self.design, columns, y - self.origin, weights)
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
    origin = family.link_of(profile.target_sum / profile.weight)
    sums = sum_rows(Pass(design, family, origin))
    system = System(design, sums)
    smoothing = Smoothing(system, fixed, profile.n_observations, family.known_scale)
    coef, n_iter = np.zeros(len(system.moments)), 0
    while True:
        n_iter += 1
        factored = smoothing.optimize(system)
        step = constrain(system, factored) - coef
        settled = system.sum_of_squares(step) <= tol**2 * system.squares
        converged = family.is_least_squares or settled
        if converged:
            coef += step
        if converged or n_iter > max_iter:
            break
        ceiling = (sums.deviance + factored.penalty @ coef**2) * (1 + 1e-9)
        for _ in range(30):
            sums = sum_rows(Pass(design, family, origin, system.unrotate(coef + step)))
            if sums.deviance + factored.penalty @ (coef + step) ** 2 <= ceiling:
                break
            step /= 2
        coef += step
        system = System(design, sums)

    if not (converged and smoothing.converged):
        warnings.warn(
            f"GAMRegressor did not converge in max_iter={max_iter} iterations. Raise "
            "max_iter, or check that the distribution and link suit the target.",
            ConvergenceWarning,
            stacklevel=4,
        )
    fit = _summarize(system, factored, smoothing, coef, min(n_iter, max_iter))
    fit.coef[-1] += origin
    return fit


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
        errors = system.squares - 2 * coef @ system.moments + system.sum_of_squares(coef)
        scale = max(errors, 0) / max(n_observations - freedom.sum(), 1)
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
