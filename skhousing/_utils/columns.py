"""How a column is stored, and its values as numbers."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd
from pandas.api import types

from skhousing._utils.dates import parse_dates
from skhousing._utils.frames import by_column
from skhousing._utils.validation import check_option, describe_rows

Kind = Literal["number", "date", "category", "text"]

_NUMBERS = {"boolean", "decimal", "floating", "integer", "mixed-integer-float"}
_DATES = {"date", "datetime", "datetime64", "period"}
#: What booleans become when a column is converted to text, as Dask does to objects.
BOOLEANS = {"False": 0.0, "True": 1.0}


def stored_kind(column: pd.Series) -> Kind:
    """Classify a column by the types of its cells. Text is always a category."""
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
        if direction and kinds.get(name) not in ("number", "date"):
            raise ValueError(
                f"Column {name!r} is not a numeric feature, so it cannot be monotone."
            )
    return {name: int(direction) for name, direction in directions.items() if direction}


def parse_numbers(column: pd.Series) -> np.ndarray:
    """Return the cells as floats, or NaN where they are not numbers."""
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "biuf":
        return column.to_numpy(float, copy=True)
    cells = column.astype(object)
    numbers = pd.to_numeric(cells, errors="coerce")
    values = numbers.to_numpy(dtype=float, na_value=np.nan, copy=True)
    if (unread := np.isnan(values)).any():
        values[unread] = [BOOLEANS.get(str(cell), np.nan) for cell in cells[unread]]
    return values


def to_numbers(column: pd.Series) -> np.ndarray:
    """Return floats, with NaN for gaps. The result may be a read-only view."""
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "biuf":
        values = column.to_numpy().astype(float, copy=False)
    elif column.dtype.kind == "m":
        values = (column / pd.Timedelta(days=1)).to_numpy(float, na_value=np.nan)
    else:
        values = parse_numbers(column)
        _refuse_unread(column, np.isnan(values), "numbers", "Correct or blank them.")
    if np.isinf(values).any():
        raise ValueError(
            f"Column {column.name!r} contains infinity in "
            f"{describe_rows(np.isinf(values))}. Replace it with NaN or a number."
        )
    return values


def to_days(column: pd.Series, dayfirst: bool | None = None) -> np.ndarray:
    """Return dates as days since 1970 by the local clock, with NaN for gaps."""
    if isinstance(column.dtype, pd.PeriodDtype):
        dates = column.dt.to_timestamp()
    elif isinstance(column.dtype, np.dtype) and column.dtype.kind == "M":
        dates = column
    elif column.dtype.kind == "M":
        dates = pd.to_datetime(column).dt.tz_localize(None)
    else:
        dates, unread = parse_dates(column, dayfirst)
        _refuse_unread(column, unread, "dates", "Write them as 2024-01-31.")
    seconds = dates.to_numpy().astype("datetime64[s]")
    return (seconds - np.datetime64(0, "s")) / np.timedelta64(1, "D")


def from_days(days: np.ndarray) -> np.ndarray:
    """Invert :func:`to_days`."""
    return np.round(np.asarray(days) * 86_400).astype("datetime64[s]")


def to_floats(column: pd.Series, kind: str) -> np.ndarray:
    """Read a column as the kind, date or number, that it had in ``fit``."""
    return to_days(column) if kind == "date" else to_numbers(column)


def to_float32(values: np.ndarray) -> np.ndarray:
    """Convert to single precision, without letting a huge value become infinite."""
    largest = float(np.finfo(np.float32).max)
    return values.clip(-largest, largest).astype(np.float32)


def as_text(column: pd.Series) -> pd.Series:
    """Return each cell as text without spaces at its ends, and "" for a gap."""
    if holds_lists(column):
        column = column.map(lambda cell: ", ".join(map(str, cell)), na_action="ignore")
    return column.astype("string").str.strip().fillna("")


def _refuse_unread(
    column: pd.Series, unread: np.ndarray, expected: str, mend: str
) -> None:
    if not unread.any():
        return
    unread = unread & (as_text(column) != "").to_numpy(dtype=bool)
    if not unread.any():
        return
    refuse_containers(column)
    raise ValueError(
        f"Column {column.name!r} must hold {expected}, but has values such as "
        f"{column[unread].iloc[0]!r} in {describe_rows(unread)}. {mend}"
    )


def find_containers(column: pd.Series) -> np.ndarray:
    """Mark the cells that hold a list, a dict or the like."""
    if column.dtype != object or types.infer_dtype(column) == "string":
        return np.zeros(len(column), dtype=bool)
    return ~column.map(types.is_scalar).to_numpy(bool)


def holds_lists(column: pd.Series) -> bool:
    """Return whether each cell that is not a gap is a list, as of a home's features."""
    if column.dtype != object or not len(cells := column.dropna()):
        return False
    return all(isinstance(cell, list | tuple | set | np.ndarray) for cell in cells)


def refuse_containers(column: pd.Series) -> None:
    """Raise if any cell is not a single value."""
    if (rows := find_containers(column)).any():
        raise TypeError(
            f"Column {column.name!r} holds a {type(column[rows].iloc[0]).__name__} in "
            f"{describe_rows(rows)}. Each cell of the X argument must be a string, a "
            "number or a date."
        )
