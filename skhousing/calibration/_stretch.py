"""The power of a model's values that gives cheap and dear homes one level."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import brentq

from skhousing._utils.stats import weighted_quantile
from skhousing.metrics import price_related_bias

# A model that needs more than this has not found what tells cheap homes from dear ones.
_LEAST_EXPONENT, _GREATEST_EXPONENT = 0.5, 2.0
_MIN_SALES = 20  # the fewest on which the IAAO tests vertical equity
_PRECISION = 1e-10


class Stretch:
    """Held-out values and prices, and what becomes of them under a power.

    Each period is given as its values, prices and weights. It is put at one level, as
    what the index missed by in one period says nothing of the next.
    """

    def __init__(self, periods: Sequence[Sequence[np.ndarray]]) -> None:
        parts = []
        for values, prices, weights in periods:
            errors, log_values = np.log(prices / values), np.log(values)
            errors -= weighted_quantile(errors, weights, 0.5)
            log_values -= weighted_quantile(log_values, weights, 0.5)
            parts.append([log_values, log_values + errors, weights])
        self.log_values, self.log_prices, self.weights = np.hstack(parts)

    @property
    def is_measurable(self) -> bool:
        """Whether there are enough sales, and different values, to show a bias."""
        return len(self.weights) >= _MIN_SALES and np.ptp(self.log_values) > _PRECISION

    def bias(self, exponent: float) -> float:
        """Return the PRB."""
        prices, values = np.exp(self.log_prices), np.exp(exponent * self.log_values)
        return price_related_bias(prices, values, sample_weight=self.weights)

    def error(self, exponent: float) -> float:
        """Return the RMSLE."""
        errors = exponent * self.log_values - self.log_prices
        return float(np.sqrt(np.average(errors**2, weights=self.weights)))

    def _standard_error(self) -> float:
        """Return about how far chance alone moves the PRB of this many sales."""
        covariance = np.cov(self.log_values, self.log_prices, aweights=self.weights)
        explained = covariance[0, 1] ** 2 / covariance[0, 0]
        unexplained = 1 - explained / covariance[1, 1] if explained else 1.0
        # PRB is a slope on the log to base 2.
        return float(np.log(2) * np.sqrt(max(unexplained, 0) / len(self.weights)))

    def solve(self, tolerance: float, max_error_increase: float | None) -> float:
        """Return the exponent nearest 1 that removes the bias, or all that it may."""
        bias, tolerance = self.bias(1.0), max(tolerance, self._standard_error())
        if abs(bias) <= tolerance:
            return 1.0
        target = np.sign(bias) * tolerance
        exponent = _GREATEST_EXPONENT if bias < 0 else _LEAST_EXPONENT
        if (self.bias(exponent) - target) * bias < 0:
            exponent = brentq(
                lambda power: self.bias(power) - target, 1, exponent, xtol=_PRECISION
            )
        if max_error_increase is not None:
            limit = (1 + max_error_increase) * self.error(1.0)
            if self.error(exponent) > limit:
                exponent = brentq(
                    lambda power: self.error(power) - limit,
                    1,
                    exponent,
                    xtol=_PRECISION,
                )
        return float(exponent)
