"""Each metric as a scorer, for which higher is better."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.metrics import make_scorer

from skhousing._utils.frames import TableLike
from skhousing._utils.validation import check_option
from skhousing.metrics import _scores


def _distance(
    y_true: ArrayLike, y_pred: ArrayLike, metric: Callable[..., float], best: float
) -> float:
    return abs(metric(y_true, y_pred) - best)


def _nearness(metric: Callable[..., float], best: float) -> Any:
    return make_scorer(_distance, greater_is_better=False, metric=metric, best=best)


def _loss(metric: Callable[..., float]) -> Any:
    return make_scorer(metric, greater_is_better=False)


class _AdjustedR2Scorer:
    """It counts the columns of X, which a scorer from ``make_scorer`` never sees."""

    def __call__(self, estimator: BaseEstimator, X: TableLike, y: ArrayLike) -> float:
        return _scores.adjusted_r2_score(y, estimator.predict(X), np.shape(X)[1])

    def __repr__(self) -> str:
        return "get_scorer('adjusted_r2_score')"

    def _accept_sample_weight(self) -> bool:
        # A weighted search with several metrics asks this even of a plain function.
        return False


_SCORERS = {
    "adjusted_r2_score": _AdjustedR2Scorer(),
    "coefficient_of_dispersion": _loss(_scores.coefficient_of_dispersion),
    "median_absolute_percentage_error": _loss(_scores.median_absolute_percentage_error),
    "median_sales_ratio": _nearness(_scores.median_sales_ratio, 1),
    "modified_kakwani_index": _nearness(_scores.modified_kakwani_index, 1),
    "normalized_root_mean_squared_error": _loss(
        _scores.normalized_root_mean_squared_error
    ),
    "price_related_bias": _nearness(_scores.price_related_bias, 0),
    "price_related_differential": _nearness(_scores.price_related_differential, 1),
    "root_mean_squared_log_ratio": _loss(_scores.root_mean_squared_log_ratio),
    "share_within": make_scorer(_scores.share_within),
    "vertical_equity_indicator": _nearness(_scores.vertical_equity_indicator, 0),
}


def get_scorer(metric: str | Callable[..., float]) -> Any:
    """Return a metric's scorer, for the ``scoring`` of GridSearchCV and the like.

    Higher is better, so errors are negated. The median ratio, PRD, PRB, MKI and VEI
    score minus their distance from the ideal. Adjusted R² counts the columns of X.

    Parameters
    ----------
    metric : str or callable
        One of this module's metrics, or its name.

    Returns
    -------
    scorer : callable
        Takes ``(estimator, X, y)``.

    Examples
    --------
    >>> from sklearn.dummy import DummyRegressor
    >>> from skhousing.metrics import get_scorer
    >>> model = DummyRegressor().fit([[0]], [125])
    >>> get_scorer("median_sales_ratio")(model, [[0]], [100])
    -0.25
    """
    name = getattr(metric, "__name__", metric)
    check_option(name, "metric", _SCORERS)
    return _SCORERS[str(name)]


def get_scorer_names() -> list[str]:
    """List the names that :func:`get_scorer` takes.

    Returns
    -------
    names : list of str
        The metrics' names.
    """
    return list(_SCORERS)
