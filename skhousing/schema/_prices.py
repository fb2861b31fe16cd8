"""Which column of a stranger's file holds the price paid."""

from collections.abc import Mapping

import pandas as pd

from skhousing._utils.columns import to_numbers
from skhousing._utils.options import option
from skhousing.schema import names
from skhousing.schema._column import ColumnInfo
from skhousing.schema._formulas import is_total, sample_rows

_NAMES_SHOWN = 12


def find_price(
    table: pd.DataFrame, columns: Mapping[str, ColumnInfo]
) -> tuple[list[str], str]:
    """Return the column of prices, and the reason."""
    numbers = [name for name, info in columns.items() if info.kind == "number"]
    named = [n for n in columns if names.is_price(n) and not names.is_unit_price(n)]
    named += filter(names.may_be_price, numbers)
    # A flag such as "Not full market price" has two values at most.
    varied = [name for name in named if name in numbers and table[name].nunique() > 2]
    per_area = list(filter(names.is_price, numbers))
    chosen = names.prefer_sale(varied or named or per_area)
    if len(chosen) > 1:
        raise ValueError(
            f"Columns {chosen} could each be the price. Choose one with "
            f"{option('price_column')}."
        )
    if not chosen:
        more = "..." if len(columns) > _NAMES_SHOWN else ""
        raise ValueError(
            f"No column looks like the price among {list(columns)[:_NAMES_SHOWN]}"
            f"{more}. Name it with {option('price_column')}."
        )
    if total := _find_total(table, chosen[0], numbers):
        return [total], f"it is {chosen[0]!r} times the floor area"
    return chosen, "it is named as the price paid"


def _find_total(table: pd.DataFrame, price: str, numbers: list[str]) -> str | None:
    """Return the whole price, if the column named as one is for each unit of area."""
    areas = list(filter(names.is_floor_area, numbers))
    if price not in numbers or not areas:
        return None
    rates = to_numbers(table[price])
    rows = sample_rows(rates)
    for name in numbers:
        totals = to_numbers(table[name].iloc[rows])
        for area in areas if name not in [price, *areas] else []:
            if is_total(totals, rates[rows], to_numbers(table[area].iloc[rows])):
                return name
    return None
