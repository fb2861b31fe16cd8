"""Split any model's predictions by column, exactly where its parts allow."""

from collections.abc import Sequence
from itertools import accumulate
from typing import Any

from skhousing._utils.frames import TableLike, column_names, default_names, has_names
from skhousing._utils.wrappers import strip_wrappers
from skhousing.base._contributions import Contributions
from skhousing.base._models import unwrap
from skhousing.base._protocols import SupportsContributions, SupportsTracing, supports
from skhousing.base._shapley import shapley_contributions


def predict_contributions(
    model: Any,
    X: TableLike,
    *,
    background: TableLike | None = None,
    together: Sequence[str] = (),
) -> Contributions:
    """Split any model's predictions by the columns of X.

    The split is exact if the model has :class:`SupportsContributions` and, in a
    pipeline, every step's outputs can be traced to its inputs. Otherwise it is
    estimated by shap, from the ``diagnostics`` extra.

    Parameters
    ----------
    model : estimator
        A fitted regressor.
    X : array-like or DataFrame of shape (n_samples, n_features)
        Its input.
    background : array-like or DataFrame, default=None
        For shap only: the rows to compare with. None means X itself.
    together : list of str, default=()
        For shap only: columns that make sense only together, such as coordinates.
        Their joint effect is credited to the first.

    Returns
    -------
    contributions : Contributions
        On the scale of ``model.predict``.

    See Also
    --------
    skhousing.inspection.explain_prices : The same, checked and laid out for a valuer.
    """
    steps, estimator = strip_wrappers(model)
    if supports(estimator, SupportsContributions):
        tables = _inputs(steps, X)
        if all(map(_is_traceable, steps, tables, tables[1:])):
            if background is not None:
                background = unwrap(model, background)[1]
            found = estimator.predict_contributions(
                tables[-1], background=background, together=together
            )
            found = _named_as(tables[-1], estimator, found)
            if steps:
                found = _named_as_outputs(steps[-1], tables[-2], tables[-1], found)
            return _trace(steps, tables, found)
    return shapley_contributions(model, X, background, together)


def trace_contributions(
    transformer: Any, X: TableLike, contributions: Contributions
) -> Contributions:
    """Credit the effects of a transformer's outputs to the columns of X.

    Parameters
    ----------
    transformer : transformer
        Fitted. It may be a pipeline of transformers.
    X : array-like or DataFrame of shape (n_samples, n_features)
        Its input.
    contributions : Contributions
        By the names of its outputs.

    Returns
    -------
    contributions : Contributions
        By column of X. An output that cannot be traced keeps its own name.
    """
    earlier, last = strip_wrappers(transformer)
    return _trace([*earlier, last], _inputs(earlier, X), contributions)


def _inputs(steps: Sequence[Any], X: TableLike) -> list[TableLike]:
    """Return X, and what each step makes of it in turn."""
    return list(accumulate(steps, lambda table, step: step.transform(table), initial=X))


def _trace(
    steps: Sequence[Any], tables: Sequence[TableLike], found: Contributions
) -> Contributions:
    for i, step in reversed(list(enumerate(steps))):
        if supports(step, SupportsTracing):
            found = step.trace_contributions(tables[i], found)
            found = _named_as(tables[i], step, found)
        else:
            found = found.rename(_sources(list(found.values), column_names(tables[i])))
        if i > 0:
            found = _named_as_outputs(steps[i - 1], tables[i - 1], tables[i], found)
    return found


def output_names(
    step: Any, input_names: Sequence[str], output: TableLike
) -> list[str] | None:
    """Name the columns that a transformer gave.

    Parameters
    ----------
    step : transformer
        It is fitted.
    input_names : sequence of str
        The names of the columns that it was given.
    output : array-like or DataFrame
        What it made of them.

    Returns
    -------
    names : list of str or None
        None if neither the output nor the step has any.
    """
    if has_names(output):
        return column_names(output)
    try:
        return list(step.get_feature_names_out(input_names))
    except AttributeError:  # The step has no such method, or a part of it has none.
        return None


def _output_names(step: Any, X: TableLike, output: TableLike) -> list[str] | None:
    names = column_names(X)
    return names if output is X else output_names(step, names, output)


def _sources(outputs: Sequence[str], inputs: Sequence[str]) -> dict[str, str]:
    """Match outputs to the inputs of the same name, ignoring a step's prefix."""
    found = {name: name.partition("__")[2] for name in outputs}
    found |= {name: name for name in outputs if name in inputs}
    return {output: source for output, source in found.items() if source in inputs}


def _is_traceable(step: Any, X: TableLike, output: TableLike) -> bool:
    if (names := _output_names(step, X, output)) is None:
        return False
    matched = _sources(names, column_names(X))
    return supports(step, SupportsTracing) or len(matched) == len(names)


def _named_as_outputs(
    step: Any, X: TableLike, output: TableLike, found: Contributions
) -> Contributions:
    """Rename the columns of a step's output array by ``get_feature_names_out``."""
    names = _output_names(step, X, output) or column_names(output)
    return found.rename(dict(zip(column_names(output), names, strict=True)))


def _named_as(X: TableLike, estimator: Any, found: Contributions) -> Contributions:
    """Use X's names, where only one of X and the estimator's training input had any."""
    names, seen = column_names(X), getattr(estimator, "feature_names_in_", None)
    if has_names(X) == (seen is not None):
        return found
    own = default_names(len(names)) if seen is None else seen
    return found.rename(dict(zip(own, names, strict=True)))
