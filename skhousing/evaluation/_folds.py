"""Fit a model on one fold, and predict the sales that were held out."""

from time import perf_counter

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from skhousing._utils.frames import TableLike, take_rows
from skhousing._utils.meta import fit_rows
from skhousing.base import has_intervals, predict_with_interval


def predict_held_out(
    model: BaseEstimator,
    X: TableLike,
    prices: np.ndarray,
    train: np.ndarray,
    test: np.ndarray,
    confidence_level: float | None = None,
) -> tuple[pd.DataFrame, float]:
    """Return the held-out sales' values, with any ranges, and the seconds taken."""
    start = perf_counter()
    fitted, homes = fit_rows(model, X, prices, train, {}), take_rows(X, test)
    found = pd.DataFrame({"sale": test, "price": prices[test]})
    if confidence_level is not None and has_intervals(fitted):
        values = predict_with_interval(fitted, homes, confidence_level)
        found[["value", "low", "high"]] = values
    else:
        found["value"] = np.ravel(fitted.predict(homes))
    return found, perf_counter() - start
