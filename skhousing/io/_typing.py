"""Decide whether each column of text holds numbers, dates or text."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from skhousing._utils.cells import Cells, is_blank, matches, name_rows
from skhousing._utils.dates import DAY_ORDERS, Dates, looks_like_dates
from skhousing._utils.frames import MAX_EXACT_INTEGER
from skhousing._utils.options import setting
from skhousing._utils.threads import map_in_threads
from skhousing._utils.worded_dates import undo_dates
from skhousing.io._plain import read_plain
from skhousing.schema import holds_codes, is_mostly_readable, levels, names
from skhousing.schema.amounts import MarkClues, Numbers

_SAMPLE = 2000
_MIN_READABLE = 0.25  # of a sample, for the whole column to be tried
_GROUPED, _MOST = "[1-9][0-9]{0,2}(?:[, \u00a0\u202f][0-9]{3})+", 0.5  # as in 98,100
_MAX_LEVELS = 20


@dataclass
class Hints:
    """What the user says of a file, and what an earlier file showed, by column."""

    kinds: Mapping[str, str]
    formats: Mapping[str, str]
    units: Mapping[str, str]
    decimal: str | None
    dayfirst: bool | None
    separator: str | None

    def year_first(self, name: str) -> bool | None:
        """Return whether 21.03.20 is in 2021, if the user or the earlier file says."""
        if self.dayfirst is not None or self.formats.get(name) in DAY_ORDERS:
            return False
        return True if self.formats.get(name) == "ymd" else None

    def inherited(self, name: str, choices: set[str], in_file: set[Any]) -> Any:
        """Return a column's earlier format, unless this file shows a way of its own."""
        earlier = choices.intersection(self.formats.values())
        if len(earlier) == 1:
            return None if len(in_file) == 1 else earlier.pop()
        return self.formats[name] if self.formats.get(name) in choices else None


@dataclass
class Column:
    """A column's values, or its reader until the other columns have had their say."""

    values: Any = None
    reader: Numbers | Dates | None = None
    format: str | None = None  # a decimal mark, or an order such as "dmy"
    unit: str = ""
    notes: list[str] = field(default_factory=list)


def type_columns(text: pd.DataFrame, hints: Hints) -> dict[str, Column]:
    """Read each column. What one column makes plain settles doubts in the others."""
    found = map_in_threads(lambda name: _examine(text[name], hints), text)
    marks, orders = {one.format for one in found if one.format}, set()
    for one in found:
        if isinstance(one.reader, Numbers):
            marks |= one.reader.marks()
        elif one.reader and one.reader.year_first is False:
            orders |= one.reader.orders()
    for one in found:
        if isinstance(one.reader, Dates):
            _read_dates(one, one.reader, hints, orders)
        elif one.reader:
            _read_numbers(one, one.reader, hints, marks)
    return dict(zip(text, found, strict=True))


def _read_dates(column: Column, dates: Dates, hints: Hints, orders: set[bool]) -> None:
    if inherited := hints.inherited(dates.cells.name, set(DAY_ORDERS), orders):
        orders = {DAY_ORDERS[inherited]}
    either = " or ".join(setting("dayfirst", value) for value in (True, False))
    values = dates.read(hints.dayfirst, orders, f"Say which, with {either}.")
    dayfirst = dates.find_order(hints.dayfirst, orders)
    if dates.year_first:
        column.format = "ymd"
    elif len(dates.parts) and dayfirst is not None:
        column.format = "dmy" if dayfirst else "mdy"
    _finish(column, dates.cells, values, "dates")


def _read_numbers(
    column: Column, numbers: Numbers, hints: Hints, marks: set[str]
) -> None:
    name = numbers.cells.name
    inherited = hints.inherited(name, {".", ","}, marks)
    clues = MarkClues(hints.decimal, marks, inherited, hints.separator)
    column.unit = numbers.find_unit(hints.units.get(name, ""))
    values, column.format = numbers.read(column.unit, clues)
    _finish(column, numbers.cells, _narrow(values), "numbers")


def _finish(column: Column, cells: Cells, values: np.ndarray, kind: str) -> None:
    column.values = values[cells.codes]
    if (unread := pd.isna(values) & ~is_blank(cells.distinct)).any():
        column.notes.append(
            f"Column {cells.name!r} has cells that are not {kind}, such as "
            f"{cells.distinct[unread].iloc[0][:40]!r}, so they are missing: "
            f"{name_rows(cells.rows[unread[cells.codes]])}."
        )


