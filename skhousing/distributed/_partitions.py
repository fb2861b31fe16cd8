"""Fit one model on more rows than fit in memory, by adding up sums."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone

from skhousing._utils.frames import as_table, check_table, find_column
from skhousing._utils.validation import check_prices, check_target
from skhousing.compose import LogTargetRegressor
from skhousing.distributed._graph import check_frame, sum_partitions
from skhousing.gam import GAMRegressor
from skhousing.gam._design import Design
from skhousing.gam._fit import Pass
from skhousing.gam._profile import Profile
from skhousing.gam._sums import Sums
from skhousing.linear_model import NormalEquationRegressor
from skhousing.linear_model._summary import Summary

Rows = tuple[pd.DataFrame, np.ndarray, np.ndarray | None]


@dataclass
class _Reader:
    """Splits a partition into features, target and weights."""

    target: str
    weight: str | None
    log: bool

    def features(self, partition: pd.DataFrame) -> pd.DataFrame:
        return partition.drop(columns=[self.target, self.weight or self.target])

    def __call__(self, partition: pd.DataFrame) -> Rows | None:
        weights = (
            None if self.weight is None else partition[self.weight].to_numpy(float)
        )
        if partition.empty or (weights is not None and not weights.any()):
            return None
        name = f"column {self.target!r} of a partition"
        if self.log:
            y = np.log(check_prices(partition[self.target], name=name))
        else:
            y = check_target(partition[self.target], name=name)
        return as_table(self.features(partition)), y, weights


def fit_partitions(
    estimator: BaseEstimator, ddf: Any, target: str, *, sample_weight: str | None = None
) -> BaseEstimator:
    """Fit least squares or a GAM on a Dask DataFrame, a partition at a time.

    Each partition gives its cross-products, and only their sum is solved. Least
    squares reads the data once, and a GAM two or three times, plus once for each
    reweighting step of a distribution other than the normal.

    Parameters
    ----------
    estimator : estimator
        A :class:`~skhousing.NormalEquationRegressor` or a
        :class:`~skhousing.GAMRegressor`, alone or in a
        :class:`~skhousing.LogTargetRegressor`.
    ddf : dask.dataframe.DataFrame
        The features and the target.
    target : str
        The column of prices.
    sample_weight : str, default=None
        The column of weights.

    Returns
    -------
    fitted : estimator
        A fitted copy, as ``fit`` would leave it.

    Examples
    --------
    >>> import dask.dataframe as dd
    >>> from skhousing import NormalEquationRegressor
    >>> from skhousing.distributed import fit_partitions
    >>> ddf = dd.from_dict({"area": [50, 80, 90], "price": [110, 170, 190]}, 2)
    >>> fit_partitions(NormalEquationRegressor(), ddf, "price").coef_.round(6)
    array([2.])
    """
    names, log = check_frame(ddf), isinstance(estimator, LogTargetRegressor)
    weight = sample_weight and find_column(sample_weight, names, "sample_weight")
    read = _Reader(find_column(target, names, "target"), weight, log)
    fitted = clone(estimator)
    if log and fitted.estimate != "median":
        raise ValueError(
            "fit_partitions holds no rows out, so it needs estimate='median'."
        )
    model = clone(fitted.regressor, safe=False) if log else fitted
    if not isinstance(model, NormalEquationRegressor | GAMRegressor):
        raise TypeError(
            "fit_partitions takes a NormalEquationRegressor or a GAMRegressor, alone "
            f"or in a LogTargetRegressor, not {type(model).__name__}. Use fit_markets "
            "for others."
        )
    sample = read.features(_first_rows(ddf))
    if isinstance(model, GAMRegressor):
        _fit_gam(model, ddf, read, sample)
    else:
        model._check_rows(sample, np.ones(len(sample)), None, reset=True)
        model._fit_summary(_or_refuse(sum_partitions(ddf, _summarize, read, model)))
    if log:
        fitted.regressor_, fitted.correction_ = model, 1.0
    return fitted


def _first_rows(ddf: Any) -> pd.DataFrame:
    for partition in ddf.partitions:
        if len(rows := partition.map_partitions(lambda p: p.head(1000)).compute()):
            return rows
    return _or_refuse(None)


def _or_refuse(total: Any) -> Any:
    if total is None:
        raise ValueError("ddf has no rows of positive weight.")
    return total


def _fit_gam(gam: GAMRegressor, ddf: Any, read: _Reader, sample: pd.DataFrame) -> None:
    if gam.solver != "cholesky":
        raise ValueError("fit_partitions needs the GAM's default solver, 'cholesky'.")
    request = gam._read_parameters(check_table(gam, sample, reset=True))
    profile = _or_refuse(sum_partitions(ddf, _profile, read, gam, request.kinds))
    gam._fit_sums(
        Design(sample.columns, request, profile),
        profile,
        lambda one_pass: sum_partitions(ddf, _cross_products, read, gam, one_pass),
    )


def _summarize(
    partition: pd.DataFrame, read: _Reader, model: NormalEquationRegressor
) -> Summary | None:
    if (rows := read(partition)) is None:
        return None
    return model._summarize(*model._check_rows(*rows, reset=False))


def _profile(
    partition: pd.DataFrame, read: _Reader, gam: GAMRegressor, kinds: Mapping[str, str]
) -> Profile | None:
    if (rows := read(partition)) is None:
        return None
    table, y, weights = gam._check_rows(*rows)
    return Profile.of(table, kinds, y, weights)


def _cross_products(
    partition: pd.DataFrame, read: _Reader, gam: GAMRegressor, one_pass: Pass
) -> Sums | None:
    if (rows := read(partition)) is None:
        return None
    table, y, weights = gam._check_rows(*rows)
    return one_pass(one_pass.design.encode(table), y, weights)
