"""Weighted and robust statistics, for which a weight of 2 is exactly the row twice."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import stats

#: A normal curve's standard deviation over its median absolute deviation.
SD_PER_MAD = 1.4826
#: And over its mean absolute deviation.
SD_PER_MEAN_ERROR = 1.25
# Nine tenths of a normal curve lie within this many standard deviations.
_NORMAL_90 = 1.645
# In standard deviations. Huber's loss is linear past the first, which about 1% of
# normal errors pass. A row past the second is more likely a mistake than a sale.
HUBER_THRESHOLD = 2.5
OUTLIER_THRESHOLD = 6.0
# Log prices within a thousandth are an exact fit, whose rounding marks no outlier.
_MIN_SCALE = 1e-3


def unit_weight(weights: np.ndarray) -> float:
    """Return the weight of one sale: 1, unless the weights are too small for counts."""
    return min(1, weights.mean())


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


def weighted_std(values: np.ndarray, weights: np.ndarray) -> float:
    """Return the standard deviation."""
    deviations = values - np.average(values, weights=weights)
    return float(np.sqrt(np.average(deviations**2, weights=weights)))


def robust_scale(residuals: np.ndarray, weights: np.ndarray) -> float:
    """Estimate a standard deviation from the median absolute residual."""
    return SD_PER_MAD * float(weighted_quantile(np.abs(residuals), weights, 0.5))


def winsorize(values: np.ndarray, weights: np.ndarray, n_sd: float) -> np.ndarray:
    """Clip values to within some robust standard deviations of their median."""
    median = weighted_quantile(values, weights, 0.5)
    # The median absolute deviation would be zero where half of the values are tied.
    scale = weighted_quantile(np.abs(values - median), weights, 0.9) / _NORMAL_90
    return values.clip(median - n_sd * scale, median + n_sd * scale)


def huber_weights(
    residuals: np.ndarray, weights: np.ndarray, threshold: float = HUBER_THRESHOLD
) -> np.ndarray:
    """Lower the weights of rows with large residuals, keeping the total weight.

    A row's influence stops growing at ``threshold`` robust standard deviations, as
    under Huber's loss, and shrinks again past ``OUTLIER_THRESHOLD``.
    """
    residuals = residuals - weighted_quantile(residuals, weights, 0.5)
    z_scores = np.abs(residuals) / max(robust_scale(residuals, weights), _MIN_SCALE)
    lowered = weights / np.maximum(z_scores / threshold, 1)
    lowered /= np.maximum(z_scores / OUTLIER_THRESHOLD, 1)
    return lowered * (weights.sum() / lowered.sum())


def group_means(groups: np.ndarray, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return the mean of each row's group 0, 1, ..., given positive weights."""
    return (np.bincount(groups, weights * y) / np.bincount(groups, weights))[groups]


def analyze_variance(
    groups: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray,
    within: np.ndarray | None = None,
) -> tuple[float, float]:
    """Test whether groups differ, within wider groups if any are given.

    Returns the p-value of the F test, and the adjusted share of variance explained.
    """
    weights = weights / unit_weight(weights)
    within = np.zeros(len(y), dtype=int) if within is None else within
    total, left = (
        weights @ (y - group_means(codes, y, weights)) ** 2
        for codes in (within, groups)
    )
    n_between, n_left = groups.max() - within.max(), weights.sum() - groups.max() - 1
    if n_between < 1 or n_left < 1 or not total:
        return 1.0, 0.0
    noise = max(left / n_left, 1e-12 * total)
    p_value = stats.f.sf((total - left) / n_between / noise, n_between, n_left)
    return float(p_value), float(1 - noise * (n_left + n_between) / total)
