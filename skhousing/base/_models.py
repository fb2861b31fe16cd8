"""Ask any model for more than its predictions, whatever it is wrapped in."""

from typing import Any, Protocol

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from skhousing._utils.frames import TableLike
from skhousing._utils.wrappers import fitted_parts, strip_wrappers
from skhousing.base._protocols import SupportsIntervals, SupportsUncertainty, supports


def unwrap(model: Any, X: TableLike) -> tuple[Any, TableLike]:
    """See through pipelines, fitted searches and frozen estimators.

    Parameters
    ----------
    model : estimator
        A fitted regressor.
    X : array-like or DataFrame of shape (n_samples, n_features)
        Its input.

    Returns
    -------
    estimator : estimator
        What makes the predictions.
    X_transformed : array-like or DataFrame
        X as that estimator receives it.
    """
    transformers, estimator = strip_wrappers(model)
    for transformer in transformers:
        X = transformer.transform(X)
    return estimator, X


def find_part(model: Any, kind: type) -> Any:
    """Return the outermost fitted estimator of some class or protocol in a model.

    Parameters
    ----------
    model : estimator
        A fitted model. Its parts are the steps of a pipeline, and the estimators in
        attributes whose names end in an underscore.
    kind : type
        A class, or one of the protocols.

    Returns
    -------
    part : estimator
        The part. If there is none, a ``TypeError`` is raised.
    """
    check_is_fitted(model)
    is_protocol = Protocol in kind.__bases__
    for part in fitted_parts(model):
        if supports(part, kind) if is_protocol else isinstance(part, kind):
            return part
    wanted = f"part with the protocol {kind.__name__}" if is_protocol else kind.__name__
    raise TypeError(f"This {type(model).__name__} holds no {wanted}.")


def fits_log_prices(model: Any) -> bool:
    """Return whether a model's errors are ratios of the price, not amounts.

    Parameters
    ----------
    model : estimator
        A fitted regressor. It says so with an attribute ``fits_log_prices = True``.

    Returns
    -------
    fits_log_prices : bool
        Whether its residuals are best judged on log price.
    """
    return bool(getattr(strip_wrappers(model)[1], "fits_log_prices", False))


def predict_with_uncertainty(
    model: Any, X: TableLike
) -> tuple[np.ndarray, pd.DataFrame]:
    """Predict, with whatever the model knows of its own uncertainty.

    Parameters
    ----------
    model : estimator
        A fitted regressor.
    X : array-like or DataFrame of shape (n_samples, n_features)
        Its input.

    Returns
    -------
    y_pred : ndarray of shape (n_samples,)
        The predictions.
    uncertainty_features : DataFrame
        As :class:`SupportsUncertainty` describes. For other models it has no columns.
    """
    estimator, X = unwrap(model, X)
    if supports(estimator, SupportsUncertainty):
        y_pred, features = estimator.predict_with_uncertainty(X)
        return np.ravel(y_pred).astype(float), features.reset_index(drop=True)
    y_pred = np.ravel(estimator.predict(X)).astype(float)
    return y_pred, pd.DataFrame(index=range(len(y_pred)))


def has_intervals(model: Any) -> bool:
    """Return whether a model gives ranges.

    Parameters
    ----------
    model : estimator
        A fitted regressor.

    Returns
    -------
    has_intervals : bool
        Whether it ends in an estimator with :class:`SupportsIntervals`.
    """
    return supports(strip_wrappers(model)[1], SupportsIntervals)


def highest_level(model: Any) -> float:
    """Return the highest confidence level at which a model gives ranges.

    Parameters
    ----------
    model : estimator
        A fitted regressor for which :func:`has_intervals` is true. It states a limit
        with an attribute ``max_confidence_level_``.

    Returns
    -------
    confidence_level : float
        That limit, or else 1.
    """
    return float(getattr(strip_wrappers(model)[1], "max_confidence_level_", 1.0))


def predict_with_interval(
    model: Any, X: TableLike, confidence_level: float = 0.9
) -> np.ndarray:
    """Predict prices and their ranges, in one pass where the model can.

    Parameters
    ----------
    model : estimator
        A fitted regressor for which :func:`has_intervals` is true. If it has a method
        ``predict_with_interval``, that is used.
    X : array-like or DataFrame of shape (n_samples, n_features)
        Its input.
    confidence_level : float, default=0.9
        The share of sales that should fall within their ranges.

    Returns
    -------
    values : ndarray of shape (n_samples, 3)
        Each row's value, low and high.
    """
    estimator, X = unwrap(model, X)
    if hasattr(estimator, "predict_with_interval"):
        return estimator.predict_with_interval(X, confidence_level)
    ranges = estimator.predict_interval(X, confidence_level)
    return np.column_stack([np.ravel(estimator.predict(X)), ranges])
