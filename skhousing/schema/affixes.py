"""What the text around a number does to it, as in "₹95 Lac" or "84 years 01 months"."""

import re
from dataclasses import dataclass, replace

from skhousing._utils.locales import fold
from skhousing.schema import units

# A second amount, as in "1億2000万". The 2 of "m2" is none.
_SECOND_PART = re.compile(r"(\D+?)(?<![m^t])(\d[\d,]{0,9})(\D+)")
# One word, or a rate such as "€/m2" or "per month".
_LABEL = re.compile(r"%|[^\W\d_]{2,}|[\u3400-\ud7a3]|\D{0,4}(?:/|per )\D{1,12}2?")
#: A code, such as "RS1" for a zone or "1K" for a layout, though it spells an amount.
SHORT_CODE = r"[A-Za-z]+\d{1,3}|\d[A-Za-z]"
_MAX_MULTIPLIER = 12  # letters


@dataclass(frozen=True)
class Affixes:
    """The meaning of what stands before and after a number.

    Attributes
    ----------
    scale, offset : float
        The value is the number times ``scale``, plus ``offset``.
    unit : str
        The name of its unit, or "".
    currency : str
        What to write before it, if it is money, or "".
    label : str
        A word after it that is no unit, such as "bed", or "".
    """

    scale: float = 1.0
    offset: float = 0.0
    unit: str = ""
    currency: str = ""
    label: str = ""


def read_affixes(before: str, after: str, money: bool = False) -> Affixes | None:
    """Read the signs, currency, multiplier and unit around a number.

    Parameters
    ----------
    before, after : str
        The rest of the cell, on either side of its first number.
    money : bool, default=False
        Whether it is known to be money, so that "m" is millions and not metres.

    Returns
    -------
    affixes : Affixes or None
        None if the cell is not one amount.

    Examples
    --------
    >>> from skhousing.schema.affixes import read_affixes
    >>> read_affixes("₹", " Lac")
    Affixes(scale=100000.0, offset=0.0, unit='', currency='₹', label='')
    """
    before, after, sign = _take_sign(fold(before).strip(), fold(after).strip())
    if before and not units.find_currencies(before):
        return None
    found = _read_amount(after, money or bool(before))
    if found is None or (before and found.unit):
        return None
    currency = units.name_currency(before) if before else found.currency
    # In "$5 AUD", the code says which dollar it is.
    if len(units.find_currencies(found.currency)) == 1:
        currency = found.currency
    return replace(
        found, scale=sign * found.scale, offset=sign * found.offset, currency=currency
    )


def _take_sign(before: str, after: str) -> tuple[str, str, int]:
    after = re.sub(
        r"^[.,][-–]*(?![^\W\d_])|^\+|/-$", "", after
    ).strip()  # as in "990.-"
    if before.startswith("(") and after.endswith(")"):
        return before[1:], after[:-1], -1
    if after == "-" and not before:
        return "", "", -1
    bare, n_signs = re.subn("^[-−]|[-−]$", "", before.lstrip("+±"), count=1)
    return bare.strip(), after, -1 if n_signs else 1


def _read_amount(text: str, money: bool) -> Affixes | None:
    if (whole := _read_suffix(text, money)) or not (
        parts := _SECOND_PART.fullmatch(text)
    ):
        return whole
    first, second = (_read_suffix(parts[n].strip(" ,"), money) for n in (1, 3))
    if first is None or second is None or first.label or second.label:
        return None
    if first.unit:
        size = second.scale * units.factor(second.unit, first.unit)
        whole = first
    else:
        size = second.scale
        whole = replace(second, scale=first.scale)
    if not size < first.scale:
        return None
    return replace(whole, offset=size * float(parts[2].replace(",", "")))


def _read_suffix(text: str, money: bool) -> Affixes | None:
    if not (text := text.strip()):
        return Affixes()
    if units.find_currencies(text):
        return Affixes(currency=units.name_currency(text))
    if (unit := units.find_unit(text)) and not (money and unit.kind == "length"):
        return Affixes(unit=unit.name)
    if multiplied := _read_multiplied(text, money):
        return multiplied
    return Affixes(label=text.removesuffix("s")) if _LABEL.fullmatch(text) else None


def _read_multiplied(text: str, money: bool) -> Affixes | None:
    for end in range(min(len(text), _MAX_MULTIPLIER), 0, -1):
        word, rest = text[:end].strip(), text[end:]
        if not (size := units.find_multiplier(word)):
            continue
        # Only the scripts without spaces run multipliers together, as in "千万".
        if (
            word.isascii()
            and rest.strip()
            and not (units.find_currencies(rest) or rest[0] == " ")
        ):
            continue
        found = _read_suffix(rest, money)
        if found is None or found.label:
            continue
        # Apart from money, "12L" is a flat and "3 mm" a length.
        doubtful = word in ("l", "m", "mi", "mm")
        if money or found.currency or not doubtful:
            return replace(found, scale=size * found.scale)
    return None
