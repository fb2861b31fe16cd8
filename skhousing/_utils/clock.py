"""Sale dates, or a clock of the user's own, as years."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from skhousing._utils.columns import column_kind, from_days, to_days, to_numbers

DAYS_IN_YEAR = 365.25
# A clock in unknown units is taken to span this many years.
_USUAL_SPAN = 5.0


def is_calendar(column: pd.Series) -> bool:
    """Tell dates, also as text or as 20240131, from a count of years or months."""
    if column_kind(column) != "number":
        return True
    values = to_numbers(column)
    written = values[values > 0]
    compact = (written >= 1500_01_01) & (written <= 2200_12_31) & (written % 1 == 0)
    # A few slips among them are then refused as dates, not taken for another clock.
    dates = compact & (written // 100 % 100 <= 12) & (written % 100 <= 31)
    return bool(dates.sum() > 0.9 * len(written) or np.isnan(values).all())


def last_time(
    times: np.ndarray, year: float = 1.0, weights: np.ndarray | None = None
) -> float:
    """Return the last sale's time, passing over a few mistyped ones far beyond it."""
    known = ~np.isnan(times)
    distinct, which = np.unique(times[known], return_inverse=True)
    counts = np.bincount(which, None if weights is None else weights[known])
    gaps, later = np.diff(distinct), counts.sum() - np.cumsum(counts)[:-1]
    few = later <= max(0.01 * counts.sum(), counts.sum() >= 30)
    usual = np.quantile(gaps[~few], 0.99) if (~few).any() else np.inf
    breaks = few & (gaps > max(year / 2, 3 * usual))
    return float(distinct[breaks.argmax() if breaks.any() else -1])


@dataclass
class Clock:
    """How a date column was read in ``fit``.

    ``year`` is a year in the column's units. ``tells_years`` is whether :meth:`read`
    gives years of the calendar, such as 2024.5.
    """

    calendar: bool
    year: float
    tells_years: bool

    @classmethod
    def of(cls, column: pd.Series) -> Self:
        """Choose the reading of a column."""
        if is_calendar(column):
            return cls(True, DAYS_IN_YEAR, True)
        values = to_numbers(column)
        written = values[values > 0]
        if len(written) and 1500 <= written.min() <= written.max() <= 2200:
            return cls(False, 1.0, True)
        span = float(np.nanmax(values) - np.nanmin(values))
        return cls(False, span / _USUAL_SPAN or 1.0, False)

    def read(self, column: pd.Series) -> np.ndarray:
        """Return each row's time in years, with NaN for gaps and for the year 0."""
        if self.calendar:
            return 1970 + to_days(column) / self.year
        years = to_numbers(column) / self.year
        return np.where(years > 0, years, np.nan) if self.tells_years else years

    def show(self, years: np.ndarray) -> np.ndarray:
        """Invert :meth:`read`."""
        if self.calendar:
            return from_days((years - 1970) * self.year)
        return years * self.year


def read_days(column: pd.Series) -> np.ndarray:
    """Return whole days since 1970, or the numbers of a clock as they are."""
    if (clock := Clock.of(column)).calendar:
        return np.floor(to_days(column))
    return np.where(np.isnan(clock.read(column)), np.nan, to_numbers(column))
