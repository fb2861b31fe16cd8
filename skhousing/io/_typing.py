"""Decide whether each column of text holds numbers, dates or text."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from skhousing.io import _names
from skhousing.io._cells import Cells, is_blank, matches, name_rows
from skhousing.io._dates import Dates, looks_like_dates
from skhousing.io._numbers import Numbers, looks_like_numbers

_SAMPLE = 2000


@dataclass
class Typed:
    """Typed columns, their currencies and units, and notes on what was not read."""

    columns: dict[str, Any] = field(default_factory=dict)
    units: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def type_columns(
    text: pd.DataFrame,
    kinds: Mapping[str, str],
    decimal: str | None,
    dayfirst: bool | None,
    separator: str | None,
) -> Typed:
    """Read each column. What one column makes plain settles doubts in the others."""
    readers = [_reader(Cells.of(text[name]), kinds.get(name)) for name in text]
    marks = set().union(*(r.marks() for r in readers if isinstance(r, Numbers)))
    orders = set().union(*(r.orders() for r in readers if isinstance(r, Dates)))
    typed = Typed()
    for name, reader in zip(text, readers, strict=True):
        if isinstance(reader, Cells):
            typed.columns[name] = _tidy_text(reader)
            continue
        cells = reader.cells
        if isinstance(reader, Dates):
            values = reader.read(dayfirst, orders)
        else:
            values, unit = reader.read(decimal, marks, separator)
            typed.units |= {name: unit} if unit else {}
            if (values % 1 == 0).all() and np.abs(values).max() < 2**53:
                values = values.astype(np.int64)
        typed.columns[name] = values[cells.codes]
        if (unread := pd.isna(values) & ~is_blank(cells.distinct)).any():
            kind = "dates" if isinstance(reader, Dates) else "numbers"
            typed.notes.append(
                f"Column {name!r} has cells that are not {kind}, such as "
                f"{cells.distinct[unread].iloc[0]!r}, so they are missing: "
                f"{name_rows(cells.rows[unread[cells.codes]])}."
            )
    return typed


def _reader(cells: Cells, kind: str | None) -> Numbers | Dates | Cells:
    """Return the reading that fits all but a few of a column's cells."""
    if kind is not None:
        return {"number": Numbers.of, "date": lambda c: Dates.of(c, True)}.get(
            kind, lambda c: c
        )(cells)
    name, written = cells.name, ~is_blank(cells.distinct)
    if _names.is_code(name) and not _names.is_date(name) and not _names.is_price(name):
        return cells
    # A look at some values spares a column of addresses the slow patterns.
    sample = cells.distinct[written].iloc[:: 1 + written.sum() // _SAMPLE]
    dated = _names.is_date(name) or looks_like_dates(sample).sum() > len(sample) / 4
    if dated and _mostly((dates := Dates.of(cells)).valid, written, cells):
        return dates
    padded = matches(sample, r"0\d{2,}").any() and not _names.is_price(name)
    if padded or looks_like_numbers(sample).sum() < len(sample) / 4:
        return cells
    numbers = Numbers.of(cells)
    coded = matches(cells.distinct, r"0\d{2,}|\d{16,}").any() and not _names.is_price(
        name
    )
    return numbers if _mostly(numbers.valid, written, cells) and not coded else cells


def _mostly(valid: np.ndarray, written: np.ndarray, cells: Cells) -> bool:
    """Tell a few stray cells, or one word such as "POA" in many, from mixed text."""
    stray = written & ~valid
    if not stray.any():
        return True
    share = cells.count(stray) / cells.count(written)
    expected = _names.is_price(cells.name) or _names.is_date(cells.name)
    few_words = stray.sum() <= min(3, valid.sum() / 2)
    return bool(share <= (0.5 if few_words or expected else 0.1))


def _tidy_text(cells: Cells) -> Any:
    """Give text that differs only in case or spacing its commonest spelling."""
    text = cells.distinct
    # A spreadsheet's way to keep zeros is ="007".
    if text.str.startswith('="').any():
        text = text.str.replace('^="(.*)"$', r"\1", regex=True)
    if _names.is_code(cells.name) and text.str.endswith(".0").any():
        text = text.str.replace(r"^(\d+)\.0$", r"\1", regex=True)
    if not _names.is_id(cells.name):
        text = text.str.replace("[ \t\r\n\u00a0]{2,}|[\t\r\n\u00a0]", " ", regex=True)
        groups, keys = pd.factorize(text.str.lower())
        if len(keys) < len(text):
            commonest_first = np.lexsort((-np.bincount(cells.codes), groups))
            leaders = commonest_first[
                np.unique(groups[commonest_first], return_index=True)[1]
            ]
            text = text.iloc[leaders[groups]].reset_index(drop=True)
    # The usual text dtype of this pandas, in which comparing with a gap is False.
    text = text.astype(str).mask(is_blank(text))
    return text.array.take(cells.codes)
