"""Numbers inside text, such as "75 years 06 months" or "1,250 sq ft, 3 beds"."""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

from skhousing._utils.locales import fold
from skhousing.schema import units
from skhousing.schema.affixes import SHORT_CODE, read_affixes

__all__ = [
    "Quantity",
    "convert",
    "find_decimal_mark",
    "find_quantities",
    "fold",
    "read_quantity",
    "remove_money",
]

_LETTER = r"[^\W\d_]"
_END = r"(?![a-z])"
_NUMBER = r"(?:[1-9]\d{0,2}(?:[ ']\d{3})+(?!\d)|\d+)(?:[.,]\d+)*"
_TO = r" ?(?:to|[-–~]) ?"
_AMOUNT = rf"{_NUMBER}(?:{_TO}{_NUMBER})?"
_FIRST_NUMBER = re.compile(rf"(\D*)({_NUMBER})(.*)")
_LABEL = re.compile(rf"({_LETTER}+)\W*$")
_LAST_WORDS = re.compile(rf"\b(?:{_LETTER}{{1,20}}[ -]){{1,6}}$")
_WEAK_VOTE = 0.1  # for the decimal mark, from a number such as 1,250
_MAX_LENGTH = 100  # characters, of a cell with one quantity and a remark
_LABEL_REACH = 20  # characters before a number in which its label must end
_REMARK = re.compile(r"\(\D*\)\s*$")  # such as "(net)"


class _Patterns:
    """The expressions that need the units' spellings, which take a moment to load."""

    def __init__(self) -> None:
        currency, multipliers = units.currency_pattern(), units.multiplier_pattern()
        measure = rf"(?:{units.unit_pattern('area', 'duration')})\.?"
        multiplier = rf"(?!{measure}{_END})(?:{multipliers}){_END}"
        sign = rf"(?:{currency}){_END}"
        self.money = re.compile(
            rf"(?=\d)(?<![\d.,]){_AMOUNT}"
            rf"(?P<after> ?(?:{multiplier}(?: ?{sign})?|{sign}))?"
        )
        self.currency_before = re.compile(rf"(?:(?<![a-z])(?:{currency})|[$€£]) ?$")
        # An amount in words, such as "two hundred thousand", ends in a long multiplier.
        self.long_multiplier = re.compile(rf"\b(?=\w{{4}})(?:{multipliers})\b")
        self.quantity = re.compile(
            rf"(?=[-\d])(?<![a-z\d])(?P<low>(?:(?<!\S)-)?{_NUMBER})"
            rf"(?:{_TO}(?P<high>{_NUMBER})| ?\+ ?{_NUMBER})?"
            rf"(?:(?:st|nd|rd|th){_END})?\+?"
            rf"(?:[ -]?(?:(?P<measure>{measure}){_END}|(?P<word>{_LETTER}+|%)))?"
        )
        # What may stand around a cell's only quantity without changing its meaning.
        self.filler = re.compile(
            rf"(?:\W|(?:and|ca?|about|approx\w*|{currency}|{measure})(?!\w))*+"
        )


_patterns = cache(_Patterns)


class Quantity(NamedTuple):
    """A number in a text, with its unit, or else the word after it or before it."""

    value: float
    unit: str


def remove_money(text: str) -> str:
    """Remove each number that has a currency or a multiplier, with that word.

    Parameters
    ----------
    text : str
        From :func:`fold`.

    Returns
    -------
    text : str
        With a full stop in place of each amount.

    Examples
    --------
    >>> from skhousing.schema.numerals import remove_money
    >>> remove_money("3 beds for $1.2 million or 950k, 85 m2")
    '3 beds for . or ., 85 m2'
    """
    patterns, kept, start = _patterns(), [], 0
    for number in patterns.money.finditer(text):
        reach = max(start, number.start() - _LABEL_REACH)
        sign = patterns.currency_before.search(text, reach, number.start())
        if sign or number["after"]:
            kept.append(text[start : (sign or number).start()])
            start = number.end()
    *amounts, rest = patterns.long_multiplier.split(".".join([*kept, text[start:]]))
    return ".".join([*(_LAST_WORDS.sub("", part) for part in amounts), rest])


