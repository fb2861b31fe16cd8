"""Test whether each term of a GAM is zero everywhere.

A curve gets the test of Wood (2013), On p-values for smooth components of an extended
generalized additive model. A term with a factor is a random effect, and gets that of
Wood (2013), A simple test for random effects in regression models.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import linalg, stats

from skhousing.gam._basis import Term
from skhousing.gam._equations import (
    NormalEquations,
    PenalizedSolution,
    limit_threads_for,
)
from skhousing.gam._smoothing import Smoothing

# Penalties over the rows' total weight. The first leaves a direction free, unless other
# columns repeat it. The second holds one at zero.
_FREE, _HELD = 1e-10, 1e8
_FLAT_SD = 30.0  # of a prior on the log smoothing that has next to no say
# A free slope is shrunk by more than this share only if other terms repeat it.
_REPEATED = 1e-3
_NEGLIGIBLE = 1e-12  # of a curve's largest variance


@dataclass
class Statistic:
    """A statistic that is chi-squared with ``rank`` degrees of freedom, by chance.

    A fractional rank leaves a sign open, so there is a value for each. ``freedom`` is
    that of the scale, and is infinite if the scale is known.
    """

    values: np.ndarray
    rank: float
    freedom: float

    def __add__(self, other: Self) -> "Statistic":
        values, rank = self.values + other.values, self.rank + other.rank
        return Statistic(values, rank, self.freedom)

    def f_test(self) -> tuple[float, float]:
        """Return F and the p-value."""
        ratios = self.values / self.rank
        if np.isinf(self.freedom):
            p_values = stats.chi2.sf(self.values, self.rank)
        else:
            p_values = stats.f.sf(ratios, self.rank, self.freedom)
        return float(ratios.mean()), float(p_values.mean())


def compute_statistics(
    equations: NormalEquations,
    fixed: Mapping[str, float],
    n_rows: int,
    known_scale: bool,
) -> list[Statistic]:
    """Return the statistic of each of the design's terms.

    The tests assume free slopes and plain REML. The fit's own priors make for better
    predictions, but would let noise pass too seldom, and real effects too. The noise
    is measured over the rows, so that large weights cannot pass for more of them.
    """
    terms = [(one, equations.places[i]) for i, one in enumerate(equations.design.terms)]
    preset = np.full(len(equations.moments), np.nan)
    for term, place in terms:
        if _is_curve(term):
            preset[place][term.roughness == 0] = _FREE * equations.weight
        preset[place][~_is_own(term)] = _HELD * equations.weight
    smoothing = Smoothing(equations, fixed, n_rows, known_scale, preset, _FLAT_SD)
    with limit_threads_for(len(equations.gram)):
        solution = smoothing.optimize(equations)
    penalty, root, edf = solution.penalty, solution.inverse_root[0], solution.freedom()
    scale, left = 1.0, np.inf
    if not known_scale:
        left = max(n_rows - edf.sum(), 1)
        rounding = np.finfo(float).eps * equations.squares + np.finfo(float).tiny
        scale = max(equations.squared_error(solution.coef), rounding) / left
    # With F the matrix whose trace is the edf, this is the diagonal of 2F - F @ F.
    shrinkage = root.T * penalty @ root
    freedom = 1 - penalty * np.einsum("ij,ij->i", root @ shrinkage, root)

    statistics = []
    for term, place in terms:
        if _is_curve(term):
            coef = solution.coef[place] / np.sqrt(scale)
            own = place.start + np.flatnonzero(_is_own(term))
            sums = equations.gram[own, equations.intercept]
            gram = equations.gram[np.ix_(own, own)]
            gram -= np.outer(sums, sums) / equations.weight
            values, rank = _of_curve(
                coef[_is_own(term)], root[own], gram, freedom[own].sum()
            )
            is_slope = _is_own(term) & (term.roughness == 0)
            if (edf[place][is_slope] < 1 - _REPEATED).any():
                values = np.full(2, np.nan)
        elif len(term.margins) > 1:
            # Its own choice of two penalties would favour whatever chance made large.
            neutral = penalty.copy()
            neutral[place] = smoothing.typical_penalty(equations)[place]
            refit = PenalizedSolution(equations, neutral)
            values, rank = _of_levels(refit, place, scale)
        else:
            values, rank = _of_levels(solution, place, scale)
        statistics.append(Statistic(values, rank, left))
    return statistics


def _is_curve(term: Term) -> bool:
    return all(margin.degree > 0 for margin in term.margins)


def _is_own(term: Term) -> np.ndarray:
    """Mark a term's directions that vary along each of its curves."""
    axes = [axis for axis, margin in enumerate(term.margins) if margin.degree > 0]
    varies = np.indices(term.shape)[axes].all(axis=0).ravel()
    return varies[1:] if _is_curve(term) else varies


