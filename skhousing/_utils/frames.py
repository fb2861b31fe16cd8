"""Tables in and out: pandas, polars or NumPy outside, one pandas view inside."""

from collections.abc import Iterator, Mapping, Sequence
from difflib import get_close_matches
from numbers import Integral
from typing import Any, TypeAlias

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils import Tags
from sklearn.utils.validation import check_array, check_is_fitted, validate_data

from skhousing._utils.options import option

#: A pandas or polars DataFrame, or anything that converts to a 2-D array.
TableLike: TypeAlias = Any
#: A column's name or position.
Column: TypeAlias = str | int

_BLOCK_ROWS = 50_000  # their neighbours take about 30 MB
_NAMES_SHOWN = 20
#: Above this, a float cannot hold every whole number.
MAX_EXACT_INTEGER = 2**53


def is_frame(X: TableLike) -> bool:
    """Return whether X is a data frame, of any library."""
    return nw.dependencies.is_into_dataframe(X)


def has_names(X: TableLike) -> bool:
    """Return whether X is a data frame whose columns are named with text."""
    if isinstance(X, pd.DataFrame):
        return X.columns.inferred_type == "string"
    return is_frame(X)


def column_names(X: TableLike) -> list[str]:
    """Name the columns of a frame, an array or a sparse matrix."""
    if has_names(X):
        return list(nw.from_native(X, eager_only=True).columns)
    return default_names(X.shape[1] if hasattr(X, "shape") else len(X[0]))


def default_names(n_columns: int) -> list[str]:
    """Name unnamed columns as scikit-learn does."""
    return [f"x{position}" for position in range(n_columns)]


def as_table(X: TableLike) -> pd.DataFrame:
    """View X as a pandas frame with text column names, indexed by position."""
    if isinstance(X, pd.DataFrame):
        table = X.copy(deep=False)
        table.index = pd.RangeIndex(len(table))
        if not has_names(X):
            table.columns = default_names(table.shape[1])
    elif is_frame(X):
        columns = nw.from_native(X, eager_only=True).iter_columns()
        table = pd.DataFrame({column.name: _to_numpy(column) for column in columns})
    else:
        # NumPy would turn the numbers of a mixed list into text.
        mixed = isinstance(X, list | tuple) and np.asarray(X).dtype.kind == "U"
        array = check_array(X, dtype=object if mixed else None, ensure_all_finite=False)
        table = pd.DataFrame(array, columns=default_names(array.shape[1]), copy=False)
    if table.columns.has_duplicates:
        repeated = table.columns[table.columns.duplicated()].unique().tolist()
        raise ValueError(f"Columns {repeated} appear more than once. Rename them.")
    if 0 in table.shape:
        raise ValueError(
            f"X has shape {table.shape}; at least one row and one column are required."
        )
    return table


def _to_numpy(column: nw.Series) -> np.ndarray:
    # With gaps, integers become floats, in which long ids lose their last digits.
    has_gaps = column.dtype.is_integer() and 0 < column.null_count() < len(column)
    if has_gaps and max(column.max(), -column.min()) > MAX_EXACT_INTEGER:
        return np.array(column.to_list(), dtype=object)
    if column.dtype == nw.Datetime:
        column = column.dt.replace_time_zone(None)
    return column.to_numpy()


def check_table(estimator: BaseEstimator, X: TableLike, *, reset: bool) -> pd.DataFrame:
    """Record or check a fitted estimator's input columns, and view X as a table."""
    if not reset:
        check_is_fitted(estimator)
    return check_columns(estimator, X, reset=reset)


def check_columns(
    estimator: BaseEstimator, X: TableLike, *, reset: bool
) -> pd.DataFrame:
    """Do as :func:`check_table` does, without checking that ``fit`` has finished."""
    table = as_table(X)
    checked = X if is_frame(X) else table.to_numpy()
    validate_data(estimator, checked, reset=reset, skip_check_array=True)
    table.columns = input_names(estimator)
    return table


def input_names(
    estimator: BaseEstimator, input_features: Sequence[str] | None = None
) -> list[str]:
    """Name a fitted estimator's input columns, checking any names given."""
    check_is_fitted(estimator, "n_features_in_")
    seen = getattr(estimator, "feature_names_in_", None)
    if input_features is None:
        return default_names(estimator.n_features_in_) if seen is None else list(seen)
    if seen is not None and list(seen) != list(input_features):
        raise ValueError("input_features is not equal to feature_names_in_.")
    if len(input_features) != estimator.n_features_in_:
        raise ValueError(
            "input_features should have length equal to number of features "
            f"({estimator.n_features_in_}), got {len(input_features)}."
        )
    return list(input_features)


def find_column(column: Column, names: Sequence[str], parameter: str) -> str:
    """Resolve a name or position to a name."""
    if isinstance(column, Integral) and not isinstance(column, bool):
        if not -len(names) <= int(column) < len(names):
            raise ValueError(
                f"{parameter} names position {column}, but X has {len(names)} "
                f"feature(s) (n_features={len(names)})."
            )
        return names[int(column)]
    if column not in names:
        lowered = {name.lower(): name for name in names}
        close = get_close_matches(str(column).lower(), lowered, n=1)
        more = "..." if len(names) > _NAMES_SHOWN else ""
        hint = (
            f"Did you mean {lowered[close[0]]!r}?"
            if close
            else f"The columns are {list(names)[:_NAMES_SHOWN]}{more}."
        )
        raise ValueError(
            f"{option(parameter)} names {column!r}, which is not a column. {hint}"
        )
    return str(column)


