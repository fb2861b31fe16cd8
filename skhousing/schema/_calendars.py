"""Dates in a calendar or a layout that is not read, which must not pass for numbers."""

import re
from typing import NoReturn

import pandas as pd

from skhousing._utils.cells import Cells, matches
from skhousing._utils.columns import as_text, find_containers, stored_kind
from skhousing._utils.dates import COMPACT, Dates, looks_like_dates
from skhousing._utils.locales import fold
from skhousing._utils.options import option, setting

_PROBE = 300  # rows
_NEARLY_ALL = 0.9
# Codes, such as a block, a floor and a door, do not run through the months and days
# of a few years.
_MIN_MONTHS, _MIN_DAYS, _LATE_DAY, _MAX_YEARS = 3, 5, 24, 40
_MONTH, _DAY = r"(?P<month>0?[1-9]|1[0-2])", r"(?P<day>0?[1-9]|[12]\d|3[01])"
_MM, _DD = _MONTH.replace("0?", "0"), _DAY.replace("0?", "0")
_GAP = r"(?:[./-]|[^\x00-\x7f]) ?"
_LAYOUTS = [
    rf"(?P<year>\d{{2,4}}){_MM}{_DD}",  # 1100118 in Taiwan, or 210118
    rf"{_DAY}{_MM}(?:19|20|25)\d\d",
    rf"{_MONTH}{_DD}(?:19|20)\d\d",
    # 1400/01/18 in Iran, or R3.1.18 in Japan
    rf"(?P<year>\D{{0,3}}\d{{1,4}}){_GAP}{_MONTH}{_GAP}{_DAY}\D?",
    rf"{_DAY}{_GAP}{_MONTH}{_GAP}\d{{3,4}}",
    rf"{_DAY}[ .-]{{1,2}}(?P<month>[^\W\d]{{3,12}})[ .,-]{{1,2}}(?:19|20|25)\d\d",
    rf"(?:19|20)\d\d\.{_MM}",
    r"\D{0,3}\d{1,3} ?年\D{0,2}(?P<month>\d\d?)\D{1,3}",  # a month or quarter of an era
    r"(?:19|20)\d\d-?w(?P<month>\d\d)(?:-?\d)?",  # a week
]


def refuse_other_calendars(column: pd.Series) -> None:
    """Raise if cells run through months and days, but do not read as dates."""
    column = column.iloc[:: 1 + len(column) // _PROBE].dropna()
    if stored_kind(column) == "date" or find_containers(column).any():
        return
    text = as_text(column).str.removesuffix(".0").drop_duplicates()
    text = text[~text.isin(["", "0"])]
    cells = list(map(fold, text))
    if any(_has_layout(cells, layout) for layout in _LAYOUTS):
        unread = ~(looks_like_dates(text) | matches(text, COMPACT))
        # A few homes could not show that their year comes first, as these sales do.
        unread |= bool(Dates.of(Cells.of(text)).year_first)
        if unread.mean() > 1 - _NEARLY_ALL:
            refuse_dates(column, text[unread].iloc[0])


def _has_layout(cells: list[str], layout: str) -> bool:
    pattern, found, n_misses = re.compile(layout), [], 0
    for cell in cells:
        if match := pattern.fullmatch(cell):
            found.append(match)
        # As a float, October's 2021.10 has lost its zero.
        elif not re.fullmatch(r"\d{4}\.1", cell):
            n_misses += 1
            if n_misses > (1 - _NEARLY_ALL) * len(cells):
                return False
    if len({match["month"] for match in found}) < _MIN_MONTHS:
        return False
    years = {match.groupdict().get("year") for match in found}
    if len(years) > min(_MAX_YEARS, len(found) / 2):
        return False
    if "day" not in pattern.groupindex:
        return True
    days = {int(match["day"]) for match in found}
    return len(days) >= _MIN_DAYS and max(days) >= _LATE_DAY


def refuse_dates(column: pd.Series, example: str) -> NoReturn:
    """Say that a column's dates cannot be read, and what to do."""
    raise ValueError(
        f"Column {column.name!r} has dates such as {example!r} that cannot be read. "
        "Write them as 2024-01-31, in the Gregorian calendar. Or name another date "
        f"with {option('date_column')}, or go without by giving "
        f"{setting('date_column', None)}."
    )
