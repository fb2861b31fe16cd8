"""Fit one model on more rows than fit in memory, by adding up sums."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone

from skhousing._utils.frames import as_table, find_column
from skhousing._utils.validation import check_target
from skhousing.base import Partitions, fit_on_partitions
from skhousing.distributed._graph import check_frame, sum_partitions

_HEAD_ROWS = 1000  # from which the columns' kinds are learned


@dataclass
class _PartitionReader:
    """Splits a partition into features, target and weights."""

    target: str
    weight: str | None

    def counted_rows(self, partition: pd.DataFrame) -> pd.DataFrame:
        """Leave out the rows of zero weight."""
        if self.weight is None:
            return partition
        return partition[partition[self.weight].to_numpy(float) != 0]

    def __call__(
        self, partition: pd.DataFrame
    ) -> tuple[pd.DataFrame, np.ndarray, np.ndarray | None]:
        X = partition.drop(columns=[self.target, self.weight or self.target])
        name = f"column {self.target!r} of a partition"
        y = check_target(partition[self.target], name=name)
        weights = (
            None if self.weight is None else partition[self.weight].to_numpy(float)
        )
        return as_table(X), y, weights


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
        A :class:`~skhousing.NormalEquationRegressor`, a
        :class:`~skhousing.GAMRegressor`, or another with
        :class:`~skhousing.base.SupportsPartitions`. It may be in a
        :class:`~skhousing.LogTargetRegressor`, or follow frozen steps in a pipeline.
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

    See Also
    --------
    fit_markets : Any regressor, with a copy for each market.

    Examples
    --------
    >>> import dask.dataframe as dd
    >>> from skhousing import NormalEquationRegressor
    >>> from skhousing.distributed import fit_partitions
    >>> ddf = dd.from_dict({"area": [50, 80, 90], "price": [110, 170, 190]}, 2)
    >>> fit_partitions(NormalEquationRegressor(), ddf, "price").coef_.round(6)
    array([2.])
    """
    names = check_frame(ddf)
    weight = sample_weight and find_column(sample_weight, names, "sample_weight")
    read = _PartitionReader(find_column(target, names, "target"), weight)
    partitions = Partitions(read(_first_rows(ddf, read)), partial(_sum, ddf, read))
    return fit_on_partitions(clone(estimator), partitions)


def _first_rows(ddf: Any, read: _PartitionReader) -> pd.DataFrame:
    for partition in ddf.partitions:
        heads = partition.map_partitions(
            lambda p: read.counted_rows(p).head(_HEAD_ROWS)
        )
        if len(rows := heads.compute()):
            return rows
    raise ValueError("ddf has no rows of positive weight.")


def _sum(ddf: Any, read: _PartitionReader, function: Callable[..., Any]) -> Any:
    return sum_partitions(ddf, _summarize, read, function)


def _summarize(
    partition: pd.DataFrame, read: _PartitionReader, function: Callable[..., Any]
) -> Any:
    rows = read.counted_rows(partition)
    return function(*read(rows)) if len(rows) else None
