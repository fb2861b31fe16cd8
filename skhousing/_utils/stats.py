"""Weighted statistics for which a weight of 2 is exactly the row twice."""

import numpy as np
from numpy.typing import ArrayLike


def weighted_quantile(
    values: np.ndarray, weights: np.ndarray, quantiles: ArrayLike
) -> np.ndarray:
    """Return quantiles, taking the midpoint where one falls between two values."""
    order = np.argsort(values, kind="stable")
    order = order[weights[order] > 0]
    cumulative = np.cumsum(weights[order])
    targets = np.asarray(quantiles) * cumulative[-1]
    return _value_at(values[order], cumulative, targets, 0, len(order) - 1)


def grouped_median(
    groups: np.ndarray, values: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """Return the median of each group 0, 1, ..., given positive weights."""
    order = np.lexsort((values, groups))
    cumulative = np.cumsum(weights[order])
    sizes = np.bincount(groups)
    last = np.cumsum(sizes) - 1
    targets = cumulative[last] - np.bincount(groups, weights) / 2
    return _value_at(values[order], cumulative, targets, last - sizes + 1, last)


def _value_at(
    ordered: np.ndarray,
    cumulative: np.ndarray,
    targets: np.ndarray,
    first: ArrayLike,
    last: ArrayLike,
) -> np.ndarray:
    rounding = 1e-12 * cumulative[-1]
    below = np.clip(np.searchsorted(cumulative, targets - rounding), first, last)
    above = np.clip(np.searchsorted(cumulative, targets + rounding), first, last)
    return (ordered[below] + ordered[above]) / 2


def robust_scale(residuals: np.ndarray, weights: np.ndarray) -> float:
    """Estimate a standard deviation from the median absolute residual."""
    return 1.4826 * float(weighted_quantile(np.abs(residuals), weights, 0.5))


def pull_in(values: np.ndarray, weights: np.ndarray, deviations: float) -> np.ndarray:
    """Clip values to some robust deviations from their median."""
    median = weighted_quantile(values, weights, 0.5)
    # This share of a normal curve lies within 1.645 deviations, and survives ties.
    scale = weighted_quantile(np.abs(values - median), weights, 0.9) / 1.645
    return values.clip(median - deviations * scale, median + deviations * scale)
