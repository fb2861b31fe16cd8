"""Cross-validate several models on the same folds."""

from collections.abc import Mapping
from time import perf_counter
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, clone
from sklearn.utils.parallel import Parallel, delayed

from skhousing._utils.frames import TableLike, as_table, take_rows
from skhousing._utils.meta import split_rows
from skhousing._utils.progress import Progress
from skhousing._utils.roles import count_dates, find_date, is_auto, model_roles
from skhousing._utils.validation import check_prices
from skhousing.evaluation._accuracy import measure_accuracy
from skhousing.model_selection import SaleDateSplit


def compare_models(
    models: Mapping[str, BaseEstimator],
    X: TableLike,
    y: ArrayLike,
    *,
    cv: Any = None,
    date_column: Any = "auto",
    random_state: Any = 0,
    n_jobs: int | None = None,
    verbose: bool = False,
) -> pd.DataFrame:
    """Cross-validate models on the same folds: on later sales, if there are dates.

    Parameters
    ----------
    models : dict of {str: estimator}
        Unfitted regressors of prices, such as :func:`standard_models`.
    X : array-like or DataFrame of shape (n_samples, n_features)
        The sales.
    y : array-like of shape (n_samples,)
        Positive prices.
    cv : int, cross-validation generator or iterable, default=None
        None tests on each of the last three tenths of the sales, or without dates on
        five shuffled folds. A number sets how many periods or folds.
    date_column : "auto", str, int or None, default="auto"
        The sale date. "auto" follows the models, and None asks for shuffled folds.
    random_state : int, RandomState instance or None, default=0
        Shuffles the folds.
    n_jobs : int, default=None
        Number of folds fitted at once.
    verbose : bool, default=False
        Report each model on the ``skhousing`` logger, or else on standard error.

    Returns
    -------
    comparison : DataFrame
        A row for each model, the best first, with means over the folds: ``rmsle``,
        ``mdape``, ``within_10`` (the share within 10%), ``median_ratio``, ``rmse``
        and ``mae`` in currency, and ``seconds`` to fit and predict. ``split`` says
        how the sales were split.

    Examples
    --------
    >>> from skhousing.datasets import load_windsor
    >>> from skhousing.evaluation import compare_models, standard_models
    >>> models = {name: standard_models()[name] for name in ["ridge", "decision_tree"]}
    >>> compare_models(models, *load_windsor(return_X_y=True))[["split"]]
                              split
    model
    ridge          5 shuffled folds
    decision_tree  5 shuffled folds
    """
    if not isinstance(models, Mapping) or not models:
        raise TypeError(
            "models must be a dict of estimators by name, such as standard_models()."
        )
    table, progress = as_table(X), Progress(verbose)
    prices = check_prices(y, len(table))
    if is_auto(date_column):
        named = (model_roles(model)["date_column"] for model in models.values())
        date_column = next(
            (d for d in named if d is not None and not is_auto(d)), "auto"
        )
    cv, split = _choose_split(cv, table, date_column)
    folds = list(split_rows(cv, X, prices, random_state))
    rows = {}
    with Parallel(n_jobs) as parallel:
        for number, (name, model) in enumerate(models.items(), start=1):
            progress(f"Testing {name} ({number} of {len(models)})")
            found = parallel(delayed(_test)(model, X, prices, *fold) for fold in folds)
            rows[name] = pd.DataFrame(found).mean()
    comparison = pd.DataFrame(rows).T.rename_axis("model")
    return comparison.sort_values("rmsle").assign(split=split)


def _choose_split(cv: Any, table: pd.DataFrame, date_column: Any) -> tuple[Any, str]:
    """Return a splitter or a number of shuffled folds, and its description."""
    if not isinstance(cv, int | np.integer | None):
        return cv, repr(cv) if hasattr(cv, "split") else "the given folds"
    date = find_date(table, date_column)
    if (n_dates := count_dates(table, date)) < 2:
        return cv or 5, f"{cv or 5} shuffled folds"
    n_splits = int(cv or min(3, n_dates - 1))
    splitter = SaleDateSplit(
        n_splits, date_column=date, test_size=min(0.1, 0.8 / n_splits)
    )
    return splitter, f"later sales, {n_splits} period{'s' * (n_splits > 1)}"


def _test(
    model: BaseEstimator,
    X: TableLike,
    prices: np.ndarray,
    train: np.ndarray,
    test: np.ndarray,
) -> dict[str, float]:
    start = perf_counter()
    fitted = clone(model).fit(take_rows(X, train), prices[train])
    estimates = np.ravel(fitted.predict(take_rows(X, test)))
    seconds = perf_counter() - start
    return measure_accuracy(prices[test], estimates) | {"seconds": seconds}
