"""Choose the columns of a stranger's file that hold the price, date, id and area."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from skhousing._utils.columns import column_kind, to_numbers
from skhousing._utils.frames import find_column
from skhousing._utils.roles import find_coordinates, is_auto, plain_name
from skhousing.io import _names

_SALE = "sale|sold|sell|paid|clos|mutation|transact|transfer|kauf|vente"
# Of several prices or dates, each pattern in turn narrows the choice.
_PREFERRED = [
    "^(?!.*(ask|list|guide|added|updated|range|band|^log))",
    "^(?!prev|prior|last)",
    f"{_SALE}|^price$|^date$",
]
_NOT_HOMES = "agent|broker|owner|buyer|seller|office|zip|post|district|town|neighbo"
_AREAS = (
    "neighbo|district|suburb|stadtteil|borough|ward|town|city|commune|county|^area$"
)


def match_column(name: str, table: pd.DataFrame, parameter: str) -> str:
    """Resolve a name, without regard to case, spaces or signs if need be."""
    alike = [column for column in table if plain_name(column) == plain_name(name)]
    if name not in table and len(alike) == 1:
        return alike[0]
    return find_column(name, list(table), parameter)


def _choose(candidates: Sequence[str], parameter: str) -> str | None:
    for pattern in _PREFERRED:
        matching = [c for c in candidates if re.search(pattern, plain_name(c))]
        candidates = matching or candidates
    if len(candidates) > 1:
        raise ValueError(
            f"Columns {list(candidates)} could each be the "
            f"{parameter.partition('_')[0]}. Choose one with {parameter}."
        )
    return candidates[0] if candidates else None


def choose_price(table: pd.DataFrame, given: Any) -> str:
    """Resolve ``price_column``."""
    if not is_auto(given):
        return match_column(given, table, "price_column")
    numbers = [c for c in table if column_kind(table[c]) == "number"]
    named = [c for c in table if _names.is_price(c) and not _names.is_unit_price(c)]
    named += [c for c in numbers if plain_name(c) in ("sold", "paid", "amount")]
    varied = [c for c in named if c in numbers and table[c].nunique() > 2]
    per_area = [c for c in numbers if _names.is_price(c)]
    price = _choose(varied or named or per_area, "price_column")
    if price is None:
        raise ValueError(
            f"No column looks like the price among {list(table)[:12]}"
            f"{'...' * (table.shape[1] > 12)}. Name it with price_column."
        )
    return price


def choose_date(table: pd.DataFrame, given: Any) -> str | None:
    """Resolve ``date_column``. None leaves it to :func:`find_date_parts`."""
    if not is_auto(given):
        return given and match_column(given, table, "date_column")
    kinds = {
        name: column_kind(column)
        for name, column in table.items()
        if column.notna().any()
        and not re.search("buil|constr|renov|lease", plain_name(name))
    }
    dates = [name for name in kinds if kinds[name] == "date"]
    named = [name for name in kinds if _names.is_date(name)]
    dates += [
        n for n in named if kinds[n] == "number" and _between(table[n], 1500, 2200)
    ]
    for name in [] if dates else named:
        if (
            kinds[name] == "category"
            and table[name].astype("string").str.contains(r"\d").any()
        ):
            raise ValueError(
                f"Column {name!r} has dates such as {table[name].dropna().iloc[0]!r} "
                "that cannot be read. Write them as 2024-01-31, or go without by "
                "setting date_column to none."
            )
    date = _choose(dates, "date_column")
    # The year of sale beats the day on which a listing was added.
    listed = date and not re.search(_PREFERRED[0], plain_name(date))
    return None if listed and find_date_parts(table) else date


def _between(column: pd.Series, least: float, most: float) -> bool:
    return (
        column_kind(column) == "number" and column.dropna().between(least, most).all()
    )


def find_date_parts(table: pd.DataFrame) -> list[str]:
    """Find the year of sale, and its month if there is one."""

    def find(unit: str, least: int, most: int, bare: bool) -> list[str]:
        pattern = f"{unit}(of)?(sold|sale)|(sale|sold){unit}" + f"|{unit}" * bare
        found = [name for name in table if re.fullmatch(pattern, plain_name(name))]
        return [name for name in found if _between(table[name], least, most)][:1]

    # "Year" alone may be the year built, but not beside a month.
    month = find("(mo|month)", 1, 12, bare=True)
    year = find("(yr|year)", 1500, 2200, bare=bool(month))
    return year + month if year else []


def choose_place(
    table: pd.DataFrame, given: Any, units: str
) -> tuple[list[str] | None, str]:
    """Resolve ``coordinate_columns`` and their units."""
    if is_auto(given):
        table = table.loc[:, table.notna().any()]
        found = [
            [name for name in table if re.search(pattern, plain_name(name))]
            for pattern in ("latt?itude", "longt?itude")
        ]
        given = [*found[0], *found[1]] if list(map(len, found)) == [1, 1] else given
    elif given is not None:
        given = [match_column(name, table, "coordinate_columns") for name in given]
    return find_coordinates(table, given, units)


def join_date_parts(table: pd.DataFrame, parts: Sequence[str]) -> pd.Series:
    """Return the middle of each row's month, or year, of sale."""
    year = to_numbers(table[parts[0]])
    month = np.nan_to_num(to_numbers(table[parts[1]]), nan=7) if len(parts) > 1 else 7
    fields = pd.DataFrame({"year": year, "month": month, "day": 15}, index=table.index)
    return pd.to_datetime(fields.dropna(), errors="coerce").reindex(table.index)


def choose_id(table: pd.DataFrame, given: Any) -> str | None:
    """Resolve ``id_column``. An id of the property beats one of the sale."""
    if not is_auto(given):
        return given and match_column(given, table, "id_column")
    ids = [c for c in table if _names.is_id(c) and table[c].nunique() > len(table) / 4]
    ids = [name for name in ids if not re.search(_NOT_HOMES, plain_name(name))]
    homes = [
        c
        for c in ids
        if re.search("parcel|propert|home|house|^p|apn|uprn", plain_name(c))
    ]
    return next(iter(homes or ids), None)


def choose_area(features: pd.DataFrame, given: Any) -> str | None:
    """Resolve ``area_column``, by which the ratio study is grouped."""
    if not is_auto(given):
        return given and match_column(given, features, "area_column")
    names = [
        name
        for name in features
        if column_kind(features[name]) == "category" and features[name].nunique() > 1
    ]
    places = [
        c for p in _AREAS.split("|") for c in names if re.search(p, plain_name(c))
    ]
    return next(
        iter(places + [name for name in names if _names.is_postcode(name)]), None
    )


def why_useless(name: str, column: pd.Series) -> str | None:
    """Say why a column can tell nothing about a price, if so."""
    n_distinct = column.nunique(dropna=False)
    if n_distinct == 1:
        return "it is empty" if column.isna().all() else "it is the same in every row"
    kind = column_kind(column)
    # In a file sorted by price, a row number would give the price away.
    counter = (
        kind == "number"
        and len(column) > 9
        and (np.diff(to_numbers(column)) == 1).mean() > 0.9
    )
    if (
        counter
        or name.startswith("Unnamed: ")
        or plain_name(name) in ("index", "row", "order")
    ):
        return (
            "it numbers the rows" if counter or kind == "number" else "it has no name"
        )
    if kind == "category" and n_distinct > max(20, 0.9 * len(column)):
        return "nearly every row has a value of its own"
    return None
