"""What fitting a GAM finds."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np

from skhousing.gam._design import Design
from skhousing.gam._equations import NormalEquations, PenalizedSolution
from skhousing.gam._monotone import remove_dips
from skhousing.gam._significance import Statistic, compute_statistics


@dataclass
class Estimates:
    """A GAM's coefficients, the intercept last, with the equations that they solve."""

    coef: np.ndarray
    equations: NormalEquations
    penalty: np.ndarray  # in the equations' coordinates
    lam: np.ndarray  # each term's penalties on roughness and on slope
    fixed: dict[str, float]  # the smoothing that the user set
    edf: np.ndarray
    scale: float
    known_scale: bool
    n_rows: int
    n_observations: float  # a weight of 2 counts as two
    n_iter: int
    deviance: float
    null_deviance: float  # of the intercept alone
    log_likelihood: float
    null_log_likelihood: float

    def __getstate__(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @property
    def design(self) -> Design:
        """The terms."""
        return self.equations.design

    @property
    def total_edf(self) -> float:
        """The effective degrees of freedom of the terms and the intercept."""
        return float(self.edf.sum() + 1)

    @property
    def scale_freedom(self) -> float:
        """The degrees of freedom of the scale, which are infinite if it is known."""
        return (
            np.inf if self.known_scale else max(self.n_observations - self.total_edf, 1)
        )

    @cached_property
    def statistics(self) -> list[Statistic]:
        """The test statistic of each term."""
        return compute_statistics(
            self.equations, self.fixed, self.n_rows, self.known_scale
        )

    @cached_property
    def covariance(self) -> tuple[np.ndarray, np.ndarray]:
        """R and d, such that the coefficients' covariance is ``R @ R.T + diag(d)``.

        Keeping the widest factor's own variances apart saves a square matrix as wide
        as its levels.
        """
        equations = self.equations
        root, diagonal = PenalizedSolution(equations, self.penalty).inverse_root
        root = equations.unrotate(root * np.sqrt(self.scale))
        return (
            _centre(self.design, equations.basis_means, root),
            equations.unrotate(diagonal * self.scale),
        )


def summarize_terms(fit: Estimates) -> tuple[dict, dict, dict, dict]:
    """Give each term's kind, smoothing, degrees of freedom and importance, by name."""
    kinds: dict[str, str] = {}
    lams: dict[str, float] = {}
    edfs: dict[str, float] = {}
    importances: dict[str, float] = {}
    for (term, place), edf, lam in zip(fit.design, fit.edf, fit.lam, strict=True):
        # The indicator of a column's gaps has that column's name, and is added to it.
        name = term.name
        importance = fit.equations.basis_means[place] @ np.abs(fit.coef[place])
        kinds.setdefault(name, term.kind)
        lams.setdefault(name, float(lam[int(term.kind == "linear")]))
        edfs[name] = edfs.get(name, 0.0) + float(edf)
        importances[name] = importances.get(name, 0.0) + float(importance)
    return kinds, lams, edfs, importances


def centre_coefficients(equations: NormalEquations, coef: np.ndarray) -> np.ndarray:
    """Centre each term, and make the monotone ones exactly so."""
    coef = _centre(equations.design, equations.basis_means, coef)
    remove_dips(equations.design, coef)
    return coef


def _centre(design: Design, basis_means: np.ndarray, array: np.ndarray) -> np.ndarray:
    """Make each term average zero, and an unseen level the average level, in place."""
    for term, place in design:
        block = array[place].reshape(*term.shape, -1)
        weights = basis_means[place].reshape(term.shape)
        for axis, margin in enumerate(term.margins):
            by_level = np.moveaxis(weights, axis, 0).reshape(margin.n_bases, -1).sum(1)
            if margin.degree == 0 and by_level[-1] == 0:
                levels = np.moveaxis(block, axis, 0)
                levels[-1] = np.tensordot(by_level, levels, 1)
        array[place] = block.reshape(array[place].shape)
        mean = basis_means[place] @ array[place]
        array[place] -= mean
        array[-1] += mean
    return array
