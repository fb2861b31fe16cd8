"""Decide whether each column of text holds numbers, dates or text."""

import re
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from skhousing._utils import locales
from skhousing._utils.cells import Cells, is_blank, matches, name_rows
from skhousing._utils.dates import Dates, looks_like_dates
from skhousing._utils.frames import MAX_EXACT_INTEGER
from skhousing._utils.options import setting
from skhousing._utils.threads import count_threads
from skhousing.io._numbers import MarkClues, Numbers, read_plain
from skhousing.schema import holds_codes, is_mostly_readable, names

_SAMPLE = 2000
_MIN_READABLE = 0.25  # of a sample, for the whole column to be tried
_DAY_ORDERS = {"dmy": True, "mdy": False}
# What a spreadsheet makes of 7.83 and of 7.03, where a stop may part a date.
_MONTH_AND_YEAR, _DAY_AND_MONTH = (
    r"([^\d .-]{3,5})[.-](\d\d)",
    r"\d\d?[.-]([^\d .-]{3,5})",
)


@dataclass
class Hints:
    """What the user says of a file, and what an earlier file showed, by column."""

    kinds: Mapping[str, str]
    decimal: str | None
    dayfirst: bool | None
    separator: str | None
    formats: Mapping[str, str]
    units: Mapping[str, str]


@dataclass
class Typed:
    """Typed columns, how they were written, and warnings of what was not read."""

    columns: dict[str, Any] = field(default_factory=dict)
    units: dict[str, str] = field(default_factory=dict)
    formats: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


@dataclass
class _Finished:
    """A column that needs nothing from the others, and any decimal mark it shows."""

    values: Any
    shown: set[str]

    def marks(self) -> set[str]:
        return self.shown


def type_columns(text: pd.DataFrame, hints: Hints) -> Typed:
    """Read each column. What one column makes plain settles doubts in the others."""
    typed, notes = Typed(), {name: list[str]() for name in text}
    with ThreadPoolExecutor(count_threads(None)) as pool:
        readers = list(
            pool.map(lambda item: _reader(item[1], hints, notes[item[0]]), text.items())
        )
    marks = set().union(*(r.marks() for r in readers if not isinstance(r, Dates)))
    orders = set().union(*(r.orders() for r in readers if isinstance(r, Dates)))
    for name, reader in zip(text, readers, strict=True):
        typed.notes += notes[name]
        if isinstance(reader, _Finished):
            typed.columns[name], written = reader.values, _only(reader.shown)
        else:
            if isinstance(reader, Dates):
                values, written = _read_dates(reader, hints, orders)
            else:
                if unit := reader.find_unit(hints.units.get(name, "")):
                    typed.units[name] = unit
                inherited = _inherited(hints, name, {".", ","}, marks)
                clues = MarkClues(hints.decimal, marks, inherited, hints.separator)
                values = _narrow(reader.read(unit, clues))
                written = reader.mark or _only(reader.marks())
            typed.columns[name] = values[reader.cells.codes]
            typed.notes += _report_unread(reader, values)
        if written:
            typed.formats[name] = written
    return typed


def _only(options: set[Any]) -> Any:
    return next(iter(options)) if len(options) == 1 else None


def _inherited(hints: Hints, name: str, choices: set[str], in_file: set[Any]) -> Any:
    """Return how the earlier file wrote a column, unless this file shows its own way."""
    earlier = {hints.formats.get(name)} & choices or set(
        hints.formats.values()
    ) & choices
    # Where the earlier file had both ways, this one's other columns say nothing.
    uniform = len(set(hints.formats.values()) & choices) == 1
    return None if uniform and len(in_file) == 1 else _only(earlier)


def _read_dates(
    dates: Dates, hints: Hints, orders: set[bool]
) -> tuple[np.ndarray, str | None]:
    if inherited := _inherited(hints, dates.cells.name, set(_DAY_ORDERS), orders):
        orders = {_DAY_ORDERS[inherited]}
    mend = (
        f"Say which, with {setting('dayfirst', True)} or {setting('dayfirst', False)}."
    )
    values, dayfirst = (
        dates.read(hints.dayfirst, orders, mend),
        dates.find_order(hints.dayfirst, orders),
    )
    if dates.parts.empty or dayfirst is None:
        return values, "ymd" if dates.year_first else None
    return values, "dmy" if dayfirst else "mdy"


