"""The measures that every table of results shows."""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.metrics import mean_absolute_error, root_mean_squared_error

from skhousing._utils.validation import check_pair
from skhousing.metrics import (
    median_absolute_percentage_error,
    root_mean_squared_log_ratio,
    share_within,
)


def measure_accuracy(y_true: ArrayLike, y_pred: ArrayLike) -> dict[str, float]:
    """Measure errors in log, as fractions and in currency.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (n_samples,)
        Prices, and their estimates.

    Returns
    -------
    measures : dict
        ``rmsle`` (infinite if an estimate is not positive), ``mdape``, ``within_10``,
        ``median_ratio``, ``rmse`` and ``mae``.

    Examples
    --------
    >>> from skhousing.evaluation import measure_accuracy
    >>> measure_accuracy([100, 200], [105, 150])["within_10"]
    0.5
    """
    prices, estimates = check_pair(y_true, y_pred)
    positive = (estimates > 0).all()
    return {
        "rmsle": root_mean_squared_log_ratio(prices, estimates) if positive else np.inf,
        "mdape": median_absolute_percentage_error(prices, estimates),
        "within_10": share_within(prices, estimates),
        "median_ratio": float(np.median(estimates / prices)),
        "rmse": root_mean_squared_error(prices, estimates),
        "mae": mean_absolute_error(prices, estimates),
    }


def summarize_predictions(predictions: pd.DataFrame) -> dict[str, float]:
    """Measure any rows of a backtest's predictions, such as one neighbourhood's.

    Parameters
    ----------
    predictions : DataFrame
        From :func:`backtest`, with ``return_predictions=True``.

    Returns
    -------
    measures : dict
        As in a row of the backtest's periods.
    """
    prices, values = predictions["price"], predictions["value"]
    naive = measure_accuracy(prices, predictions["naive"])
    summary = {"n_test": len(predictions)} | measure_accuracy(prices, values)
    summary |= {"naive_rmsle": naive["rmsle"], "naive_mdape": naive["mdape"]}
    if "low" in predictions:
        low, high = predictions["low"], predictions["high"]
        summary["coverage"] = prices.between(low, high).mean()
        summary["width"] = ((high - low) / values).median()
    return summary
