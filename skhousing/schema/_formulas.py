"""Pairs of columns from which the price can be worked out."""

from collections.abc import Callable, Collection, Iterator, Mapping
from functools import partial
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from skhousing.schema import names

_MAX_PAIRED = 150  # columns; the time grows with their square
_SAMPLE, _MIN_ROWS = 400, 8  # rows
# A formula holds if it gives the price to within a tolerance in a share of the rows
# beyond those that chance explains: closely in some, or with coarse rounding in most.
_TOLERANCES_AND_SHARES = [(0.005, 0.15), (0.04, 0.6)]
# The errors of an honest estimate spread evenly over a band this many times as wide.
_WIDER = 5
_SIGNIFICANCE = 0.01  # over all the pairs and formulas that are tried
_MIN_CORRELATION = 0.5  # with the price, of the sum that a percentage is of
# Totals may be in thousands, lakhs or millions, and rates for a square foot or a ping.
_CHANGES_OF_UNIT = [1, 1e3, 1e4, 1e5, 1e6, 10.76, 1 / 10.76, 3.306]
# Of a home, in square metres and in square feet.
_USUAL_AREAS = [(30, 200), (700, 3000)]
_FEW_VALUES = 12  # as a count of rooms has, or a rate of tax


class _Formula(NamedTuple):
    """How a column and its partner give the price, up to a change of units."""

    estimate: Callable[[np.ndarray, np.ndarray], np.ndarray]
    kind: Literal["product", "ratio", "sum", "percentage"]
    reason: str


def _add_percentage(
    rate: np.ndarray, base: np.ndarray, unit: float, power: int
) -> np.ndarray:
    return base * (1 + unit * rate) ** power


_FORMULAS = [
    _Formula(np.multiply, "product", "it is the price divided by {!r}"),
    _Formula(
        lambda ratio, other: other / ratio, "ratio", "it is {!r} divided by the price"
    ),
    _Formula(np.add, "sum", "with {!r}, it adds up to the price"),
    _Formula(
        lambda gap, other: other - gap, "sum", "it differs from {!r} by the price"
    ),
    *(
        _Formula(
            partial(_add_percentage, unit=unit, power=power),
            "percentage",
            "it is the percentage between {!r} and the price",
        )
        for unit in (1, -1, 0.01, -0.01)
        for power in (1, -1)
    ),
]


