"""A column of text as dates, and never by a guess."""

import re
from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from skhousing._utils.cells import Cells, matches, plain_digits
from skhousing._utils.worded_dates import YEAR, full_year, read_worded_dates

_CLOCK = r"(?:T|,? +)\d\d?:?\d\d(?::?\d\d(?:\.\d+)?)?(?: ?[AaPp][Mm])?"
_ZONE = r" ?(?:Z|UTC|GMT|[+-]\d\d(?::?\d\d)?)"
_TIME = f"(?:{_CLOCK}(?:{_ZONE})?)?"
_YEAR_FIRST = rf"{YEAR}[./-]\d\d?[./-]\d\d?{_TIME}|{YEAR}[/-][01]\d|\d{{8}}T\d{{6}}Z?"
_DOTTED = rf"{YEAR}\. ?\d\d?\. ?\d\d?\.?"  # as in Hungary and Korea
_MONTH_FIRST = rf"(?:[01]?\d/|[01]\d-){YEAR}"
# Slavic languages put a letter for "year" after it.
_YEAR_LAST = rf"\d\d?[./-] ?\d\d?[./-] ?(?:{YEAR}|\d\d)(?: ?[rгр])?\.?{_TIME}"
COMPACT = rf"{YEAR}[01]\d[0-3]\d"
_SERIAL = r"[2-6]\d{4}(?:\.\d+)?"  # a spreadsheet's count of days, 1954 to 2091
_END_OF_TIME = "2199-12-31"  # as pandas 2 reads no year beyond 2262
DAY_ORDERS = {"dmy": True, "mdy": False}  # whether each has the day first
_LAST_DAYS = range(28, 32)
_MAX_LENGTH = 64  # characters, of a date with its time and zone
_MAX_TYPOS = 0.1  # of the dates; more impossible days than this are years
_MIN_DAYS, _EARLY_DAY = 12, 5  # days of the month are this varied, and start this low


def looks_like_dates(text: pd.Series) -> np.ndarray:
    """Mark the values that are dates whatever their column is called."""
    text = plain_digits(text.reset_index(drop=True))
    found = matches(text, f"{_YEAR_FIRST}|{_DOTTED}|{_MONTH_FIRST}|{_YEAR_LAST}")
    return found | text.index.isin(read_worded_dates(text[~found]).index)


def _has_year_first(parts: pd.DataFrame, given: bool | None) -> bool | None:
    """Tell 21.03.28 in 2021 from the same in 1928, or return None if in doubt."""
    first, middle, last = (parts[position] for position in range(3))
    if parts.empty or middle.max() > 12 or last.max() > _LAST_DAYS[-1]:
        return False
    if given is not None:
        return given
    if (first > _LAST_DAYS[-1]).mean() > _MAX_TYPOS:
        return True
    # Days vary more than years do.
    if first.max() > date.today().year % 100 or np.ptp(first) >= np.ptp(last):
        return False
    if last.max() in _LAST_DAYS:
        return (
            True if last.nunique() >= _MIN_DAYS and last.min() <= _EARLY_DAY else None
        )
    in_doubt = middle.nunique() > 1 and 0 < 2 * np.ptp(first) < np.ptp(last)
    return None if in_doubt else False


def _to_dates(year: pd.Series, month: pd.Series, day: pd.Series) -> pd.Series:
    fields = pd.DataFrame({"year": full_year(year), "month": month, "day": day})
    return pd.to_datetime(fields, errors="coerce")


@dataclass
class Dates:
    """A column's distinct values: those already read, and those like 01/02/2024."""

    cells: Cells
    known: pd.Series
    parts: pd.DataFrame
    year_first: bool | None = False  # None if 21.03.20 may be in 2021

    @classmethod
    def of(
        cls, cells: Cells, is_dates: bool = False, year_first: bool | None = None
    ) -> "Dates":
        """Read all that needs no choice.

        Bare digits are read only if ``is_dates``. ``year_first`` says whether 21.03.20
        is in 2021. None leaves that to the values.
        """
        text = plain_digits(cells.distinct)
        known = pd.Series(pd.NaT, index=text.index, dtype="datetime64[us]")

        def read(chosen: pd.Series, form: str) -> None:
            if len(chosen):
                known[chosen.index] = pd.to_datetime(
                    chosen, format=form, errors="coerce"
                )

        def having(pattern: str) -> pd.Series:
            # The clock on the wall is kept, so that no sale changes its day.
            chosen = text[matches(text, pattern)]
            return chosen.str.replace(f"({_CLOCK}){_ZONE}$", r"\1", regex=True)

        read(having(_YEAR_FIRST), "ISO8601")
        if (text := text[known.isna()]).empty:
            return cls(cells, known, pd.DataFrame(columns=range(3), dtype=int))
        read(having(f"{_YEAR_FIRST}|{_MONTH_FIRST}"), "mixed")
        read(having(_DOTTED).str.replace(" ", "").str.rstrip("."), "%Y.%m.%d")
        read(read_worded_dates(text, short_months=is_dates), "ISO8601")
        if is_dates:
            read(having(COMPACT), "%Y%m%d")
            days = pd.to_timedelta(having(_SERIAL).astype(float), "D").dt.round("s")
            known[days.index] = pd.Timestamp("1899-12-30") + days
        parts = having(_YEAR_LAST).str.extract(r"(\d+)\D+(\d+)\D+(\d+)").astype(int)
        if found := _has_year_first(parts, year_first):
            known[parts.index] = _to_dates(parts[0], parts[1], parts[2])
            parts = parts.iloc[:0]
        return cls(cells, known, parts, found)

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
            dayfirst = self._choose_order(given, in_file, mend)
            month, day = parts[int(dayfirst)], parts[1 - dayfirst]
            dates[parts.index] = _to_dates(parts[2], month, day)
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
        if self.year_first is None and not in_file:
            raise ValueError(
                f"Column {cells.name!r} has dates such as {cells.show(self.valid)} "
                "that may have the year first. If so, write it with four digits. If "
                f"not, the day or the month is first. {mend}"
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
    text = (
        cells.distinct.str[:_MAX_LENGTH]
        .str.removesuffix(".0")
        .str.replace("^0+$", "", regex=True)
    )
    # They write nines for the end of time, which is screened as any placeholder is.
    text = text.str.replace(r"^9999\d{2,4}$", _END_OF_TIME, regex=True)
    local = text.str.replace(f"({_CLOCK}){_ZONE}$", r"\1", regex=True)
    local = local.str.replace(rf"^({YEAR})([01]\d)$", r"\1-\2", regex=True)  # 202401
    local = local.where(local.str.match(r"\d{4}"))
    dates = pd.to_datetime(local, format="ISO8601", errors="coerce", utc=True)
    values = dates.dt.tz_localize(None).to_numpy("datetime64[us]", copy=True)
    written = (text != "").to_numpy(bool)
    if (unread := np.isnat(values) & written).any():
        mend = "Convert the column with pandas.to_datetime."
        values[unread] = Dates.of(cells, year_first=False).read(dayfirst, set(), mend)[
            unread
        ]
    unread = np.isnat(values) & written
    return pd.Series(values[cells.codes], index=column.index), unread[cells.codes]
