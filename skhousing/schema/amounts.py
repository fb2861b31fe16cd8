"""A column of money, areas or plain numbers, in the spellings of many countries."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd

from skhousing._utils.cells import Cells, matches, plain_digits
from skhousing._utils.options import setting
from skhousing.schema import names, units
from skhousing.schema.affixes import SHORT_CODE, Affixes, read_affixes

# Of numbers with three decimals, a tenth end in a zero that is not written.
_FEWEST_SHORTER = 0.04
_FEW = 0.05  # of the cells; so few in no unit, or in the wrong kind, are slips
_PLAIN = r"-?\d+(?:\.\d+)?"
_EITHER = r"[+-]?[1-9]\d{0,2}[.,]\d{3}"
_SPACE = "[ \u00a0\u202f\u2009'’]"
_NUMBER = f"[0-9](?:(?:[0-9.,]|{_SPACE})*[0-9])?(?:[eE][+-]?[0-9]+)?"
_MAX_WORDS = 24  # characters, before a number or after it


def _digits(decimal: str) -> str:
    group = rf"(?:[{',' if decimal == '.' else '.'}]|{_SPACE})"
    whole = (
        rf"(?:\d+|[1-9]\d{{0,2}}(?:(?:{group}\d\d)*|(?:{group}\d{{3}})*){group}\d{{3}})"
    )
    return rf"-?(?:{whole}(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][+-]?0?\d\d?)?"


@dataclass
class MarkClues:
    """The decimal marks of the user, the file's other columns and the sales."""

    given: str | None
    in_file: set[str]
    inherited: str | None
    separator: str | None


