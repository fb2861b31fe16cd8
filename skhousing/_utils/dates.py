"""Dates, in numbers or with English month names, and never by a guess."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from skhousing._utils.cells import Cells, matches

_CLOCK = r"(?:T|,? +)\d\d?:?\d\d(?::?\d\d(?:\.\d+)?)?(?: ?[AaPp][Mm])?"
_ZONE = r" ?(?:Z|UTC|GMT|[+-]\d\d(?::?\d\d)?)"
_TIME = f"(?:{_CLOCK}(?:{_ZONE})?)?"
_MONTH = r"(?i:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[A-Za-z]{0,6}\.?"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_GAP = "[ ,./-]+"
_YEAR = r"(?:1[6-9]|2[01])\d\d"
_YEAR_FIRST = rf"{_YEAR}[./-]\d\d?[./-]\d\d?{_TIME}|{_YEAR}[/-][01]\d|\d{{8}}T\d{{6}}Z?"
_YEAR_LAST = rf"\d\d?[./-] ?\d\d?[./-] ?(?:{_YEAR}|\d\d){_TIME}"
_MONTH_YEAR = rf"(?:{_MONTH}{_GAP}|[01]?\d/|[01]\d-){_YEAR}"
_NAMED = (
    rf"(?:[A-Za-z]{{3,9}},? )?"
    rf"(?:{_DAY}(?:{_GAP})?{_MONTH}(?:{_GAP})?|{_MONTH}{_GAP}{_DAY}{_GAP})"
    rf"(?:{_YEAR}|\d\d){_TIME}|{_YEAR}{_GAP}{_MONTH}{_GAP}{_DAY}|{_MONTH_YEAR}"
)
# Such as 2024年1月31日, with a character of any script after each number.
_SIGN = r"[^\x00-\x7f]"
_MARKED = rf"{_YEAR}{_SIGN} ?\d\d?{_SIGN} ?\d\d?{_SIGN}"
_QUARTER_NUMBER = r"(?i:q[1-4]|[1-4](?:q|(?:st|nd|rd|th) quarter))"
_QUARTER = rf"{_YEAR}[ /-]?{_QUARTER_NUMBER}|{_QUARTER_NUMBER}[ /-]?{_YEAR}"
COMPACT = rf"{_YEAR}[01]\d[0-3]\d"
_SERIAL = r"[2-6]\d{4}(?:\.\d+)?"  # a spreadsheet's count of days, 1954 to 2091
_END_OF_TIME = "2199-12-31"  # as pandas 2 reads no year beyond 2262
_FIRST_TWO_DIGIT_YEAR = 69  # as in POSIX, 69 is 1969 and 68 is 2068


def looks_like_dates(text: pd.Series) -> np.ndarray:
    """Mark the values that are dates whatever their column is called."""
    return matches(text, f"{_YEAR_FIRST}|{_YEAR_LAST}|{_NAMED}|{_MARKED}|{_QUARTER}")


def _first_month(quarter: str) -> str:
    year, number = re.findall(_YEAR, quarter)[0], re.sub(rf"{_YEAR}|\D", "", quarter)
    return f"{year}-{3 * int(number) - 2:02}"


@dataclass
class Dates:
    """A column's distinct values: those already read, and those like 01/02/2024."""

    cells: Cells
    known: pd.Series
    parts: pd.DataFrame

    @classmethod
    def of(cls, cells: Cells, is_dates: bool = False) -> "Dates":
        """Read all that needs no choice. Bare digits are read only if ``is_dates``."""
        text = cells.distinct
        if (marked := matches(text, _MARKED)).any():
            dashed = text.str.replace(r"\D+", "-", regex=True).str.rstrip("-")
            text = text.mask(marked, dashed)
        if (quarters := matches(text, _QUARTER)).any():
            text = text.mask(quarters, text[quarters].map(_first_month))
        known = pd.Series(pd.NaT, index=text.index, dtype="datetime64[us]")

        def read(pattern: str, form: str) -> None:
            # The clock on the wall is kept, so that no sale changes its day.
            chosen = text[matches(text, pattern)]
            chosen = chosen.str.replace(f"({_CLOCK}){_ZONE}$", r"\1", regex=True)
            if len(chosen):
                known[chosen.index] = pd.to_datetime(
                    chosen, format=form, errors="coerce"
                )

        read(_YEAR_FIRST, "ISO8601")
        text = text[known.isna()]
        read(f"{_YEAR_FIRST}|{_NAMED}", "mixed")
        if is_dates:
            read(COMPACT, "%Y%m%d")
            read(r"[A-Za-z]{3}-\d\d", "%b-%y")
            days = text[matches(text, _SERIAL)].astype(float)
            known[days.index] = pd.Timestamp("1899-12-30") + pd.to_timedelta(
                days, "D"
            ).dt.round("s")
        last = text[matches(text, _YEAR_LAST)]
        parts = last.str.extract(r"(\d+)\D+(\d+)\D+(\d+)").astype(int)
        return cls(cells, known, parts)

    @property
    def valid(self) -> np.ndarray:
        """Which values are dates."""
        return self.known.notna().to_numpy() | self.known.index.isin(self.parts.index)

    def orders(self) -> set[bool]:
        """Return the values of ``dayfirst`` that some date leaves no doubt of."""
        return {dayfirst for dayfirst in (True, False) if self._only(dayfirst).any()}

    def _only(self, dayfirst: bool) -> np.ndarray:
        day, month = self.parts[1 - dayfirst], self.parts[int(dayfirst)]
        return self.known.index.isin(
            self.parts.index[day.between(13, 31) & (month <= 12)]
        )

    def read(self, given: bool | None, in_file: set[bool], mend: str) -> np.ndarray:
        """Return the distinct values as dates. ``mend`` ends the error of a doubt."""
        dates, parts = self.known.copy(), self.parts
        if len(parts):
            dayfirst, years = self._choose_order(given, in_file, mend), parts[2]
            years = years.where(
                years > 99, years + np.where(years < _FIRST_TWO_DIGIT_YEAR, 2000, 1900)
            )
            fields = {
                "year": years,
                "month": parts[int(dayfirst)],
                "day": parts[1 - dayfirst],
            }
            dates[parts.index] = pd.to_datetime(pd.DataFrame(fields), errors="coerce")
        return dates.to_numpy()

    def find_order(
        self, given: bool | None = None, in_file: set[bool] | None = None
    ) -> bool | None:
        """Settle ``dayfirst`` by the column, then the user, its title, and the file."""
        name = self.cells.name.lower()
        title = re.search(r"\b(dd?|tt|jj)\W+mm?\b|\bmm?\W+dd?\b", name)
        titled = {bool(title[1])} if title else set()
        for orders in (self.orders(), {given} - {None}, titled, in_file or set()):
            if len(orders) == 1:
                return bool(next(iter(orders)))
        return None

    def is_ambiguous(self) -> bool:
        """Return whether the order of day and month changes any date."""
        return bool(self._order_matters().any())

    def _order_matters(self) -> np.ndarray:
        if self.parts.empty:
            return np.zeros(len(self.known), dtype=bool)
        return self.known.index.isin(self.parts.index[self.parts[0] != self.parts[1]])

    def _choose_order(self, given: bool | None, in_file: set[bool], mend: str) -> bool:
        cells = self.cells
        if len(self.orders()) > 1:
            raise ValueError(
                f"Column {cells.name!r} has the day first in "
                f"{cells.show(self._only(True))} and the month first in "
                f"{cells.show(self._only(False))}. Write them alike."
            )
        dayfirst = self.find_order(given, in_file)
        if dayfirst is None and self.is_ambiguous():
            raise ValueError(
                f"Column {cells.name!r} has dates such as "
                f"{cells.show(self._order_matters())} that read both day first and "
                f"month first. {mend}"
            )
        return bool(dayfirst)


