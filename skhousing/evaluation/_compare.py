"""Cross-validate several models on the same folds."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils.parallel import Parallel, delayed

from skhousing._utils.frames import TableLike, count_rows
from skhousing._utils.meta import split_rows
from skhousing._utils.progress import Progress
from skhousing._utils.validation import check_prices, is_auto
from skhousing.evaluation._accuracy import measure_accuracy
from skhousing.evaluation._folds import predict_held_out
from skhousing.model_selection import SaleDateSplit
from skhousing.schema import infer_schema, named_roles

_N_FOLDS, _N_PERIODS = 5, 3
# Each period's share of the sales, and the most that all of them may take together.
_PERIOD, _MAX_HELD_OUT = 0.1, 0.8


def compare_models(
    models: Mapping[str, BaseEstimator],
    X: TableLike,
    y: ArrayLike,
    *,
    cv: Any = None,
    groups: ArrayLike | None = None,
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
    groups : array-like of shape (n_samples,), default=None
        Passed to ``cv``, for a splitter that keeps groups together.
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

    See Also
    --------
    backtest : One model, period by period, with its ranges.
    skhousing.plotting.ModelComparisonDisplay : Draw the result.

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
    prices, progress = check_prices(y, count_rows(X)), Progress(verbose)
    if is_auto(date_column):
        named = (named_roles(model, X).get("date_column") for model in models.values())
        date_column = next((date for date in named if date is not None), "auto")
    cv, split = _choose_split(cv, X, date_column)
    folds = list(split_rows(cv, X, prices, random_state, groups=groups))
    rows = {}
    with Parallel(n_jobs) as parallel:
        for number, (name, model) in enumerate(models.items(), start=1):
            progress(
                f"Testing {name} ({number} of {len(models)})", number - 1, len(models)
            )
            results = parallel(
                delayed(predict_held_out)(model, X, prices, *fold) for fold in folds
            )
            rows[name] = pd.DataFrame(
                measure_accuracy(found["price"], found["value"]) | {"seconds": seconds}
                for found, seconds in results
            ).mean()
    comparison = pd.DataFrame(rows).T.rename_axis("model")
    return comparison.sort_values("rmsle").assign(split=split)


def _choose_split(cv: Any, X: TableLike, date_column: Any) -> tuple[Any, str]:
    """Return a splitter or a number of shuffled folds, and its description."""
    if not isinstance(cv, int | np.integer | None):
        return cv, repr(cv) if hasattr(cv, "split") else "the given folds"
    schema = infer_schema(
        X, date_column=date_column, coordinate_columns=None, id_column=None
    )
    if (n_days := schema.count_days(schema.read(X))) < 2:
        return cv or _N_FOLDS, f"{cv or _N_FOLDS} shuffled folds"
    n_splits = int(cv or min(_N_PERIODS, n_days - 1))
    splitter = SaleDateSplit(
        n_splits,
        date_column=schema.date_column,
        test_size=min(_PERIOD, _MAX_HELD_OUT / n_splits),
    )
    periods = "periods" if n_splits > 1 else "period"
    return splitter, f"later sales, {n_splits} {periods}"