@dataclass
class Numbers:
    """A column's distinct values as bare digits, and the marks that each allows.

    What stands around value ``i`` means ``forms[form[i]]``.
    """

    cells: Cells
    bare: pd.Series
    plain: np.ndarray
    point: np.ndarray
    comma: np.ndarray
    forms: list[Affixes]
    form: np.ndarray

    @classmethod
    def of(cls, cells: Cells) -> "Numbers":
        """Sort the values. Most are plain, and skip the slower patterns."""
        bare, plain = cells.distinct, matches(cells.distinct, _PLAIN)
        point, comma = plain.copy(), plain & matches(bare, rf"-?\d+|{_EITHER}")
        form, money = np.zeros(len(bare), dtype=int), names.is_price(cells.name)
        others = plain_digits(bare[~plain])
        others = others[matches(others, rf"\D{{0,{_MAX_WORDS}}}\d.*")]
        others = others if money else others[~matches(others, SHORT_CODE)]
        if (is_fraction := matches(others, r"-?[.,]\d.*")).any():
            with_zero = others.str.replace("([.,])", r"0\1", n=1, regex=True)
            others = others.mask(is_fraction, with_zero)
        # With their number taken out, the values have only a few different shapes.
        codes, shapes = pd.factorize(others.str.replace(_NUMBER, "\0", n=1, regex=True))
        found = [_read_shape(shape, money) for shape in shapes]
        if (known := np.array([one is not None for one in found], bool)[codes]).any():
            digits = others[known].str.replace(
                f"^[^0-9]*({_NUMBER}).*", r"\1", regex=True
            )
            rows = digits.index
            point[rows], comma[rows] = (matches(digits, _digits(mark)) for mark in ".,")
            form[rows] = 1 + codes[known]
            bare = bare.mask(form > 0, digits)
        forms = [one or Affixes() for one in [None, *found]]
        numbers = cls(cells, bare, plain, point, comma, forms, form)
        # A word such as "beds" is a unit if most have it. "pcm" on a few is not.
        counts = numbers._count("label")
        usual = ["", *(word for word in counts if counts[word] > counts.total() / 2)]
        fits = np.array([one.label in usual for one in forms])[form]
        numbers.point, numbers.comma = point & fits, comma & fits
        return numbers

    @property
    def valid(self) -> np.ndarray:
        """Which values are numbers."""
        return self.point | self.comma

    @property
    def labelled(self) -> np.ndarray:
        """Which values are followed by a word that is no known unit."""
        return np.array([bool(one.label) for one in self.forms])[self.form]

    def _count(self, field: str) -> Counter[str]:
        """Count the rows that have each unit, currency or label."""
        counts: Counter[str] = Counter()
        n_rows = np.bincount(self.cells.codes, minlength=len(self.form)) * self.valid
        for one, count in zip(self.forms, np.bincount(self.form, n_rows), strict=False):
            counts[getattr(one, field)] += int(count)
        return +counts

    def marks(self) -> set[str]:
        """Return the decimal marks that some value leaves no doubt of."""
        sure = {".": self.point & ~self.comma, ",": self.comma & ~self.point}
        return {mark for mark, values in sure.items() if values.any()}

    def find_unit(self, inherited: str) -> str:
        """Return the currency; or the title's unit, the sales', or the commonest."""
        name, counts = self.cells.name, self._count("unit")
        signs = [sign for sign, _ in self._count("currency").most_common() if sign]
        if signs and not frozenset.intersection(*map(units.find_currencies, signs)):
            raise ValueError(
                f"Column {name!r} mixes the currencies {signs}. Convert them to one."
            )
        if not (written := [unit for unit, _ in counts.most_common() if unit]):
            return next(iter(signs), "")
        kind = units.kind_of(written[0])
        titled = units.find_in_title(name, kind)
        stated = inherited if units.kind_of(inherited) == kind else ""
        stated = titled.name if titled else stated
        few = _FEW * counts.total()
        n_others = sum(counts[unit] for unit in written if units.kind_of(unit) != kind)
        in_doubt = not stated and len(written) > 1 and counts[""] > few
        if signs or in_doubt or n_others > few:
            mixed = [unit or "none" for unit in counts]
            raise ValueError(
                f"Column {name!r} mixes the units {mixed}. Convert them to one."
            )
        return stated or written[0]

    def read(self, unit: str, clues: MarkClues) -> tuple[np.ndarray, str | None]:
        """Return the distinct values as numbers in a unit, and any decimal mark."""
        used = self.marks().pop() if len(self.marks()) == 1 else None
        factors = np.array([units.factor(one.unit or unit, unit) for one in self.forms])
        scales = (factors * [one.scale for one in self.forms])[self.form]
        offsets = (factors * [one.offset for one in self.forms])[self.form]
        unsure = self.point & self.comma
        unsure[unsure] = matches(self.bare[unsure], _EITHER)
        by_comma = self.comma & ~self.point
        if unsure.any():
            money = units.find_currencies(unit) and (abs(scales[unsure]) == 1).all()
            used = self._choose_mark(unsure, bool(money), clues)
            by_comma |= unsure & (used == ",")
            if len(self.marks()) == 1:
                # A cell that was outvoted, such as 250,00 among 250,000, is a slip.
                scales[~(self.comma if used == "," else self.point)] = np.nan

        values, plain = np.full(len(self.bare), np.nan), self.plain & ~by_comma
        values[plain] = _to_floats(self.bare[plain])
        for chosen, mark in [(self.valid & ~plain & ~by_comma, "."), (by_comma, ",")]:
            digits = self.bare[chosen].str.replace(f"[^0-9eE{mark}-]", "", regex=True)
            values[chosen] = _to_floats(digits.str.replace(",", "."))
        values = np.where(np.isfinite(values), values, np.nan) * scales + offsets
        # 1.183 crore is a whole number, which the product of two floats may just miss.
        return np.where(abs(scales) >= 1e3, values.round(4), values), used

    def _choose_mark(self, unsure: np.ndarray, money: bool, clues: MarkClues) -> str:
        """Settle 1.234 by the column, the user, its meaning, the file, the sales."""
        name, cells, in_file = self.cells.name, self.bare[unsure], clues.in_file
        written = {mark for mark in ".," if cells.str.contains(mark, regex=False).any()}
        own = self.marks()
        # A comma that parts the cells is no decimal mark, unless another column has it.
        comma_separates = (
            written >= {","} and clues.separator == "," and "," not in in_file - own
        )
        if len(own) == 1 and own == written and (money or self._is_a_slip(unsure)):
            own, in_file = set(), in_file - written
        if len(own) == 1:
            return own.pop()
        if clues.given:
            return clues.given
        if not own and len(written) == 1:
            if names.is_coordinate(name):
                return written.pop()
            # Money has no thousandths.
            if money or (comma_separates and not clues.inherited):
                return "," if written == {"."} else "."
        if not own and clues.inherited:
            return clues.inherited
        # A price of 250.000 beside a latitude of 52.3314 is still in doubt.
        doubtful_price = names.is_price(name) and written == in_file
        if not own and len(in_file) == 1 and not doubtful_price:
            return next(iter(in_file))
        raise ValueError(
            f"Column {name!r} has numbers such as {self.cells.show(unsure)}, where the "
            "mark could be for decimals or for thousands. Say which mark is the "
            f"decimal one, with {setting('decimal', '.')} or {setting('decimal', ',')}."
        )

    def _is_a_slip(self, unsure: np.ndarray) -> bool:
        """Return whether cells like 250.00 are too few to make 250.000 a decimal."""
        n_sure = self.cells.count(self.point ^ self.comma)
        return n_sure < _FEWEST_SHORTER * self.cells.count(unsure)


def _read_shape(shape: str, money: bool) -> Affixes | None:
    before, _, after = shape.partition("\0")
    return read_affixes(before, after, money) if len(after) <= _MAX_WORDS else None


def _to_floats(text: pd.Series) -> np.ndarray:
    return text.astype("float64[pyarrow]").to_numpy(float)
