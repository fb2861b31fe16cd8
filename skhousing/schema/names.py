"""What a column's name says about it. This is the only list of such words.

A name settles what the values cannot, as when two columns could each serve. It is read
as whole words, so "Electricity" is no city and "mandate" no date. Only a few words that
are part of no unrelated one, such as "preis", are also found inside compounds.
"""

import re
from collections.abc import Callable, Collection, Sequence
from difflib import SequenceMatcher
from functools import lru_cache
from unicodedata import east_asian_width

from skhousing._utils.frames import find_column
from skhousing._utils.locales import fold


def _vocabulary(text: str) -> frozenset[str]:
    return frozenset(text.split())


_PRICE = _vocabulary("price prix preis precio prezzo prijs preço consideration")
_AMOUNT = _vocabulary("amount prc for valeur fonciere foncière")
_DATE = _vocabulary("date datum fecha")
_YEAR = _vocabulary("year yr")
_MONTH = _vocabulary("month mo")
_SALE = _vocabulary(
    "sale sales sold selling paid close closed closing mutation transaction transfer "
    "kauf verkaufs vente"
)
_LISTING = _vocabulary(
    "ask asked asking list listed listing guide added updated range band log"
)
_EARLIER = _vocabulary("prev previous prior last")
_AVERAGE = _vocabulary("median mean avg average index level")
_BUILDING = _vocabulary(
    "build built building construction constructed renovated renovation lease"
)
_ESTIMATE = _vocabulary(
    "model estimate zestimate estimatedvalue prediction predicted fitted avm"
)

_LATITUDE = _vocabulary("lat latitude lattitude")
_LONGITUDE = _vocabulary("lon lng long longitude longtitude")
_POSTCODE = _vocabulary("zip postcode postal eircode plz cep pocztowy postnummer")
# Kinds of area, from the one that suits a ratio study best.
_AREAS = [
    _vocabulary("neighborhood neighbourhood nbhd"),
    _vocabulary("district suburb stadtteil borough ward"),
    _vocabulary("town city commune"),
    _vocabulary("county"),
]

_PLACE = _vocabulary(
    "locality location region province state municipality parish village council "
    "subdivision community stadt gemeinde ville quartier barrio ciudad comune bairro"
).union(_POSTCODE, *_AREAS)
_ADDRESS = _vocabulary(
    "address addr adresse adress adres direccion dirección indirizzo endereço адрес "
    "地址 住所 주소"
)
_STREET = _vocabulary(
    "street road strasse straat rue voie calle rua ulica улица 도로명"
)
#: Words that come before the number of a flat, in a column's name or in an address.
FLAT = _vocabulary(
    "flat apt apartment unit suite app appt appartement apto piso whg wohnung lgh кв"
)
_DOOR = _vocabulary("house street building door voie haus huis domu lokalu") | FLAT
_LABEL = _vocabulary("name naam code area line")
_RELATION = _vocabulary("to from in near is dist distance")
_TEXT = _vocabulary(
    "description desc remarks notes comments summary title headline text features "
    "amenities"
)

_ID = _vocabulary("id apn pid uprn")
_PERHAPS_ID = _vocabulary("parcel pin ref reference mls serial key")
_NUMBER = _vocabulary("no nr num number nummer numero número")
_HOME = _vocabulary("parcel property home house apn pid pin uprn")
_RECORD = _vocabulary("doc listing sale transaction unique")
_PARTY = _vocabulary("agent broker owner buyer seller office mail mailing email")

_AREA_UNIT = _vocabulary("sq sqft sqm square m2 m² acre acres")
_FLOOR_AREA = _vocabulary("area sq sqft sqm square m2 m² surface fläche")
_LAND = _vocabulary("lot land plot terrain")
_PER = _vocabulary("per pro par unit psf")
_QUANTITY = _vocabulary(
    "size value count front frontage depth width population income density dist "
    "distance age days coord x y mean median"
)

_MIN_STEM = 4  # letters, as in "pris" or "cena"
# Too distinctive to be part of an unrelated word, so they are found inside compounds
# such as "Kaufpreis" and "lowprice".
_IN_COMPOUNDS = re.compile(
    "(price|preis|prijs|datum|fläche|sqft|m2|postcode|latitude|longitude|area$|key$)"
)
_KNOWN = frozenset().union(
    *(_PRICE, _AMOUNT, _DATE, _YEAR, _MONTH, _SALE, _LISTING, _EARLIER, _AVERAGE),
    *(_BUILDING, _LATITUDE, _LONGITUDE, _POSTCODE, *_AREAS, _ID, _PERHAPS_ID, _NUMBER),
    *(_HOME, _RECORD, _PARTY, _AREA_UNIT, _FLOOR_AREA, _LAND, _PER, _QUANTITY),
    *(_PLACE, _ADDRESS, _STREET, _DOOR, _LABEL, {"of"}),
)
_WORD = "|".join(sorted((w for w in _KNOWN if len(w) > 1), key=len, reverse=True))
# The second group is whatever follows the first word, as in "date" + "ofsale".
_RUN_TOGETHER = re.compile(f"({_WORD})((?:{_WORD}){{1,3}})")


