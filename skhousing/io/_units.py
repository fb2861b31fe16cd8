"""Read the currencies and units that are written beside a column's numbers."""

import re

import numpy as np
import pandas as pd

from skhousing._utils.cells import Cells
from skhousing.schema import names
from skhousing.schema.units import AREAS, CURRENCIES

_CURRENCY = "|".join(CURRENCIES.values())
_AREA = "|".join(spellings for spellings, _ in AREAS.values())
_LENGTHS = ["ft", "km", "m", "miles?"]
_OTHER_UNITS = (
    rf"{'|'.join(_LENGTHS)}|%|\+|k|beds?|bedrooms?|baths?|bathrooms?|rooms?|years?|yrs?"
)
SPACE = "[ \u00a0\u202f\u2009'’]"
BEFORE = rf"(?:{_CURRENCY}){SPACE}*"
AFTER = rf"(?:[.,]-)?{SPACE}*(?:{_AREA}|{_OTHER_UNITS})?{SPACE}*(?:{_CURRENCY})?"


def read_units(
    cells: Cells, marked: pd.Series, valid: np.ndarray
) -> tuple[np.ndarray, str | None]:
    """Return each distinct value's multiplier, and the currency or unit it leads to.

    ``marked`` holds, in lower case, those of the ``valid`` values that have a unit.
    """
    factors = np.ones(len(valid))
    # With their digits removed, the values have only a few different forms.
    codes, shapes = pd.factorize(marked.str.replace(r"\d[\d.,]*\d", "9", regex=True))

    def having(pattern: str) -> list[int]:
        found = [re.search(pattern, shape) is not None for shape in shapes]
        return list(marked.index[np.array(found, dtype=bool)[codes]])

    def ending(unit: str) -> list[int]:
        return having(rf"\d{SPACE}*(?:{unit}){SPACE}*(?:{_CURRENCY})?$")

    currencies = [
        symbol
        for symbol, spelled in CURRENCIES.items()
        if having(rf"^[(+-]?(?:{spelled})|(?:[^a-z]|[km])(?:{spelled})\)?$")
    ]
    _refuse_mix(cells, "currencies", currencies)
    factors[ending("k")] = 1e3
    if currencies or names.is_price(cells.name):
        factors[ending("m")] = 1e6
        return factors, next(iter(currencies), None)
    _refuse_mix(cells, "units", [unit for unit in _LENGTHS if ending(unit)])

    areas = {u: rows for u, (spelled, _) in AREAS.items() if (rows := ending(spelled))}
    if not areas:
        return factors, None
    title = " ".join(names.words(cells.name))
    titled = [u for u in AREAS if re.search(rf"\b(?:{AREAS[u][0]})\b", title)]
    if not titled and len(areas) > 1 and len(marked) < valid.sum():
        _refuse_mix(cells, "units", [*areas, "none"])
    counts = np.bincount(cells.codes)
    target = titled[0] if titled else max(areas, key=lambda u: counts[areas[u]].sum())
    for unit, rows in areas.items():
        factors[rows] = AREAS[unit][1] / AREAS[target][1]
    return factors, target


def _refuse_mix(cells: Cells, what: str, found: list[str]) -> None:
    if len(found) > 1:
        raise ValueError(
            f"Column {cells.name!r} mixes the {what} {found}. Convert them to one."
        )
