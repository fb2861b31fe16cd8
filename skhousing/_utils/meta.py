"""What estimators that wrap a regressor have in common."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn import get_config
from sklearn.base import BaseEstimator, MetaEstimatorMixin, RegressorMixin, clone
from sklearn.model_selection import KFold, check_cv
from sklearn.pipeline import Pipeline
from sklearn.utils import Tags, get_tags
from sklearn.utils.metadata_routing import (
    MetadataRouter,
    MethodMapping,
    get_routing_for_object,
    process_routing,
)
from sklearn.utils.validation import has_fit_parameter

from skhousing._utils.frames import TableLike, as_table, count_rows, take_rows
from skhousing._utils.keys import hash_rows, mix

# Where rows repeat more often than this on average, the table is too coarse to tell its
# sales apart, and they are not copies.
_MAX_COPIES = 3


def weight_params(estimator: BaseEstimator, weights: ArrayLike) -> dict[str, Any]:
    """Address weights to an estimator, or to each pipeline step that takes them."""
    if isinstance(estimator, Pipeline):
        return {
            f"{name}__{key}": value
            for name, step in estimator.steps
            if hasattr(step, "fit")
            for key, value in weight_params(step, weights).items()
        }
    # A transformer may do without weights. A regressor must not ignore them silently.
    if hasattr(estimator, "predict") or has_fit_parameter(estimator, "sample_weight"):
        return {"sample_weight": weights}
    return {}


def optional_weights(estimator: BaseEstimator, weights: np.ndarray) -> dict[str, Any]:
    """Address weights only if they differ from 1, so an estimator need not take any."""
    return {} if (weights == 1).all() else weight_params(estimator, weights)


def accept_weights(estimator: BaseEstimator) -> BaseEstimator:
    """Have a default step ask for weights, which users cannot do on its behalf."""
    if get_config()["enable_metadata_routing"]:
        estimator.set_fit_request(sample_weight=True)
    return estimator


def split_rows(
    cv: Any, X: TableLike, y: Any, random_state: Any, **params: Any
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Split by ``cv``. A number means shuffled folds, as rows often come sorted.

    Rows that repeat exactly, with their y, then stay in one fold.
    """
    if not isinstance(cv, int | np.integer):
        return check_cv(cv).split(X, y, **params)
    if (n_samples := count_rows(X)) < 2:
        raise ValueError("Cross-fitting needs two rows or more; got 1 sample.")
    sales = np.arange(n_samples) if sparse.issparse(X) else label_sales(as_table(X), y)
    n_sales = sales.max() + 1
    splitter = KFold(min(cv, n_sales), shuffle=True, random_state=random_state)
    held_out = (np.isin(sales, test) for _, test in splitter.split(range(n_sales)))
    return ((np.flatnonzero(~rows), np.flatnonzero(rows)) for rows in held_out)


def label_sales(table: pd.DataFrame, y: np.ndarray | None) -> np.ndarray:
    """Label rows from 0 as they come, and alike where they repeat with their y."""
    keys = np.zeros(len(table), dtype=np.uint64)
    rows = np.arange(len(table))
    if y is not None:
        keys = pd.util.hash_array(np.asarray(y, dtype=float))
        rows = np.flatnonzero(pd.Series(keys).duplicated(keep=False))
    keys[rows] = mix(keys[rows], hash_rows(table.iloc[rows]))
    labels, distinct = pd.factorize(keys)
    are_copies = len(distinct) > 1 and len(table) <= _MAX_COPIES * len(distinct)
    return labels if are_copies else np.arange(len(table))


def fit_rows(
    estimator: BaseEstimator,
    X: TableLike,
    y: np.ndarray,
    rows: np.ndarray,
    params: Mapping[str, Any],
) -> BaseEstimator:
    """Fit a clone of an estimator on some of the rows."""
    if len(rows) == len(y) and (np.diff(rows) == 1).all():
        return clone(estimator).fit(X, y, **params)
    params = take_params(params, rows, len(y))
    return clone(estimator).fit(take_rows(X, rows), y[rows], **params)


def take_params(
    params: Mapping[str, Any], rows: np.ndarray, n_samples: int
) -> dict[str, Any]:
    """Select some rows of those parameters of ``fit`` that have a value for each."""
    return {
        name: take_rows(value, rows) if _is_per_row(value, n_samples) else value
        for name, value in params.items()
    }


def _is_per_row(value: Any, n_samples: int) -> bool:
    sized = isinstance(value, list) or bool(getattr(value, "shape", ()))
    return sized and count_rows(value) == n_samples


class MetaRegressor(MetaEstimatorMixin, RegressorMixin, BaseEstimator):
    """Base of the estimators that fit clones of a ``regressor`` on prices."""

    # They use the weights themselves, so a router need not be told to send them.
    __metadata_request__fit = {"sample_weight": True}

    _regressor_parameter = "regressor"

    def _default_regressor(self) -> BaseEstimator:
        raise NotImplementedError

    def _get_regressor(self) -> BaseEstimator:
        given = getattr(self, self._regressor_parameter)
        return self._default_regressor() if given is None else given

    def _has_splitter(self) -> bool:
        return hasattr(getattr(self, "cv", None), "split")

    def _route(
        self, sample_weight: ArrayLike | None, params: Mapping[str, Any]
    ) -> tuple[dict[str, Any], dict[str, Any]]:
        """Return the keyword arguments for the regressor's ``fit`` and for ``cv``."""
        regressor, params, split_params = self._get_regressor(), dict(params), {}
        if get_config()["enable_metadata_routing"]:
            if sample_weight is not None:
                params["sample_weight"] = sample_weight
            routed = process_routing(self, "fit", **params)
            if self._has_splitter():
                split_params = dict(routed.splitter.split)
            return dict(routed[self._regressor_parameter].fit), split_params
        if self._has_splitter() and "groups" in params:
            split_params["groups"] = params["groups"]
            if not _takes_groups(regressor):
                del params["groups"]
        if sample_weight is not None:
            params = weight_params(regressor, sample_weight) | params
        return params, split_params

    def get_metadata_routing(self) -> MetadataRouter:
        """Get the metadata routing of this object.

        Returns
        -------
        routing : MetadataRouter
            Routes the metadata of ``fit`` to the regressor, and to any splitter.
        """
        router = MetadataRouter(owner=type(self).__name__).add_self_request(self)
        router.add(
            **{self._regressor_parameter: self._get_regressor()},
            method_mapping=MethodMapping().add(caller="fit", callee="fit"),
        )
        if self._has_splitter():
            router.add(
                splitter=self.cv,
                method_mapping=MethodMapping().add(caller="fit", callee="split"),
            )
        return router

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        inner = get_tags(self._get_regressor())
        for tag in ("allow_nan", "categorical", "positive_only", "string"):
            setattr(tags.input_tags, tag, getattr(inner.input_tags, tag))
        tags.target_tags.positive_only = True
        return tags


def _takes_groups(estimator: Any) -> bool:
    """Return whether an estimator, or its splitter, uses ``groups``."""
    if not hasattr(estimator, "fit"):
        return False
    inner = getattr(estimator, "_regressor_parameter", "regressor")
    splitter = get_routing_for_object(getattr(estimator, "cv", None))
    return (
        has_fit_parameter(estimator, "groups")
        or bool(splitter.consumes("split", ["groups"]))
        or _takes_groups(getattr(estimator, inner, None))
    )
