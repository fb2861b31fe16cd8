"""A fitted model's effects, with the tests of whether they are chance."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.compose import TransformedTargetRegressor
from sklearn.utils.validation import check_is_fitted

from skhousing._utils.frames import (
    TableLike,
    as_table,
    column_names,
    count_rows,
    find_column,
)
from skhousing._utils.validation import check_prices, check_target
from skhousing._utils.wrappers import strip_wrappers
from skhousing.base import SupportsInference, output_names, supports
from skhousing.compose import LogTargetRegressor


def summarize(
    model: Any,
    X: TableLike,
    y: ArrayLike,
    cov_type: str = "auto",
    groups: ArrayLike | str | None = None,
    sample_weight: ArrayLike | None = None,
    *,
    confidence_level: float = 0.95,
) -> pd.DataFrame:
    """Tabulate the effects of a linear model or a GAM, with their p-values.

    It sees through pipelines, searches, :class:`~skhousing.LogTargetRegressor` and
    :class:`~sklearn.compose.TransformedTargetRegressor`. The effects are those of the
    last step, so after a scaler they are for one standard deviation.

    Parameters
    ----------
    model : estimator
        It is fitted, and ends in a :class:`~skhousing.NormalEquationRegressor`, a
        :class:`~skhousing.GAMRegressor` or another
        :class:`~skhousing.base.SupportsInference`.
    X : array-like or DataFrame of shape (n_samples, n_features)
        The rows that it was fitted on. Others are refused.
    y : array-like of shape (n_samples,)
        Their target, as given to ``fit``.
    cov_type : {"auto", "nonrobust", "HC1", "HC3", "cluster"}, default="auto"
        "nonrobust" assumes independent errors of one size. "HC1" and "HC3" let their
        sizes differ, and "cluster" also lets them go together within ``groups``. "auto"
        is "cluster" with groups, and otherwise "HC3". A GAM has only "nonrobust".
    groups : array-like of shape (n_samples,) or str, default=None
        Each row's cluster, such as its neighbourhood, or the name of such a column.
        Like y, they are matched to the rows by position.
    sample_weight : array-like of shape (n_samples,), default=None
        The weights given to ``fit``. The tests take them as precisions, as statsmodels'
        ``WLS`` does, so only their ratios matter. A row of weight 0 is dropped.
    confidence_level : float, default=0.95
        The coverage of ``low`` to ``high``.

    Returns
    -------
    effects : DataFrame
        For least squares, a row for the intercept and for each column: ``coef``,
        ``std_error``, ``t``, ``p_value``, ``low``, ``high`` and ``identified``. Where
        the data cannot tell a coefficient from others, that is False and the rest but
        ``coef`` are NaN. On log price, ``percent`` is the change in price for one more
        unit.

        For a GAM, a row for each term: ``kind``, ``edf``, the statistic ``F``, its
        degrees of freedom ``ref_df``, and ``p_value``. A term whose slope others repeat
        has NaN.

        ``effects.attrs`` has ``r2``, ``adjusted_r2``, ``aic``, ``n_samples`` and
        ``cov_type``, on the scale that is fitted.

    See Also
    --------
    check_assumptions : Tests of what a linear model assumes.

    References
    ----------
    MacKinnon, J. G. and White, H. (1985). Some heteroskedasticity-consistent covariance
    matrix estimators with improved finite sample properties. Journal of Econometrics,
    29(3), 305-325.

    Wood, S. N. (2013). On p-values for smooth components of an extended generalized
    additive model. Biometrika, 100(1), 221-228.

    Wood, S. N. (2013). A simple test for random effects in regression models.
    Biometrika, 100(4), 1005-1010.

    Examples
    --------
    >>> from skhousing import LogTargetRegressor, NormalEquationRegressor
    >>> from skhousing.datasets import make_house_sales
    >>> from skhousing.inspection import summarize
    >>> X, y = make_house_sales(1000, random_state=0)
    >>> X = X[["area", "bathrooms"]]
    >>> model = LogTargetRegressor(NormalEquationRegressor()).fit(X, y)
    >>> effects = summarize(model, X, y)
    >>> bool(effects.loc["area", "p_value"] < 0.001)
    True
    >>> effects.attrs["cov_type"]
    'HC3'
    """
    check_is_fitted(model)
    if isinstance(groups, str):
        groups = as_table(X)[find_column(groups, column_names(X), "groups")]
    estimator, X, y, names, is_log = _follow(model, X, y)
    if not supports(estimator, SupportsInference):
        raise TypeError(
            f"{type(estimator).__name__} has no standard errors. End the model with a "
            "NormalEquationRegressor or a GAMRegressor."
        )
    effects = estimator.tabulate_effects(
        X,
        y,
        cov_type=cov_type,
        groups=groups,
        sample_weight=sample_weight,
        confidence_level=confidence_level,
    )
    new = dict(zip(column_names(X), names, strict=True))
    # An interaction is named after both of its columns.
    effects = effects.rename(
        lambda name: (
            new.get(name) or ":".join(new.get(one, one) for one in name.split(":"))
        )
    )
    if is_log and "coef" in effects:
        is_effect = effects["identified"] & effects.index.isin(names)
        with np.errstate(over="ignore"):
            effects["percent"] = 100 * np.expm1(effects["coef"].where(is_effect))
    return effects


def _follow(
    model: Any, X: TableLike, y: Any
) -> tuple[Any, TableLike, Any, list[str], bool]:
    """Return the last estimator, its X, y and columns, and whether y is log price."""
    names = own = column_names(X)
    is_log = False
    while True:
        steps, model = strip_wrappers(model)
        for step in steps:
            X = step.transform(X)
            names = output_names(step, names, X) or column_names(X)
        if isinstance(model, LogTargetRegressor):
            y, is_log = np.log(check_prices(y, count_rows(X))), True
        elif isinstance(model, TransformedTargetRegressor):
            prices = check_target(y, count_rows(X))
            y = np.ravel(model.transformer_.transform(prices[:, None]))
            is_log = bool(prices.min() > 0 and np.allclose(y, np.log(prices)))
        else:
            return model, X, y, _without_prefixes(names, tuple(own)), is_log
        model = model.regressor_


def _without_prefixes(names: list[str], own: tuple[str, ...]) -> list[str]:
    """Drop the steps' names from the front of columns, where they stay distinct."""

    def bare(name: str) -> str:
        rest = name.partition("__")[2]
        is_own = any(name.startswith(one) for one in own if "__" in one)
        return bare(rest) if rest and not is_own else name

    short = pd.Series(map(bare, names))
    return short.mask(short.duplicated(keep=False), pd.Series(names)).tolist()
