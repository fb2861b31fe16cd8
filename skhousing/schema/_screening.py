"""What is no evidence of a price: gifts, copies, false dates, and the price itself."""

import warnings
from collections.abc import Collection
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from skhousing._utils.columns import to_numbers
from skhousing._utils.frames import TableLike
from skhousing._utils.stats import weighted_quantile
from skhousing._utils.validation import (
    check_option,
    check_prices,
    check_weights,
    describe_rows,
)
from skhousing.schema._clock import find_false_dates
from skhousing.schema._copies import find_copies
from skhousing.schema._estimators import fit_schema
from skhousing.schema._formulas import find_price_formulas, sample_rows
from skhousing.schema._schema import Schema

_NOMINAL = 0.01  # of the median price
# Most of a register may be gifts for a dollar, which must not set that median. A gift
# is under this share of the 90th percentile of the prices.
_GIFT = 1e-3
# A formula that holds in this many sales is no chance, and more would only take longer.
_MIN_SALES, _SAMPLE = 30, 200


class ScreeningWarning(UserWarning):
    """Some rows or columns were left out of a fit, as they would mislead it."""


def find_nominal_prices(
    prices: np.ndarray, weights: np.ndarray | None = None
) -> np.ndarray:
    """Mark the prices that are at most 1% of the median, as those of gifts are.

    Parameters
    ----------
    prices : ndarray of shape (n_samples,)
        They may be zero, negative or NaN.
    weights : ndarray of shape (n_samples,), default=None
        What each counts for in the median.

    Returns
    -------
    nominal : ndarray of bool
        False for NaN.
    """
    weights = (prices > 0) * (1.0 if weights is None else weights)
    if not weights.any():
        return prices <= 0
    weights = weights * (prices > _GIFT * weighted_quantile(prices, weights, 0.9))
    return prices <= _NOMINAL * weighted_quantile(prices, weights, 0.5)


def fit_screened_schema(
    estimator: Any,
    X: TableLike,
    y: ArrayLike,
    sample_weight: ArrayLike | None = None,
    *,
    stacklevel: int = 3,
) -> tuple[pd.DataFrame, np.ndarray, np.ndarray, np.ndarray]:
    """Do as :func:`fit_schema` does, and find the rows that are evidence of a price.

    Unless the estimator's ``screen`` is False, nominal prices, false dates and copies
    of a sale have no say in the schema, and are counted in one warning.

    Parameters
    ----------
    estimator : estimator
        The estimator that is being fitted.
    X : array-like or DataFrame of shape (n_samples, n_features)
        The sales.
    y : array-like of shape (n_samples,)
        Positive prices.
    sample_weight : array-like of shape (n_samples,), default=None
        The weight of each sale.
    stacklevel : int, default=3
        Where the warning points. The default is the caller of ``fit``.

    Returns
    -------
    table : pandas.DataFrame
        All the rows, from :meth:`Schema.read`.
    prices, weights : ndarray of shape (n_samples,)
        Checked, for all the rows.
    kept : ndarray of int
        The positions of the rows to fit on.
    """
    check_option(estimator.screen, "screen", [True, False])
    table = fit_schema(estimator, X, sample_weight)
    prices = check_prices(y, len(table))
    weights = check_weights(sample_weight, len(table))
    found = (
        _screen(table, estimator.schema_, prices, weights) if estimator.screen else {}
    )
    if not found:
        return table, prices, weights, np.arange(len(table))

    counts = "; ".join(f"{why} in {describe_rows(rows)}" for why, rows in found.items())
    warnings.warn(
        f"Left out of the fit: {counts}. To use every row, set screen=False.",
        ScreeningWarning,
        stacklevel=stacklevel,
    )
    sound = ~np.any(list(found.values()), axis=0)
    # Whatever the table's cells had to warn of has been said.
    with warnings.catch_warnings(action="ignore"):
        table = fit_schema(estimator, X, weights * sound)
    return table, prices, weights, np.flatnonzero(sound)


def screen_columns(
    table: pd.DataFrame, schema: Schema, prices: np.ndarray, keep: Collection[str] = ()
) -> Schema:
    """Leave unused, with a warning, the features that give the price by arithmetic.

    A price per square metre, beside the area, makes any model look perfect. It is then
    unknown for the homes that are to be valued.

    Parameters
    ----------
    table : pandas.DataFrame
        The sales, from :meth:`Schema.read`.
    schema : Schema
        Their schema.
    prices : ndarray of shape (n_samples,)
        Their positive prices.
    keep : collection of str, default=()
        Columns to use in any case.

    Returns
    -------
    schema : Schema
        With the reason of each column that is left unused.
    """
    rows = sample_rows(prices, _SAMPLE)
    numbers = {
        name: to_numbers(table[name].iloc[rows])
        for name in schema.with_role("feature")
        if schema.columns[name].kind == "number"
    }
    leaks = (
        find_price_formulas(numbers, prices[rows]) if len(rows) >= _MIN_SALES else {}
    )
    changed = {
        name: replace(schema.columns[name], role="unused", reason=reason)
        for name, reason in leaks.items()
        if name not in keep
    }
    for name, info in changed.items():
        warnings.warn(
            f"Column {name!r} gives the price away, as {info.reason}. It is left out "
            "of the fit. To use it, set screen=False.",
            ScreeningWarning,
            stacklevel=3,
        )
    return replace(schema, columns=schema.columns | changed)


def _screen(
    table: pd.DataFrame, schema: Schema, prices: np.ndarray, weights: np.ndarray
) -> dict[str, np.ndarray]:
    """Return the rows that each reason applies to, if any. A row has one reason."""
    used = weights > 0
    nominal = used & find_nominal_prices(prices, weights)
    used &= ~nominal
    misdated = find_false_dates(schema.years(table), weights * used)
    used &= ~misdated
    # A row that is repeated exactly is a weight of 2, as it is for any estimator.
    copies = find_copies(table, schema, np.where(used, prices, np.nan))
    found = {
        "a nominal price": nominal,
        "a placeholder or mistyped date": misdated,
        "a copy of an earlier sale": copies,
    }
    return {why: rows for why, rows in found.items() if rows.any()}