def _of_curve(
    coef: np.ndarray, root: np.ndarray, gram: np.ndarray, rank: float
) -> tuple[np.ndarray, float]:
    """Take the Wald statistic of the fitted values, in their least certain directions.

    The others are nearly smoothed away, and would only dilute the test.
    """
    values, vectors = linalg.eigh(gram)
    to_rows = np.sqrt(values.clip(min=0))[:, None] * vectors.T
    directions, errors, _ = linalg.svd(to_rows @ root, full_matrices=False)
    n_usable = int((errors**2 > _NEGLIGIBLE * errors[0] ** 2).sum())
    scores = (directions.T @ to_rows @ coef)[:n_usable] / errors[:n_usable]
    rank = max(min(rank, n_usable), 1)
    whole, fraction = int(rank), rank % 1
    scores = np.append(scores, [0, 0])
    last, following = scores[whole - 1 : whole + 1]
    # The cross term gives the statistic the variance of a chi-squared of that rank.
    cross = np.sqrt(2 * fraction * (1 - fraction)) * last * following
    squares = scores[:whole] @ scores[:whole] + fraction * following**2
    return squares + np.array([-cross, cross]), rank


def _of_levels(
    solution: PenalizedSolution, place: slice, scale: float
) -> tuple[np.ndarray, float]:
    """Take the sum of squares that the effects add to the fit of the other terms.

    In units of their prior, their covariance is ``V = root @ root.T + diag(diagonal)``.
    By chance, the statistic is a sum of chi-squareds weighted by the eigenvalues of
    ``(I - V) @ (I - V)``. It is rescaled to have the mean and variance of one.
    """
    root, diagonal = (part[place] for part in solution.inverse_root)
    coef, penalty = solution.coef[place] / np.sqrt(scale), solution.penalty[place]
    coef, root = np.sqrt(penalty) * coef, np.sqrt(penalty)[:, None] * root
    if diagonal.any():
        # The widest factor may have too many levels for a square matrix.
        variances = penalty * diagonal
        scaled = root / variances[:, None]
        inner = np.eye(root.shape[1]) + root.T @ scaled
        projected = coef @ scaled
        wald = coef**2 @ (1 / variances) - projected @ np.linalg.solve(inner, projected)
        value, (mean, half_variance) = wald - coef @ coef, _traces(1 - variances, root)
    else:
        variances, directions = linalg.eigh(root @ root.T)
        learned = (1 - variances).clip(min=0)
        floor = np.finfo(float).eps
        value = (coef @ directions) ** 2 @ (learned / variances.clip(min=floor))
        mean, half_variance = (learned**2).sum(), (learned**4).sum()
    if min(mean, half_variance) <= 0:  # Other terms explain all that it could.
        return np.zeros(2), 1.0
    factor = mean / half_variance
    return np.full(2, factor * max(value, 0)), factor * mean


def _traces(diagonal: np.ndarray, root: np.ndarray) -> tuple[float, float]:
    """Return the traces of M² and M⁴, where ``M = diag(diagonal) - root @ root.T``."""
    scaled = diagonal[:, None] * root
    # M² is diag(diagonal²) + left @ right.T.
    left = np.hstack([root, scaled])
    right = np.hstack([root @ (root.T @ root) - scaled, -root])
    own, shared = diagonal**2, np.einsum("ij,ij->i", left, right)
    among = ((left.T @ left) * (right.T @ right)).sum()
    return (own + shared).sum(), own @ (own + 2 * shared) + among
