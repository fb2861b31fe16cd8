"""Numbers inside text, such as "75 years 06 months" or "1,250 sq ft, 3 beds"."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

from skhousing.schema.units import AREAS, CURRENCIES, DURATIONS, MULTIPLIERS

_LETTER = r"[^\W\d_]"
_END = r"(?![a-z])"
_NUMBER = r"(?:[1-9]\d{0,2}(?:[ ']\d{3})+(?!\d)|\d+)(?:[.,]\d+)*"
_CURRENCY = "|".join([*CURRENCIES.values(), "[₠-₿元원]|dollars?|pounds?"])
_MEASURE = "|".join(spelled for spelled, _ in (AREAS | DURATIONS).values())
_MULTIPLIER = rf"(?!{_MEASURE})(?:{MULTIPLIERS}){_END}"
_TO = r" ?(?:to|[-–~]) ?"
_AMOUNT = rf"{_NUMBER}(?:{_TO}{_NUMBER})?"
_MONEY = re.compile(
    rf"(?:(?<![a-z])(?:{_CURRENCY})|[$€£]) ?{_AMOUNT}(?: ?{_MULTIPLIER})?"
    rf"|(?<![\d.,]){_AMOUNT} ?(?:{_MULTIPLIER}(?: ?(?:{_CURRENCY}){_END})?"
    rf"|(?:{_CURRENCY}){_END})"
)
# An amount in words, such as "two hundred and ten thousand", ends in a long multiplier.
_LONG_MULTIPLIER = re.compile(rf"\b(?=\w{{4}})(?:{MULTIPLIERS})\b")
_IN_WORDS = re.compile(rf"\b(?:{_LETTER}+[ -]){{1,6}}{_LONG_MULTIPLIER.pattern}")
_QUANTITY = re.compile(
    rf"(?=[-\d])(?<![a-z\d])(?P<low>(?:(?<!\S)-)?{_NUMBER})"
    rf"(?:{_TO}(?P<high>{_NUMBER})| ?\+ ?{_NUMBER})?(?:(?:st|nd|rd|th){_END})?\+?"
    rf"(?:[ -]?(?:(?P<measure>{_MEASURE}){_END}|(?P<word>{_LETTER}+|%)))?"
)
_LABEL = re.compile(rf"({_LETTER}+)\W*$")
_WEAK_VOTE = 0.1  # for the decimal mark, from a number such as 1,250
_LABEL_REACH = 20  # characters before a number in which its label must end
_REMARK = re.compile(r"\(\D*\)\s*$")  # such as "(net)"
# What may stand around a cell's only quantity without changing its meaning.
_FILLER = re.compile(rf"(?:\W|and|ca?|about|approx\w*|{_CURRENCY}|{_MEASURE})*")


class Quantity(NamedTuple):
    """A number in a text, with its unit, or else the word after it or before it."""

    value: float
    unit: str


def fold(text: str) -> str:
    """Put text in lower case, with plain digits, letters and spaces."""
    return unicodedata.normalize("NFKC", text).lower()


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
    text = _MONEY.sub(".", text)
    return _IN_WORDS.sub(".", text) if _LONG_MULTIPLIER.search(text) else text


def find_decimal_mark(texts: Iterable[str]) -> str:
    """Return the decimal mark that most of the numbers in some texts show.

    A mark before exactly three digits is taken to part the thousands.
    """
    votes = {".": 0.0, ",": 0.0}
    for whole, mark, rest in re.findall(
        r"(\d+)([.,])(\d+)(?![.,]?\d)", " ".join(texts)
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
    for match in _QUANTITY.finditer(text):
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
    text = _REMARK.sub("", text)
    if not _FILLER.fullmatch(_QUANTITY.sub(" ", text)):
        return None
    start = match.start() if (match := _QUANTITY.search(text)) else 0
    found = list(find_quantities(text[start:], decimal))
    if [one.unit for one in found] == list(DURATIONS):
        return Quantity(sum(convert(one, "years") for one in found), "years")
    if len(found) != 1:
        return None
    is_currency = re.fullmatch(_CURRENCY, found[0].unit)
    return Quantity(found[0].value, "") if is_currency else found[0]


def convert(quantity: Quantity, unit: str) -> float:
    """Return a quantity in a unit of the same kind, or NaN. A bare number is kept."""
    if quantity.unit in ("", unit):
        return quantity.value
    for kind in (AREAS, DURATIONS):
        if quantity.unit in kind and unit in kind:
            return quantity.value * kind[quantity.unit][1] / kind[unit][1]
    return float("nan")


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
    measures = (AREAS | DURATIONS).items()
    return next(
        name for name, (spelled, _) in measures if re.fullmatch(spelled, written)
    )


def _singular(word: str) -> str:
    return word.removesuffix("s") or word