def plain_name(name: str) -> str:
    """Reduce a name to its letters and digits in lower case, for matching."""
    return re.sub(r"[\W_]", "", name.casefold())


@lru_cache(maxsize=4096)
def words(name: str) -> tuple[str, ...]:
    """Split a name into words in lower case.

    Parameters
    ----------
    name : str
        A column's name.

    Returns
    -------
    words : tuple of str
        Split at spaces, signs and capitals, and where known words are run together.

    Examples
    --------
    >>> from skhousing.schema.names import words
    >>> words("County ParcelID"), words("saledate"), words("Electricity")
    (('county', 'parcel', 'id'), ('sale', 'date'), ('electricity',))
    """
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", name)
    spaced = _IN_COMPOUNDS.sub(r" \1 ", re.sub(r"[\W_]+", " ", fold(spaced).casefold()))
    return tuple(part for word in spaced.split() for part in _take_apart(word))


def _take_apart(word: str) -> list[str]:
    if word not in _KNOWN and (match := _RUN_TOGETHER.fullmatch(word)):
        return [match[1], *_take_apart(match[2])]
    return [word]


def _has(name: str, vocabulary: frozenset[str]) -> bool:
    return not vocabulary.isdisjoint(words(name))


def _has_only(name: str, vocabulary: frozenset[str]) -> bool:
    return bool(words(name)) and vocabulary.issuperset(words(name))


def is_price(name: str) -> bool:
    """Return whether it names a price of any sort."""
    # "Sale amount", "Sold for" and "Valeur fonciere" have no word for price.
    phrase = len(words(name)) > 1 and _has(name, _AMOUNT)
    return _has(name, _PRICE) or (phrase and _has_only(name, _AMOUNT | _SALE))


def may_be_price(name: str) -> bool:
    """Return whether it is like "Sold", a price if the column holds numbers."""
    return plain_name(name) in ("sold", "paid", "amount")


def is_unit_price(name: str) -> bool:
    """Return whether it names a price for each unit of area."""
    money = is_price(name) or re.search("[$€£]", name)
    abbreviated = re.fullmatch("pp?s[fm]", plain_name(name))
    return bool((money and _has(name, _PER | _AREA_UNIT)) or abbreviated)


def share_a_stem(name: str, other: str) -> bool:
    """Return whether two names have a word in common, even inside compounds."""
    first, second = plain_name(name), plain_name(other)
    match = SequenceMatcher(None, first, second).find_longest_match()
    stem = first[match.a : match.a + match.size]
    if any(
        word in stem for word in _KNOWN.difference(_PRICE) if len(word) >= _MIN_STEM
    ):
        return False  # "Sale value" and "Assessed value" say what they are.
    # In Chinese, Japanese and Korean, one character is a word.
    return len(stem) >= _MIN_STEM or "W" in map(east_asian_width, stem)


def is_estimate(name: str) -> bool:
    """Return whether it names a model's estimate of the price."""
    return plain_name(name) in _ESTIMATE


def of_other_sales(name: str) -> bool:
    """Return whether it names a figure from an earlier sale, or an average of sales."""
    return _has(name, _EARLIER | _AVERAGE | _AREAS[0])


def of_listing(name: str) -> bool:
    """Return whether it names a price or date of the listing, not of the sale."""
    return _has(name, _LISTING)


def of_building(name: str) -> bool:
    """Return whether it names a date of construction, renovation or lease."""
    return _has(name, _BUILDING) and not _has(name, _SALE)


def prefer_sale(candidates: Sequence[str]) -> list[str]:
    """Narrow several prices or dates to those most likely to be the sale's own."""
    preferences: list[Callable[[str], bool]] = [
        lambda name: not of_listing(name),
        lambda name: not _has(name, _EARLIER),
        lambda name: _has(name, _SALE) or _has_only(name, _PRICE | _DATE),
    ]
    for preferred in preferences:
        candidates = list(filter(preferred, candidates)) or candidates
    return list(candidates)


def is_date(name: str) -> bool:
    """Return whether it names a date."""
    return _has(name, _DATE) or plain_name(name) in ("sold", "soldon", "soldat")


def is_sale_date(name: str) -> bool:
    """Return whether it is a name such as "Date" or "date_sold", and says no more."""
    return _is_part_of_date(name, _DATE)


def is_sale_year(name: str, *, bare: bool) -> bool:
    """Return whether it is like "YrSold". With ``bare``, "Year" alone will do."""
    return _is_part_of_date(name, _YEAR) and (bare or _has(name, _SALE))


def is_sale_month(name: str) -> bool:
    """Return whether it is like "MoSold" or "Month"."""
    return _is_part_of_date(name, _MONTH)


def _is_part_of_date(name: str, unit: frozenset[str]) -> bool:
    return _has(name, unit) and _has_only(name, unit | _SALE | {"of"})


def is_latitude(name: str) -> bool:
    """Return whether it names a latitude."""
    return _has(name, _LATITUDE)


def is_longitude(name: str) -> bool:
    """Return whether it names a longitude."""
    return _has(name, _LONGITUDE)


