"""Read the files that a command is given: sales or a market, and homes."""

from argparse import Namespace
from pathlib import Path
from typing import Any

import pandas as pd

from skhousing._cli._progress import say
from skhousing._utils.columns import stored_kind
from skhousing._utils.dates import DAY_ORDERS, parse_dates
from skhousing._utils.options import using_flags
from skhousing._utils.progress import Progress
from skhousing.io import read_sales
from skhousing.report import MarketFile, PreparedSales, prepare_sales
from skhousing.schema.names import match_column, plain_name
from skhousing.schema.units import kind_of

#: The parameters of read_sales that each file has a flag of its own for.
OPENING = ("names", "sheet", "sep", "encoding")
_SLOW_BYTES = 20_000_000  # A smaller file is read before anyone could wonder.


def open_sales(arguments: Namespace) -> tuple[PreparedSales, MarketFile | None]:
    """Return the sales, and the market file if that is where they are from."""
    path: Path = arguments.sales
    if not MarketFile.recognize(path):
        is_slow = path.stat().st_size > _SLOW_BYTES
        Progress(is_slow and not arguments.quiet)(f"Reading {path.name}")
        return _prepare(arguments), None
    for name, default in arguments.sales_defaults.items():
        if getattr(arguments, name) != default:
            raise ValueError(
                f"--{name.replace('_', '-')} cannot change {path.name}, whose sales "
                "were read and screened when it was fitted. Give it to `skhousing "
                "fit`, with the original file."
            )
    file = MarketFile(path)
    return file.sales, file


def _prepare(arguments: Namespace) -> PreparedSales:
    options = ["dayfirst", "decimal", *OPENING]
    table = read_sales(
        arguments.sales,
        kinds=dict.fromkeys(arguments.categories + arguments.drop, "text"),
        **{name: getattr(arguments, name) for name in options},
    )
    categories = [
        match_column(n, table, "categorical_features") for n in arguments.categories
    ]
    return prepare_sales(
        table,
        price_column=arguments.price,
        date_column=arguments.date,
        coordinate_columns=arguments.coordinates,
        coordinate_units=arguments.units,
        id_column=arguments.id,
        address_columns=arguments.address,
        text_columns=arguments.text,
        categorical_features=categories,
        area_column=arguments.area,
        where=arguments.where,
        drop=arguments.drop,
        keep=arguments.keep,
        screen=not arguments.no_screen,
    )


def open_homes(
    arguments: Namespace, sales: PreparedSales
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the homes as they are read, and the columns to copy to the output."""
    written = _open_homes(arguments, sales, "raw")
    homes = _read_homes(arguments, sales, list(written))
    for note in homes.attrs["notes"]:
        say(f"{arguments.homes.name}: {note}")
    return homes, _own_columns(homes, written)


def _open_homes(arguments: Namespace, sales: PreparedSales, kinds: Any) -> pd.DataFrame:
    with using_flags({name: f"--homes-{name}" for name in OPENING}):
        return read_sales(
            arguments.homes,
            dayfirst=arguments.dayfirst,
            decimal=arguments.decimal,
            kinds=kinds,
            like=sales.reading,
            **{name: getattr(arguments, f"homes_{name}") for name in OPENING},
        )


def _read_homes(
    arguments: Namespace, sales: PreparedSales, columns: list[str]
) -> pd.DataFrame:
    kinds = {plain_name(name): kind for name, kind in sales.kinds().items()}
    kinds[plain_name(arguments.asking or "")] = "number"

    def read() -> pd.DataFrame:
        # Columns that no model reads are copied as text, so they cannot be ambiguous.
        own = {name: kinds.get(plain_name(name), "text") for name in columns}
        return _open_homes(arguments, sales, own)

    try:
        return read()
    except ValueError:
        if arguments.own_dates:
            raise
    # The homes' own dates are not used, so those that cannot be read are copied too.
    for name in sales.schema.date_columns:
        del kinds[plain_name(name)]
    return read()


def _own_columns(homes: pd.DataFrame, written: pd.DataFrame) -> pd.DataFrame:
    """Keep money, plain numbers and dates as read, and all else as it was written."""
    own = written.copy()
    for name, column in homes.items():
        has_unit = kind_of(homes.attrs.get("units", {}).get(name, ""))
        if name in written and not has_unit and stored_kind(column) != "category":
            unread = column.isna() & (written[name].astype("string").fillna("") != "")
            own[name] = (
                column.astype(object).mask(unread, written[name])
                if unread.any()
                else column
            )
    return own


def read_date(arguments: Namespace, sales: PreparedSales) -> Any:
    """Read ``--as-of`` in the order that the user gave, or that the sales have."""
    dayfirst = arguments.dayfirst
    if dayfirst is None:
        order = sales.reading["formats"].get(sales.schema.date_column)
        dayfirst = DAY_ORDERS.get(order)
    if arguments.as_of is None or dayfirst is None:
        return arguments.as_of
    dates, unread = parse_dates(pd.Series([arguments.as_of]), dayfirst)
    return arguments.as_of if unread[0] else dates[0]
