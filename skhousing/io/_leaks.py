"""Columns that give the price away."""

import re
from itertools import permutations

import numpy as np
import pandas as pd

from skhousing._utils.columns import column_kind, to_numbers
from skhousing._utils.roles import plain_name
from skhousing.io import _names

_SAMPLE = 1000
_MAX_PAIRED = 150
_MIN_ROWS = 8
_EARLIER = "prev|prior|last|median|mean|avg|average|index|level|neighbo"
_ESTIMATES = "model|z?estimate|estimatedvalue|prediction|predicted|fitted|avm"


def find_leaks(table: pd.DataFrame, prices: np.ndarray) -> dict[str, str]:
    """Name the columns that are computed from the price, each with the reason."""
    rows = np.flatnonzero(prices > 0)
    rows = rows[:: 1 + len(rows) // _SAMPLE]
    prices = prices[rows]
    numbers = {
        name: to_numbers(column.iloc[rows])
        for name, column in table.items()
        if column_kind(column) == "number"
    }
    leaks = {}
    for name, values in numbers.items():
        if reason := _by_name(name, values, prices) or _by_itself(values, prices):
            leaks[name] = reason
    for name in table.columns.difference(list(numbers), sort=False):
        if column_kind(table[name]) == "category" and _is_band(
            name, table[name].iloc[rows], prices
        ):
            leaks[name] = "it is the price, or a band of it, as text"
    varied = [name for name in numbers if len(np.unique(numbers[name])) > 2]
    sound = {name: numbers[name] for name in varied[:_MAX_PAIRED] if name not in leaks}
    # From the right, as a computed column usually follows what it is computed from.
    for name, other in permutations(reversed(sound), 2):
        if name not in leaks and other not in leaks:
            reason = _with_partner(name, sound[name], other, sound[other], prices)
            leaks |= {name: reason} if reason else {}
    return leaks


def _by_name(name: str, values: np.ndarray, prices: np.ndarray) -> str | None:
    if re.search(_EARLIER, plain_name(name)):
        return None
    if _names.is_unit_price(name):
        return "it is a price for each unit of area"
    if _names.is_price(name) and len(np.unique(values)) > 3:
        return "it is another price of the same sale"
    known = values > 0
    like_prices = known.any() and 0.5 < np.median(values[known] / prices[known]) < 2
    if like_prices and re.fullmatch(_ESTIMATES, plain_name(name)):
        return "it is an estimate of the price, by a model that may have seen it"
    return None


def _is_band(name: str, column: pd.Series, prices: np.ndarray) -> bool:
    levels = pd.factorize(column)[0]
    if levels.max(initial=0) < 2:
        return False
    named = _names.is_price(name) or _names.is_unit_price(name)
    if named and not re.search(_EARLIER, plain_name(name)):
        return True
    ends = (
        pd.Series(prices).groupby(levels).agg(["min", "max"]).drop(-1, errors="ignore")
    )
    ordered = ends.sort_values("min").to_numpy().ravel()
    return bool(len(ends) < (levels >= 0).sum() / 10 and (np.diff(ordered) >= 0).all())


def _by_itself(values: np.ndarray, prices: np.ndarray) -> str | None:
    known = ~np.isnan(values) & (values != 0)
    values, prices = values[known], prices[known]
    if len(np.unique(prices)) < _MIN_ROWS or len(np.unique(values)) < 3:
        return None
    # A tax, a log or a band of the price never falls as the price rises.
    falls = np.mean(np.diff(values[np.lexsort((values, prices))]) < 0)
    agreement = pd.Series(values).corr(pd.Series(prices), method="spearman")
    if (falls == 0 and len(values) > 30) or (
        abs(agreement) > 0.998 and len(values) > 15
    ):
        return "it follows the price almost exactly"
    # A commission or a mortgage is one of a few fixed shares of it.
    shares = pd.Series(values / prices).round(5).value_counts()
    if len(np.unique(values)) > 30 and shares[shares.index > 1e-3].head(
        5
    ).sum() > 0.6 * len(values):
        return "it is a fixed share of the price"
    return None


def _with_partner(
    name: str, values: np.ndarray, other: str, partner: np.ndarray, prices: np.ndarray
) -> str | None:
    known = (values > 0) & (partner > 0)
    values, partner, prices = values[known], partner[known], prices[known]
    if len(prices) < _MIN_ROWS or _spread(prices) < 0.05:
        return None
    if _spread((values + partner) / prices) < 0.002:
        return f"with {other!r}, it adds up to the price"
    if np.quantile(np.abs(np.abs(values - partner) / prices - 1), 0.7) < 0.002:
        return f"it differs from {other!r} by the price"
    if _spread(partner / values / prices) < 0.01:
        return f"it is {other!r} divided by the price"
    if _spread(values * partner / prices) > 0.01:
        return None
    # Either of the two could be the quotient. An area is named so, or is the rounder.
    own, others = (
        (_names.is_area(label), np.mean(column % 1 == 0))
        for label, column in [(name, values), (other, partner)]
    )
    return None if own > others else f"it is the price divided by {other!r}"


def _spread(values: np.ndarray) -> float:
    """Return the share by which most values stay near their median."""
    return float(np.quantile(np.abs(np.log(values / np.median(values))), 0.7))
