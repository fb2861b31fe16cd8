"""Columns that give the price away."""

import numpy as np
import pandas as pd

from skhousing._utils.columns import as_text, stored_kind, to_numbers
from skhousing._utils.stats import SD_PER_MAD
from skhousing.schema import names
from skhousing.schema._formulas import count_zeros, find_price_formulas, sample_rows

_SAMPLE = 1000  # rows
_MIN_ROWS = 8
# With this many rows, an order or a share that holds in all of them is no chance.
_MANY_ROWS = 30
_MAX_RANK_CORRELATION = 0.998  # no honest feature follows the price this closely
_MIN_RANKED_ROWS = 15  # in fewer, one may do so by chance
_MIN_ROWS_PER_BAND = 10
# A commission is one of a few fixed shares of the price, in most of the rows.
_MAX_RATES, _MIN_RATE, _MIN_ROWS_AT_RATES = 5, 1e-3, 0.6
# A set sum is in this share of the rows. At least the second share must have others.
_COMMON, _MIN_VARIED = 0.05, 0.15
_ESTIMATE_RATIOS = (0.5, 2)  # a model's typical estimate is between these multiples
_ASKING_RATIOS = (0.7, 1.4)  # and a typical asking price between these
# Robust deviations of the log of its ratio to the price. No assessment is as close as
# the first, and no asking price is further than the second.
_CLOSE, _RELATED = 0.035, 0.2
# Many homes sell for just what was asked: this share of them at least, in this many
# sales, and this many times as often as for any other sum above or below it.
_MIN_SHARE_EQUAL, _MIN_EQUAL, _MIN_EXCESS_EQUAL = 0.05, 5, 2
_MAX_SHARE_RESOLD_AT_COST = 0.25
_ROUND_ZEROS = 3


def find_leaks(table: pd.DataFrame, prices: pd.Series) -> dict[str, str]:
    """Name the columns that give the price away.

    Parameters
    ----------
    table : pandas.DataFrame
        The sales' other columns, from :meth:`Schema.read`.
    prices : pandas.Series
        Their prices, under the column's name. Rows with NaN are passed over.

    Returns
    -------
    leaks : dict of {str: str}
        Each such column, with the reason.
    """
    paid = to_numbers(prices)
    rows = np.flatnonzero(paid > 0)
    rows = rows[:: 1 + len(rows) // _SAMPLE]
    leaks, partners, sample = {}, [], paid[rows]
    for name, column in table.iloc[rows].items():
        if stored_kind(column) == "category" and _is_band(name, column, sample):
            leaks[name] = "it is the price, or a band of it, as text"
        elif stored_kind(column) == "number":
            values = to_numbers(column)
            alone = _by_itself(values, sample) or _beside_flat_fees(values, sample)
            asked = _as_asking_price(name, values, str(prices.name), sample)
            if reason := _by_name(name, values, sample) or alone or asked:
                leaks[name] = reason
            # An asking price is a partner too, so that its uplift is found.
            if not alone:
                partners.append(name)
    rows = sample_rows(paid)
    numbers = {name: to_numbers(table[name].iloc[rows]) for name in partners}
    alike = [name for name in numbers if names.share_a_stem(name, str(prices.name))]
    return find_price_formulas(numbers, paid[rows], [*leaks, *alike]) | leaks


def _as_asking_price(
    name: str, values: np.ndarray, price_name: str, prices: np.ndarray
) -> str | None:
    """Tell an asking price, in any language, from an assessment or an earlier price."""
    values, prices = values[values > 0], prices[values > 0]
    if len(np.unique(prices)) < _MIN_ROWS:
        return None
    if names.of_other_sales(name):
        # An earlier price is close to this one, but seldom the same.
        copied = np.mean(values == prices) > _MAX_SHARE_RESOLD_AT_COST
        return "it is the price itself in many sales" if copied else None
    gaps = pd.Series(values - prices).value_counts()
    n_equal, n_other = (
        gaps.get(0, 0),
        gaps.drop(0, errors="ignore").to_numpy().max(initial=0),
    )
    if n_equal >= max(
        _MIN_SHARE_EQUAL * len(prices), _MIN_EQUAL, _MIN_EXCESS_EQUAL * n_other
    ):
        return "it equals the price in many sales, as an asking price does"
    ratios, (low, high) = values / prices, _ASKING_RATIOS
    deviation = _deviation(ratios)
    if not low < np.median(ratios) < high or deviation > _deviation(prices) / 2:
        return None
    if deviation < _CLOSE and len(prices) >= _MIN_RANKED_ROWS:
        return "it is within a few percent of the price, as an asking price is"
    # An assessment may share a word with the price too, but people ask for round sums.
    is_round = np.median(count_zeros(values)) >= min(
        _ROUND_ZEROS, np.median(count_zeros(prices))
    )
    if is_round and deviation < _RELATED and names.share_a_stem(name, price_name):
        return "it is another price of the same sale"
    return None


def _deviation(values: np.ndarray) -> float:
    logs = np.log(values)
    return float(SD_PER_MAD * np.median(np.abs(logs - np.median(logs))))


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
    levels = pd.factorize(as_text(column).replace("", None))[0]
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


def _beside_flat_fees(values: np.ndarray, prices: np.ndarray) -> str | None:
    """Find a duty that follows the price in some sales, and is a set sum in others."""
    cells = pd.Series(values)
    varied = (cells.groupby(cells).transform("size") < _COMMON * len(cells)).to_numpy()
    if max(_MANY_ROWS, _MIN_VARIED * len(cells)) < varied.sum() < cells.count():
        return _by_itself(values[varied], prices[varied])
    return None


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