def find_decimal_mark(texts: Iterable[str]) -> str:
    """Return the decimal mark that most of the numbers in some texts show.

    A mark before exactly three digits is taken to part the thousands.
    """
    votes = {".": 0.0, ",": 0.0}
    for whole, mark, rest in re.findall(
        r"(\d(?<!\d\d)\d*+)([.,])(\d++)(?![.,]\d)", " ".join(texts)
    ):
        if len(rest) != 3 or whole == "0":
            votes[mark] += 1
        else:
            votes["," if mark == "." else "."] += _WEAK_VOTE
    return max(votes, key=votes.__getitem__)


def find_quantities(text: str, decimal: str = ".") -> Iterator[Quantity]:
    """Find the numbers in a text. A range counts as its middle, and "3+1" as 3.

    Parameters
    ----------
    text : str
        From :func:`fold`.
    decimal : {".", ","}, default="."
        The decimal mark.

    Yields
    ------
    quantity : Quantity
        Each ``value`` and ``unit``, in order.

    Examples
    --------
    >>> from skhousing.schema.numerals import find_quantities
    >>> [tuple(one) for one in find_quantities("1,250 sq ft, 3 beds, floor: 4 to 6")]
    [(1250.0, 'ft²'), (3.0, 'bed'), (5.0, 'floor')]
    """
    for match in _patterns().quantity.finditer(text):
        ends = [_to_float(end, decimal) for end in match.group("low", "high") if end]
        if match["measure"]:
            unit = _name_measure(match["measure"])
        elif match["word"]:
            unit = _singular(match["word"])
        else:
            before = text[max(match.start() - _LABEL_REACH, 0) : match.start()]
            unit = _singular(label[1]) if (label := _LABEL.search(before)) else ""
        yield Quantity(sum(ends) / len(ends), unit)


def read_quantity(text: str, decimal: str = ".") -> Quantity | None:
    """Read a cell that holds one quantity and nothing else.

    Parameters
    ----------
    text : str
        From :func:`fold`.
    decimal : {".", ","}, default="."
        The decimal mark.

    Returns
    -------
    quantity : Quantity or None
        None if the cell holds anything else.

    Examples
    --------
    >>> from skhousing.schema.numerals import read_quantity
    >>> read_quantity("75 years 06 months")
    Quantity(value=75.5, unit='years')
    """
    if len(text) > _MAX_LENGTH:
        return None
    text, patterns = _REMARK.sub("", text), _patterns()
    if not (parts := _FIRST_NUMBER.fullmatch(text)):
        return None
    affixes = read_affixes(parts[1], parts[3])
    if affixes and not (affixes.label or re.fullmatch(SHORT_CODE, text)):
        value = _to_float(parts[2], decimal) * affixes.scale + affixes.offset
        return Quantity(value, affixes.unit)
    first = patterns.quantity.search(text)
    if not (first and patterns.filler.fullmatch(patterns.quantity.sub(" ", text))):
        return None
    found, *others = find_quantities(text[first.start() :], decimal)
    if others:
        return None
    return Quantity(found.value, "") if units.find_currencies(found.unit) else found


def convert(quantity: Quantity, unit: str) -> float:
    """Return a quantity in a unit of the same kind, or NaN. A bare number is kept."""
    return quantity.value * (units.factor(quantity.unit, unit) if quantity.unit else 1)


def _to_float(digits: str, decimal: str) -> float:
    """Read digits, or give NaN if their marks are out of place, as in a date."""
    whole, *fraction = digits.split(decimal)
    groups = re.split(r"[., ']", whole)
    if len(fraction) > 1 or (len(groups) > 1 and len(groups[-1]) != 3):
        return float("nan")
    number = ".".join(["".join(groups), *fraction])
    return float(number) if re.fullmatch(r"-?[\d.]{1,30}", number) else float("nan")


@cache
def _name_measure(written: str) -> str:
    return unit.name if (unit := units.find_unit(written)) else written


def _singular(word: str) -> str:
    return word.removesuffix("s") or word
