"""Average the sales of each period."""

from dataclasses import dataclass
from typing import Self

import numpy as np

# Periods are months, or half months in a history shorter than this many years.
_SHORT_HISTORY = 2
# Smoothing takes time in proportion to the cube of their number.
_MAX_PERIODS = 240


@dataclass
class Periods:
    """Each period's mean time and log price level, with the variance of that level."""

    width: float  # in years
    years: np.ndarray
    levels: np.ndarray
    variances: np.ndarray
    counts: np.ndarray

    @classmethod
    def of(cls, years: np.ndarray, levels: np.ndarray, weights: np.ndarray) -> Self:
        """Group the sales, counting back from the last."""
        width = 1 / 24 if np.ptp(years) < _SHORT_HISTORY else 1 / 12
        while True:
            ages = np.round((years - years.max()) / width)
            distinct, period = np.unique(ages, return_inverse=True)
            if len(distinct) <= _MAX_PERIODS:
                break
            width *= 2
        counts = np.bincount(period, weights)
        means = np.bincount(period, weights * levels) / counts

        # The variance of one sale about its period's mean. Where no period has two
        # sales, the differences between consecutive periods stand in for it.
        n_sales = max(weights.sum(), len(weights))
        within = np.average((levels - means[period]) ** 2, weights=weights) * n_sales
        between = np.mean(np.diff(means) ** 2) / 2 if len(means) > 1 else 0.0
        variance = (within + between) / (n_sales - len(means) + 1)
        return cls(
            width=width,
            years=np.bincount(period, weights * years) / counts,
            levels=means,
            variances=variance * weights.sum() / n_sales / counts,
            counts=counts,
        )