def parse_dates(
    column: pd.Series, dayfirst: bool | None = None
) -> tuple[pd.Series, np.ndarray]:
    """Read a column of text as dates, and mark the cells that are something else."""
    cells = Cells.of(column.astype("string").fillna("").reset_index(drop=True))
    # Registers that write dates as 20240131 write 0 for none.
    text = cells.distinct.str.removesuffix(".0").str.replace("^0+$", "", regex=True)
    # They write nines for the end of time, which is screened as any placeholder is.
    text = text.str.replace(r"^9999\d{2,4}$", _END_OF_TIME, regex=True)
    local = text.str.replace(f"({_CLOCK}){_ZONE}$", r"\1", regex=True)
    local = local.str.replace(rf"^({_YEAR})([01]\d)$", r"\1-\2", regex=True)  # 202401
    local = local.where(local.str.match(r"\d{4}"))
    dates = pd.to_datetime(local, format="ISO8601", errors="coerce", utc=True)
    values = dates.dt.tz_localize(None).to_numpy("datetime64[us]", copy=True)
    written = (text != "").to_numpy(bool)
    if (unread := np.isnat(values) & written).any():
        mend = "Convert the column with pandas.to_datetime."
        values[unread] = Dates.of(cells).read(dayfirst, set(), mend)[unread]
    unread = np.isnat(values) & written
    return pd.Series(values[cells.codes], index=column.index), unread[cells.codes]