def sample_rows(prices: np.ndarray, size: int = _SAMPLE) -> np.ndarray:
    """Choose rows with different positive prices, as copies would fit any formula."""
    rows = np.flatnonzero((prices > 0) & ~pd.Series(prices).duplicated().to_numpy())
    return rows[:: 1 + len(rows) // size]


def count_zeros(values: np.ndarray) -> np.ndarray:
    """Count the zeros that end each number, and give -1 for a fraction."""
    return (values[:, None] % 10.0 ** np.arange(12) == 0).sum(axis=1) - 1


def is_total(totals: np.ndarray, rates: np.ndarray, areas: np.ndarray) -> bool:
    """Return whether some sums are rates times areas, and not a tax on that."""
    if not _holds(_FORMULAS[0], rates, areas, totals, n_tests=_MAX_PAIRED):
        return False
    errors = _log_errors(_FORMULAS[0], rates, areas, totals)
    return bool(
        np.isclose(np.exp(np.nanmedian(errors)), _CHANGES_OF_UNIT, rtol=0.05).any()
    )


def find_price_formulas(
    numbers: Mapping[str, np.ndarray],
    prices: np.ndarray,
    suspects: Collection[str] = (),
) -> dict[str, str]:
    """Name the columns that give the price by arithmetic with another.

    The price is tried as each pair's product, ratio, sum and difference, and as one
    raised or lowered by the other in percent. It is enough that it is exact in a part
    of the rows.

    Parameters
    ----------
    numbers : dict of {str: ndarray}
        Some rows of the numeric columns, in the table's order.
    prices : ndarray of shape (n_samples,)
        Those rows' positive prices, without repeats.
    suspects : collection of str, default=()
        Columns whose names or values suggest that they are computed from the price.

    Returns
    -------
    leaks : dict of {str: str}
        The column of each such pair that carries the price, with the reason.
    """
    varied = [name for name in numbers if len(np.unique(numbers[name])) > 2]
    table = pd.DataFrame({name: numbers[name] for name in varied[:_MAX_PAIRED]})
    n_tests = table.shape[1] ** 2 * len(_FORMULAS)
    leaks: dict[str, str] = {}
    for formula, name, other in _candidates(table, prices):
        if name in leaks or other in leaks:
            continue
        if not _holds(formula, numbers[name], numbers[other], prices, n_tests):
            continue
        if formula.kind == "ratio" and table[name].nunique() <= _FEW_VALUES:
            leaks[other] = f"it is the price times {name!r}"
            continue
        if formula.kind in ("product", "sum"):
            other, name = sorted(
                (name, other), key=partial(_suspicion, table, suspects, formula)
            )
        leaks[name] = formula.reason.format(other)
    return leaks


def _candidates(
    table: pd.DataFrame, prices: np.ndarray
) -> Iterator[tuple[_Formula, str, str]]:
    """Try each column with all its partners at once, to rule out nearly all pairs."""
    if len(prices) < _MIN_ROWS or table.shape[1] < 2:
        return
    columns = table.to_numpy(float).T
    with np.errstate(all="ignore"):
        like_prices = table.rank().corrwith(pd.Series(prices).rank()) > _MIN_CORRELATION
    for formula in _FORMULAS:
        partners = np.arange(len(columns))
        if formula.kind == "percentage":
            partners = partners[like_prices.to_numpy(bool)]
        for position, name in enumerate(table):
            errors = _log_errors(formula, columns[position], columns[partners], prices)
            for partner in partners[_may_be_dense(errors) & (partners != position)]:
                yield formula, name, table.columns[partner]


def _log_errors(
    formula: _Formula, values: np.ndarray, partner: np.ndarray, prices: np.ndarray
) -> np.ndarray:
    """Return the log of each estimate over the price, in order, and NaN last."""
    with np.errstate(all="ignore"):
        logs = np.log(formula.estimate(values, partner) / prices)
    return np.sort(np.where(np.isfinite(logs), logs, np.nan))


def _may_be_dense(errors: np.ndarray) -> np.ndarray:
    """Mark the rows of sorted errors in which enough of them lie close together."""
    n_known, size = np.isfinite(errors).sum(axis=1), errors.shape[1]
    dense = np.zeros(len(errors), dtype=bool)
    for tolerance, share in _TOLERANCES_AND_SHARES:
        counts = np.maximum(share * n_known, _MIN_ROWS).astype(int)
        for count in np.unique(counts):
            rows = errors[counts == count]
            widths = rows[:, count - 1 :] - rows[:, : size - count + 1]
            dense[counts == count] |= (widths <= 2 * tolerance).any(axis=1)
    return dense


def _densest_share(errors: np.ndarray, tolerance: float) -> float:
    """Return the largest share of some sorted errors that is near one value."""
    errors = errors[~np.isnan(errors)]
    ends = np.searchsorted(errors, errors + 2 * tolerance, side="right")
    return (ends - np.arange(len(errors))).max(initial=0) / max(len(errors), 1)


def _holds(
    formula: _Formula,
    values: np.ndarray,
    partner: np.ndarray,
    prices: np.ndarray,
    n_tests: int,
) -> bool:
    """Return whether a formula gives the price far more often than chance would."""
    with np.errstate(all="ignore"):
        ratios = formula.estimate(values, partner) / prices
    known = np.isfinite(ratios) & (ratios > 0)
    values, partner, prices = values[known], partner[known], prices[known]
    if len(prices) < _MIN_ROWS:
        return False
    errors, half = _log_errors(formula, values, partner, prices), len(prices) // 2
    # Both must matter: neither may do as well with another row's value, or a constant.
    controls = [
        _log_errors(formula, *pair, prices)
        for pair in [
            (np.roll(values, half), partner),
            (values, np.roll(partner, half)),
            (np.median(values), partner),
            (values, np.median(partner)),
        ]
    ]
    for tolerance, min_share in _TOLERANCES_AND_SHARES:
        share = _densest_share(errors, tolerance)
        chance = max(
            _densest_share(errors, _WIDER * tolerance) / _WIDER,
            *(_densest_share(control, tolerance) for control in controls),
        )
        if share - chance >= min_share:
            p_value = stats.binom.sf(
                round(share * len(prices)) - 1, len(prices), chance
            )
            if p_value < _SIGNIFICANCE / n_tests:
                return True
    return False


def _suspicion(
    table: pd.DataFrame, suspects: Collection[str], formula: _Formula, name: str
) -> tuple[float, ...]:
    """Order a pair of columns so that the one that was computed comes last."""
    values = table[name].dropna().to_numpy()
    # It usually stands to the right of what it is computed from.
    position = table.columns.get_loc(name)
    if formula.kind == "sum":
        # What was paid above or below another sum has both signs.
        return values.min() < 0 < values.max(), name in suspects, position
    # An area goes with the count of rooms, and a price per area does not.
    counts = table.drop(columns=name).loc[:, lambda one: one.nunique() <= _FEW_VALUES]
    with np.errstate(all="ignore"):
        follows = (counts.rank().corrwith(table[name].rank()) > _MIN_CORRELATION).any()
    # "m²" is in the names of both, in any language.
    named = names.is_floor_area(name) and "m2" not in names.words(name)
    unusual = (not low < np.median(values) < high for low, high in _USUAL_AREAS)
    return name in suspects, not follows, not named, *unusual, position
