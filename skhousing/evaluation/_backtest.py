"""Roll a model forward in time."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, clone
from sklearn.utils.parallel import Parallel, delayed

from skhousing._utils.clock import is_calendar, read_days
from skhousing._utils.columns import from_days
from skhousing._utils.frames import TableLike, as_table, take_rows
from skhousing._utils.meta import split_rows
from skhousing._utils.places import read_points
from skhousing._utils.progress import Progress
from skhousing._utils.roles import find_roles, is_auto, model_roles
from skhousing._utils.search import PointSearch
from skhousing._utils.validation import check_prices
from skhousing.evaluation._accuracy import measure_accuracy
from skhousing.model_selection import SaleDateSplit


def backtest(
    model: BaseEstimator,
    X: TableLike,
    y: ArrayLike,
    *,
    cv: Any = 5,
    date_column: Any = "auto",
    confidence_level: float = 0.9,
    return_predictions: bool = False,
    n_jobs: int | None = None,
    verbose: bool = False,
) -> Any:
    """Refit a model before each period, and test it on that period's sales.

    The naive baseline is the median price of the five nearest training sales or,
    without coordinates, of the latest fifth of them.

    Parameters
    ----------
    model : estimator
        A regressor of prices. Copies of it are fitted.
    X : array-like or DataFrame of shape (n_samples, n_features)
        The sales.
    y : array-like of shape (n_samples,)
        Positive prices.
    cv : int, cross-validation generator or iterable, default=5
        Number of periods of a :class:`~skhousing.SaleDateSplit`, or other splits.
    date_column : "auto", str or int, default="auto"
        The sale date. "auto" follows the model.
    confidence_level : float, default=0.9
        The level of the ranges, for a model that has ``predict_interval``.
    return_predictions : bool, default=False
        Also return each tested sale's prediction.
    n_jobs : int, default=None
        Number of periods fitted at once.
    verbose : bool, default=False
        Report each period on the ``skhousing`` logger, or else on standard error.

    Returns
    -------
    periods : DataFrame
        A row for each period: ``start``, ``end``, ``n_train``, ``n_test``, the errors
        of :func:`compare_models`, ``naive_rmsle`` and ``naive_mdape``. For a model
        with ranges, also their ``coverage`` and median ``width`` over the value.
    predictions : DataFrame
        If ``return_predictions``: ``sale`` (the row position), ``period``, ``price``,
        ``value``, ``naive``, and any ``low`` and ``high``.

    Examples
    --------
    >>> from skhousing import MarketIndexRegressor
    >>> from skhousing.datasets import make_house_sales
    >>> from skhousing.evaluation import backtest
    >>> periods = backtest(MarketIndexRegressor(), *make_house_sales(600, 0), cv=2)
    >>> (periods["mdape"] < periods["naive_mdape"]).tolist()
    [True, True]
    """
    table, progress = as_table(X), Progress(verbose)
    prices = check_prices(y, len(table))
    named = {} if is_auto(date_column) else {"date_column": date_column}
    roles = find_roles(table, **model_roles(model) | named)
    date, points = roles["date_column"], read_points(table, roles)
    days = np.zeros(len(table)) if date is None else read_days(table[date])
    if isinstance(cv, int | np.integer):
        cv = SaleDateSplit(int(cv), date_column=date)
    folds = list(split_rows(cv, X, prices, None))

    progress(f"Backtesting {len(folds)} periods")
    tests = Parallel(n_jobs, return_as="generator")(
        delayed(_test)(model, X, prices, *fold, confidence_level) for fold in folds
    )
    periods, predictions = [], []
    for period, ((train, test), found) in enumerate(zip(folds, tests, strict=True), 1):
        progress(f"Tested period {period} of {len(folds)}")
        found.insert(1, "period", period)
        found["naive"] = _naive(points[train], days[train], prices[train], points[test])
        span = pd.Series(days[test]).agg(["min", "max"]).to_numpy()
        if date and is_calendar(table[date]):
            span = from_days(span)
        row = {"start": span[0], "end": span[1]} if date else {}
        periods.append(row | {"n_train": len(train)} | summarize_predictions(found))
        predictions.append(found)
    result = pd.DataFrame(
        periods, index=pd.RangeIndex(1, len(folds) + 1, name="period")
    )
    if return_predictions:
        return result, pd.concat(predictions, ignore_index=True)
    return result


def _test(
    model: BaseEstimator,
    X: TableLike,
    prices: np.ndarray,
    train: np.ndarray,
    test: np.ndarray,
    confidence_level: float,
) -> pd.DataFrame:
    fitted = clone(model).fit(take_rows(X, train), prices[train])
    homes, found = (
        take_rows(X, test),
        pd.DataFrame({"sale": test, "price": prices[test]}),
    )
    found["value"] = np.ravel(fitted.predict(homes))
    if hasattr(fitted, "predict_interval"):
        found[["low", "high"]] = fitted.predict_interval(homes, confidence_level)
    return found


def summarize_predictions(found: pd.DataFrame) -> dict[str, float]:
    """Measure any rows of a backtest's predictions."""
    prices = found["price"].to_numpy()
    naive = measure_accuracy(prices, found["naive"].to_numpy())
    summary = {"n_test": len(found)} | measure_accuracy(
        prices, found["value"].to_numpy()
    )
    summary |= {"naive_rmsle": naive["rmsle"], "naive_mdape": naive["mdape"]}
    if "low" in found:
        summary["coverage"] = found["price"].between(found["low"], found["high"]).mean()
        summary["width"] = ((found["high"] - found["low"]) / found["value"]).median()
    return summary


def _naive(
    points: np.ndarray, days: np.ndarray, prices: np.ndarray, homes: np.ndarray
) -> np.ndarray:
    latest = ~(days < pd.Series(days).quantile(0.8))
    estimates = np.full(len(homes), np.median(prices[latest]))
    if (placed := ~np.isnan(points[:, 0])).any():
        chords, sales = PointSearch(points[placed]).nearest(homes, 5)
        nearby = np.median(prices[placed][sales], axis=1)
        return np.where(np.isnan(chords[:, 0]), estimates, nearby)
    return estimates
