"""Penalised iteratively reweighted least squares, over any source of sums."""

import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from skhousing.gam._binned import binned_cross_products
from skhousing.gam._cross_products import CrossProducts, cross_products
from skhousing.gam._design import Design
from skhousing.gam._equations import (
    NormalEquations,
    PenalizedSolution,
    limit_threads_for,
)
from skhousing.gam._estimates import Estimates, centre_coefficients
from skhousing.gam._family import Family
from skhousing.gam._monotone import constrain
from skhousing.gam._profile import Profile
from skhousing.gam._smoothing import Smoothing

_CLIP_THRESHOLD = 3.0  # standard deviations
# With more rows than this for each coefficient, one outlier cannot sway REML.
_MANY_ROWS_PER_COEF = 200
_MAX_STEP_HALVINGS = 30


@dataclass
class WorkingProblem:
    """The weighted least-squares problem of one step, as a function of some rows.

    It is set up at the coefficients ``coef``, with the intercept less ``origin``.
    For least squares, the target is clipped to within ``limit`` of their fit.
    """

    design: Design
    family: Family
    origin: float
    weight_factor: float
    coef: np.ndarray | None = None
    limit: float = np.inf

    def __call__(
        self, columns: Sequence[np.ndarray], y: np.ndarray, weights: np.ndarray | None
    ) -> CrossProducts:
        """Sum the cross-products of the working least-squares problem."""
        if weights is not None:
            weights = weights * self.weight_factor
        if self.family.is_least_squares:
            target = y - self.origin
            if self.coef is not None:
                fitted = self.design.predict(columns, self.coef)
                target.clip(fitted - self.limit, fitted + self.limit, out=target)
            return binned_cross_products(self.design, columns, target, weights)
        linear = np.full(len(y), self.origin)
        if self.coef is not None:
            linear += self.design.predict(columns, self.coef)
        response, working, deviance = self.family.linearize(y, linear, weights)
        sums = cross_products(self.design, columns, response - self.origin, working)
        sums.deviance, sums.saturated = deviance, self.family.saturated(y, weights)
        return sums


def fit_design(
    design: Design,
    family: Family,
    profile: Profile,
    sum_rows: Callable[[WorkingProblem], CrossProducts],
    *,
    fixed: Mapping[str, float],
    max_iter: int,
    tol: float,
) -> Estimates:
    """Fit the terms. ``sum_rows`` sums a problem over the rows, wherever they are."""
    origin = family.link_of(profile.target_sum / profile.weight)
    start = WorkingProblem(design, family, origin, profile.weight_factor)
    sums = sum_rows(start)
    with limit_threads_for(len(sums.dense)):
        equations = NormalEquations(design, sums)
        smoothing = Smoothing(
            equations, fixed, profile.n_observations, family.known_scale
        )
        if family.is_least_squares:
            solution = _least_squares(start, sum_rows, equations, smoothing)
            coef, n_iter, converged = constrain(equations, solution), 1, True
        else:
            steps = _reweight(start, sum_rows, sums, smoothing, tol)
            for n_iter, state in enumerate(steps, start=1):
                equations, solution, coef, converged = state
                if converged or n_iter == max_iter:
                    break
        edf = _count_freedom(equations, solution)
    if not (converged and smoothing.converged):
        warnings.warn(
            f"GAMRegressor did not converge in max_iter={max_iter} iterations. Raise "
            "max_iter, or check that the distribution and link suit the target.",
            ConvergenceWarning,
            stacklevel=4,
        )
    n_observations, squares = profile.n_observations, equations.squared_error(coef)
    deviance, null_deviance = equations.deviance, sums.deviance
    if family.is_least_squares:
        deviance, null_deviance = squares, equations.squares
    likelihood = partial(family.log_likelihood, sums.saturated, n_observations)
    residual_freedom = max(n_observations - edf.sum() - 1, 1)
    coef = centre_coefficients(equations, equations.unrotate(coef))
    coef[-1] += start.origin
    return Estimates(
        coef=coef,
        equations=equations,
        penalty=solution.penalty,
        lam=smoothing.lam[: 2 * len(design.terms)].reshape(-1, 2),
        fixed=dict(fixed),
        edf=edf,
        scale=1.0 if family.known_scale else float(squares / residual_freedom),
        known_scale=family.known_scale,
        n_rows=profile.n_rows,
        n_observations=n_observations,
        n_iter=n_iter,
        deviance=float(deviance),
        null_deviance=float(null_deviance),
        log_likelihood=likelihood(deviance),
        null_log_likelihood=likelihood(null_deviance),
    )


def _least_squares(
    start: WorkingProblem,
    sum_rows: Callable[[WorkingProblem], CrossProducts],
    equations: NormalEquations,
    smoothing: Smoothing,
) -> PenalizedSolution:
    """Choose the smoothing, and solve at it.

    REML assumes normal noise, so it would make a whole term wiggly to fit one outlier.
    Where rows are few, it therefore chooses the smoothing on a clipped target. The
    coefficients are always fitted to the target itself.
    """
    many_rows = smoothing.n_observations > _MANY_ROWS_PER_COEF * start.design.n_coefs
    if many_rows or not smoothing.is_free:
        return smoothing.optimize(equations)
    coef = smoothing.solve(equations).coef
    limit = _CLIP_THRESHOLD * np.sqrt(equations.squared_error(coef) / equations.weight)
    clipped = sum_rows(replace(start, coef=equations.unrotate(coef), limit=limit))
    smoothing.optimize(NormalEquations(start.design, clipped))
    return smoothing.solve(equations)


def _reweight(
    start: WorkingProblem,
    sum_rows: Callable[[WorkingProblem], CrossProducts],
    sums: CrossProducts,
    smoothing: Smoothing,
    tol: float,
) -> Iterator[tuple[NormalEquations, PenalizedSolution, np.ndarray, bool]]:
    """Yield each step's system and coefficients, and whether they have settled."""
    equations = NormalEquations(start.design, sums)
    coef = np.zeros(len(equations.moments))
    while True:
        solution = smoothing.optimize(equations)
        step = constrain(equations, solution) - coef
        if equations.sum_of_squares(step) <= tol**2 * equations.squares:
            yield equations, solution, coef + step, True
        ceiling = (sums.deviance + solution.penalty @ coef**2) * (1 + 1e-9)
        for _ in range(_MAX_STEP_HALVINGS):
            sums = sum_rows(replace(start, coef=equations.unrotate(coef + step)))
            if sums.deviance + solution.penalty @ (coef + step) ** 2 <= ceiling:
                break
            step /= 2
        coef = coef + step
        yield equations, solution, coef, False
        equations = NormalEquations(start.design, sums)


def _count_freedom(
    equations: NormalEquations, solution: PenalizedSolution
) -> np.ndarray:
    """Return each term's effective degrees of freedom."""
    freedom = solution.freedom()
    places = (equations.places[i] for i in range(len(equations.design.terms)))
    return np.array([freedom[place].sum() for place in places]).clip(min=0)
