"""What sort of quantity a feature is, going by its values alone."""

import numpy as np
import pandas as pd

from skhousing._utils.stats import weighted_quantile
from skhousing.schema.levels import factorize

_PROBE = 20_000  # rows
# A size takes more values than a grade does, and spans at least this factor.
_MIN_SIZE_VALUES, _MIN_SIZE_RATIO = 5, 3.0
# Nearly all homes were built between these years.
_BUILDING_YEARS, _NEARLY_ALL = (1700, 2100), 0.98
# With fewer different sales on each date, any column would seem to follow the date.
_MIN_SALES_PER_DATE = 1.5


def is_size(values: np.ndarray, weights: np.ndarray) -> bool:
    """Return whether it is an area or a count, whose ratios have a meaning."""
    known = ~np.isnan(values) & (weights > 0)
    values, weights = values[known], weights[known]
    if len(np.unique(values[:_PROBE])) < _MIN_SIZE_VALUES:
        return False
    low, high = weighted_quantile(values, weights, [0.01, 0.99])
    return bool(0 < _MIN_SIZE_RATIO * low < high)


def is_building_year(values: np.ndarray) -> bool:
    """Return whether it is a year of building or renovation, or 0 for never."""
    years, (first, last) = values[values > 0], _BUILDING_YEARS
    return bool(len(years) and np.mean((years > first) & (years < last)) > _NEARLY_ALL)


def follows_date(column: pd.Series, years: np.ndarray, prices: np.ndarray) -> bool:
    """Return whether the date of sale determines it, as it does an interest rate."""
    dates, values = pd.factorize(years[:_PROBE])[0], factorize(column.iloc[:_PROBE])[0]
    value_on_date = np.empty(dates.max() + 1, dtype=int)
    value_on_date[dates] = values
    if (value_on_date[dates] != values).any():
        return False
    n_sales = len(np.unique(np.column_stack([dates, prices[:_PROBE]]), axis=0))
    return n_sales > _MIN_SALES_PER_DATE * len(value_on_date)
