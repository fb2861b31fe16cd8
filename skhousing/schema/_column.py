"""What is known of one column, and its cells as numbers or dates."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from skhousing._utils.columns import (
    Kind,
    as_text,
    from_days,
    parse_numbers,
    stored_kind,
    to_days,
    to_numbers,
)
from skhousing._utils.dates import parse_dates
from skhousing._utils.options import option
from skhousing._utils.validation import describe_rows
from skhousing.schema.numerals import convert, fold, read_quantity


@dataclass(frozen=True)
class ColumnInfo:
    """One column of a :class:`Schema`.

    Attributes
    ----------
    kind : {"number", "date", "category", "text"}
        What its values are. Text is too varied to serve as levels.
    reason : str
        Why it has its role or, for a feature, its kind.
    role : str
        "feature", "date" (or "year" and "month"), "north", "east", "address", "text",
        "id", "price" or "unused".
    placeholders : tuple of str or None
        For numbers or dates written as text, the other cells that were among them,
        such as "unknown". These are read as gaps.
    dayfirst : bool or None
        Whether 01/02/2024 is in February, where the dates were written so.
    unit : str or None
        For numbers that are written with a unit or with marks, such as "1,250 sq ft",
        the unit in which they are read, or "".
    decimal : str
        Their decimal mark.
    """

    kind: Kind
    reason: str
    role: str = "feature"
    placeholders: tuple[str, ...] | None = None
    dayfirst: bool | None = None
    unit: str | None = None
    decimal: str = "."

    def is_read(self, dtype: Any) -> bool:
        """Return whether a dtype needs no converting to this kind."""
        stored = "iufb" if self.kind == "number" else "M"
        return self.kind in ("category", "text") or dtype.kind in stored

    def read(self, column: pd.Series) -> pd.Series:
        """Return a column as numbers or dates, if that is its kind."""
        if self.is_read(column.dtype):
            return column
        if self.unit is not None and stored_kind(column) == "category":
            column = self._read_quantities(column, self.unit)
        if self.placeholders is not None and stored_kind(column) == "category":
            column = column.mask(self._find_placeholders(column))
        values: Any
        if self.kind == "number":
            values = to_numbers(column)
        else:
            values = from_days(to_days(column, self.dayfirst))
        return pd.Series(values, index=column.index, name=column.name)

    def coerce(self, column: pd.Series) -> pd.Series:
        """Return :meth:`read` of a column, with a gap for each unreadable cell."""
        if self.kind == "number":
            if self.unit is not None and stored_kind(column) == "category":
                column = self._read_quantities(column, self.unit)
            return self.read(column.where(np.isfinite(parse_numbers(column))))
        if self.kind == "date" and stored_kind(column) != "date":
            return self.read(column.mask(parse_dates(column, self.dayfirst)[1]))
        return self.read(column)

    def _read_quantities(self, column: pd.Series, unit: str) -> pd.Series:
        """Put numbers in place of the cells that are quantities in the unit."""
        codes, distinct = pd.factorize(as_text(column))
        found = (read_quantity(fold(cell), self.decimal) for cell in distinct)
        values = np.array([convert(one, unit) if one else np.nan for one in found])
        cells = column.astype(object)
        is_text = cells.map(lambda cell: isinstance(cell, str)).to_numpy(bool)
        return cells.mask(is_text & ~np.isnan(values[codes]), values[codes])

    def _find_placeholders(self, column: pd.Series) -> np.ndarray:
        text, known = as_text(column), ["", *(self.placeholders or ())]
        if self.kind == "number":
            unread = np.isnan(parse_numbers(column))
        else:
            unread = parse_dates(column, self.dayfirst)[1]
        seen = text.isin(known).to_numpy(bool)
        new = unread & ~seen
        # "80 x 20" is a value that was not understood, and so an error, unless the
        # column is known to hold such cells.
        if not any(character.isdigit() for character in "".join(known)):
            new &= ~text.str.contains(r"\d").to_numpy(bool)
        if new.any():
            warn_of_placeholders(column, self.kind, new)
        return seen | new


def warn_of_placeholders(column: pd.Series, kind: str, rows: np.ndarray) -> None:
    """Say which cells of a column of numbers or dates are read as gaps."""
    warnings.warn(
        f"Column {column.name!r} holds {kind}s, apart from cells such as "
        f"{column[rows].iloc[0]!r} in {describe_rows(rows)}, which are read as gaps. "
        f"If it is a category, name it in {option('categorical_features')}.",
        UserWarning,
        stacklevel=2,
    )
