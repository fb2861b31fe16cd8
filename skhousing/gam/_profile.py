"""What the terms need to know of the data, in a form that adds up over partitions."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from skhousing._utils.columns import to_floats
from skhousing.schema.levels import count_levels

_MAX_POINTS = 2048


@dataclass
class Histogram:
    """A numeric column's distinct values and their weights, thinned if many."""

    values: np.ndarray
    counts: np.ndarray
    gaps: float

    @classmethod
    def of(cls, values: np.ndarray, weights: np.ndarray | None) -> Self:
        """Count values, which may have gaps."""
        if weights is None:
            values, cumulative = np.sort(values), np.arange(1.0, len(values) + 1)
        else:
            order = np.argsort(values)
            values, cumulative = values[order], np.cumsum(weights[order])
        present = np.searchsorted(values, np.inf)
        if present == 0:
            return cls(np.empty(0), np.empty(0), float(cumulative[-1:].sum()))
        gaps = float(cumulative[-1] - cumulative[present - 1])
        values, cumulative = values[:present], cumulative[:present]
        ends = np.append(values[1:] != values[:-1], True)
        if np.count_nonzero(ends) > _MAX_POINTS:
            targets = np.linspace(0, cumulative[-1], _MAX_POINTS)
            points = np.unique(values[np.searchsorted(cumulative, targets)])
            ends = np.searchsorted(values, points, side="right") - 1
        return cls(values[ends], np.diff(cumulative[ends], prepend=0), gaps)

    def __add__(self, other: Self) -> Self:
        values = np.concatenate([self.values, other.values])
        merged = self.of(values, np.concatenate([self.counts, other.counts]))
        merged.gaps = self.gaps + other.gaps
        return merged

    def median(self) -> float:
        """Return the lowest value with half of the weight at or below it."""
        cumulative = np.cumsum(self.counts)
        return float(self.values[np.searchsorted(cumulative, cumulative[-1] / 2)])


@dataclass
class Profile:
    """Each column's histogram or level counts, with the totals of the rows."""

    columns: dict[str, Histogram | Counter]
    n_rows: int
    weight: float
    target_sum: float

    @classmethod
    def of(
        cls,
        table: pd.DataFrame,
        kinds: Mapping[str, str],
        y: np.ndarray,
        weights: np.ndarray | None,
    ) -> Self:
        """Profile rows whose weights are all positive."""
        counts = np.ones(len(y)) if weights is None else weights
        columns: dict[str, Histogram | Counter] = {
            name: Counter(count_levels(table[name], counts))
            if kind == "category"
            else Histogram.of(to_floats(table[name], kind), weights)
            for name, kind in kinds.items()
        }
        return cls(columns, len(y), float(counts.sum()), float((counts * y).sum()))

    def __add__(self, other: Self) -> "Profile":
        return Profile(
            {
                name: column + other.columns[name]  # type: ignore[operator]
                for name, column in self.columns.items()
            },
            self.n_rows + other.n_rows,
            self.weight + other.weight,
            self.target_sum + other.target_sum,
        )

    @property
    def weight_factor(self) -> float:
        """What brings relative weights, which average less than 1, up to 1."""
        return self.n_observations / self.weight

    @property
    def n_observations(self) -> float:
        """A weight of 2 is two rows, but weights scaled to be small are not fewer."""
        return max(self.weight, self.n_rows)
