"""Look inside pipelines, searches and other estimators that wrap one."""

from collections.abc import Iterator
from typing import Any

from sklearn.base import BaseEstimator
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline


def active_steps(pipeline: Pipeline) -> list[Any]:
    """List a pipeline's estimators, without its "passthrough" steps."""
    return [step for _, step in pipeline.steps if hasattr(step, "fit")]


def strip_wrappers(model: Any) -> tuple[list[Any], Any]:
    """Return the transformers that X passes through, and the estimator at the end."""
    if isinstance(model, FrozenEstimator):
        return strip_wrappers(model.estimator)
    if hasattr(model, "best_estimator_"):
        return strip_wrappers(model.best_estimator_)
    if not isinstance(model, Pipeline):
        return [], model
    steps = [strip_wrappers(step) for step in active_steps(model)]
    *transformers, final = [one for before, last in steps for one in (*before, last)]
    return transformers, final


def fitted_parts(model: Any, *, transformed: bool = True) -> Iterator[Any]:
    """Yield a model and the fitted estimators inside it, the outermost first.

    ``transformed=False`` leaves out those that come after a step of a pipeline.
    """
    transformers, final = strip_wrappers(model)
    steps = [final, *transformers] if transformed else [*transformers, final][:1]
    for step in steps:
        yield step
        for name, part in getattr(step, "__dict__", {}).items():
            if name.endswith("_") and isinstance(part, BaseEstimator):
                yield from fitted_parts(part, transformed=transformed)


def is_frozen(model: Any) -> bool:
    """Return whether ``fit`` leaves a model as it is."""
    if isinstance(model, Pipeline):
        return all(is_frozen(step) for step in active_steps(model))
    return isinstance(model, FrozenEstimator)


def mentioned_strings(value: Any) -> set[str]:
    """Collect the text in an estimator's parameters, such as names of columns."""
    if isinstance(value, str):
        return {value}
    if isinstance(value, BaseEstimator):
        value = list(value.get_params(deep=False).values())
    elif isinstance(value, dict):
        value = list(value.items())
    if not isinstance(value, list | tuple):
        return set()
    return set().union(*map(mentioned_strings, value))
