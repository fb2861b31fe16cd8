"""A regressor's errors on sales that it has not seen."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from skhousing._utils.stats import SD_PER_MEAN_ERROR, weighted_quantile

_MIN_ERRORS = 50  # to measure a level, or a spread, from
_MAX_INDEX_ERRORS = 2.0  # a larger shift may be the model's own, and may come again


@dataclass
class HeldOut:
    """Some sales' positions, log errors and weights, and their uncertainty features."""

    rows: np.ndarray
    errors: np.ndarray
    weights: np.ndarray
    features: pd.DataFrame

    @classmethod
    def join(cls, parts: list[Self]) -> Self:
        """Put the sales of several splits together."""
        return cls(
            np.concatenate([part.rows for part in parts]),
            np.concatenate([part.errors for part in parts]),
            np.concatenate([part.weights for part in parts]),
            pd.concat([part.features for part in parts], ignore_index=True),
        )

    def without_market_error(self) -> "HeldOut":
        """Take out of one period's errors what they owe to the index's forecast.

        That is one draw, whose sign says nothing of the next period's. Left in, it
        would shift every range. The index's standard error stands for it instead.
        """
        ahead = self.features["years_beyond"].to_numpy()
        is_later = np.median(ahead) > 0 and len(ahead) >= _MIN_ERRORS
        if not (is_later and "index_error" in self.features):
            return self
        halves = np.array_split(np.argsort(ahead, kind="stable"), 2)
        start, end = (ahead[half].mean() for half in halves)
        first, second = (
            weighted_quantile(self.errors[half], self.weights[half], 0.5)
            for half in halves
        )
        slope = (second - first) / (end - start) if np.ptp(ahead) else 0.0
        shifts = (first + second) / 2 + slope * (ahead - (start + end) / 2)
        limits = _MAX_INDEX_ERRORS * self.features["index_error"].to_numpy()
        # What the index cannot account for stays in, but on either side.
        excess = shifts - shifts.clip(-limits, limits)
        errors = self.errors - shifts + excess * np.resize([1, -1], len(ahead))
        return HeldOut(
            self.rows, errors, self.weights, self.features.assign(index_error=0.0)
        )

    def excess_error(self, usual: Self, n_clusters: int) -> float:
        """Return the further standard error of these sales, in their new clusters."""
        in_known = ~usual.features["is_new_cluster"].to_numpy(bool)
        excess = np.fmax(self._spread() ** 2 - usual._spread(in_known) ** 2, 0)
        # A spread from few clusters is uncertain, so it is widened as by Student's t.
        return float(np.sqrt(excess) * (1 + 1 / n_clusters))

    def _spread(self, rows: np.ndarray | slice = slice(None)) -> float:
        """Estimate the standard deviation of some errors, or NaN for too few."""
        errors, weights = self.errors[rows], self.weights[rows]
        if len(errors) < _MIN_ERRORS:
            return np.nan
        return SD_PER_MEAN_ERROR * float(np.average(np.abs(errors), weights=weights))