def _report_unread(reader: Numbers | Dates, values: np.ndarray) -> list[str]:
    cells, kind = reader.cells, "dates" if isinstance(reader, Dates) else "numbers"
    if not (unread := pd.isna(values) & ~is_blank(cells.distinct)).any():
        return []
    return [
        f"Column {cells.name!r} has cells that are not {kind}, such as "
        f"{cells.distinct[unread].iloc[0][:40]!r}, so they are missing: "
        f"{name_rows(cells.rows[unread[cells.codes]])}."
    ]


def _narrow(values: np.ndarray) -> np.ndarray:
    """Make whole numbers integers."""
    whole = (values[:100] % 1 == 0).all() and (values == values.round()).all()
    return (
        values.astype(np.int64)
        if whole and np.abs(values).max() < MAX_EXACT_INTEGER
        else values
    )


def _reader(
    column: pd.Series, hints: Hints, notes: list[str]
) -> Numbers | Dates | _Finished:
    """Return the reading that fits all but a few of a column's cells."""
    name = str(column.name)
    kind = hints.kinds.get(name) or ("text" if holds_codes(column) else None)
    maybe_plain = kind == "number" or (kind is None and not names.is_date(name))
    if maybe_plain and (plain := read_plain(column)):
        return _Finished(_narrow(plain[0]) if plain[1] else plain[0], plain[1])
    cells = Cells.of(column)
    # A look at some values spares a column of addresses the slow patterns.
    sample = cells.distinct.iloc[:_SAMPLE]
    sample = sample[~is_blank(sample)]
    is_date = kind == "date" or (kind is None and names.is_date(name))
    if is_date or (
        kind is None and looks_like_dates(sample).mean() > _MIN_READABLE
        if len(sample)
        else False
    ):
        year_first = (
            False
            if hints.dayfirst is not None
            else hints.formats.get(name) == "ymd" or None
        )
        dates = Dates.of(cells, is_date, year_first)
        if kind == "date" or is_mostly_readable(cells, dates.valid):
            return dates
    if kind == "number":
        return Numbers.of(_undo_dates(cells, notes)[0])
    numbers = kind is None and _guess_numbers(cells, sample, notes)
    return numbers or _Finished(_tidy_text(cells), set())


def _guess_numbers(cells: Cells, sample: pd.Series, notes: list[str]) -> Numbers | None:
    name = cells.name
    if Numbers.of(Cells.of(sample.rename(name))).valid.sum() < _MIN_READABLE * len(
        sample
    ):
        return None
    if matches(cells.distinct, r"0\d{2,}|\d{16,}").any() and not names.is_price(name):
        return None
    mended, lost = _undo_dates(cells, notes)
    numbers = Numbers.of(mended)
    stray = ~(numbers.valid | lost | is_blank(cells.distinct))
    # Beside "3 rooms" or "1Story", even a rare word is a level.
    is_level = (
        (numbers.labelled & numbers.valid).any()
        and stray.any()
        and not names.is_price(name)
    )
    if not is_level and is_mostly_readable(cells, numbers.valid | lost):
        return numbers
    if (
        numbers.marks()
        and cells.count(numbers.valid & ~numbers.labelled) > cells.count(stray) > 0
    ):
        notes.append(
            f"Column {name!r} is mostly numbers, but is read as text because of cells "
            f"such as {cells.show(stray)}."
        )
    return None


def _undo_dates(cells: Cells, notes: list[str]) -> tuple[Cells, np.ndarray]:
    """Turn "Jul.83" back into 7.83, and mark "07.Mar", which was either 7.3 or 7.03."""
    text, lost = cells.distinct, np.zeros(len(cells.distinct), dtype=bool)
    mended = {}
    if (fractions := text[matches(text, r"\d+[.,]\d+")]).empty:
        return cells, lost
    mark = "," if "," in fractions.iloc[0] else "."
    for position, cell in text[
        matches(text, r"\D{3,5}[.-]\d\d|\d\d?[.-]\D{3,5}")
    ].items():
        parts = re.fullmatch(_MONTH_AND_YEAR, cell) or re.fullmatch(
            _DAY_AND_MONTH, cell
        )
        if parts and (month := locales.months().get(locales.without_accents(parts[1]))):
            if parts.lastindex == 2:
                mended[position] = f"{month}{mark}{parts[2]}"
            else:
                lost[position] = True
    if not mended:
        return cells, lost
    changed = text.index.isin(list(mended))
    notes.append(
        f"Column {cells.name!r} has numbers that a spreadsheet turned into dates, such "
        f"as {cells.show(changed)}, which is read as {mended[min(mended)]}."
    )
    return replace(cells, distinct=text.mask(changed, pd.Series(mended))), lost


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
