"""Decide whether each column of text holds numbers, dates or text."""

from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from skhousing._utils.cells import Cells, is_blank, matches, name_rows
from skhousing._utils.dates import Dates, looks_like_dates
from skhousing._utils.threads import count_threads
from skhousing.io._numbers import Numbers, looks_like_numbers, read_plain
from skhousing.schema import holds_codes, is_mostly_readable, names

_SAMPLE = 2000
_DAY_ORDER_MEND = "Say which, with dayfirst=True or dayfirst=False."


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
    with ThreadPoolExecutor(count_threads(None)) as pool:
        columns = [column for _, column in text.items()]
        readers = list(pool.map(_reader, columns, map(kinds.get, text)))
    marks = set().union(
        *(r.marks() for r in readers if isinstance(r, Numbers | _Finished))
    )
    orders = set().union(*(r.orders() for r in readers if isinstance(r, Dates)))
    typed = Typed()
    for name, reader in zip(text, readers, strict=True):
        if isinstance(reader, _Finished):
            typed.columns[name] = reader.values
            continue
        cells = reader.cells
        if isinstance(reader, Dates):
            values = reader.read(dayfirst, orders, _DAY_ORDER_MEND)
        else:
            values, unit = reader.read(decimal, marks, separator)
            typed.units |= {name: unit} if unit else {}
            values = _narrow(values)
        typed.columns[name] = values[cells.codes]
        if (unread := pd.isna(values) & ~is_blank(cells.distinct)).any():
            kind = "dates" if isinstance(reader, Dates) else "numbers"
            typed.notes.append(
                f"Column {name!r} has cells that are not {kind}, such as "
                f"{cells.distinct[unread].iloc[0]!r}, so they are missing: "
                f"{name_rows(cells.rows[unread[cells.codes]])}."
            )
    return typed


@dataclass
class _Finished:
    """A column that needs nothing from the others, and any decimal mark it shows."""

    values: Any
    shown: set[str]

    def marks(self) -> set[str]:
        return self.shown


def _narrow(values: np.ndarray) -> np.ndarray:
    """Make whole numbers integers."""
    whole = (values[:100] % 1 == 0).all() and (values == values.round()).all()
    return values.astype(np.int64) if whole and np.abs(values).max() < 2**53 else values


def _reader(column: pd.Series, kind: str | None) -> Numbers | Dates | _Finished:
    """Return the reading that fits all but a few of a column's cells."""
    name = str(column.name)
    if kind is None and holds_codes(column):
        kind = "text"
    maybe_plain = kind == "number" or (kind is None and not names.is_date(name))
    if maybe_plain and (plain := read_plain(column)):
        return _Finished(_narrow(plain[0]) if plain[1] else plain[0], plain[1])
    cells = Cells.of(column)
    if kind == "number":
        return Numbers.of(cells)
    if kind == "date":
        return Dates.of(cells, is_dates=True)
    return (kind is None and _guess(cells)) or _Finished(_tidy_text(cells), set())


def _guess(cells: Cells) -> Numbers | Dates | None:
    name, written = cells.name, ~is_blank(cells.distinct)
    # A look at some values spares a column of addresses the slow patterns.
    sample = cells.distinct.iloc[:_SAMPLE][written[:_SAMPLE]]
    dated = names.is_date(name) or looks_like_dates(sample).sum() > len(sample) / 4
    if dated:
        dates = Dates.of(cells, is_dates=names.is_date(name))
        if is_mostly_readable(cells, dates.valid):
            return dates
    if looks_like_numbers(sample).sum() < len(sample) / 4:
        return None
    if matches(cells.distinct, r"0\d{2,}|\d{16,}").any() and not names.is_price(name):
        return None
    numbers = Numbers.of(cells)
    return numbers if is_mostly_readable(cells, numbers.valid) else None


def _tidy_text(cells: Cells) -> Any:
    """Give text that differs only in case or spacing its commonest spelling."""
    text = cells.distinct
    # A spreadsheet's way to keep zeros is ="007".
    if text.str.startswith('="').any():
        text = text.str.replace('^="(.*)"$', r"\1", regex=True)
    if (names.is_code(cells.name) or names.may_be_id(cells.name)) and text.str.endswith(
        ".0"
    ).any():
        text = text.str.replace(r"^(\d+)\.0$", r"\1", regex=True)
    # Values that hardly repeat, such as addresses, have no levels to merge.
    unique = len(text) == len(cells.codes) > _SAMPLE
    if not (unique or names.is_id(cells.name) or names.may_be_id(cells.name)):
        text = text.str.replace("[ \t\r\n\u00a0]{2,}|[\t\r\n\u00a0]", " ", regex=True)
        text = text.str.normalize("NFC")
        groups, keys = pd.factorize(
            text.str.normalize("NFKC").str.lower().str.rstrip(".")
        )
        if len(keys) < len(text):
            commonest_first = np.lexsort((-np.bincount(cells.codes), groups))
            leaders = commonest_first[
                np.unique(groups[commonest_first], return_index=True)[1]
            ]
            text = text.iloc[leaders[groups]].reset_index(drop=True)
    # The usual text dtype of this pandas, in which comparing with a gap is False.
    blank, text = is_blank(text), text.astype(str)
    text = text.mask(blank) if blank.any() else text
    return text.array if unique else text.array.take(cells.codes)
