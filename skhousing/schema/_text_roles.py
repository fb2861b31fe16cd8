"""Which columns make up the address, and which hold free text."""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd

from skhousing._utils.columns import as_text, find_containers, holds_lists, to_numbers
from skhousing.schema import names, numerals, units
from skhousing.schema._column import ColumnInfo
from skhousing.schema._identifiers import agreement, pair_rows
from skhousing.schema._words import to_words

_PROBE, _MAX_CHARACTERS = 500, 1000  # distinct values, and of each
# With no more different values than this, a column serves well as a category.
_FEW_VALUES = 20
# Coordinates say all that a few districts do. More areas than this can add to them.
_MANY_AREAS = 100
_MAX_ADDRESS_WORDS = 14  # on average; a description is longer
_MIN_TEXT_WORDS = 5  # on average; a name or a style is shorter
_MIN_LIST_ITEMS = 2
# The shares of the values that must have a house number, or an amount of money. Rural
# addresses have no numbers.
_MIN_NUMBERED, _MIN_PRICED = 0.4, 0.25
# House numbers take many values, unlike the counts in "3 bed house with 2 baths".
_MIN_HOUSE_NUMBERS = 12
# Neighbours in a street share a place's name this far beyond chance (Cohen's kappa).
# They share a style or a year of building about half as often.
_MIN_AGREEMENT, _MIN_PAIRS = 0.9, 30
_HOUSE_NUMBER = re.compile(r"\b[1-9]\d{0,4}[a-z]?\b")


def find_text_roles(
    table: pd.DataFrame, columns: Mapping[str, ColumnInfo], has_coordinates: bool
) -> tuple[dict[str, str], dict[str, str]]:
    """Return the columns of the address and those of free text, each with a reason."""
    streets, areas, details, texts = {}, {}, {}, {}
    for name, info in columns.items():
        column = table[name]
        if info.kind == "date" or names.of_party(name):
            continue
        if info.kind == "number":
            if (to_numbers(column) % 1 > 0).any():
                continue
        elif reason := _why_text(column):
            texts[name] = reason
            continue
        if find_containers(column).any() or column.nunique() < 2:
            continue
        if names.is_place(name):
            areas[name] = "it is named as a place"
        elif names.is_house_number(name) or (
            names.is_building(name) and info.kind != "number"
        ):
            details[name] = "it is named as a part of the address"
        elif info.kind != "number" and (reason := _why_street(column)):
            streets[name] = reason

    has_many_areas = any(table[name].nunique() > _MANY_AREAS for name in areas)
    if not (streets or has_many_areas or (areas and not has_coordinates)):
        return {}, texts
    address = areas | streets | details
    if streets:
        others = [
            name
            for name, info in columns.items()
            if info.kind == "category" and name not in address | texts
        ]
        address |= _follow_the_street(table, list(streets), others)
    return address, texts


def _sample(column: pd.Series) -> list[str]:
    """Return some of the distinct cells, in lower case."""
    distinct = as_text(column).unique()
    return [
        numerals.fold(c[:_MAX_CHARACTERS])
        for c in distinct[:: 1 + len(distinct) // _PROBE]
        if c
    ]


def _count_words(cells: list[str]) -> float:
    """Return the mean number of words. A web address or a code counts as one."""
    counts = [
        len(words.split()) if " " in cell or not cell.isascii() else 1
        for cell, words in zip(cells, to_words(cells), strict=True)
    ]
    return float(np.mean(counts))


def _why_text(column: pd.Series) -> str | None:
    name = str(column.name)
    if find_containers(column).any():
        return "its cells are lists" if holds_lists(column) else None
    cells = _sample(column)
    if len(cells) <= _FEW_VALUES or all(map(str.isdecimal, cells)):
        return None
    if names.is_address(name) or names.is_place(name):
        return None
    n_words = _count_words(cells)
    items = sum(len(re.findall("[^,;|、，]+", cell)) for cell in cells) / len(cells)
    if names.is_text(name) and max(n_words, items) > 1:
        return "it is named as a description"
    if np.mean([numerals.remove_money(cell) != cell for cell in cells]) > _MIN_PRICED:
        return "it has amounts of money among its words"
    if _look_like_addresses(cells):
        return None
    if n_words >= _MIN_TEXT_WORDS:
        return "it holds free text"
    quantities = np.mean([len(list(numerals.find_quantities(cell))) for cell in cells])
    if n_words > 1 and quantities > _MIN_LIST_ITEMS - 0.5:
        return "it holds several numbers in each cell"
    # The items of lists recur in many combinations, unlike the parts of people's names.
    vocabulary = set(" ".join(to_words(cells)).split())
    if items >= _MIN_LIST_ITEMS and len(vocabulary) < len(cells):
        return "it holds lists of features"
    return None


def _why_street(column: pd.Series) -> str | None:
    cells = _sample(column)
    # A column named "Street" with a few values says how it is paved.
    name = str(column.name)
    if names.is_address(name) or (names.is_street(name) and len(cells) > _FEW_VALUES):
        return "it is named as an address"
    return "it holds house numbers and names" if _look_like_addresses(cells) else None


def _look_like_addresses(cells: list[str]) -> bool:
    """Return whether short texts have varied numbers, and names that are not units."""
    if not 2 <= _count_words(cells) <= _MAX_ADDRESS_WORDS:
        return False
    area = re.compile(rf"\d ?(?:{units.unit_pattern('area')})(?![a-z])")
    if np.mean([bool(area.search(cell)) for cell in cells]) > _MIN_PRICED:
        return False
    texts = to_words(re.sub(r"\d+[.,]\d{3}\b|\b\d+000\b", "", cell) for cell in cells)
    numbers = [_HOUSE_NUMBER.findall(text) for text in texts]
    words = {word for text in texts for word in text.split() if word.isalpha()}
    return bool(
        np.mean([bool(found) for found in numbers]) > _MIN_NUMBERED
        and len({one for found in numbers for one in found}) > _MIN_HOUSE_NUMBERS
        and len(words) > _MIN_HOUSE_NUMBERS
    )


def _follow_the_street(
    table: pd.DataFrame, streets: list[str], others: list[str]
) -> dict[str, str]:
    """Find the categories, under any name, that neighbours in a street always share."""
    finest = max(streets, key=lambda name: table[name].nunique())
    addresses = as_text(table[finest]).drop_duplicates()
    names_only = addresses.str.replace(r"\b\d+[A-Za-z]?\b", "", regex=True)
    first, second = pair_rows(pd.factorize(names_only.mask(names_only == ""))[0])
    found = {}
    for name in others if len(first) >= _MIN_PAIRS else []:
        levels = pd.factorize(as_text(table[name]).loc[addresses.index])[0]
        if (agreement(levels, first, second) or 0) >= _MIN_AGREEMENT:
            found[name] = "the homes in a street share it"
    return found
