"""What a column holds, and its values as numbers."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd
from pandas.api import types

from skhousing._utils.frames import by_column, find_columns
from skhousing._utils.validation import check_option, describe_rows

Kind = Literal["number", "date", "category"]

_NUMBERS = {"boolean", "decimal", "floating", "integer", "mixed-integer-float"}
_DATES = {"date", "datetime", "datetime64", "period"}


def column_kind(column: pd.Series) -> Kind:
    """Classify a column, looking at the values where the dtype is ``object``."""
    if isinstance(column.dtype, pd.CategoricalDtype):
        return "category"
    if column.dtype.kind in "biufm":
        return "number"
    if column.dtype.kind == "M":
        return "date"
    inferred = types.infer_dtype(column, skipna=True)
    if inferred in _NUMBERS:
        return "number"
    return "date" if inferred in _DATES else "category"


def column_kinds(
    table: pd.DataFrame, categorical_features: Any = "auto"
) -> dict[str, Kind]:
    """Classify every column. Text is always a category; the user may name more."""
    kinds = {name: column_kind(column) for name, column in table.items()}
    if not (isinstance(categorical_features, str) and categorical_features == "auto"):
        named = find_columns(categorical_features, list(kinds), "categorical_features")
        kinds.update(dict.fromkeys(named, "category"))
    return kinds


def read_directions(
    monotonic_cst: Any, names: Sequence[str], kinds: Mapping[str, str]
) -> dict[str, int]:
    """Resolve monotone constraints, a dict or one value for each column, to names."""
    if not isinstance(monotonic_cst, Mapping | None):
        if np.shape(monotonic_cst) != (len(names),):
            raise ValueError(
                "monotonic_cst must be a dict such as {'area': 1}, or have one value "
                f"for each of the {len(names)} columns."
            )
        monotonic_cst = dict(enumerate(monotonic_cst))
    directions = by_column(monotonic_cst, names, "monotonic_cst")
    for name, direction in directions.items():
        check_option(direction, f"monotonic_cst[{name!r}]", [-1, 0, 1])
        if direction and kinds.get(name, "category") == "category":
            raise ValueError(
                f"Column {name!r} is not a numeric feature, so it cannot be monotone."
            )
    return {name: int(direction) for name, direction in directions.items() if direction}


def to_numbers(column: pd.Series) -> np.ndarray:
    """Return floats, with NaN for gaps. The result may be a read-only view."""
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "biuf":
        values = column.to_numpy().astype(float, copy=False)
    elif column.dtype.kind == "m":
        values = (column / pd.Timedelta(days=1)).to_numpy(float, na_value=np.nan)
    else:
        numbers = pd.to_numeric(column.astype(object), errors="coerce")
        values = numbers.to_numpy(dtype=float, na_value=np.nan)
        _refuse_unread(column, np.isnan(values), "numbers", "Correct or blank them.")
    if np.isinf(values).any():
        raise ValueError(
            f"Column {column.name!r} contains infinity in "
            f"{describe_rows(np.isinf(values))}. Replace it with NaN or a number."
        )
    return values


def to_days(column: pd.Series) -> np.ndarray:
    """Return dates as days since 1970 by the local clock, with NaN for gaps."""
    if isinstance(column.dtype, pd.PeriodDtype):
        dates = column.dt.to_timestamp()
    elif isinstance(column.dtype, np.dtype) and column.dtype.kind == "M":
        dates = column
    elif column.dtype.kind == "M":
        dates = pd.to_datetime(column).dt.tz_localize(None)
    else:
        dates = _parse_dates(column)
    seconds = dates.to_numpy().astype("datetime64[s]")
    return (seconds - np.datetime64(0, "s")) / np.timedelta64(1, "D")


def _parse_dates(column: pd.Series) -> pd.Series:
    """Read year-first text, the only spelling that cannot be misread."""
    text = column.astype("string").str.strip().str.removesuffix(".0")
    # Registers that write dates as 20240131 write 0 for none.
    text = text.str.replace("^0+$", "", regex=True)
    local = text.str.replace(r"(:\d\d(?:\.\d+)?) ?[+-]\d\d:?\d\d$", r"\1", regex=True)
    local = local.where(local.str.match(r"\d{4}", na=False))
    dates = pd.to_datetime(local, format="ISO8601", errors="coerce", utc=True)
    mend = "Convert the column with pandas.to_datetime."
    _refuse_unread(text, dates.isna().to_numpy(), "year-first dates", mend)
    return dates.dt.tz_localize(None)


def from_days(days: np.ndarray) -> np.ndarray:
    """Invert :func:`to_days`."""
    return np.round(np.asarray(days) * 86_400).astype("datetime64[s]")


def to_floats(column: pd.Series, kind: str) -> np.ndarray:
    """Read a column as the kind, date or number, that it had in ``fit``."""
    return to_days(column) if kind == "date" else to_numbers(column)


def _refuse_unread(
    column: pd.Series, unread: np.ndarray, expected: str, mend: str
) -> None:
    if not unread.any():
        return
    written = column.astype("string").str.strip().fillna("") != ""
    unread = unread & written.to_numpy(dtype=bool)
    if unread.any():
        raise ValueError(
            f"Column {column.name!r} must hold {expected}, but has values such as "
            f"{column[unread].iloc[0]!r} in {describe_rows(unread)}. {mend}"
        )