def _narrow(values: np.ndarray) -> np.ndarray:
    """Make whole numbers integers."""
    if (values[:_SAMPLE] % 1 != 0).any() or not values.max() < MAX_EXACT_INTEGER:
        return values
    with np.errstate(invalid="ignore"):
        whole = values.astype(np.int64)
    return whole if np.array_equal(whole, values) else values


def _examine(text: pd.Series, hints: Hints) -> Column:
    """Find the reading that fits all but a few of a column's cells."""
    name = str(text.name)
    kind = hints.kinds.get(name) or ("text" if holds_codes(text) else None)
    is_date = kind == "date" or (kind is None and names.is_date(name))
    if kind != "text" and not is_date and (plain := read_plain(text)):
        values, mark = plain
        return Column(_narrow(values) if mark else values, format=mark)
    cells, column = Cells.of(text), Column()
    # A look at some values spares a column of addresses the slow patterns.
    sample = cells.distinct.iloc[:_SAMPLE]
    sample = sample[~is_blank(sample)].rename(name)
    least = _MIN_READABLE * len(sample)
    if is_date or (kind is None and looks_like_dates(sample).sum() > least):
        dates = Dates.of(cells, is_date, hints.year_first(name))
        if kind == "date" or is_mostly_readable(cells, dates.valid):
            return Column(reader=dates)
    if kind == "number":
        column = _as_numbers(cells, forced=True)
    elif kind is None and Numbers.of(Cells.of(sample)).valid.sum() >= least:
        column = _as_numbers(cells, forced=False)
    return column if column.reader else replace(column, values=_tidy_text(cells, text))


def _as_numbers(cells: Cells, forced: bool) -> Column:
    name, text = cells.name, cells.distinct
    if not (forced or names.is_price(name)) and matches(text, r"0\d{2,}|\d{16,}").any():
        return Column()
    undone = undo_dates(text)
    mended = text.index.isin(undone.index[undone != ""])
    numbers = Numbers.of(replace(cells, distinct=text.mask(mended, undone)))
    readable = numbers.valid | text.index.isin(undone.index)
    stray = ~(readable | is_blank(text))
    # Beside "3 rooms" or "1Story", even a rare word is a level.
    has_labels = (numbers.labelled & numbers.valid).any()
    has_levels = has_labels and stray.any() and not names.is_price(name)
    if forced or (not has_levels and is_mostly_readable(cells, readable)):
        column = Column(reader=numbers)
        if mended.any():
            column.notes.append(
                f"Column {name!r} has numbers that a spreadsheet turned into dates, "
                f"such as {cells.show(mended)}. They are read as they were typed."
            )
        return column
    # Codes have no decimals, and levels are few.
    is_measured = len(text) > _MAX_LEVELS if has_labels else numbers.marks()
    if is_measured and cells.count(readable) > cells.count(stray):
        problem = f"is read as text because of cells such as {cells.show(stray)}"
        return Column(notes=[f"Column {name!r} is mostly numbers, but {problem}."])
    return Column()


def _tidy_text(cells: Cells, written: pd.Series) -> Any:
    """Undo what spreadsheets do to codes, and give each level one spelling."""
    name, text = cells.name, cells.distinct
    if text[:_SAMPLE].str.startswith('="').any():  # their way to keep zeros: ="007"
        text = text.str.replace('^="(.*)"$', r"\1", regex=True)
    is_id = names.is_id(name) or names.may_be_id(name)
    is_code = (
        is_id
        or names.is_code(name)
        or names.is_place(name)
        or names.is_house_number(name)
    )
    if is_code and text[:_SAMPLE].str.endswith(".0").any():
        text = text.str.replace(r"^(\d+)\.0$", r"\1", regex=True)
    if is_code and matches(text[:_SAMPLE], _GROUPED).mean() > _MOST:
        text = text.mask(
            matches(text, _GROUPED), text.str.replace("[^0-9]", "", regex=True)
        )
    # Values that hardly repeat, such as addresses, have no levels to merge.
    unique = len(text) == len(cells.codes) > _SAMPLE
    if not (unique or is_id):
        text = levels.merge_spellings(text, cells.codes)
    # The usual text dtype of this pandas, in which comparing with a gap is False.
    blank = is_blank(text)
    if not (blank.any() or cells.was_stripped) and text.equals(cells.distinct):
        return written.astype(str).array
    text = text.astype(str)
    text = text.mask(blank) if blank.any() else text
    return text.array if unique else text.array.take(cells.codes)
