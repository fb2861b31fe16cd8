"""The languages in which dates, units and money are read, from Babel's CLDR data."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from datetime import date
from functools import cache
from typing import TypeVar

from babel import Locale
from babel.dates import format_skeleton

_Meaning = TypeVar("_Meaning")

# Croatian is absent, as it has Polish and Czech names for other months.
_LOCALES = (
    "en_US en_GB en_AU en_CA en_NZ en_IN en_SG de_DE de_CH fr_FR es_ES es_MX it_IT "
    "pt_BR nl_NL sv_SE da_DK nb_NO fi_FI pl_PL cs_CZ hu_HU ro_RO el_GR tr_TR ru_RU "
    "uk_UA zh_Hans_CN zh_Hant_TW ja_JP ko_KR"
)
_SHORTEST_MONTH = 3  # letters, to which spreadsheets cut a month's name


@cache
def locales() -> list[Locale]:
    """List the locales. Their data is loaded when it is first needed."""
    return [Locale.parse(name) for name in _LOCALES.split()]


def fold(text: str) -> str:
    """Put text in lower case, with plain digits, letters and spaces."""
    return unicodedata.normalize("NFKC", text).lower()


def without_accents(text: str) -> str:
    """Fold text, and drop the accents that typists and capitals leave off."""
    parts = unicodedata.normalize("NFKD", fold(text))
    return "".join(part for part in parts if not unicodedata.combining(part))


def unambiguous(pairs: Iterable[tuple[str, _Meaning]]) -> dict[str, _Meaning]:
    """Map each word to its meaning, unless it has several."""
    meanings = defaultdict(set)
    for word, meaning in pairs:
        meanings[word].add(meaning)
    return {word: found.pop() for word, found in meanings.items() if len(found) == 1}


@cache
def months() -> dict[str, int]:
    """Map the months' names and their beginnings, without accents, to numbers."""
    names = unambiguous(
        (without_accents(name).rstrip("."), number)
        for locale in locales()
        for context in ("format", "stand-alone")
        for width in ("wide", "abbreviated")
        for number, name in locale.months[context][width].items()
    )
    beginnings = unambiguous(
        (name[:length], number)
        for name, number in names.items()
        for length in range(_SHORTEST_MONTH, len(name))
    )
    return beginnings | names | {"mrz": 3}  # as German Excel writes it


@cache
def weekdays() -> frozenset[str]:
    """Return the words in the weekdays' names, without accents."""
    names = (name for one in locales() for name in one.days["format"]["wide"].values())
    return frozenset(re.findall(r"\w+", without_accents(" ".join(names))))


def find_quarter(text: str) -> int | None:
    """Return the number of a quarter that is written with its year taken out."""
    return _quarters().get(_letters_and_digits(text))


@cache
def _quarters() -> dict[str, int]:
    found: dict[str, int] = {}
    for number in range(1, 5):
        day = date(2000, 3 * number, 1)
        written = [f"{number}Q", f"Quarter {number}", f"Qtr {number}"]
        for locale in locales():
            for skeleton, width in [("yQQQ", "abbreviated"), ("yQQQQ", "wide")]:
                with_year = format_skeleton(skeleton, day, locale=locale)
                written.append(with_year.replace(str(day.year), ""))
                written.append(locale.quarters["format"][width][number])
        found |= {_letters_and_digits(text): number for text in written}
    return {text: number for text, number in found.items() if not text.isdigit()}


def _letters_and_digits(text: str) -> str:
    return re.sub(r"[\W_]", "", without_accents(text))
