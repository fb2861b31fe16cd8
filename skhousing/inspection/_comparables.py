"""The sales that support a valuation, adjusted to the home."""

from collections.abc import Callable
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_scalar

from skhousing._utils.clock import Clock, last_time, read_days
from skhousing._utils.frames import TableLike
from skhousing._utils.roles import Roles, role_columns
from skhousing._utils.validation import check_prices
from skhousing.gam import GAMRegressor
from skhousing.inspection._matching import Matcher
from skhousing.inspection._models import point_model, predict_table, read_homes
from skhousing.market import MarketIndexRegressor
from skhousing.valuation import HousePriceRegressor

_MAX_TRAITS = 16
_SURROGATE_ROWS = 10_000


def find_comparables(
    model: Any,
    homes: TableLike,
    sales: TableLike,
    prices: ArrayLike,
    n_comparables: int = 5,
    *,
    max_distance: float | None = None,
    max_age: float | None = None,
    **column_roles: Any,
) -> pd.DataFrame:
    """Find each home's comparable sales, and adjust their prices to it.

    Comparables are near, recent and alike in what the model values. They are never a
    later sale, and never the same property: one with the home's id, or at its very
    coordinates. A home without a date is taken at the date
    of the last sale. A home gets fewer comparables if fewer qualify.

    Parameters
    ----------
    model : estimator
        A fitted regressor of prices.
    homes : array-like or DataFrame of shape (n_homes, n_features)
        The homes to support.
    sales : array-like or DataFrame of shape (n_sales, n_features)
        The sales to choose from.
    prices : array-like of shape (n_sales,)
        Their prices.
    n_comparables : int, default=5
        Number of comparables for each home.
    max_distance : float, default=None
        The farthest that a comparable may be, in metres.
    max_age : float, default=None
        The oldest that it may be, in days (or in the units of a clock of numbers).
    **column_roles : dict
        ``date_column`` and the other roles, for a model that has none of its own.

    Returns
    -------
    comparables : DataFrame
        A row for each home and comparable, the best first: ``home`` and ``sale`` (row
        positions), ``distance``, ``age``, ``price``, then ``date_adjustment``,
        ``location_adjustment`` and ``feature_adjustment`` in currency, which added to
        the price give ``adjusted_price``.

    Examples
    --------
    >>> from skhousing import MarketIndexRegressor
    >>> from skhousing.datasets import make_house_sales
    >>> from skhousing.inspection import find_comparables
    >>> X, y = make_house_sales(500, random_state=0)
    >>> model = MarketIndexRegressor().fit(X[:-1], y[:-1])
    >>> find_comparables(model, X[-1:], X[:-1], y[:-1], n_comparables=3).shape
    (3, 9)
    """
    check_scalar(n_comparables, "n_comparables", Integral, min_val=1)
    like, sold, roles = read_homes(model, sales, column_roles)
    subjects = read_homes(model, homes, column_roles)[1]
    if list(subjects) != list(sold):
        raise ValueError(
            "homes and sales must have the same columns in the same order, but "
            f"{sorted(set(subjects) ^ set(sold)) or 'the order'} differ."
        )
    paid = check_prices(prices, len(sold), "prices")
    limits = [
        _check_limit(max_distance, "max_distance", roles, "coordinate_columns"),
        _check_limit(max_age, "max_age", roles, "date_column"),
    ]
    if (date := roles["date_column"]) and sold[date].notna().any():
        days = read_days(sold[date])
        last = sold[date].iloc[
            np.argmax(days == last_time(days, Clock.of(sold[date]).year))
        ]
        if (undated := np.isnan(read_days(subjects[date]))).any():
            filled = subjects[date].astype(object).where(~undated, last)
            subjects = subjects.assign(**{date: filled.infer_objects()})

    def log_price(table: pd.DataFrame) -> np.ndarray:
        # A regressor in currency may go below zero, where there is no ratio.
        return np.log(predict_table(model, table, like).clip(paid.min() / 2))

    traits = _learn_traits(point_model(model), sold, roles, log_price)
    matcher = Matcher(sold, traits(sold), roles)
    found = matcher.match(subjects, traits(subjects), n_comparables, *limits)
    found["price"] = running = paid[found["sale"]]
    changes = np.zeros((3, 0))
    if len(found):
        changes = _log_changes(
            point_model(model), subjects, sold, found, roles, log_price
        )
    for name, change in zip(["date", "location", "feature"], changes, strict=True):
        found[f"{name}_adjustment"] = running * np.expm1(change)
        running = running * np.exp(change)
    return found.assign(adjusted_price=running)


def _check_limit(limit: float | None, name: str, roles: Any, role: str) -> float:
    if limit is None:
        return np.inf
    if roles[role] is None:
        raise ValueError(f"{name} needs the model to have {role}, and it has none.")
    return check_scalar(limit, name, Real, min_val=0)


def _learn_traits(
    model: Any,
    sales: pd.DataFrame,
    roles: Roles,
    log_price: Callable[[pd.DataFrame], np.ndarray],
) -> Callable[[pd.DataFrame], np.ndarray]:
    """Return what gives the log effects of the columns that the model values most."""
    sample = sales.iloc[:: 1 + len(sales) // _SURROGATE_ROWS]
    terms: Callable[[pd.DataFrame], pd.DataFrame]
    if isinstance(model, HousePriceRegressor):
        terms = model._hedonic.additive_.terms
    else:
        mimic = GAMRegressor(
            dict.fromkeys(filter(None, [roles["id_column"]]), "drop"), n_splines=8
        )
        terms = mimic.fit(sample, log_price(sample)).predict_terms
    spreads = (
        terms(sample).drop(columns=role_columns(roles), errors="ignore").std(ddof=0)
    )
    ranked = list(spreads.sort_values(ascending=False).index)

    def traits(table: pd.DataFrame) -> np.ndarray:
        main, minor = np.hsplit(terms(table)[ranked].to_numpy(float), [_MAX_TRAITS])
        return np.column_stack([main, minor.sum(axis=1)])

    return traits


def _log_changes(
    model: Any,
    homes: pd.DataFrame,
    sales: pd.DataFrame,
    found: pd.DataFrame,
    roles: Roles,
    log_price: Callable[[pd.DataFrame], np.ndarray],
) -> np.ndarray:
    """Move each sale to the home's date, then its place, then its features."""

    def each_once(table: pd.DataFrame, rows: pd.Series) -> np.ndarray:
        distinct, inverse = np.unique(rows, return_inverse=True)
        return log_price(table.iloc[distinct])[inverse]

    def moved(columns: list[str]) -> np.ndarray:
        taken = {
            name: homes[name].array.take(found["home"].to_numpy()) for name in columns
        }
        return log_price(
            sales.iloc[found["sale"]].reset_index(drop=True).assign(**taken)
        )

    start, end = each_once(sales, found["sale"]), each_once(homes, found["home"])
    market, date, dated = getattr(model, "market_", model), roles["date_column"], start
    if date and isinstance(market, MarketIndexRegressor):
        if hasattr(market, "index_"):
            dates = sales[date].iloc[found["sale"]], homes[date].iloc[found["home"]]
            dated = start + np.log(market.restate(np.ones(len(found)), *dates))
    elif date:
        dated = moved([date])
    placed = moved(role_columns(roles)) if roles["coordinate_columns"] else dated
    return np.diff([start, dated, placed, end], axis=0)
