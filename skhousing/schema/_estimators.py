"""How an estimator gets its schema, reads by it, and hands it to its parts."""

import warnings
from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, clone
from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted, validate_data

from skhousing._utils.columns import read_directions
from skhousing._utils.frames import (
    TableLike,
    as_table,
    check_table,
    default_names,
    has_names,
    like_input,
)
from skhousing._utils.validation import check_weights, is_auto
from skhousing._utils.wrappers import active_steps, fitted_parts
from skhousing.schema._infer import infer_schema
from skhousing.schema._schema import Schema

#: The parameters by which every estimator and function is told a column's role.
ROLE_PARAMETERS = (
    "date_column",
    "coordinate_columns",
    "coordinate_units",
    "id_column",
    "address_columns",
    "text_columns",
    "categorical_features",
)
# Parameters that hold an estimator to which its owner gives the table.
_WRAPPED = ("additive", "features", "regressor", "estimator")


def fit_schema(
    estimator: BaseEstimator, X: TableLike, sample_weight: ArrayLike | None = None
) -> pd.DataFrame:
    """Decide an estimator's schema at the start of ``fit``, and read X by it.

    It follows the role parameters and the ``schema`` of the estimator and of those that
    it wraps. It sets ``schema_``, ``column_roles_``, ``n_features_in_`` and, for a
    frame, ``feature_names_in_``.

    Parameters
    ----------
    estimator : estimator
        The estimator that is being fitted.
    X : array-like or DataFrame of shape (n_samples, n_features)
        The sales.
    sample_weight : array-like of shape (n_samples,), default=None
        Rows of zero weight have no say.

    Returns
    -------
    table : pandas.DataFrame
        From :meth:`Schema.read`.
    """
    table = as_table(X)
    settings = _settings(estimator, list(table))
    if isinstance(given := settings.get("schema"), Schema):
        given = settings["schema"] = given.drop(given.with_role("price"))
        X = given.align(X)
        table = given.cells(X)
    check_table(estimator, X, reset=True)
    weights = check_weights(sample_weight, len(table))
    # A column that must raise or lower the price is a feature, whatever it looks like.
    numeric = dict.fromkeys(table, "number")
    keep = read_directions(settings.pop("monotonic_cst", None), list(table), numeric)
    counted = table if weights.all() else table[weights > 0]
    estimator.schema_ = infer_schema(counted, keep=list(keep), **settings)
    estimator.column_roles_ = estimator.schema_.column_roles
    return estimator.schema_.read(table)


def align_homes(estimator: BaseEstimator, X: TableLike) -> TableLike:
    """Check X against a fitted estimator, and give it the columns of ``fit``.

    Parameters
    ----------
    estimator : estimator
        Fitted with :func:`fit_schema`.
    X : array-like or DataFrame of shape (n_samples, n_features)
        The homes.

    Returns
    -------
    X_aligned : array-like or DataFrame
        From :meth:`Schema.align`, for a wrapped model that takes the user's own cells.
    """
    check_is_fitted(estimator, "schema_")
    schema, names = estimator.schema_, list(estimator.schema_.columns)
    # Parts hand each other tables that are already aligned.
    if isinstance(X, pd.DataFrame) and len(X) and X.columns.tolist() == names:
        return X
    table, unnamed = as_table(X), names == default_names(len(names))
    if has_names(X) and (not unnamed or set(names) <= set(table)):
        return schema.align(X)
    if not unnamed or has_names(X) or table.shape[1] != len(names):
        # scikit-learn's own warning about names, and its error about their number.
        unchecked = X if has_names(X) else table.to_numpy()
        validate_data(estimator, unchecked, reset=False, skip_check_array=True)
    return table.to_numpy() if has_names(X) else X


def add_absent_columns(X: TableLike, schema: Schema) -> tuple[TableLike, list[str]]:
    """Give a frame of homes the columns that it lacks, blank, and warn of them.

    Parameters
    ----------
    X : array-like or DataFrame of shape (n_samples, n_features)
        The homes. An array is returned as it is.
    schema : Schema
        The schema of the sales.

    Returns
    -------
    X_complete : array-like or DataFrame
        In X's kind of container.
    absent : list of str
        The columns that describe a home, and that X did not have.
    """
    names = list(schema.columns)
    if not has_names(X) or names == default_names(len(names)):
        return X, []
    table = as_table(X)
    if not (absent := [name for name in schema.fact_columns if name not in table]):
        return X, []
    if not set(names) & set(table):
        raise ValueError(
            f"The homes have none of the sales' columns, such as {absent[:3]}. Name "
            "their columns as the sales do."
        )
    warnings.warn(
        f"The homes lack the column{'s' * (len(absent) > 1)} {absent}, so they are "
        "valued on the other facts.",
        UserWarning,
        stacklevel=3,
    )
    gaps = dict.fromkeys(absent, np.full(len(table), np.nan))
    return like_input(X, table, list(table), gaps), absent


def read_homes(estimator: BaseEstimator, X: TableLike) -> pd.DataFrame:
    """Check X against a fitted estimator, and read it by the estimator's schema.

    Parameters
    ----------
    estimator : estimator
        Fitted with :func:`fit_schema`.
    X : array-like or DataFrame of shape (n_samples, n_features)
        The homes.

    Returns
    -------
    table : pandas.DataFrame
        From :meth:`Schema.read`.
    """
    X = align_homes(estimator, X)
    return estimator.schema_.read(X)


