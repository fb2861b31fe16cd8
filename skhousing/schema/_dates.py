"""Which column holds the date of sale."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from skhousing._utils.columns import as_text, to_days, to_numbers
from skhousing._utils.dates import looks_like_dates, parse_dates
from skhousing._utils.options import option
from skhousing.schema import names
from skhousing.schema._calendars import refuse_dates, refuse_other_calendars
from skhousing.schema._clock import (
    Clock,
    are_compact_dates,
    are_compact_months,
    are_years,
)
from skhousing.schema._column import ColumnInfo
from skhousing.schema._kinds import AMBIGUOUS_DATES

# Most sales have a date, so a column with fewer records something rarer.
_MIN_FILLED = 0.5
# Dates of construction or of earlier sales are spread far wider than those of sale.
_MAX_SPREAD_OVER_LEAST = 3.0
_PROBE = 20_000  # rows
_MIN_MONTHS, _MAX_MONTHS = 6, 300  # in a table of sales that is dated by month
_LAST_DAY = 31  # a column "date" with no larger number may be the day of the month


def find_date(
    table: pd.DataFrame, columns: Mapping[str, ColumnInfo]
) -> tuple[list[str], str]:
    """Return the date of sale, or its year and month, or nothing; and the reason."""
    filled = [
        name
        for name in columns
        if not names.of_building(name) and table[name].notna().any()
    ]
    dates = [name for name in filled if _holds_dates(table[name], columns[name])]
    # Beside real dates, categories such as "2024-01" are meant as a feature.
    dates = dates or [name for name in filled if _has_dates_as_levels(table[name])]
    chosen = names.prefer_sale(dates)
    if len(chosen) > 1:
        chosen = _least_spread(table, chosen, columns)
    # The year and month of sale beat the day on which a listing was added.
    if all(map(names.of_listing, chosen)) and (parts := _find_parts(table, columns)):
        return parts, "its values and name make it part of the date of sale"
    if len(chosen) > 1:
        raise ValueError(
            f"Columns {chosen} could each serve as the date of sale. Name one with "
            f"{option('date_column')}."
        )
    if not any(map(names.is_sale_date, chosen)):
        for name in filled:
            if name not in chosen and not _names_no_date(name):
                refuse_other_calendars(table[name])
    if chosen:
        only = len(dates) == 1
        return chosen, f"it is the {'only' if only else 'likeliest'} column of dates"
    for name in filled:
        if names.is_date(name) and columns[name].kind == "category":
            _refuse_unread_dates(table[name])
    return [], ""


def _names_no_date(name: str) -> bool:
    is_label = names.is_label(name) or names.is_address(name) or names.may_be_id(name)
    return is_label and not names.is_date(name)


def _is_run_of_months(values: np.ndarray) -> bool:
    """Tell months such as 202401 from postcodes, and from the months of building."""
    if not are_compact_months(values):
        return False
    months = np.unique(values[values > 0] // 100 * 12 + values[values > 0] % 100)
    span = np.ptp(np.quantile(months, [0.05, 0.95]))
    return bool(
        len(months) >= _MIN_MONTHS and span <= min(2 * len(months), _MAX_MONTHS)
    )


def _holds_dates(column: pd.Series, info: ColumnInfo) -> bool:
    named = names.is_date(str(column.name))
    if not named and column.notna().mean() < _MIN_FILLED:
        return False
    if info.kind == "date" or info.reason == AMBIGUOUS_DATES:
        return True
    if info.kind == "category":
        # Bare years, and dates stored as categories, need the name.
        return named and not parse_dates(column, dayfirst=True)[1].any()
    values = to_numbers(column)
    known = values[~np.isnan(values)]
    probe = known[:: 1 + len(known) // _PROBE]
    if are_compact_dates(probe) or (named and are_years(values)):
        return True
    if _is_run_of_months(probe) and not _names_no_date(str(column.name)):
        return True
    # Other numbers, such as a spreadsheet's count of days, need an unmistakable name.
    return names.is_sale_date(str(column.name)) and np.nanmax(values) > _LAST_DAY


def _has_dates_as_levels(column: pd.Series) -> bool:
    if not isinstance(column.dtype, pd.CategoricalDtype):
        return False
    return bool(looks_like_dates(as_text(pd.Series(column.cat.categories))).all())


def _least_spread(
    table: pd.DataFrame, candidates: Sequence[str], columns: Mapping[str, ColumnInfo]
) -> list[str]:
    spreads = {}
    for name in candidates:
        column = table[name]
        if columns[name].kind == "number" and not Clock.of(column).calendar:
            return list(candidates)
        low, high = np.nanquantile(to_days(column, dayfirst=True), [0.05, 0.95])
        spreads[name] = high - low
    # A constant is the day on which the table was exported.
    varied = {name: spread for name, spread in spreads.items() if spread} or spreads
    limit = _MAX_SPREAD_OVER_LEAST * min(varied.values())
    return [name for name, spread in varied.items() if spread <= limit]


def _find_parts(table: pd.DataFrame, columns: Mapping[str, ColumnInfo]) -> list[str]:
    numbers = [name for name, info in columns.items() if info.kind == "number"]
    months = [
        name
        for name in filter(names.is_sale_month, numbers)
        if table[name].dropna().between(1, 12).all()
    ]
    # "Year" alone may be the year built, but not beside a month.
    years = [
        name
        for name in numbers
        if names.is_sale_year(name, bare=bool(months))
        and are_years(to_numbers(table[name]))
    ]
    return names.prefer_sale(years)[:1] + names.prefer_sale(months)[:1] if years else []


def _refuse_unread_dates(column: pd.Series) -> None:
    text = as_text(column)
    unread = parse_dates(column, dayfirst=True)[1]
    unread &= text.str.contains(r"\d").to_numpy(bool)
    if unread.any():
        refuse_dates(column, text[unread].iloc[0])


def join_year_and_month(year: pd.Series, month: pd.Series) -> pd.Series:
    """Return the middle of each row's month, or of its year if that is all it has."""
    fields = pd.DataFrame(
        {
            "year": to_numbers(year),
            "month": np.nan_to_num(to_numbers(month), nan=7),
            "day": 15,
        },
        index=year.index,
    )
    return pd.to_datetime(fields.dropna(), errors="coerce").reindex(year.index)
