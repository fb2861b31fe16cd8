"""The units, currencies and multipliers that are written beside numbers.

Their spellings are Babel's, in many languages, with a few that only the trade uses.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from itertools import product
from typing import Any, NamedTuple

from babel import Locale, numbers
from babel.units import format_unit
from scipy import constants

from skhousing._utils.locales import fold, locales, unambiguous


class Unit(NamedTuple):
    """A unit of area, length or duration, and its size in SI units."""

    name: str
    kind: str
    size: float


# Each with its name in the CLDR, if it has one.
_UNITS = {
    Unit("m²", "area", 1.0): "square-meter",
    Unit("ft²", "area", constants.foot**2): "square-foot",
    Unit("yd²", "area", constants.yard**2): "square-yard",
    Unit("acres", "area", constants.acre): "acre",
    Unit("ha", "area", constants.hectare): "hectare",
    Unit("坪", "area", 400 / 121): None,
    Unit("marla", "area", (16.5 * constants.foot) ** 2): None,
    Unit("kanal", "area", 20 * (16.5 * constants.foot) ** 2): None,
    Unit("m", "length", 1.0): "length-meter",
    Unit("km", "length", constants.kilo): "length-kilometer",
    Unit("ft", "length", constants.foot): "length-foot",
    Unit("miles", "length", constants.mile): "length-mile",
    Unit("years", "duration", constants.Julian_year): "duration-year",
    Unit("months", "duration", constants.Julian_year / 12): "duration-month",
}
# What agents write, and the CLDR does not have.
_OTHER_UNITS = {
    "m²": "sq m,sq mt,sq meter,sq meters,sq metre,sq metres,m^2,qm,mq,kvm,кв м,平米",
    "ft²": "sf,sq feet",
    "yd²": "sq yds,sq yrd,sq yard,sq yards",
    "坪": "평",
    "months": "mo,mos",
}
_OTHER_MULTIPLIERS = {1e3: "k", 1e5: "l lac lacs lakhs", 1e6: "m mm", 1e7: "crores"}
_OTHER_SIGNS = (
    "AUD au$,CAD c$,CHF fr,CNY 元,INR rs,JPY 円,RUB руб,SGD s$,TWD 元,USD us$"
)
_PLURAL_FORMS = (1, 2, 5)  # numbers that call for each form of a noun
_POWERS = range(3, 10)  # of ten, from a thousand to a billion


@lru_cache(maxsize=4096)
def _key(text: str) -> str:
    return re.sub(r"[\s.]", "", fold(text))


def _words_beside(written: str, number: str) -> Iterator[str]:
    """Yield what follows a number, unless it is one Latin letter, which says little."""
    words = fold(written).partition(number)[2].strip(" .")
    if len(words) > 1 or not words.isascii():
        yield words


def _in_every_language() -> Iterator[tuple[Locale, Any, int]]:
    return product(locales(), ("long", "short"), _PLURAL_FORMS)


@cache
def _spelled_units() -> dict[str, Unit]:
    spellings = []
    for (unit, name), (locale, length, n) in product(
        _UNITS.items(), _in_every_language()
    ):
        if name:
            written = format_unit(n, name, length, locale=locale)
            spellings += [(words, unit) for words in _words_beside(written, str(n))]
    found = unambiguous(spellings)
    for unit in _UNITS:
        others = _OTHER_UNITS.get(unit.name, unit.name).split(",")
        found |= dict.fromkeys([fold(unit.name), *others], unit)
    return found


@cache
def _units() -> dict[str, Unit]:
    return {_key(words): unit for words, unit in _spelled_units().items()}


@cache
def _spelled_multipliers() -> list[tuple[str, float]]:
    found = [
        (w, size) for size, text in _OTHER_MULTIPLIERS.items() for w in text.split()
    ]
    for (locale, length, n), power in product(_in_every_language(), _POWERS):
        amount = n * 10**power
        written = numbers.format_compact_decimal(
            amount, format_type=length, locale=locale
        )
        if digits := re.match(r"\d+", written):
            size = amount / int(digits[0])
            found += [(words, size) for words in _words_beside(written, digits[0])]
    return [(words, size) for words, size in found if size > 1]


@cache
def _multipliers() -> dict[str, float]:
    """Leave out words like "mil", a thousand in Spanish and a million in Czech."""
    return unambiguous((_key(words), size) for words, size in _spelled_multipliers())


@cache
def _currencies() -> dict[str, frozenset[str]]:
    """Map the signs, names and codes of the locales' currencies to what they may be."""
    codes, others = defaultdict(set), dict(map(str.split, _OTHER_SIGNS.split(",")))
    for locale in locales():
        code = numbers.get_territory_currencies(str(locale.territory))[0]
        spellings = [code, others.get(code, code)]
        for language in (locale, "en"):
            spellings.append(numbers.get_currency_symbol(code, language))
            spellings.append(numbers.get_currency_name(code, 5, language).split()[-1])
        for spelling in spellings:
            codes[_key(spelling)].add(code)
    return {key: frozenset(found) for key, found in codes.items()}


