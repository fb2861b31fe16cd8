"""Columns that give the price away."""

import numpy as np
import pandas as pd

from skhousing._utils.columns import stored_kind, to_numbers
from skhousing.schema import find_price_formulas, names

_SAMPLE = 1000  # rows
_MIN_ROWS = 8
# With this many rows, an order or a share that holds in all of them is no chance.
_MANY_ROWS = 30
_MAX_RANK_CORRELATION = 0.998  # no honest feature follows the price this closely
_MIN_RANKED_ROWS = 15  # in fewer, one may do so by chance
_MIN_ROWS_PER_BAND = 10
# A commission is one of a few fixed shares of the price, in most of the rows.
_MAX_RATES, _MIN_RATE, _MIN_ROWS_AT_RATES = 5, 1e-3, 0.6
_ESTIMATE_RATIOS = (0.5, 2)  # a model's typical estimate is between these multiples


def find_leaks(table: pd.DataFrame, prices: np.ndarray) -> dict[str, str]:
    """Name the columns that are computed from the price, each with the reason."""
    rows = np.flatnonzero(prices > 0)
    rows = rows[:: 1 + len(rows) // _SAMPLE]
    prices = prices[rows]
    numbers = {
        name: to_numbers(column.iloc[rows])
        for name, column in table.items()
        if stored_kind(column) == "number"
    }
    leaks = {}
    for name, values in numbers.items():
        if reason := _by_name(name, values, prices) or _by_itself(values, prices):
            leaks[name] = reason
    for name in table.columns.difference(list(numbers), sort=False):
        if stored_kind(table[name]) == "category" and _is_band(
            name, table[name].iloc[rows], prices
        ):
            leaks[name] = "it is the price, or a band of it, as text"
    sound = {name: values for name, values in numbers.items() if name not in leaks}
    return leaks | find_price_formulas(sound, prices)


def _by_name(name: str, values: np.ndarray, prices: np.ndarray) -> str | None:
    if names.of_other_sales(name):
        return None
    if names.is_unit_price(name):
        return "it is a price for each unit of area"
    if names.is_price(name) and len(np.unique(values)) > 3:
        return "it is another price of the same sale"
    known = values > 0
    low, high = _ESTIMATE_RATIOS
    like_prices = known.any() and low < np.median(values[known] / prices[known]) < high
    if like_prices and names.is_estimate(name):
        return "it is an estimate of the price, by a model that may have seen it"
    return None


def _is_band(name: str, column: pd.Series, prices: np.ndarray) -> bool:
    levels = pd.factorize(column)[0]
    if levels.max(initial=0) < 2:
        return False
    named = names.is_price(name) or names.is_unit_price(name)
    if named and not names.of_other_sales(name):
        return True
    ends = (
        pd.Series(prices).groupby(levels).agg(["min", "max"]).drop(-1, errors="ignore")
    )
    ordered = ends.sort_values("min").to_numpy().ravel()
    return bool(
        len(ends) < (levels >= 0).sum() / _MIN_ROWS_PER_BAND
        and (np.diff(ordered) >= 0).all()
    )


def _by_itself(values: np.ndarray, prices: np.ndarray) -> str | None:
    known = ~np.isnan(values) & (values != 0)
    values, prices = values[known], prices[known]
    if len(np.unique(prices)) < _MIN_ROWS or len(np.unique(values)) < 3:
        return None
    # A tax, a log or a band of the price never falls as the price rises.
    falls = np.mean(np.diff(values[np.lexsort((values, prices))]) < 0)
    agreement = pd.Series(values).corr(pd.Series(prices), method="spearman")
    if (falls == 0 and len(values) > _MANY_ROWS) or (
        abs(agreement) > _MAX_RANK_CORRELATION and len(values) > _MIN_RANKED_ROWS
    ):
        return "it follows the price almost exactly"
    # A commission or a mortgage is one of a few fixed shares of it.
    shares = pd.Series(values / prices).round(5).value_counts()
    n_at_rates = shares[shares.index > _MIN_RATE].head(_MAX_RATES).sum()
    varied = len(np.unique(values)) > _MANY_ROWS
    if varied and n_at_rates > _MIN_ROWS_AT_RATES * len(values):
        return "it is a fixed share of the price"
    return None
