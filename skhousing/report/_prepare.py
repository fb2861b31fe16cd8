"""Turn a table as it was read into what a model can be fitted on."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from skhousing._utils.columns import parse_numbers, to_numbers
from skhousing._utils.frames import TableLike, as_table
from skhousing._utils.keys import hash_rows
from skhousing._utils.options import option
from skhousing._utils.validation import is_auto
from skhousing.io import screen_sales
from skhousing.report._prepared import PreparedSales
from skhousing.report._where import select_rows
from skhousing.schema import ColumnInfo, Schema, infer_schema, label_homes
from skhousing.schema.names import match_column

_MIN_SALES = 20  # with fewer, nothing is left to test a model on
_READING = ("units", "formats", "encoding")  # the attrs that homes inherit
_MAX_COLUMNS = 1000  # which take about a minute, however few the rows


def prepare_sales(
    table: TableLike,
    *,
    price_column: Any = "auto",
    date_column: Any = "auto",
    coordinate_columns: Any = "auto",
    coordinate_units: str = "auto",
    id_column: Any = "auto",
    address_columns: Any = "auto",
    text_columns: Any = "auto",
    categorical_features: Any = "auto",
    area_column: Any = "auto",
    where: str | Sequence[str] | None = None,
    drop: Sequence[str] = (),
    keep: Sequence[str] = (),
    screen: bool = True,
) -> PreparedSales:
    """Choose the columns' roles, screen the rows, and leave out what misleads.

    Where there is no column of dates, a year and month of sale make one. Names are
    matched without regard to case.

    Parameters
    ----------
    table : DataFrame
        Sales with their prices, such as :func:`~skhousing.io.read_sales` returns.
    price_column, date_column, id_column : "auto", str or None, default="auto"
        The columns. "auto" leaves each to :func:`~skhousing.schema.infer_schema`.
    coordinate_columns : "auto", pair of str or None, default="auto"
        Latitude and longitude, or northing and easting.
    coordinate_units : {"auto", "degrees", "m", "ft"}, default="auto"
        Their units.
    address_columns, text_columns : "auto", list of str or None, default="auto"
        The address or its parts, and any descriptions.
    categorical_features : "auto" or list of str, default="auto"
        Further columns to treat as categories, such as codes stored as numbers.
    area_column : "auto", str or None, default="auto"
        The neighbourhood or postcode by which the ratio study is grouped.
    where : str or list of str, default=None
        Conditions that a row must all meet, such as "Type=Flat,House" or "Year>=2015":
        a column, one of ``= != < <= > >=``, and values.
    drop : list of str, default=()
        Columns to leave out.
    keep : list of str, default=()
        Columns to use, though they seem useless or to give the price away.
    screen : bool, default=True
        False leaves out only the rows without a positive price.

    Returns
    -------
    sales : PreparedSales
        The features, the prices and the record of what was decided.

    Examples
    --------
    >>> from skhousing.datasets import make_house_sales
    >>> from skhousing.report import prepare_sales
    >>> X, y = make_house_sales(200, random_state=0)
    >>> prepare_sales(X.assign(price=y, rate=y / X["area"])).left_out
    {'rate': "it is the price divided by 'area'"}
    """
    table = as_table(table)
    attrs, table.attrs = table.attrs, {}
    reasons, absent = select_rows(table, where)
    for note in absent:
        warnings.warn(note, UserWarning, stacklevel=2)
    left_out = dict.fromkeys(_match(drop, table, "drop"), "as asked")
    table = table.drop(columns=list(left_out))
    if table.shape[1] > _MAX_COLUMNS:
        raise ValueError(
            f"The sales have {table.shape[1]:,} columns, and the limit is "
            f"{_MAX_COLUMNS:,}. Remove those that do not describe a home."
        )
    area, kept = _match(area_column, table, "area_column"), _match(keep, table, "keep")
    if not (area is None or is_auto(area)):
        kept.append(area)
    named = {
        "price_column": price_column,
        "date_column": date_column,
        "coordinate_columns": coordinate_columns,
        "id_column": id_column,
        "address_columns": address_columns,
        "text_columns": text_columns,
        "categorical_features": categorical_features,
    }
    chosen = reasons == ""
    schema = infer_schema(
        table if chosen.all() else table[chosen],
        coordinate_units=coordinate_units,
        keep=kept,
        **{role: _match(value, table, role) for role, value in named.items()},
    )
    if (price := schema.price_column) is None:
        raise ValueError(
            f"Sales need a price. Name its column with {option('price_column')}."
        )
    prices, as_given = parse_numbers(table[price]), table
    table, rows = _read_chosen_sales(table, chosen, schema)
    if date_parts := schema.with_role("year", "month"):
        table, schema = _with_one_date_column(table, schema)
    screening = screen_sales(table, price, schema=schema)
    table.index, prices[rows] = pd.Index(rows), to_numbers(table[price])
    reasons[rows] = np.where(chosen[rows], screening.reasons, reasons[rows])
    used = reasons == "" if screen else chosen & (prices > 0)
    if used.sum() < _MIN_SALES:
        raise ValueError(
            f"Only {used.sum()} of {chosen.sum()} rows have a usable price in column "
            f"{price!r}, and at least {_MIN_SALES} are needed."
        )
    for name in schema.with_role("feature", "unused"):
        why = screening.leaky_columns.get(name) or _why_useless(
            table[name][chosen[rows]], schema
        )
        if why and name not in kept:
            left_out[name] = why
    schema = schema.drop([price, *left_out])
    if not schema.columns:
        raise ValueError(f"No column besides {price!r} describes the homes.")
    X = table.loc[used[rows], list(schema.columns)]
    left = np.flatnonzero(~used)
    labels = label_homes(as_given.iloc[left], schema, "sale", left)["label"].to_numpy()
    screened = {"label": labels, "price": prices[left], "reason": reasons[left]}
    return PreparedSales(
        X=X,
        y=prices[used],
        price_column=price,
        schema=infer_schema(X, area_column=area, schema=schema),
        date_parts=date_parts,
        left_out=left_out,
        screened=pd.DataFrame(screened, index=left),
        notes=list(attrs.get("notes", [])),
        reading={key: attrs[key] for key in _READING if key in attrs},
    )


def _read_chosen_sales(
    table: pd.DataFrame, chosen: np.ndarray, schema: Schema
) -> tuple[pd.DataFrame, np.ndarray]:
    """Return the chosen rows, then others of the same sales; and their positions.

    A flat that was sold with a shop must still be seen to share its price, but a bad
    cell of the shop is no reason to stop.
    """
    sales = schema.read(table if chosen.all() else table[chosen])
    rows, keys = np.flatnonzero(chosen), schema.date_columns or schema.with_role("id")
    if chosen.all() or not keys:
        return sales, rows
    deals = pd.Series(hash_rows(table[[schema.price_column, *keys]]))
    others = np.flatnonzero(~chosen & deals.isin(deals[chosen]))
    if len(others):
        sales = pd.concat([sales, schema.coerce(table.iloc[others])], ignore_index=True)
    return sales, np.append(rows, others)


def _match(value: Any, table: pd.DataFrame, parameter: str) -> Any:
    """Resolve the names in a parameter without regard to case."""
    if value is None or is_auto(value) or isinstance(value, int):
        return value
    if isinstance(value, str):
        return match_column(value, table.columns, parameter)
    return [_match(one, table, parameter) for one in value]


def _with_one_date_column(
    table: pd.DataFrame, schema: Schema
) -> tuple[pd.DataFrame, Schema]:
    """Put a date, which pages can show, in place of the year and the month."""
    parts = schema.date_columns
    name = " + ".join([*parts, "date"])
    table = table.assign(**{name: schema.dates(table)}).drop(columns=parts)
    info = ColumnInfo("date", "it is made from the year and month of sale", "date")
    return table, replace(schema, columns=schema.drop(parts).columns | {name: info})


def _why_useless(column: pd.Series, schema: Schema) -> str | None:
    """Say why a column can tell nothing about a price, if so."""
    if (info := schema.columns[str(column.name)]).role == "unused":
        return info.reason
    return "it is the same in every row" if column.nunique(dropna=False) == 1 else None
