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
    values = values[~np.isnan(values)]
    if (values > 0).any():
        values = values[values != 0]
    compact = (values >= 1500_01_01) & (values <= 2200_12_31) & (values % 1 == 0)
    return bool(compact.all() and (values // 100 % 100 <= 12).all())


@dataclass
class Clock:
    """How a date column was read in ``fit``. ``year`` is a year in its units."""

    calendar: bool
    year: float

    @classmethod
    def of(cls, column: pd.Series) -> Self:
        """Choose the reading of a column."""
        if is_calendar(column):
            return cls(True, DAYS_IN_YEAR)
        values = to_numbers(column)
        first, last = np.nanmin(values), np.nanmax(values)
        if first == last or 1500 <= first <= last <= 2200:
            return cls(False, 1.0)
        return cls(False, float(last - first) / _USUAL_SPAN)

    @property
    def tells_years(self) -> bool:
        """Whether :meth:`read` gives years of the calendar, such as 2024.5."""
        return self.calendar or self.year == 1

    def read(self, column: pd.Series) -> np.ndarray:
        """Return each row's time in years, with NaN for gaps."""
        if self.calendar:
            return 1970 + to_days(column) / self.year
        return to_numbers(column) / self.year

    def show(self, years: np.ndarray) -> np.ndarray:
        """Invert :meth:`read`."""
        if self.calendar:
            return from_days((years - 1970) * self.year)
        return years * self.year


def read_days(column: pd.Series) -> np.ndarray:
    """Return whole days since 1970, or the numbers of a clock as they are."""
    return np.floor(to_days(column)) if is_calendar(column) else to_numbers(column)
