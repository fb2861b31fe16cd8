"""What a column's name says about it."""

import re

from skhousing._utils.roles import plain_name

_PRICE = (
    "price|prix|preis|precio|prezzo|prijs|preço|valeurfonci"
    "|saleamount|saleprc|soldfor|consideration"
)
_POSTCODE = r"zip|postcode|postal|eircode|^plz$"
_ID_WORDS = {"apn", "id", "parcel", "pid", "pin", "ref", "reference", "uprn"}
_ID_WORDS |= {"mls", "serial"}
_ID_OWNERS = (
    "(doc|home|house|listing|parcel|property|sale|transaction|unique)(id|no|number)"
)
_NOT_IDS = "area|size|sq|acre|value|count|front|depth|width|popul|income|densit|dist"
_PER_AREA = "(price|prix|preis)p(er|ar|ro)|sq(ft|m|uare)|m2|m²|psf|acre|unitprice"


def words(name: str) -> list[str]:
    """Split a name at spaces, signs and capitals, into lower case."""
    return re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).casefold())


def _has(pattern: str, name: str) -> bool:
    return re.search(pattern, plain_name(name)) is not None


def is_id(name: str) -> bool:
    """Tell the name of an identifier."""
    named = _ID_WORDS.intersection(words(name)) or _has(f"^{_ID_OWNERS}$", name)
    return bool(named) and not _has(_NOT_IDS, name)


def is_postcode(name: str) -> bool:
    """Tell the name of a postcode."""
    return _has(_POSTCODE, name) and not _has(f"{_PRICE}|{_NOT_IDS}|mean|median", name)


def is_code(name: str) -> bool:
    """Tell the name of digits that are not quantities."""
    return is_id(name) or is_postcode(name) or "code" in words(name)


def is_date(name: str) -> bool:
    """Tell the name of a date."""
    return _has("^date|date$|datum|^fecha|^sold(on|at)?$", name) or "date" in words(
        name
    )


def is_price(name: str) -> bool:
    """Tell the name of a price of any sort."""
    return _has(_PRICE, name)


def is_unit_price(name: str) -> bool:
    """Tell the name of a price for each unit of area."""
    money = is_price(name) or re.search("[$€£]", name)
    per = {"per", "unit"}.intersection(words(name)) or _has(_PER_AREA, name)
    return bool(money and per) or _has("^pp?s[fm]$", name)


def is_area(name: str) -> bool:
    """Tell the name of a building's area."""
    area = _has("area|sqft|sqm|squarefe|squaremet|surface|fläche|m2|m²|^size$", name)
    return area and not is_unit_price(name) and not _has("lot|land|plot|terrain", name)
