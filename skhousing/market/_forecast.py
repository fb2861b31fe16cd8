"""Smooth a noisy series of log price levels, and carry it forward.

The level is a Gaussian process: a random walk, a growth rate that fades back to zero,
a slow drift such as inflation, and a yearly cycle. Short histories cannot pin down how
strong each is, so the result is averaged over a grid of strengths, each weighted by how
well it explains the series. A trend is thus extended only as far as trends have lasted.
"""

from itertools import product

import numpy as np
from scipy import linalg

# Each value has its prior weight. Time is in years and levels are logs.
_GROWTH = {0.01: 1, 0.025: 2, 0.05: 3, 0.1: 2, 0.25: 0.5, 0.6: 0.05}
_MEMORY = {0.25: 1, 0.5: 2, 1.0: 3, 2.0: 2, 4.0: 1}
_WALK = {0.004: 2, 0.012: 2, 0.035: 1, 0.1: 0.1}
_SEASON = {0.0: 2, 0.008: 1, 0.02: 1, 0.05: 0.1}
_DRIFT, _DRIFT_MEMORY = 0.025, 12.0


def _shapes(left: np.ndarray, right: np.ndarray) -> dict[float | str, np.ndarray]:
    """Return each part's covariance at unit strength. Times start at 0."""
    earlier, gap = np.minimum(left, right), np.abs(left - right)
    shapes: dict[float | str, np.ndarray] = {
        "walk": earlier,
        "season": np.cos(2 * np.pi * gap) + np.cos(4 * np.pi * gap) / 4,
    }
    for memory in (*_MEMORY, _DRIFT_MEMORY):
        fading = np.exp(-left / memory) + np.exp(-right / memory)
        fading -= 1 + np.exp(-gap / memory)
        shapes[memory] = memory * (2 * earlier + memory * fading)
    return shapes


def _covariance(
    shapes: dict[float | str, np.ndarray], strengths: tuple[float, ...]
) -> np.ndarray:
    growth, memory, walk, season = strengths
    trend = growth**2 * shapes[memory] + _DRIFT**2 * shapes[_DRIFT_MEMORY]
    return 1 + trend + walk**2 * shapes["walk"] + season**2 * shapes["season"]


def smooth_levels(
    times: np.ndarray,
    levels: np.ndarray,
    variances: np.ndarray,
    grid: np.ndarray,
    *,
    seasonal: bool,
) -> tuple[np.ndarray, np.ndarray]:
    """Return the level and its standard error at each time of the grid."""
    priors = _GROWTH, _MEMORY, _WALK, _SEASON if seasonal else {0.0: 1}
    among, across = _shapes(times[:, None], times), _shapes(grid[:, None], times)
    own = _shapes(grid, grid)
    noise = np.diag(variances + 1e-9)
    candidates, evidence = list(product(*priors)), []
    for strengths in candidates:
        root = linalg.cholesky(_covariance(among, strengths) + noise, lower=True)
        scores = linalg.solve_triangular(root, levels, lower=True, check_finite=False)
        prior = np.prod([p[value] for p, value in zip(priors, strengths, strict=True)])
        evidence.append(
            np.log(prior) - scores @ scores / 2 - np.log(np.diag(root)).sum()
        )
    shares = np.exp(evidence - np.max(evidence))

    mean, square = np.zeros(len(grid)), np.zeros(len(grid))
    likely = np.flatnonzero(shares > 0.01)
    for position, share in zip(
        likely, shares[likely] / shares[likely].sum(), strict=True
    ):
        strengths = candidates[position]
        cross = _covariance(across, strengths)
        gains = np.linalg.solve(_covariance(among, strengths) + noise, cross.T).T
        variance = _covariance(own, strengths) - (gains * cross).sum(axis=1)
        mean += share * gains @ levels
        square += share * (variance + (gains @ levels) ** 2)
    return mean, np.sqrt(np.maximum(square - mean**2, 0))
