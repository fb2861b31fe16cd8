"""Smooth a noisy series of log price levels, and carry it forward.

The level is a Gaussian process with four components: a random walk, a growth rate that
fades back to zero (an integrated Ornstein-Uhlenbeck process), a slow drift such as
inflation, and a yearly cycle. A short history cannot show how strong each is. So the
result is averaged over a grid of hyperparameters, each weighted by its posterior
probability. A trend is thus extended only as far as past trends have lasted.

A market may turn more or less sharply than such a process expects. So its errors are
scaled to match those of the forecasts that it would have made from earlier periods.
"""

from itertools import product

import numpy as np
from scipy import linalg, special

# The grid, as {value: prior weight}. Time is in years, and levels are logs.
# The standard deviation of the growth rate, and the time over which it fades:
_GROWTH = {0.01: 1, 0.025: 2, 0.05: 3, 0.1: 2, 0.25: 0.5, 0.6: 0.05}
_MEMORY = {0.25: 1, 0.5: 2, 1.0: 3, 2.0: 2, 4.0: 1}
# The standard deviations of a year of the random walk, and of the yearly cycle:
_WALK = {0.004: 2, 0.012: 2, 0.035: 1, 0.1: 0.1}
_SEASON = {0.0: 2, 0.008: 1, 0.02: 1, 0.05: 0.1}
# The drift is a second growth rate, the size of inflation, that lasts over a decade.
_DRIFT, _DRIFT_MEMORY = 0.025, 12.0
# Hyperparameters this much less probable than the best are left out of the average.
_NEGLIGIBLE = 0.01
# Past forecasts are checked this many years ahead, once this many periods were in.
_CHECKED_HORIZON, _MIN_PERIODS = 1.0, 4
# The model's own errors count as this many years of checks.
_PRIOR_YEARS = 1.0
_MIN_FACTOR = 0.25  # of the variance, as even a calm market may turn


def _kernels(left: np.ndarray, right: np.ndarray) -> dict[float | str, np.ndarray]:
    """Return each component's covariance at unit variance. Times start at 0."""
    earlier, gap = np.minimum(left, right), np.abs(left - right)
    kernels: dict[float | str, np.ndarray] = {
        "walk": earlier,
        "season": np.cos(2 * np.pi * gap) + np.cos(4 * np.pi * gap) / 4,
    }
    for memory in (*_MEMORY, _DRIFT_MEMORY):
        fading = np.exp(-left / memory) + np.exp(-right / memory)
        fading -= 1 + np.exp(-gap / memory)
        kernels[memory] = memory * (2 * earlier + memory * fading)
    return kernels


def _covariance(
    kernels: dict[float | str, np.ndarray], hyperparameters: tuple[float, ...]
) -> np.ndarray:
    growth, memory, walk, season = hyperparameters
    trend = growth**2 * kernels[memory] + _DRIFT**2 * kernels[_DRIFT_MEMORY]
    return 1 + trend + walk**2 * kernels["walk"] + season**2 * kernels["season"]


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
    train, test_train = _kernels(times[:, None], times), _kernels(grid[:, None], times)
    test = _kernels(grid, grid)
    noise = np.diag(variances + 1e-9)
    candidates, log_posteriors = list(product(*priors)), []
    hindcasts = _Hindcasts(times)
    for hyperparameters in candidates:
        root = linalg.cholesky(_covariance(train, hyperparameters) + noise, lower=True)
        scores = linalg.solve_triangular(root, levels, lower=True, check_finite=False)
        prior = np.prod(
            [p[value] for p, value in zip(priors, hyperparameters, strict=True)]
        )
        log_posteriors.append(
            np.log(prior) - scores @ scores / 2 - np.log(np.diag(root)).sum()
        )
        hindcasts.add(float(prior), root, scores)
    posteriors = np.exp(log_posteriors - np.max(log_posteriors))

    mean, second_moment = np.zeros(len(grid)), np.zeros(len(grid))
    likely = np.flatnonzero(posteriors > _NEGLIGIBLE)
    for position, share in zip(
        likely, posteriors[likely] / posteriors[likely].sum(), strict=True
    ):
        hyperparameters = candidates[position]
        cross = _covariance(test_train, hyperparameters)
        gains = np.linalg.solve(_covariance(train, hyperparameters) + noise, cross.T).T
        variance = _covariance(test, hyperparameters) - (gains * cross).sum(axis=1)
        mean += share * gains @ levels
        second_moment += share * (variance + (gains @ levels) ** 2)
    errors = np.sqrt(np.maximum(second_moment - mean**2, 0))
    # The error at the last period is sampling error. Only its growth is a forecast's.
    present = np.interp(times[-1], grid, errors)
    growth = (errors**2 - present**2).clip(min=0) * (grid > times[-1])
    expected = np.interp(times[-1] + hindcasts.horizons, grid, growth)
    factor = hindcasts.variance_factor(variances, present**2, expected)
    return mean, np.sqrt(errors**2 + (factor - 1) * growth)


class _Hindcasts:
    """The forecasts that would have been made from each period, with no later one.

    The first rows of a Cholesky factor are the factor of the first periods alone. So
    one factor gives the likelihood and the forecasts from every origin.
    """

    def __init__(self, times: np.ndarray) -> None:
        ahead = times[:, None] - times
        checked = (ahead > 0) & (ahead <= _CHECKED_HORIZON)
        checked[:, : _MIN_PERIODS - 1] = False
        self.targets, self.origins = np.nonzero(checked)
        self.horizons, self.span = ahead[checked], float(np.ptp(times))
        # A forecast's error is the sum of the innovations since its origin.
        lags = np.arange((self.targets - self.origins).max(initial=0))
        self.recent = (np.arange(len(times))[:, None] - lags).clip(min=0)
        self.log_posteriors: list[np.ndarray] = []
        self.errors: list[np.ndarray] = []

    def add(self, prior: float, root: np.ndarray, scores: np.ndarray) -> None:
        """Record the forecasts' errors under one choice of the hyperparameters."""
        losses = np.cumsum(scores**2 / 2 + np.log(np.diag(root)))
        self.log_posteriors.append(np.log(prior) - losses)
        innovations = np.take_along_axis(root, self.recent, 1) * scores[self.recent]
        sums = np.cumsum(innovations, axis=1)
        self.errors.append(sums[self.targets, self.targets - self.origins - 1])

    def variance_factor(
        self,
        variances: np.ndarray,
        present: float,
        expected: np.ndarray,
    ) -> float:
        """Return by how much the squared errors grew, over the ``expected`` growth."""
        if not expected.any():
            return 1.0
        shares = special.softmax(self.log_posteriors, axis=0)[:, self.origins]
        errors = (shares * self.errors).sum(axis=0)
        sampling = variances[self.targets] + present
        weights = 1 / (sampling + expected.mean()) ** 2
        factor = weights @ (errors**2 - sampling) / (weights @ expected)
        # Noisy periods say little of so small a thing as a forecast's error.
        years = self.span * np.average(
            expected / (expected + sampling), weights=weights
        )
        return max(
            (years * factor + _PRIOR_YEARS) / (years + _PRIOR_YEARS), _MIN_FACTOR
        )
