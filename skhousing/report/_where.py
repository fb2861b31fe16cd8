"""Conditions on rows, such as "Type=Flat,House". They are parsed, never evaluated."""

import csv
import operator
import re
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Self

import numpy as np
import pandas as pd

from skhousing._utils.columns import as_text, parse_numbers, stored_kind, to_days
from skhousing._utils.dates import parse_dates
from skhousing._utils.locales import fold
from skhousing._utils.options import option
from skhousing.schema import Clock, levels, names, numerals

_SIGNS = re.compile("!=|[=<>]+")
_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_PERIOD = re.compile(r"\d{4}(-\d\d|Q[1-4])?", re.IGNORECASE)
_NUMBER = re.compile(r"\D{0,4}[\d., ]{1,30}\D{0,12}")  # with any currency or multiplier
_BOOLEANS = {"false": "0", "true": "1"}
_VALUES_SHOWN = 8
# An ordered comparison needs a column in which this share of the cells can be ordered.
_MIN_READABLE = 0.5


@dataclass
class Condition:
    """A column, a sign, and the values that it is compared with."""

    text: str
    column: str
    sign: str
    values: list[str]

    @classmethod
    def parse(cls, text: str, columns: Sequence[str]) -> Self:
        """Split a condition at the sign that follows a column's name."""
        signs = list(_SIGNS.finditer(text))
        # A name may itself hold a sign, as "Rooms > 10 m²" does.
        named = [sign for sign in signs if text[: sign.start()].strip() in columns]
        sign = next(iter(named + signs), None)
        if sign is None or sign[0] not in ("=", "==", "!=", *_ORDERS):
            raise ValueError(
                f"{option('where')} needs a column, one of = != < <= > >=, and values, "
                f"such as 'Type=Flat,House', but got {text!r}."
            )
        column = names.match_column(text[: sign.start()].strip(), columns, "where")
        rest = " ".join(text[sign.end() :].split())
        values = (
            [rest]
            if sign[0] in _ORDERS
            else next(csv.reader([rest], skipinitialspace=True))
        )
        return cls(text, column, sign[0], [value.strip() for value in values] or [""])

    def test(self, table: pd.DataFrame) -> tuple[np.ndarray, list[str]]:
        """Mark the rows that meet it, and note the values that no row has."""
        column = table[self.column]
        if self.sign in _ORDERS:
            cells, first, last = self._measure(column, self.values[0])
            return _ORDERS[self.sign](
                cells, first if self.sign in ("<", ">=") else last
            ), []
        found, notes = np.zeros(len(table), dtype=bool), []
        for value in self.values:
            equal = self._equals(column, value)
            found |= equal
            if not equal.any():
                notes.append(_describe_absence(column, value))
        return ~found if self.sign == "!=" else found, notes

    def _equals(self, column: pd.Series, value: str) -> np.ndarray:
        if not value:
            return levels.is_empty(column)
        if stored_kind(column) != "category" and fold(value) not in _BOOLEANS:
            cells, first, last = self._measure(column, value)
            return (cells >= first) & (cells <= last)
        codes, written = levels.factorize(column)
        wanted = _key(value)
        return np.array([_key(level) == wanted for level in written])[codes]

    def _measure(
        self, column: pd.Series, value: str
    ) -> tuple[np.ndarray, float, float]:
        """Return the cells as numbers, and the ends of a value: a year has 365 days."""
        if stored_kind(column) == "category":
            column = self._read_text(column)
        # Numbers such as 20240131 and 202401 are dates.
        if stored_kind(column) == "number" and not (
            column.count() and Clock.of(column).calendar
        ):
            number = self._read_number(value)
            return parse_numbers(column), number, number
        first, last = self._read_days(value)
        return np.floor(to_days(column)), first, last

    def _read_days(self, value: str) -> np.ndarray:
        try:
            if not _PERIOD.fullmatch(value):
                return np.floor(to_days(pd.Series([value or "?"] * 2)))
            period = pd.Period(value.upper())
            return np.floor(to_days(pd.Series([period.start_time, period.end_time])))
        except ValueError as error:
            problem = f"{value!r} is not a date like 2024, 2024-01 or 2024-01-31"
            raise self._error(problem) from error

    def _read_text(self, column: pd.Series) -> pd.Series:
        least = _MIN_READABLE * (as_text(column) != "").sum()
        if (numbers := pd.Series(parse_numbers(column))).count() > least:
            return numbers
        if (dates := parse_dates(column)[0]).count() > least:
            return dates
        raise self._error(
            f"column {self.column!r} holds text, which takes only = and !="
        )

    def _read_number(self, value: str) -> float:
        quantity = (
            numerals.read_quantity(fold(value)) if _NUMBER.fullmatch(value) else None
        )
        if quantity is None or quantity.unit or np.isnan(quantity.value):
            raise self._error(f"{value!r} is not a number, such as 250000 or 2.5")
        return quantity.value

    def _error(self, problem: str) -> ValueError:
        return ValueError(f"Cannot use {option('where')} {self.text!r}: {problem}.")


def _key(level: str) -> str:
    return levels.loose_name(_BOOLEANS.get(fold(level).strip(), level))


def _describe_absence(column: pd.Series, value: str) -> str:
    said = f"No row has {value!r} in column {column.name!r}."
    if stored_kind(column) != "category":
        return said
    written = list(map(str, column.value_counts().index[:1000]))
    if close := get_close_matches(value, written, n=1):
        return f"{said} Did you mean {close[0]!r}?"
    return f"{said} Its commonest values are {written[:_VALUES_SHOWN]}."


def select_rows(
    table: pd.DataFrame, where: str | Sequence[str] | None
) -> tuple[np.ndarray, list[str]]:
    """Give each row the first condition that it fails as a reason, or ""; and notes."""
    reasons, notes = np.full(len(table), "", dtype=object), []
    for text in [where] if isinstance(where, str) else where or []:
        meets, absent = Condition.parse(text, list(table)).test(table)
        reasons[~meets & (reasons == "")] = f"not {text}"
        notes += absent
        if (reasons != "").all():
            raise ValueError(
                " ".join([f"No row is left by {option('where')} {text!r}.", *absent])
            )
    return reasons, notes