def is_northing(name: str) -> bool:
    """Return whether it names a northing."""
    return "northing" in words(name)


def is_easting(name: str) -> bool:
    """Return whether it names an easting."""
    return "easting" in words(name)


def is_coordinate(name: str) -> bool:
    """Return whether it names a latitude or a longitude."""
    return is_latitude(name) or is_longitude(name)


def leans_north(name: str) -> int:
    """Return 1 if a coordinate's name hints at north, -1 if at east, and else 0."""
    north = any(word.startswith("lat") or word == "y" for word in words(name))
    east = any(word.startswith(("lon", "lng")) or word == "x" for word in words(name))
    return north - east


def is_quantity(name: str) -> bool:
    """Return whether it names something measured or counted."""
    return _has(name, _QUANTITY | _AREA_UNIT | _FLOOR_AREA | _YEAR | _PRICE)


def is_floor_area(name: str) -> bool:
    """Return whether it names a building's area."""
    area = _has(name, _FLOOR_AREA) or words(name) == ("size",)
    return area and not is_unit_price(name) and not of_land(name)


def of_land(name: str) -> bool:
    """Return whether it names something of the plot, and not of the building."""
    return _has(name, _LAND)


def is_bare_id(name: str) -> bool:
    """Return whether it is like "ID" or "Parcel no", which can only be an id."""
    identifies = _has(name, _ID | _PERHAPS_ID)
    return identifies and _has_only(name, _ID | _PERHAPS_ID | _NUMBER | _HOME)


def is_id(name: str) -> bool:
    """Return whether it names an identifier of a home, a sale or anything else."""
    numbered = _has(name, _NUMBER) and _has(name, _PERHAPS_ID | _RECORD)
    named = is_bare_id(name) or _has(name, _ID) or numbered
    return named and not is_quantity(name)


def may_be_id(name: str) -> bool:
    """Return whether it is like "tax_key", an id if the values agree."""
    return _has(name, _PERHAPS_ID) and not is_quantity(name)


def of_home(name: str) -> bool:
    """Return whether it names an identifier of the property."""
    return _has(name, _HOME) and not _has(name, _PARTY)


def of_party_or_area(name: str) -> bool:
    """Return whether it names an identifier of a person, a firm or an area."""
    return _has(name, _PARTY.union(_POSTCODE, *_AREAS))


def is_postcode(name: str) -> bool:
    """Return whether it names a postcode."""
    postal = _has(name, _POSTCODE) or {"post", "code"} <= set(words(name))
    return postal and not is_quantity(name)


def of_party(name: str) -> bool:
    """Return whether it names something of a person or a firm, and not of the home."""
    return _has(name, _PARTY)


def _ends_in(name: str, vocabulary: frozenset[str]) -> bool:
    """Return whether it is like "Property City" or "city_name", but not "city_view"."""
    fillers = _LABEL | _ID | _NUMBER
    telling = [w for w in words(name) if w not in fillers and not w.isdigit()]
    return bool(telling) and telling[-1] in vocabulary and not _has(name, _RELATION)


def is_place(name: str) -> bool:
    """Return whether it names an area, such as a town or a postcode."""
    return _ends_in(name, _PLACE) or is_postcode(name)


def is_address(name: str) -> bool:
    """Return whether it names an address, or a line of one."""
    return _has(name, _ADDRESS) and not is_place(name) and not is_house_number(name)


def is_street(name: str) -> bool:
    """Return whether it names a street."""
    return _ends_in(name, _STREET) and not is_house_number(name)


def is_house_number(name: str) -> bool:
    """Return whether it names the number of a house or a flat within its street."""
    numbered = _has(name, _NUMBER) and _has(name, _DOOR | _ADDRESS)
    plain = _has_only(name, _NUMBER | _DOOR | _ADDRESS | _HOME)
    return (numbered and plain) or plain_name(name) in ("paon", "saon")


def is_building(name: str) -> bool:
    """Return whether it names a block or a building."""
    return _ends_in(name, frozenset({"block", "building"})) and len(words(name)) <= 2


def is_text(name: str) -> bool:
    """Return whether it names a description or a list of features."""
    return _has(name, _TEXT)


def is_code(name: str) -> bool:
    """Return whether it names digits that are not quantities."""
    return is_id(name) or is_postcode(name) or "code" in words(name)


def is_label(name: str) -> bool:
    """Return whether it says that any digits in the column measure nothing."""
    of_place = is_place(name) or is_street(name) or is_house_number(name)
    return of_place or is_code(name)


def rank_as_area(name: str) -> int | None:
    """Rank the name of a neighbourhood, town or postcode, the most useful first."""
    matches = [_has(name, kind) for kind in _AREAS]
    matches += [words(name) == ("area",), is_postcode(name)]
    return matches.index(True) if any(matches) else None


def match_column(name: str, columns: Collection[str], parameter: str) -> str:
    """Resolve a name that a user typed, whatever its case, spaces and signs."""
    alike = [column for column in columns if plain_name(column) == plain_name(name)]
    if name not in columns and len(alike) == 1:
        return alike[0]
    return find_column(name, list(columns), parameter)
