"""A column of text as its distinct values, so that each is read once."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

# "None" is not here: in a text column it is a level, as in "no garage".
_BLANK_SIGNS = ["", "-", "--", "–", "—", "?", ".", "\\n"]
_BLANKS = [*_BLANK_SIGNS, "na", "n/a", "n.a.", "#n/a", "nan", "null", "nat", "<na>"]
# Looking for repeats does not pay in a long column whose first rows have hardly any.
_LONG, _PROBE, _NEARLY_UNIQUE = 50_000, 10_000, 0.9
_FEW, _SHORT = 1000, 100  # values, and characters in each


@dataclass
class Cells:
    """Row ``rows[i]`` of the file holds ``distinct[codes[i]]``."""

    name: str
    distinct: pd.Series
    codes: np.ndarray
    rows: pd.Index
    was_stripped: bool = True  # or may have been, of spaces at its ends

    @classmethod
    def of(cls, column: pd.Series) -> Self:
        """Find a column's distinct values, unless it is long and they hardly repeat."""
        name, probe = str(column.name), column.iloc[:_PROBE]
        if len(column) > _LONG and probe.nunique() > _NEARLY_UNIQUE * _PROBE:
            values = column.str.strip().reset_index(drop=True)
            return cls(name, values, np.arange(len(column)), column.index)
        codes, distinct = pd.factorize(column)
        values = pd.Series(distinct).str.strip()
        return cls(name, values, codes, column.index, (values != distinct).any())

    def count(self, mask: np.ndarray) -> int:
        """Count the rows that hold the marked values."""
        return int(mask[self.codes].sum()) if mask.any() else 0

    def show(self, mask: np.ndarray) -> str:
        """Give the first marked value with its row."""
        first = np.argmax(mask[self.codes])
        return f"{self.distinct[self.codes[first]]!r} in row {self.rows[first]}"


def matches(text: pd.Series, pattern: str) -> np.ndarray:
    """Mark the values that match a pattern from end to end."""
    if len(text) <= _FEW and max(map(len, cells := text.tolist()), default=0) <= _SHORT:
        # Arrow would take longer to compile the pattern, which Python remembers.
        return np.array(list(map(re.compile(pattern, re.ASCII).fullmatch, cells)), bool)
    return text.str.contains(f"^(?:{pattern})$").to_numpy(bool)


def plain_digits(text: pd.Series) -> pd.Series:
    """Give the values that have full-width digits the usual digits and signs."""
    wide = matches(text, ".*[０-９].*")
    return text.mask(wide, text[wide].str.normalize("NFKC")) if wide.any() else text


def is_blank(text: pd.Series) -> np.ndarray:
    """Mark the usual ways of writing that there is no value."""
    blank = (text.str.len() <= max(map(len, _BLANKS))).to_numpy(bool, copy=True)
    if blank.any():
        blank[blank] = text[blank].str.lower().isin(_BLANKS)
    return blank


def name_rows(rows: Sequence[int], limit: int = 5) -> str:
    """List the first rows of the file."""
    more = f" and {len(rows) - limit:,} more" * (len(rows) > limit)
    return f"row{'s' * (len(rows) > 1)} {', '.join(map(str, rows[:limit]))}{more}"
