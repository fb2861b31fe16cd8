"""Money, areas and plain numbers, in the spellings of many countries."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from skhousing._utils.cells import Cells, matches
from skhousing.io._units import AFTER, BEFORE, SPACE, read_units
from skhousing.schema import names
from skhousing.schema.units import CURRENCIES

# Of numbers with three decimals, a tenth end in a zero that is not written.
_FEWEST_SHORTER = 0.04
_PLAIN = r"-?\d+(?:\.\d+)?"
_EITHER = r"[+-]?[1-9]\d{0,2}[.,]\d{3}"


def _digits(decimal: str) -> str:
    group = rf"(?:[{',' if decimal == '.' else '.'}]|{SPACE})"
    whole = (
        rf"(?:\d+|[1-9]\d{{0,2}}(?:(?:{group}\d\d)*|(?:{group}\d{{3}})*){group}\d{{3}})"
    )
    return rf"[+-]?(?:{whole}(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:e[+-]?0?\d\d?)?"


def _bare(text: pd.Series) -> pd.Series:
    """Strip lower-case text of currency and unit, and make its minus sign plain."""
    text = text.str.replace(r"^\((.*\d.*)\)$", r"-\1", regex=True).str.replace("−", "-")
    text = text.str.replace(r"^([\d.,]*\d)-$", r"-\1", regex=True)
    text = text.str.replace(rf"^([+-]?){BEFORE}", r"\1", regex=True)
    return text.str.replace(rf"(\d){AFTER}$", r"\1", regex=True)


def looks_like_numbers(text: pd.Series) -> np.ndarray:
    """Mark the values that are numbers under either decimal mark."""
    return matches(_bare(text.str.lower()), f"{_digits('.')}|{_digits(',')}")


@dataclass
class Numbers:
    """A column's distinct values as bare digits, and the marks that each allows."""

    cells: Cells
    bare: pd.Series
    plain: np.ndarray
    point: np.ndarray
    comma: np.ndarray
    marked: pd.Series  # the values that had a currency or unit, in lower case

    @classmethod
    def of(cls, cells: Cells) -> "Numbers":
        """Sort the values. Most are plain, and skip the slower patterns."""
        bare, plain = cells.distinct, matches(cells.distinct, _PLAIN)
        point, comma = plain.copy(), plain & matches(bare, rf"-?\d+|{_EITHER}")
        others = bare[~plain].str.lower()
        stripped = _bare(others)
        point[~plain], comma[~plain] = (
            matches(stripped, _digits(mark)) for mark in ".,"
        )
        marked = others[(others != stripped).to_numpy(bool) & (point | comma)[~plain]]
        if len(marked):
            bare = bare.mask(~plain, stripped)
        return cls(cells, bare, plain, point, comma, marked)

    @property
    def valid(self) -> np.ndarray:
        """Which values are numbers."""
        return self.point | self.comma

    def marks(self) -> set[str]:
        """Return the decimal marks that some value leaves no doubt of."""
        sure = {".": self.point & ~self.comma, ",": self.comma & ~self.point}
        return {mark for mark, values in sure.items() if values.any()}

    def read(
        self, given: str | None, in_file: set[str], separator: str | None
    ) -> tuple[np.ndarray, str | None]:
        """Return the distinct values as numbers, and their currency or unit of area."""
        factors, unit = read_units(self.cells, self.marked, self.valid)
        unsure = self.point & self.comma
        unsure[unsure] = matches(self.bare[unsure], _EITHER)
        by_comma = self.comma & ~self.point
        if unsure.any():
            money = unit in CURRENCIES and (factors[unsure] == 1).all()
            mark = self._choose_mark(unsure, bool(money), given, in_file, separator)
            by_comma |= unsure & (mark == ",")
            if len(self.marks()) == 1:
                # A cell that was outvoted, such as 250,00 among 250,000, is a slip.
                factors[~(self.comma if mark == "," else self.point)] = np.nan

        values, plain = np.full(len(self.bare), np.nan), self.plain & ~by_comma
        values[plain] = _to_floats(self.bare[plain])
        for chosen, mark in [(self.valid & ~plain & ~by_comma, "."), (by_comma, ",")]:
            digits = self.bare[chosen].str.replace(f"[^0-9eE{mark}-]", "", regex=True)
            values[chosen] = _to_floats(digits.str.replace(",", "."))
        return values * factors, unit

    def _choose_mark(
        self,
        unsure: np.ndarray,
        money: bool,
        given: str | None,
        in_file: set[str],
        separator: str | None,
    ) -> str:
        """Settle 1.234 by the column, then the user, its meaning, and the file."""
        name, cells = self.cells.name, self.bare[unsure]
        written = {mark for mark in ".," if cells.str.contains(mark, regex=False).any()}
        own = self.marks()
        # A comma that parts the cells is no decimal mark, unless another column has it.
        comma_separates = (
            written >= {","} and separator == "," and "," not in in_file - own
        )
        if len(own) == 1 and own == written and (money or self._is_a_slip(unsure)):
            own, in_file = set(), in_file - written
        if len(own) == 1:
            return own.pop()
        if given:
            return given
        if not own and len(written) == 1:
            if names.is_coordinate(name):
                return written.pop()
            if money or comma_separates:  # Money has no thousandths.
                return "," if written == {"."} else "."
        # A price of 250.000 beside a latitude of 52.3314 is still in doubt.
        doubtful_price = names.is_price(name) and written == in_file
        if not own and len(in_file) == 1 and not doubtful_price:
            return next(iter(in_file))
        raise ValueError(
            f"Column {name!r} has numbers such as {self.cells.show(unsure)}, where the "
            "mark could be for decimals or for thousands. Say which mark is the "
            "decimal one, with decimal='.' or decimal=','."
        )

    def _is_a_slip(self, unsure: np.ndarray) -> bool:
        """Return whether cells like 250.00 are too few to make 250.000 a decimal."""
        n_sure = self.cells.count(self.point ^ self.comma)
        return n_sure < _FEWEST_SHORTER * self.cells.count(unsure)


def read_plain(column: pd.Series) -> tuple[np.ndarray, set[str]] | None:
    """Read a column of bare numbers at once, with its decimal mark, or return None."""
    top = column.iloc[:1000]
    top = top[top != ""]
    if top.empty or not matches(top, r"-?(?:0|[1-9]\d{0,14})(?:\.\d+)?").all():
        return None
    whole = matches(top, r"-?\d+")
    if not whole.all() and matches(top[~whole], _EITHER).mean() > 0.5:
        return None
    dtype = "int64[pyarrow]" if whole.all() else "float64[pyarrow]"
    if (values := _cast(column, dtype)) is None:
        values = _cast(column.mask(column == ""), dtype)
    if values is None:
        return None
    if not whole.all():
        floats = values.to_numpy(float, na_value=np.nan)
        return None if np.isinf(floats).any() else (floats, {"."})
    numbers = (
        values.to_numpy(float, na_value=np.nan)
        if values.hasnans
        else values.to_numpy(np.int64)
    )
    padded = column.str.startswith("0").sum() > np.count_nonzero(numbers == 0)
    return None if padded else (numbers, set())


def _cast(column: pd.Series, dtype: str) -> pd.Series | None:
    try:
        return column.astype(dtype)
    except ValueError:
        return None


def _to_floats(text: pd.Series) -> np.ndarray:
    return text.astype("float64[pyarrow]").to_numpy(float)
