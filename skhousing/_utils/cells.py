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
_FEW = 1000  # values, for which Arrow would take longer to compile a pattern
_MAX_MATCHED = 200  # characters; no number, date or code is longer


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
    """Mark the short values that match a pattern from end to end. Digits are ASCII."""
    if len(text) > _FEW and getattr(text.dtype, "storage", None) == "pyarrow":
        from pyarrow import array, compute

        cells = array(text.array)
        found = compute.match_substring_regex(cells, f"^(?:{pattern})$")
        short = compute.less_equal(compute.binary_length(cells), _MAX_MATCHED)
        return np.array(compute.and_(found, short).fill_null(False))
    # Python remembers a compiled pattern, but may take very long over a long value.
    fullmatch = re.compile(pattern, re.ASCII).fullmatch
    return np.array(
        [len(one) <= _MAX_MATCHED and fullmatch(one) for one in text.tolist()], bool
    )


def plain_digits(text: pd.Series) -> pd.Series:
    """Give the usual digits and signs to values with full-width or Eastern ones."""
    if not (other := matches(text, ".*[０-９٠-٩۰-۹०-९].*")).any():
        return text
    folded = text[other].str.normalize("NFKC")
    return text.mask(
        other, folded.str.replace(r"\d", lambda digit: str(int(digit[0])), regex=True)
    )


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