@cache
def _all_currencies() -> dict[str, frozenset[str]]:
    codes = {code: code for code in numbers.list_currencies()}
    signs = {numbers.get_currency_symbol(code, "en"): code for code in codes}
    found = {_key(text): frozenset([code]) for text, code in (codes | signs).items()}
    return found | _currencies()


def find_unit(text: str) -> Unit | None:
    """Return the unit that a text spells, if any."""
    return _units().get(_key(text))


def kind_of(text: str) -> str:
    """Return "area", "length" or "duration" for the spelling of a unit, or else ""."""
    return unit.kind if (unit := find_unit(text)) else ""


def find_multiplier(text: str) -> float | None:
    """Return the number that a word such as "k", "lakh" or "万" multiplies by."""
    return _multipliers().get(_key(text))


def find_currencies(text: str) -> frozenset[str]:
    """Return the ISO codes that a sign, name or code may mean. "$" has several."""
    return _all_currencies().get(_key(text), frozenset())


def name_currency(text: str) -> str:
    """Return what to write before a price in a currency that is spelled so."""
    first, *others = sorted(find_currencies(text))
    if not others and (sign := numbers.get_currency_symbol(first, "en")) != first:
        return sign
    return first if _key(text) == first.lower() else _key(text)


def find_in_title(title: str, kind: str) -> Unit | None:
    """Return the unit of some kind in a column's name, such as "Lot (acres)"."""
    words = re.sub(r"[\W_]+", " ", fold(title))
    match = re.search(rf"\b(?:{unit_pattern(kind)})\b", words)
    return find_unit(match[0]) if match else None


def factor(source: str, target: str) -> float:
    """Return what converts from one unit to another, or NaN if nothing does.

    Parameters
    ----------
    source, target : str
        Units or currencies, in any spelling.

    Returns
    -------
    factor : float
        1 for two spellings of one currency.

    Examples
    --------
    >>> from skhousing.schema.units import factor
    >>> factor("hectares", "Quadratmeter"), factor("USD", "$"), factor("USD", "AUD")
    (10000.0, 1.0, nan)
    """
    if source == target or find_currencies(source) & find_currencies(target):
        return 1.0
    first, second = find_unit(source), find_unit(target)
    if first and second and first.kind == second.kind:
        return first.size / second.size
    return float("nan")


def _any_of(spellings: Iterable[str]) -> str:
    """Match any spelling, the longest first, with or without its spaces and stops."""
    parts = sorted({tuple(re.split(r"[\s.]+", text)) for text in spellings})
    parts.sort(key=lambda words: -len("".join(words)))
    return "|".join(r"\.? ?".join(map(re.escape, words)) for words in parts)


@cache
def unit_pattern(*kinds: str) -> str:
    """Return a regular expression for the units of some kinds, in folded text."""
    return _any_of(
        text for text, unit in _spelled_units().items() if unit.kind in kinds
    )


def multiplier_pattern() -> str:
    """Return a regular expression for the multipliers, in folded text."""
    # In prose, "2 l" is litres and "2 mi" a distance. "2 m" may well be millions.
    words = {words for words, _ in _spelled_multipliers()} - {"l", *_units()}
    return _any_of(words | {"m"})


def currency_pattern() -> str:
    """Return a regular expression for the commoner currencies, in folded text."""
    # The codes of others, such as "all" and "top", are ordinary words.
    return rf"(?:{_any_of(_currencies())})\.?|[₠-₿]"
