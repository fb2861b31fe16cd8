"""Roll a model forward in time."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils.parallel import Parallel, delayed

from skhousing._utils.columns import from_days
from skhousing._utils.frames import TableLike
from skhousing._utils.meta import split_rows
from skhousing._utils.progress import Progress
from skhousing._utils.search import PointSearch
from skhousing._utils.validation import check_prices
from skhousing.evaluation._accuracy import summarize_predictions
from skhousing.evaluation._folds import predict_held_out
from skhousing.model_selection import SaleDateSplit
from skhousing.schema import find_schema

_NAIVE_NEIGHBORS = 5
_NAIVE_LATEST_SHARE = 0.2


def backtest(
    model: BaseEstimator,
    X: TableLike,
    y: ArrayLike,
    *,
    cv: Any = 5,
    groups: ArrayLike | None = None,
    date_column: Any = "auto",
    confidence_level: float = 0.9,
    return_predictions: bool = False,
    n_jobs: int | None = None,
    verbose: bool = False,
) -> Any:
    """Refit a model before each period, and test it on that period's sales.

    This shows how the model would have done in use, which a random split flatters. The
    naive baseline beside it is the median price of the five nearest training sales or,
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
    groups : array-like of shape (n_samples,), default=None
        Passed to ``cv``, for a splitter that keeps groups together.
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

    See Also
    --------
    compare_models : Several models on the same folds.
    skhousing.SaleDateSplit : The periods.

    Examples
    --------
    >>> from skhousing import MarketIndexRegressor
    >>> from skhousing.datasets import make_house_sales
    >>> from skhousing.evaluation import backtest
    >>> periods = backtest(MarketIndexRegressor(), *make_house_sales(600, 0), cv=2)
    >>> (periods["mdape"] < periods["naive_mdape"]).tolist()
    [True, True]
    """
    schema = find_schema(model, X, date_column=date_column)
    table, progress = schema.read(X), Progress(verbose)
    prices = check_prices(y, len(table))
    days, points = schema.days(table), schema.points(table)
    if isinstance(cv, int | np.integer):
        splitter = SaleDateSplit(int(cv), date_column=schema.date_column)
        folds = list(splitter.split(table))
    else:
        folds = list(split_rows(cv, X, prices, None, groups=groups))

    progress(f"Backtesting {len(folds)} periods", 0, len(folds))
    results = Parallel(n_jobs, return_as="generator")(
        delayed(predict_held_out)(model, X, prices, *fold, confidence_level)
        for fold in folds
    )
    periods, predictions = [], []
    for period, (found, _) in enumerate(results, start=1):
        progress(f"Tested period {period} of {len(folds)}", period, len(folds))
        train, test = folds[period - 1]
        found.insert(1, "period", period)
        found["naive"] = _naive(points[train], days[train], prices[train], points[test])
        row = {}
        if schema.date_columns:
            span = pd.Series(days[test]).agg(["min", "max"]).to_numpy()
            row["start"], row["end"] = (
                from_days(span) if schema.clock.calendar else span
            )
        periods.append(row | {"n_train": len(train)} | summarize_predictions(found))
        predictions.append(found)
    index = pd.RangeIndex(1, len(folds) + 1, name="period")
    result = pd.DataFrame(periods, index=index)
    if return_predictions:
        return result, pd.concat(predictions, ignore_index=True)
    return result


def _naive(
    points: np.ndarray, days: np.ndarray, prices: np.ndarray, homes: np.ndarray
) -> np.ndarray:
    latest = ~(days < pd.Series(days).quantile(1 - _NAIVE_LATEST_SHARE))
    estimates = np.full(len(homes), np.median(prices[latest]))
    if (placed := ~np.isnan(points[:, 0])).any():
        chords, sales = PointSearch(points[placed]).nearest(homes, _NAIVE_NEIGHBORS)
        nearby = np.median(prices[placed][sales], axis=1)
        return np.where(np.isnan(chords[:, 0]), estimates, nearby)
    return estimates
