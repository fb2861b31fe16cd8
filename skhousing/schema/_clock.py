"""Sale dates, or a count of time in the user's own units, as years."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from skhousing._utils.columns import from_days, stored_kind, to_days, to_numbers
from skhousing._utils.stats import unit_weight

DAYS_IN_YEAR = 365.25
# Numbers outside these are not years of the calendar.
FIRST_YEAR, LAST_YEAR = 1500, 2200
# A clock in unknown units is taken to span this many years, as most tables do.
_USUAL_SPAN = 5.0
_FENCE = 5.0  # interquartile ranges beyond a quartile, within which that span lies
# With more than this share of dates such as 20240131, the rest are mistakes in them.
_MOSTLY_DATES = 0.9
# A silence parts two runs of sales if it is this long, in years, and this many times
# nearly all the others.
_MIN_SILENCE = 0.5
_SILENCE_OVER_USUAL, _USUAL_SILENCE_QUANTILE = 3.0, 0.99
_MIN_SALES_TO_DOUBT = 30
# A real run has this many sales and, unless dated by month or year, this many dates.
_MIN_RUN_SALES, _MIN_RUN_DATES = 5, 3
_MONTH = 27.5 / DAYS_IN_YEAR
# After a silence of this many years, a run is in the wrong century or decade, unless it
# has this share of the sales.
_MAX_SILENCE, _MAX_MISTYPED_SHARE = 20.0, 0.2
_MAX_SILENCE_TO_ONE_DATE = 6.0
_N_DOUBTED = 5


def _written(values: np.ndarray) -> np.ndarray:
    """Leave out the numbers that stand for no date: zero, and the year 9999."""
    is_nines = np.any([values // scale == 9999 for scale in (1, 100, 10_000)], axis=0)
    return values[(values > 0) & ~is_nines]


def are_compact_dates(values: np.ndarray) -> bool:
    """Return whether the numbers are dates such as 20240131, or 0 for none."""
    written = _written(values)
    year, month, day = written // 10_000, written // 100 % 100, written % 100
    valid = (year >= FIRST_YEAR) & (year <= LAST_YEAR) & (month <= 12) & (day <= 31)
    return bool((valid & (written % 1 == 0)).sum() > _MOSTLY_DATES * len(written))


def are_compact_months(values: np.ndarray) -> bool:
    """Return whether the numbers are months such as 202401."""
    written = _written(values)
    return are_compact_dates(100 * written + 1) and bool((written % 100).all())


def are_years(values: np.ndarray) -> bool:
    """Return whether the numbers are years such as 2024.5, or 0 for none."""
    written = _written(values)
    return (
        len(written) > 0 and FIRST_YEAR <= written.min() <= written.max() <= LAST_YEAR
    )


def find_false_dates(
    years: np.ndarray, weights: np.ndarray | None = None
) -> np.ndarray:
    """Mark the dates that are placeholders, such as 2099-12-31, or mistyped.

    They are cut off from the other sales by a long silence, and do not look like a run
    of sales: they are too few, all on a day or two, or decades away. A few early sales
    are believed, as old records are often sparse.

    Parameters
    ----------
    years : ndarray of shape (n_samples,)
        From :meth:`Schema.years`.
    weights : ndarray of shape (n_samples,), default=None
        The weight of each sale. One of zero weight does not count, and is not marked.

    Returns
    -------
    is_false : ndarray of bool
        False where there is no date.
    """
    weights = np.ones(len(years)) if weights is None else weights
    known = ~np.isnan(years) & (weights > 0)
    distinct, which = np.unique(years[known], return_inverse=True)
    if len(distinct) < _MIN_RUN_DATES:
        return np.zeros(len(years), dtype=bool)
    counts = np.bincount(which, weights[known] / unit_weight(weights[known]))
    silences = np.diff(distinct)
    # The few longest silences are the ones in doubt, so they have no say.
    inner = np.sort(silences)[: max(1, len(silences) - _N_DOUBTED)]
    usual = np.quantile(inner, _USUAL_SILENCE_QUANTILE)
    breaks = silences > max(_MIN_SILENCE, _SILENCE_OVER_USUAL * usual)
    if counts.sum() < _MIN_SALES_TO_DOUBT or not breaks.any():
        return np.zeros(len(years), dtype=bool)

    run = np.concatenate([[0], np.cumsum(breaks)])
    is_real = _are_real_runs(
        np.bincount(run, counts),
        np.bincount(run),
        silences[breaks],
        is_daily=np.median(silences) <= _MONTH,
    )
    is_false = np.zeros(len(years), dtype=bool)
    is_false[known] = ~is_real[run][which]
    return is_false


def _are_real_runs(
    n_sales: np.ndarray, n_dates: np.ndarray, silences: np.ndarray, is_daily: np.bool_
) -> np.ndarray:
    """Judge each run of dates, given the silences between them."""
    is_spread, is_few = n_dates >= _MIN_RUN_DATES, n_sales < _MIN_RUN_SALES
    main = np.lexsort((n_sales, n_sales * is_spread))[-1]
    silent_years = np.concatenate([[0], np.cumsum(silences)])
    away = np.abs(silent_years - silent_years[main])
    # Where dates are by month or year, a real run may have only one.
    could_be_run = is_spread | (~is_daily & (away <= _MAX_SILENCE_TO_ONE_DATE))
    is_early = np.arange(len(n_sales)) < main
    is_real = np.where(is_early, is_few | could_be_run, ~is_few & could_be_run)
    era = np.concatenate([[0], np.cumsum(silences > _MAX_SILENCE)])
    is_large = is_spread & (n_sales >= _MAX_MISTYPED_SHARE * n_sales.sum())
    return (is_real & (era == era[main])) | is_large | (away == 0)


def last_sale_year(years: np.ndarray, weights: np.ndarray | None = None) -> float:
    """Return the time of the last sale, ignoring placeholders and mistyped dates.

    Parameters
    ----------
    years : ndarray of shape (n_samples,)
        From :meth:`Schema.years`.
    weights : ndarray of shape (n_samples,), default=None
        The weight of each sale. One of zero weight does not count.

    Returns
    -------
    year : float
        One of ``years``, or NaN if no sale has a date.
    """
    known = ~np.isnan(years) & ~find_false_dates(years, weights)
    if weights is not None:
        known &= weights > 0
    return float(years[known].max()) if known.any() else np.nan


@dataclass(frozen=True)
class Clock:
    """How the values of a date column convert to years, and back.

    Attributes
    ----------
    calendar : bool
        Whether the values are dates. Otherwise they are numbers that run evenly.
    year : float
        The length of a year: in days for dates, otherwise in the column's units.
    calendar_years : bool
        Whether the years are the calendar's, such as 2024.5, so that seasons and
        the ages of buildings have a meaning.
    dayfirst : bool or None
        Whether 01/02/2024 is in February, where the dates were written so.
    """

    calendar: bool = True
    year: float = DAYS_IN_YEAR
    calendar_years: bool = True
    dayfirst: bool | None = None

    @classmethod
    def of(cls, column: pd.Series) -> Self:
        """Choose the clock of a column."""
        if stored_kind(column) != "number":
            return cls()
        values = to_numbers(column)
        if np.isnan(values).all():
            return cls()
        if are_compact_dates(values) or are_compact_months(values):
            return cls()
        if are_years(values):
            return cls(calendar=False, year=1.0)
        low, high = np.nanquantile(values, [0.25, 0.75])
        # A placeholder must not set the length of a year.
        reach = _FENCE * (high - low) or np.inf
        span = float(np.ptp(values[(values >= low - reach) & (values <= high + reach)]))
        return cls(False, span / _USUAL_SPAN or 1.0, calendar_years=False)

    def to_days(self, column: pd.Series) -> np.ndarray:
        """Return days since 1970, or a numeric clock's own numbers. Gaps are NaN."""
        if self.calendar:
            return to_days(column, self.dayfirst)
        values = to_numbers(column)
        return np.where(values > 0, values, np.nan) if self.calendar_years else values

    def to_years(self, column: pd.Series) -> np.ndarray:
        """Return each row's time in years. Gaps are NaN."""
        years = self.to_days(column) / self.year
        return 1970 + years if self.calendar else years

    def from_years(self, years: np.ndarray) -> np.ndarray:
        """Return dates, or a numeric clock's own numbers."""
        if self.calendar:
            return from_days((years - 1970) * self.year)
        return years * self.year
