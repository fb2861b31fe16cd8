"""Dates with words in them, such as "3. März 2024", "Q1 2024" or "2024年3月1日"."""

import re
from datetime import date
from typing import Any

import pandas as pd

from skhousing._utils import locales
from skhousing._utils.cells import matches

YEAR = r"(?:1[6-9]|2[01])\d\d"
# Any letter of any script, in a form that Arrow and Python read alike.
_LETTER = r"[^\x00-\x40\x5b-\x60\x7b-\x7f]"
_TIME_OF_DAY = r"[ T,][0-9]{1,2}:[0-9]{2}.*"
_SHAPE = rf"\D*(?:\d{{1,4}}(?:\D+\d{{1,4}}){{1,2}}|{YEAR})\D*"
# With a sign after each number, and any weekday: Chinese, Japanese and Korean.
_MARKED = re.compile(rf"({YEAR}) ?[年년] ?(\d\d?) ?[月월](?: ?(\d\d?) ?[日일号]\D*)?")
_MAX_FILLER = 4  # letters in a word that only joins, such as "th", "de" or "года"


def full_year(year: Any) -> Any:
    """Give two-digit years the latest century that does not put them in the future."""
    now = date.today().year
    return year + (year < 100) * ((now - year) // 100 * 100)


def read_worded_dates(text: pd.Series, short_months: bool = False) -> pd.Series:
    """Return the values that are such dates, in ISO form, with their index.

    A month or a quarter is its first day. "Feb-24" is read only with ``short_months``.
    """
    shape = rf"{_SHAPE}|\D{{3,5}}-\d\d" if short_months else _SHAPE
    text = text[matches(text, f".*{_LETTER}.*")]
    text = text[matches(text, f"(?:{shape})(?:{_TIME_OF_DAY})?")]
    if text.empty:
        return text
    text = text.str.replace(_TIME_OF_DAY, "", regex=True)
    found = {cell: _read(locales.fold(cell)) for cell in text.unique()}
    return text.astype(object).map(found).dropna()


def _read(text: str) -> str | None:
    if marked := _MARKED.fullmatch(text):
        return _in_iso_form(*map(int, marked.groups("1")))
    if (year := re.search(YEAR, text)) and (
        quarter := locales.find_quarter(text.replace(year[0], "", 1))
    ):
        return _in_iso_form(int(year[0]), 3 * quarter - 2, 1)

    month, numbers = _find_month(text), re.findall(r"\d+", text)
    if month is None or len(numbers) > 2:
        return None
    *days, last = sorted(numbers, key=lambda number: len(number) > 2)
    if not re.fullmatch(rf"{YEAR}|\d\d", last):
        return None
    return _in_iso_form(full_year(int(last)), month, int(days[0]) if days else 1)


def _find_month(text: str) -> int | None:
    """Return the month that is named, if the other words are only those of a date."""
    words, months = (
        re.findall(r"[^\W\d_]+", locales.without_accents(text)),
        locales.months(),
    )
    others = [word for word in words if word not in months and len(word) > _MAX_FILLER]
    # The last, as a weekday comes first and "mar" is one in French.
    named = [months[word] for word in words if word in months]
    return named[-1] if named and locales.weekdays().issuperset(others) else None


def _in_iso_form(year: int, month: int, day: int) -> str | None:
    try:
        return date(year, month, day).isoformat()
    except ValueError:
        return None


def undo_dates(text: pd.Series) -> pd.Series:
    """Return the decimals that a spreadsheet made dates of, such as 7.83 for Jul.83.

    They have the decimal mark of the other values. 07.Mar was 7.3 or 7.03, so it is "".
    """
    found = {}
    if len(decimals := text[matches(text, r"\d+[.,]\d+")]):
        mark = "," if "," in decimals.iloc[0] else "."
        dated = text[matches(text, r"\D{3,5}[.-]\d\d|\d\d?[.-]\D{3,5}")]
        for position, cell in dated.items():
            if month := _find_month(cell):
                year = cell[-2:]
                found[position] = f"{month}{mark}{year}" if year.isdigit() else ""
    return pd.Series(found, dtype=object)