def hand_down(schema: Schema, estimator: BaseEstimator) -> BaseEstimator:
    """Clone an estimator, and give it a schema so that it need not guess again.

    Parameters
    ----------
    schema : Schema
        The schema of the table that the estimator will be given.
    estimator : estimator
        Any estimator. In a pipeline only the first step sees that table.

    Returns
    -------
    clone : estimator
        With ``schema`` set wherever it takes column roles and has no schema yet.
    """
    estimator = part = clone(estimator)
    while part is not None and not isinstance(part, FrozenEstimator):
        params = part.get_params(deep=False)
        if isinstance(part, Pipeline):
            part = active_steps(part)[0]
        elif "schema" in params and "date_column" in params:
            if params["schema"] is None:
                part.set_params(schema=schema)
            break
        else:
            # A search hands X on whole. Other owners of an "estimator" may resample it.
            part = params.get("estimator" if "refit" in params else "regressor")
    return estimator


def takes_roles(model: Any) -> bool:
    """Return whether a model ends in an estimator with column roles.

    Parameters
    ----------
    model : estimator
        Fitted or not.

    Returns
    -------
    takes_roles : bool
        Whether it expects the user's whole table, with its date and id.
    """
    if isinstance(model, Pipeline):
        return takes_roles(model[-1])
    params = _parameters(model)
    wrapped = [params[name] for name in ("regressor", "estimator") if name in params]
    return "date_column" in params or any(map(takes_roles, wrapped))


def find_schema(model: Any, X: TableLike, **column_roles: Any) -> Schema:
    """Return the schema by which any model reads a table, or would read it.

    Parameters
    ----------
    model : estimator
        Fitted or not, and with or without column roles of its own.
    X : array-like or DataFrame of shape (n_samples, n_features)
        Sales or homes, as the model takes them.
    **column_roles : dict
        ``date_column`` and the other roles, which overrule the model's.

    Returns
    -------
    schema : Schema
        The model's ``schema_``, or else one inferred from X and the model's parameters.
    """
    check_role_names(column_roles)
    named = {key: value for key, value in column_roles.items() if not is_auto(value)}
    if (fitted := fitted_schema(model)) is not None:
        return infer_schema(X, schema=fitted, **named) if named else fitted
    return infer_schema(X, **named_roles(model, X) | named)


def named_roles(model: Any, X: TableLike) -> dict[str, Any]:
    """Collect the roles that a model, or anything that it wraps, was told.

    Parameters
    ----------
    model : estimator
        Fitted or not.
    X : array-like or DataFrame of shape (n_samples, n_features)
        Sales or homes, as the model takes them.

    Returns
    -------
    roles : dict
        Keyword arguments for :func:`infer_schema`, without those left "auto".
    """
    settings = _settings(model, list(as_table(X)))
    settings.pop("monotonic_cst", None)
    return settings


def check_role_names(keywords: Collection[str]) -> None:
    """Refuse keyword arguments that are not column roles, as Python would."""
    if unknown := [key for key in keywords if key not in (*ROLE_PARAMETERS, "schema")]:
        raise TypeError(
            f"Got an unexpected keyword argument {unknown[0]!r}. The column roles are "
            f"{', '.join(ROLE_PARAMETERS)}."
        )


def fitted_schema(model: Any) -> Schema | None:
    """Return the ``schema_`` by which a fitted model reads its input, if it has one."""
    parts = fitted_parts(model, transformed=False)
    found = (getattr(part, "schema_", None) for part in parts)
    return next((schema for schema in found if isinstance(schema, Schema)), None)


def _parameters(model: Any) -> dict[str, Any]:
    return model.get_params(deep=False) if hasattr(model, "get_params") else {}


def _settings(model: Any, columns: list[str]) -> dict[str, Any]:
    """Collect what a model, or anything that it wraps, was told about the columns."""
    if isinstance(model, FrozenEstimator):
        fitted = fitted_schema(model)
        return {"schema": fitted} if fitted else _settings(model.estimator, columns)
    settings: dict[str, Any] = {}
    if isinstance(model, Pipeline):
        first, *later = active_steps(model)
        for step in later:
            settings |= _only_names(_settings(step, columns), columns)
        return settings | _settings(first, columns)
    params = _parameters(model)
    for name in _WRAPPED:
        settings |= _settings(params[name], columns) if name in params else {}
    if getattr(model, "drops_columns", False):
        settings = _only_names(settings, columns)
    for name in ROLE_PARAMETERS:
        if not is_auto(params.get(name, "auto")):
            settings[name] = params[name]
    if isinstance(params.get("schema"), Schema) or "date_column" in params:
        optional = ("schema", "monotonic_cst")
        settings |= {n: params[n] for n in optional if params.get(n) is not None}
    return settings


def _only_names(settings: dict[str, Any], columns: list[str]) -> dict[str, Any]:
    """Keep what still holds once the columns have changed: not positions, nor None."""
    return {
        key: value
        for key, value in settings.items()
        if key == "coordinate_units"
        or (
            isinstance(value, str | list | tuple | dict | np.ndarray)
            and set([value] if isinstance(value, str) else value) <= set(columns)
        )
    }
