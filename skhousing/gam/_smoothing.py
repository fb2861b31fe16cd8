"""Choose the smoothing by REML, with Newton's method on the cross-products alone."""

from collections.abc import Mapping

import numpy as np
from scipy import sparse

from skhousing.gam._equations import NormalEquations, PenalizedSolution

#: The ridge that pyGAM adds to every coefficient.
PYGAM_RIDGE = float(np.sqrt(np.finfo(float).eps))

# A weak normal prior on each log smoothing value keeps small tables from overfitting
# and gives Newton a unique target. It is centred on this ratio of signal to noise.
_TYPICAL_SIGNAL = 0.03
_PRIOR_SD = 3.0
# Limits on the log smoothing and on its steps. Beyond the limit, a term is already a
# line, or unpenalised.
_MAX_DEVIATION = 18.0
_MAX_STEP = 4.0
_MAX_STEP_HALVINGS = 8
_MAX_ITER = 100
_NEGLIGIBLE_GAIN = 0.1  # in twice the log likelihood, where 4 is significant


class Smoothing:
    """Two penalties for each term: one on its roughness, one on its slopes.

    ``lam[2 * i]`` and ``lam[2 * i + 1]`` are term i's. A term named in ``fixed`` is
    penalised as pyGAM would, which leaves the slope of a single column free. ``preset``
    gives the penalties of some coordinates outright, and is NaN for the others.
    """

    def __init__(
        self,
        equations: NormalEquations,
        fixed: Mapping[str, float],
        n_observations: float,
        known_scale: bool,
        preset: np.ndarray | None = None,
        prior_sd: float = _PRIOR_SD,
    ) -> None:
        self.n_observations, self.known_scale = n_observations, known_scale
        self._prior_variance = prior_sd**2
        terms, size = equations.design.terms, len(equations.moments)
        self._group, self._base = np.zeros(size, dtype=int), np.zeros(size)
        self._ridge = np.zeros(size)
        self.lam = np.zeros(2 * len(terms) or 1)
        is_free = np.zeros(size, dtype=bool)
        # pyGAM's ridge would swamp tiny weights, and be lost in the rounding of huge.
        mean_weight = equations.weight / n_observations
        ridge = max(PYGAM_RIDGE * min(1, 1e3 * mean_weight), 1e-13 * equations.weight)
        for i, term in enumerate(terms):
            place, slopes = equations.places[i], term.roughness == 0
            self._group[place] = 2 * i + slopes
            self._base[place] = np.where(slopes, 1, term.roughness)
            if term.name in fixed:
                self.lam[2 * i] = fixed[term.name]
                self.lam[2 * i + 1] = fixed[term.name] * (len(term.margins) > 1)
                self._ridge[place] = ridge
            else:
                is_free[place] = True
        if preset is not None:
            given = ~np.isnan(preset)
            self._base[given], self._ridge[given] = 0, preset[given]
        members = np.flatnonzero(is_free & (self._base > 0))
        self._free = np.unique(self._group[members])
        self._members = sparse.csr_array(
            (np.ones(len(members)), (self._group[members], members)),
            shape=(len(self.lam), size),
        )[self._free]
        self._sizes = self._members.sum(axis=1)
        # What a penalty of 1 lets a term vary by, on average over its bases.
        n_coefs = np.array([terms[group // 2].n_coefs for group in self._free])
        self._variances = self._members @ (1 / np.maximum(self._base, 1e-12)) / n_coefs
        self._deviation = np.zeros(len(self._free))
        self.converged = True
        self.is_free = bool(len(self._free))

    def solve(self, equations: NormalEquations) -> PenalizedSolution:
        """Solve at the latest smoothing or, before any search, at a typical one."""
        return self._evaluate(equations, self._deviation)[1]

    def optimize(self, equations: NormalEquations) -> PenalizedSolution:
        """Return the solution at the best smoothing, searching from the latest."""
        value, best = self._evaluate(equations, self._deviation)
        self.converged = True
        for _ in range(_MAX_ITER * self.is_free):
            step, gain = self._newton_step(best)
            if gain < _NEGLIGIBLE_GAIN:
                break
            for fraction in 0.5 ** np.arange(_MAX_STEP_HALVINGS):
                trial = self._deviation + fraction * step
                trial = trial.clip(-_MAX_DEVIATION, _MAX_DEVIATION)
                try:
                    trial_value, candidate = self._evaluate(equations, trial)
                except np.linalg.LinAlgError:
                    continue
                if trial_value < value:
                    self._deviation, value, best = trial, trial_value, candidate
                    break
            else:
                break  # What is left to gain is below the rounding of the criterion.
        else:
            self.converged = not self.is_free
        self.lam = self._lam(equations, self._deviation)
        return best

    def _lam(self, equations: NormalEquations, deviation: np.ndarray) -> np.ndarray:
        lam, precision = self.lam.copy(), equations.weight / self.n_observations
        lam[self._free] = precision * self._variances / _TYPICAL_SIGNAL
        lam[self._free] *= np.exp(deviation)
        return lam

    def typical_penalty(self, equations: NormalEquations) -> np.ndarray:
        """Return each coordinate's penalty at the centre of the prior."""
        return self._penalty(equations, np.zeros(len(self._free)))

    def _penalty(self, equations: NormalEquations, deviation: np.ndarray) -> np.ndarray:
        return self._lam(equations, deviation)[self._group] * self._base + self._ridge

    def _evaluate(
        self, equations: NormalEquations, deviation: np.ndarray
    ) -> tuple[float, PenalizedSolution]:
        """Return minus twice the log restricted likelihood and prior."""
        solution = PenalizedSolution(equations, self._penalty(equations, deviation))
        fit = solution.residual
        if not self.known_scale:
            fit = (self.n_observations - 1) * np.log(fit)
        value = fit + solution.log_determinant - self._sizes @ deviation
        return value + deviation @ deviation / self._prior_variance, solution

    def _newton_step(self, solution: PenalizedSolution) -> tuple[np.ndarray, float]:
        """Return the step, and the fall in the criterion that it promises."""
        precision = (self.n_observations - 1) / solution.residual
        if self.known_scale:
            precision = 1.0
        pulls = (self._members * (solution.penalty * solution.coef)).toarray()
        energies = precision * (pulls @ solution.coef)
        traces, trace_products = self._traces(solution)

        gradient = (
            energies + traces - self._sizes + 2 * self._deviation / self._prior_variance
        )
        hessian = np.diag(energies + traces + 2 / self._prior_variance) - trace_products
        hessian -= 2 * precision * (pulls @ solution.solve(pulls.T))
        if not self.known_scale:
            hessian -= np.outer(energies, energies) / max(self.n_observations - 1, 1)

        outward = gradient * self._deviation < 0
        moving = ~(outward & (np.abs(self._deviation) >= _MAX_DEVIATION))
        values, vectors = np.linalg.eigh(hessian[np.ix_(moving, moving)])
        along = vectors.T @ gradient[moving]
        # The absolute curvature leads downhill from a saddle, and the floor caps steps.
        curvature = np.maximum(np.abs(values), np.abs(along) / _MAX_STEP + 1e-8)
        step = np.zeros(len(gradient))
        step[moving] = -vectors @ (along / curvature)
        return step, float(-gradient @ step)

    def _traces(self, solution: PenalizedSolution) -> tuple[np.ndarray, np.ndarray]:
        """Return ``tr(inv(A) S_g)`` and ``tr(inv(A) S_g inv(A) S_h)`` of penalties."""
        n_main, inverse = solution.n_main, solution.main_inverse()
        penalties = (self._members * solution.penalty).tocsc()[:, :n_main]
        traces = penalties @ np.diag(inverse)
        products = penalties @ (penalties @ inverse**2).T
        for group in np.flatnonzero(self._members[:, n_main : n_main + 1].sum(axis=1)):
            # The eliminated factor's block of inv(A) is inv(D) + K V K'.
            lam, coupling = solution.penalty[n_main], solution.coupling
            mixed = coupling @ inverse
            own, shared = 1 / solution.diagonal, (mixed * coupling).sum(axis=1)
            squared = mixed.T @ mixed
            traces[group] = lam * (own + shared).sum()
            products[group] = products[:, group] = lam * (penalties @ np.diag(squared))
            products[group, group] = lam**2 * (
                own @ (own + 2 * shared) + (squared * (coupling.T @ coupling)).sum()
            )
        return traces, products
