"""Money, areas and plain numbers, in the spellings of many countries."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from skhousing._utils.roles import plain_name
from skhousing.io._cells import Cells, matches
from skhousing.io._names import is_price

_CURRENCIES = {
    "$": r"(?:us|au|ca|nz|hk|[acrs])?\$|usd|aud|cad|nzd",
    "€": "€|euros?|eur",
    "£": "£|gbp",
    "¥": "[¥円]|jpy|cny",
    "₹": r"₹|inr|rs\.?",
    "CHF": r"chf|fr\.",
    "kr": r"kr\.?|sek|nok|dkk",
    "zł": "zł|pln",
    "Kč": "kč|czk",
}
# Each unit's spellings, and its size in square metres.
_AREAS = {
    "m²": (r"m[²2]|m\^2|qm|sq\.? ?m\.?|square met(?:re|er)s?", 1.0),
    "ft²": (r"ft[²2]|sf|sq\.? ?f(?:ee)?t\.?|square f(?:ee|oo)t", 0.09290304),
    "acres": (r"acres?|ac\.?", 4046.8564224),
    "ha": ("hectares?|ha", 10_000.0),
}
_CURRENCY = "|".join(_CURRENCIES.values())
_AREA = "|".join(spellings for spellings, _ in _AREAS.values())
_OTHER_UNITS = "%|ft|km|m|k|beds?|bedrooms?|baths?|bathrooms?|rooms?|years?|yrs?"
_SPACE = "[ \u00a0\u202f\u2009'’]"
_BEFORE = rf"(?:{_CURRENCY}){_SPACE}*"
_AFTER = rf"(?:[.,]-)?{_SPACE}*(?:{_AREA}|{_OTHER_UNITS})?{_SPACE}*(?:{_CURRENCY})?"
_PLAIN = r"-?\d+(?:\.\d+)?"
_EITHER = r"[+-]?[1-9]\d{0,2}[.,]\d{3}"


def _digits(decimal: str) -> str:
    group = rf"(?:[{',' if decimal == '.' else '.'}]|{_SPACE})"
    whole = (
        rf"(?:\d+|[1-9]\d{{0,2}}(?:(?:{group}\d\d)*|(?:{group}\d{{3}})*){group}\d{{3}})"
    )
    return rf"[+-]?(?:{whole}(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:e[+-]?0?\d\d?)?"


def _bare(text: pd.Series) -> pd.Series:
    """Strip lower-case text of currency and unit, and make its minus sign plain."""
    text = text.str.replace(r"^\((.*\d.*)\)$", r"-\1", regex=True).str.replace("−", "-")
    text = text.str.replace(r"^([\d.,]*\d)-$", r"-\1", regex=True)
    text = text.str.replace(rf"^([+-]?){_BEFORE}", r"\1", regex=True)
    return text.str.replace(rf"(\d){_AFTER}$", r"\1", regex=True)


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
        factors, unit = self._units()
        unsure = self.point & self.comma
        unsure[unsure] = matches(self.bare[unsure], _EITHER)
        by_comma = self.comma & ~self.point
        if unsure.any():
            scaled = bool((factors[unsure] >= 1e3).any())
            money = unit in _CURRENCIES and not scaled
            by_comma |= unsure & (
                self._choose_mark(unsure, money, given, in_file, separator) == ","
            )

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
        own, name = self.marks(), self.cells.name
        written = {
            mark
            for mark in ".,"
            if self.bare[unsure].str.contains(mark, regex=False).any()
        }
        if len(own) == 1:
            return own.pop()
        if given:
            return given
        if not own and len(written) == 1:
            (mark,) = written
            if plain_name(name) in (
                "lat",
                "latitude",
                "lon",
                "lng",
                "long",
                "longitude",
            ):
                return mark
            # Money has no thousandths, and a comma that parts cells parts no decimals.
            if money or (mark == "," == separator and "," not in in_file):
                return "," if mark == "." else "."
        # A price of 250.000 beside a latitude of 52.3314 is still in doubt.
        if (
            not own
            and len(in_file) == 1
            and not (is_price(name) and written == in_file)
        ):
            return next(iter(in_file))
        raise ValueError(
            f"Column {name!r} has numbers such as {self.cells.show(unsure)}, where the "
            "mark could be for decimals or for thousands. Say which mark is the "
            "decimal one, with decimal='.' or decimal=','."
        )

    def _units(self) -> tuple[np.ndarray, str | None]:
        """Return each value's multiplier, to the commonest unit, and that unit."""
        factors = np.ones(len(self.bare))
        # Without their digits, the values come in a few shapes.
        codes, shapes = pd.factorize(
            self.marked.str.replace(r"\d[\d.,]*\d", "9", regex=True)
        )

        def having(pattern: str) -> pd.Index:
            return self.marked.index[
                np.array(shapes.str.contains(pattern), bool)[codes]
            ]

        ending = rf"\d{_SPACE}*(?:{{}}){_SPACE}*(?:{_CURRENCY})?$"
        currencies = [
            symbol
            for symbol, spelled in _CURRENCIES.items()
            if len(
                having(
                    rf"^[(+-]?(?:{spelled})|[^a-z](?:{spelled})\)?$|[km](?:{spelled})$"
                )
            )
        ]
        if len(currencies) > 1:
            raise ValueError(
                f"Column {self.cells.name!r} mixes the currencies {currencies}. "
                "Convert them to one."
            )
        factors[having(ending.replace("{}", "k"))] = 1e3
        if currencies or is_price(self.cells.name):
            factors[having(ending.replace("{}", "m"))] = 1e6
        areas = {
            unit: having(ending.replace("{}", spelled))
            for unit, (spelled, _) in _AREAS.items()
        }
        if currencies or not any(map(len, areas.values())):
            return factors, next(iter(currencies), None)
        counts = np.bincount(self.cells.codes)
        commonest = max(areas, key=lambda unit: counts[areas[unit]].sum())
        for unit, values in areas.items():
            factors[values] = _AREAS[unit][1] / _AREAS[commonest][1]
        return factors, commonest


def read_plain(column: pd.Series) -> tuple[np.ndarray, set[str]] | None:
    """Read a column of bare numbers at once, with its decimal mark, or return None."""
    top = column.iloc[:1000]
    top = top[top != ""]
    if top.empty or not matches(top, r"-?(?:0|[1-9]\d{0,14})(?:\.\d+)?").all():
        return None
    whole = matches(top, r"-?\d+")
    if not whole.all() and matches(top[~whole], _EITHER).all():
        return None
    if (gaps := column == "").any():
        column = column.mask(gaps)
    try:
        values = column.astype("int64[pyarrow]" if whole.all() else "float64[pyarrow]")
    except ValueError:
        return None
    if whole.all():
        zeros = column.str.startswith("0").sum()
        if zeros and zeros != (column == "0").sum():
            return None
        return values.to_numpy(
            float if gaps.any() else np.int64, na_value=np.nan if gaps.any() else 0
        ), set()
    floats = values.to_numpy(float, na_value=np.nan)
    return None if np.isinf(floats).any() else (floats, {"."})


def _to_floats(text: pd.Series) -> np.ndarray:
    return text.astype("float64[pyarrow]").to_numpy(float)