def find_columns(columns: Any, names: Sequence[str], parameter: str) -> list[str]:
    """Resolve one or several names or positions, or a mask, to distinct names."""
    if columns is None:
        return []
    columns = [columns] if isinstance(columns, str | Integral) else list(columns)
    if len(columns) == len(names) and np.asarray(columns).dtype == bool:
        columns = np.flatnonzero(columns)
    return list(dict.fromkeys(find_column(c, names, parameter) for c in columns))


def by_column(mapping: Any, names: Sequence[str], parameter: str) -> dict[str, Any]:
    """Resolve the keys of a dict, names or positions, to names."""
    if not isinstance(mapping, Mapping | None):
        raise TypeError(f"{parameter} must be a dict by column, got {mapping!r}.")
    items = (mapping or {}).items()
    return {find_column(key, names, parameter): value for key, value in items}


def check_new_names(new: Sequence[str], kept: Sequence[str]) -> None:
    """Refuse to overwrite a column of the user's."""
    if clashes := [name for name in new if name in kept]:
        raise ValueError(
            f"X already has a column named {clashes[0]!r}, which this step adds. "
            "Rename or drop it."
        )


def like_input(
    X: TableLike,
    table: pd.DataFrame,
    keep: Sequence[str],
    new: Mapping[str, np.ndarray] | None = None,
) -> TableLike:
    """Return the kept columns of X, then new ones, in X's kind of container.

    A new column whose name is in ``keep`` takes that place, whether or not X has it.
    """
    new = new or {}
    if is_frame(X) and not isinstance(X, pd.DataFrame):
        frame = nw.from_native(X, eager_only=True)
        frame = frame.rename(dict(zip(frame.columns, table.columns, strict=True)))
        added = [
            nw.new_series(name, values, backend=frame.implementation)
            for name, values in new.items()
        ]
        order = list(dict.fromkeys([*keep, *new]))
        return frame.with_columns(*added).select(order).to_native()
    result = table.reindex(columns=list(keep)).assign(**new)
    if isinstance(X, pd.DataFrame):
        return result.set_axis(X.index)
    return result.infer_objects().to_numpy(copy=True)


def replace_columns(X: TableLike, table: pd.DataFrame) -> TableLike:
    """Return a table made from the rows of X, in X's kind of container."""
    if isinstance(X, pd.DataFrame):
        table.index = X.index
        return table
    if not is_frame(X):
        return table.to_numpy()
    columns = {name: column.to_numpy() for name, column in table.items()}
    return nw.from_dict(columns, backend=nw.get_native_namespace(X)).to_native()


def in_blocks(table: pd.DataFrame) -> Iterator[pd.DataFrame]:
    """Cut a table into runs of rows, each indexed by position, to bound the memory."""
    if len(table) <= _BLOCK_ROWS:
        yield table
        return
    for start in range(0, len(table), _BLOCK_ROWS):
        yield table.iloc[start : start + _BLOCK_ROWS].reset_index(drop=True)


def to_container(table: pd.DataFrame, like: TableLike) -> TableLike:
    """Return a table with the columns of ``like``, in its kind of container."""
    if isinstance(like, pd.DataFrame):
        return table.set_axis(like.columns, axis=1)
    if not is_frame(like):
        return table.to_numpy()
    original = nw.from_native(like, eager_only=True)
    columns = {name: _plain_values(column) for name, column in table.items()}
    made = nw.from_dict(columns, backend=original.implementation)
    # Whole numbers are left alone, as a mix with another table may have gaps.
    casts = [
        nw.col(name).cast(dtype)
        for name, dtype in original.schema.items()
        if dtype in (nw.Categorical, nw.Enum, nw.Date, nw.String)
    ]
    return made.with_columns(*casts).to_native()


def _plain_values(column: pd.Series) -> Any:
    if column.dtype.kind == "M":
        return column.to_numpy("datetime64[us]")
    if column.dtype.kind in "biuf":
        return column.to_numpy()
    return column.to_numpy(dtype=object, na_value=None).tolist()


def index_of(X: TableLike) -> pd.Index | None:
    """Give the row labels that a table of results should carry."""
    return X.index if isinstance(X, pd.DataFrame) else None


def take_rows(X: Any, rows: np.ndarray) -> Any:
    """Select rows by position from a frame, an array, a sparse matrix or None."""
    if X is None:
        return None
    if isinstance(X, pd.DataFrame | pd.Series):
        return X.iloc[rows]
    if is_frame(X):
        return nw.from_native(X, eager_only=True)[rows].to_native()
    if isinstance(X, list | tuple):
        return [X[row] for row in rows]
    return X.tocsr()[rows] if hasattr(X, "tocsr") else np.asarray(X)[rows]


def count_rows(X: TableLike) -> int:
    """Count the rows of a frame, an array or a sparse matrix."""
    return X.shape[0] if hasattr(X, "shape") else len(np.asarray(X, dtype=object))


class RawTableMixin:
    """Tags for an estimator that takes text and gaps."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()  # type: ignore[misc]
        tags.input_tags.allow_nan = True
        tags.input_tags.string = True
        if tags.transformer_tags is not None:
            tags.transformer_tags.preserves_dtype = []
        return tags
