"""The date at which homes are valued."""

from typing import Any

import numpy as np
import pandas as pd

from skhousing._utils.columns import from_days
from skhousing._utils.options import option
from skhousing.report._prepared import PreparedSales
from skhousing.schema import last_sale_year


def set_dates(
    homes: pd.DataFrame, sales: PreparedSales, as_of: Any, own_dates: bool
) -> pd.DataFrame:
    """Put the valuation date in the homes' date column, or only in its gaps."""
    schema = sales.schema
    if not schema.date_columns:
        if as_of is not None or own_dates:
            raise ValueError(
                f"{option('own_dates' if as_of is None else 'as_of')} needs sales "
                "that have dates, and these have none. Name their column with "
                f"{option('date_column')}."
            )
        return homes
    (name,), clock = schema.date_columns, schema.clock
    days = clock.to_days(sales.X[name])
    if as_of is None:
        years = schema.years(sales.X)
        day = days[np.argmax(years == last_sale_year(years))]
    else:
        day = _read_date(as_of, sales)
    days = np.full(len(homes), day)
    if own_dates:
        own = clock.to_days(schema.columns[name].read(homes[name]))
        days = np.where(np.isnan(own), days, own)
    return homes.assign(**{name: from_days(days) if clock.calendar else days})


def write_date(date: Any) -> str:
    """Write a date as 2024-01-31, or a number on a clock of numbers as it is."""
    return f"{date:%Y-%m-%d}" if isinstance(date, pd.Timestamp) else f"{date:g}"


def _read_date(as_of: Any, sales: PreparedSales) -> float:
    clock = sales.schema.clock
    try:
        day = clock.to_days(pd.Series([as_of], name="as_of"))[0]
    except ValueError:
        day = np.nan
    if np.isnan(day):
        example = "2024-01-31" if clock.calendar else "the sales' own"
        raise ValueError(
            f"{option('as_of')} must be a date, written like {example}, but is "
            f"{as_of!r}."
        )
    return float(day)
