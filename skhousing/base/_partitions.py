"""Sales that are held in many pieces, of which a model sees only sums."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeAlias

import numpy as np
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags

from skhousing._utils.frames import TableLike
from skhousing._utils.wrappers import active_steps, is_frozen
from skhousing.base._protocols import SupportsPartitions, supports

#: One partition's X, y and sample weights, which may be None.
Rows: TypeAlias = tuple[TableLike, np.ndarray, np.ndarray | None]


@dataclass
class Partitions:
    """Sales that are held in many pieces, such as those of a Dask DataFrame.

    Attributes
    ----------
    head : tuple of (X, y, sample_weight)
        The first rows, from which to learn the columns.
    sum : callable
        ``sum(function)`` calls ``function(X, y, sample_weight)`` on each partition,
        wherever it is, and adds up the results with ``+``. The function must pickle.

    Examples
    --------
    >>> import numpy as np
    >>> from skhousing import NormalEquationRegressor
    >>> from skhousing.base import Partitions
    >>> a, b = [(np.array([[x], [x + 1]]), np.array([2 * x, 2 * x + 2]), None)
    ...         for x in (1.0, 5.0)]
    >>> partitions = Partitions(a, lambda function: function(*a) + function(*b))
    >>> NormalEquationRegressor().fit_partitions(partitions).coef_.round(6)
    array([2.])
    """

    head: Rows
    sum: Callable[[Callable[..., Any]], Any]

    def map(self, change: Callable[..., Rows]) -> "Partitions":
        """Apply ``change(X, y, sample_weight)`` to each partition, lazily."""
        return Partitions(
            change(*self.head),
            lambda function: self.sum(partial(_after, change, function)),
        )


def _after(
    change: Callable[..., Rows], function: Callable[..., Any], *rows: Any
) -> Any:
    return function(*change(*rows))


def fit_on_partitions(model: Any, partitions: Partitions) -> Any:
    """Fit a model in place, by adding up what each partition gives.

    Parameters
    ----------
    model : estimator
        One with :class:`SupportsPartitions`, or a pipeline that ends in one and whose
        other steps are frozen or learn nothing.
    partitions : Partitions
        The sales.

    Returns
    -------
    model : estimator
        The same object, fitted.
    """
    if isinstance(model, Pipeline):
        *transformers, final = active_steps(model)
        for transformer in transformers:
            if get_tags(transformer).requires_fit and not is_frozen(transformer):
                raise TypeError(
                    f"{type(transformer).__name__} cannot learn from partitions. Fit "
                    "it on a sample, and wrap it in FrozenEstimator."
                )
            transformer.fit(*partitions.head[:2])
            partitions = partitions.map(partial(_transform, transformer))
        fit_on_partitions(final, partitions)
        return model
    if not supports(model, SupportsPartitions):
        raise TypeError(
            "Partitions need an estimator with a fit_partitions method, such as "
            f"NormalEquationRegressor or GAMRegressor, not {type(model).__name__}. Use "
            "fit_markets for others."
        )
    return model.fit_partitions(partitions)


def _transform(transformer: Any, X: TableLike, y: np.ndarray, weights: Any) -> Rows:
    return transformer.transform(X), y, weights
