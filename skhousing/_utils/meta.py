"""What estimators that wrap a regressor have in common."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn import get_config
from sklearn.base import BaseEstimator, MetaEstimatorMixin, RegressorMixin, clone
from sklearn.model_selection import KFold, check_cv
from sklearn.pipeline import Pipeline
from sklearn.utils import Tags, get_tags
from sklearn.utils.metadata_routing import (
    MetadataRouter,
    MethodMapping,
    process_routing,
)
from sklearn.utils.validation import has_fit_parameter

from skhousing._utils.frames import TableLike, count_rows, take_rows


def weight_params(estimator: BaseEstimator, weights: ArrayLike) -> dict[str, Any]:
    """Address weights to an estimator, or to each pipeline step that takes them."""
    if isinstance(estimator, Pipeline):
        return {
            f"{name}__{key}": weights
            for name, step in estimator.steps
            if hasattr(step, "fit") and (step is estimator[-1] or _takes_weights(step))
            for key in weight_params(step, weights)
        }
    return {"sample_weight": weights}


def _takes_weights(step: BaseEstimator) -> bool:
    if isinstance(step, Pipeline):
        return _takes_weights(step[-1])
    return has_fit_parameter(step, "sample_weight")


def accept_weights(estimator: BaseEstimator) -> BaseEstimator:
    """Have a default step ask for weights, which users cannot do on its behalf."""
    if get_config()["enable_metadata_routing"]:
        estimator.set_fit_request(sample_weight=True)
    return estimator


def split_rows(
    cv: Any, X: TableLike, y: np.ndarray, random_state: Any
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Split by ``cv``. A number means shuffled folds, as sales often come sorted."""
    if isinstance(cv, int | np.integer):
        if len(y) < 2:
            raise ValueError("Cross-fitting needs two rows or more; got 1 sample.")
        cv = KFold(min(cv, len(y)), shuffle=True, random_state=random_state)
    return check_cv(cv).split(X, y)


class PriceMetaRegressor(MetaEstimatorMixin, RegressorMixin, BaseEstimator):
    """Base of the estimators that fit clones of their ``regressor`` on prices."""

    # They use the weights themselves, so a router need not be told to send them.
    __metadata_request__fit = {"sample_weight": True}

    regressor: BaseEstimator | None

    def _default_regressor(self) -> BaseEstimator:
        raise NotImplementedError

    def _get_regressor(self) -> BaseEstimator:
        return self._default_regressor() if self.regressor is None else self.regressor

    def _route(
        self, sample_weight: ArrayLike | None, params: Mapping[str, Any]
    ) -> dict[str, Any]:
        """Return the keyword arguments for the regressor's ``fit``."""
        routing = get_config()["enable_metadata_routing"]
        if sample_weight is not None and routing:
            params = {**params, "sample_weight": sample_weight}
        elif sample_weight is not None:
            params = {**weight_params(self._get_regressor(), sample_weight), **params}
        if routing:
            return dict(process_routing(self, "fit", **params).regressor.fit)
        return dict(params)

    def _fit_rows(
        self, X: TableLike, y: np.ndarray, rows: np.ndarray, params: Mapping[str, Any]
    ) -> BaseEstimator:
        """Fit a clone of the regressor on some of the rows."""
        params = {
            name: take_rows(value, rows) if _is_per_row(value, len(y)) else value
            for name, value in params.items()
        }
        return clone(self._get_regressor()).fit(take_rows(X, rows), y[rows], **params)

    def get_metadata_routing(self) -> MetadataRouter:
        """Get the metadata routing of this object.

        Returns
        -------
        routing : MetadataRouter
            Routes the metadata of ``fit`` to the regressor's ``fit``.
        """
        return (
            MetadataRouter(owner=type(self).__name__)
            .add_self_request(self)
            .add(
                regressor=self._get_regressor(),
                method_mapping=MethodMapping().add(caller="fit", callee="fit"),
            )
        )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        inner = get_tags(self._get_regressor())
        for tag in ("allow_nan", "categorical", "positive_only", "string"):
            setattr(tags.input_tags, tag, getattr(inner.input_tags, tag))
        tags.target_tags.positive_only = True
        return tags


def _is_per_row(value: Any, n_samples: int) -> bool:
    sized = isinstance(value, list) or bool(getattr(value, "shape", ()))
    return sized and count_rows(value) == n_samples
