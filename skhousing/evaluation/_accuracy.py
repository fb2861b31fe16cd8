"""The measures that every table of results shows."""

import numpy as np
from sklearn.metrics import mean_absolute_error, root_mean_squared_error

from skhousing.metrics import (
    median_absolute_percentage_error,
    root_mean_squared_log_ratio,
    share_within,
)


def measure_accuracy(prices: np.ndarray, estimates: np.ndarray) -> dict[str, float]:
    """Return the errors in log, as fractions and in currency."""
    positive = (estimates > 0).all()
    return {
        "rmsle": root_mean_squared_log_ratio(prices, estimates) if positive else np.inf,
        "mdape": median_absolute_percentage_error(prices, estimates),
        "within_10": share_within(prices, estimates),
        "median_ratio": float(np.median(estimates / prices)),
        "rmse": root_mean_squared_error(prices, estimates),
        "mae": mean_absolute_error(prices, estimates),
    }
