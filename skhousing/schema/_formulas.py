"""Pairs of columns from which the price can be worked out."""

from collections.abc import Mapping
from itertools import permutations

import numpy as np

from skhousing.schema import names

_MAX_PAIRED = 150  # columns; the time grows with their square
_MIN_ROWS = 8
_MOST = 0.7  # the share of the rows in which a formula must give the price
# Relative errors that rounding leaves in a sum, and in a quotient.
_SUM_TOLERANCE, _QUOTIENT_TOLERANCE = 0.002, 0.01
_MIN_SPREAD = 0.05  # prices that vary less would fit any formula


def find_price_formulas(
    numbers: Mapping[str, np.ndarray], prices: np.ndarray
) -> dict[str, str]:
    """Name the columns that give the price by arithmetic with another.

    Parameters
    ----------
    numbers : dict of {str: ndarray}
        Some rows of the numeric columns, in the table's order.
    prices : ndarray of shape (n_samples,)
        Those rows' positive prices.

    Returns
    -------
    leaks : dict of {str: str}
        One column of each such pair, with the reason. The other is an honest feature.
    """
    varied = [name for name in numbers if len(np.unique(numbers[name])) > 2]
    leaks: dict[str, str] = {}
    # From the right, as a computed column usually follows what it is computed from.
    for name, other in permutations(reversed(varied[:_MAX_PAIRED]), 2):
        if name not in leaks and other not in leaks:
            reason = _with_partner(name, numbers[name], other, numbers[other], prices)
            leaks |= {name: reason} if reason else {}
    return leaks


def _with_partner(
    name: str, values: np.ndarray, other: str, partner: np.ndarray, prices: np.ndarray
) -> str | None:
    known = (values > 0) & (partner > 0)
    values, partner, prices = values[known], partner[known], prices[known]
    if len(prices) < _MIN_ROWS or _spread(prices) < _MIN_SPREAD:
        return None
    if _spread((values + partner) / prices) < _SUM_TOLERANCE:
        return f"with {other!r}, it adds up to the price"
    if (
        np.quantile(np.abs(np.abs(values - partner) / prices - 1), _MOST)
        < _SUM_TOLERANCE
    ):
        return f"it differs from {other!r} by the price"
    if _spread(partner / values / prices) < _QUOTIENT_TOLERANCE:
        return f"it is {other!r} divided by the price"
    if _spread(values * partner / prices) > _QUOTIENT_TOLERANCE:
        return None
    # Keep the area: the column that is named as one, or else has rounder values.
    own, others = (
        (names.is_floor_area(label), np.mean(column % 1 == 0))
        for label, column in [(name, values), (other, partner)]
    )
    return None if own > others else f"it is the price divided by {other!r}"


def _spread(values: np.ndarray) -> float:
    """Return the share by which most values stay near their median."""
    # Sorting is several times quicker than np.quantile, and thousands of pairs ask.
    logs = np.sort(np.log(values))
    return float(np.sort(np.abs(logs - logs[len(logs) // 2]))[int(_MOST * len(logs))])
