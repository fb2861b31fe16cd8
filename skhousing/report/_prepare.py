"""Turn a table as it was read into what a model can be fitted on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from skhousing._utils.columns import stored_kind, to_numbers
from skhousing._utils.frames import TableLike, as_table
from skhousing._utils.validation import is_auto
from skhousing.io import screen_sales
from skhousing.schema import ColumnInfo, Schema, infer_schema, join_year_and_month
from skhousing.schema.levels import level_names
from skhousing.schema.names import match_column, plain_name

_MIN_SALES = 20  # with fewer, nothing is left to test a model on
_MAX_COLUMNS = 1000  # which take about a minute, however few the rows


@dataclass
class PreparedSales:
    """Screened sales, with what was chosen and what was left out.

    Attributes
    ----------
    X : DataFrame
        The features of the kept sales, indexed by their positions in the table.
    y : ndarray
        Their prices.
    price_column : str
        The column of prices.
    schema : Schema
        The kinds and roles of the columns of X, with the reasons.
    date_parts : list of str
        The year and month columns that the date was made from, if it was.
    left_out : dict of {str: str}
        The columns that are not features, each with the reason.
    screened : DataFrame
        The ``price`` and ``reason`` of each row that was not kept.
    notes : list of str
        What reading the file had to report.
    units : dict of {str: str}
        The currency or unit of each column that showed one.
    """

    X: pd.DataFrame
    y: np.ndarray
    price_column: str
    schema: Schema
    date_parts: list[str]
    left_out: dict[str, str]
    screened: pd.DataFrame
    notes: list[str]
    units: dict[str, str]

    @property
    def roles(self) -> dict[str, Any]:
        """``date_column`` and the other role parameters for a model of X."""
        return self.schema.column_roles

    @property
    def area_column(self) -> str | None:
        """The column by which the ratio study is grouped."""
        return self.schema.area_column

    @property
    def currency(self) -> str:
        """What to write before a price."""
        unit = self.units.get(self.price_column, "")
        return f"{unit} " if len(unit) > 1 else unit

    def choices(self) -> dict[str, str]:
        """Name the columns that were taken for each role."""
        roles = self.roles
        place = " and ".join(roles["coordinate_columns"] or [])
        by_address = "from the address" if roles["address_columns"] else "none"
        written = {"Address": roles["address_columns"], "Text": roles["text_columns"]}
        return {
            "Price": self.price_column,
            "Date": " and ".join(self.date_parts) or roles["date_column"] or "none",
            "Location": f"{place} ({roles['coordinate_units']})"
            if place
            else by_address,
            "Id": roles["id_column"] or "none",
            "Area": self.area_column or "none",
        } | {role: ", ".join(columns) for role, columns in written.items() if columns}

    def describe(self) -> str:
        """Say in plain text what was chosen, and what was left out and why."""
        lines = [f"{role + ':':10}{name}" for role, name in self.choices().items()]
        lines += [
            f"Left out column {name!r}: {why}." for name, why in self.left_out.items()
        ]
        lines.append(
            f"Kept {len(self.y):,} of {len(self.y) + len(self.screened):,} rows."
        )
        for why, count in self.screened["reason"].value_counts().items():
            lines.append(f"Left out {count:,} {'rows' if count > 1 else 'row'}: {why}.")
        return "\n".join(lines + self.notes)

    def kinds(self) -> dict[str, str]:
        """Return the ``kinds`` for :func:`~skhousing.io.read_sales` to read homes."""
        kinds = {name: stored_kind(column) for name, column in self.X.items()}
        kinds |= dict.fromkeys(self.date_parts, "number")
        # The schema reads the numbers that are written inside text.
        kinds |= dict.fromkeys(self._with_units(), "category")
        return {name: kind.replace("category", "text") for name, kind in kinds.items()}

    def _with_units(self) -> list[str]:
        return [n for n, info in self.schema.columns.items() if info.unit is not None]

    def align(self, homes: TableLike, dates: bool = True) -> pd.DataFrame:
        """Return homes with the columns of X, and with its spellings of levels.

        A column that describes a home and is not there is left out. Without ``dates``,
        the homes' own are not read.
        """
        table, date = as_table(homes), self.roles["date_column"]
        found = {plain_name(name): name for name in table}
        source = {
            name: name if name in table else found.get(plain_name(name))
            for name in [*self.X, *self.date_parts]
        }
        if not dates:
            source |= dict.fromkeys([*self.schema.date_columns, *self.date_parts])
        for name, unit in table.attrs.get("units", {}).items():
            same = next((own for own in source if source[own] == name), "")
            if self.units.get(same, unit) != unit:
                raise ValueError(
                    f"Column {name!r} is in {unit} for the homes and in "
                    f"{self.units[same]} for the sales. Convert one of them."
                )
        aligned = pd.DataFrame(
            {own: table[name] if name else np.nan for own, name in source.items()},
            index=table.index,
        )
        if self.date_parts:
            aligned[date] = join_year_and_month(*(aligned[n] for n in self.date_parts))
        for name in self.schema.categorical_features:
            if stored_kind(self.X[name]) == "category":
                aligned[name] = _respell(aligned[name], self.X[name])
        for name in self._with_units():
            aligned[name] = self.schema.columns[name].read(aligned[name])
        absent = [name for name in self.schema.fact_columns if source[name] is None]
        if len(absent) == len(self.schema.fact_columns) and absent:
            raise ValueError(
                f"The homes have none of the columns that describe the sales, such as "
                f"{absent[:3]}. Name their columns as the sales do."
            )
        return aligned[list(self.X)].drop(columns=absent)


def _respell(levels: pd.Series, known: pd.Series) -> pd.Series:
    """Spell levels as the sales do, whatever their case and leading zeros."""

    def keys(column: pd.Series) -> pd.Series:
        return pd.Series(level_names(column), column.index).str.lower().str.lstrip("0")

    known = known.dropna().drop_duplicates()
    matched = keys(levels).map(dict(zip(keys(known), known, strict=True)))
    return levels.astype(object).mask(matched.notna() & ~levels.isin(known), matched)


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
    attrs = table.attrs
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
    schema = infer_schema(
        table,
        coordinate_units=coordinate_units,
        keep=kept,
        **{role: _match(value, table, role) for role, value in named.items()},
    )
    table, date_parts = schema.read(table), schema.with_role("year", "month")
    if date_parts:
        table, schema = _with_one_date_column(table, schema)
    if (price := schema.price_column) is None:
        raise ValueError("Sales need a price. Name its column with price_column.")
    prices = to_numbers(table[price])

    screening = screen_sales(table, price, schema=schema)
    used = screening.keep if screen else prices > 0
    if used.sum() < _MIN_SALES:
        raise ValueError(
            f"Only {used.sum()} of {len(table)} rows have a usable price in column "
            f"{price!r}, and at least {_MIN_SALES} are needed."
        )
    for name in schema.with_role("feature", "unused"):
        why = screening.leaky_columns.get(name) or _why_useless(table[name], schema)
        if why and name not in kept:
            left_out[name] = why
    schema = schema.drop([price, *left_out])
    if not schema.columns:
        raise ValueError(f"No column besides {price!r} describes the homes.")
    X = table.loc[used, list(schema.columns)]
    X.attrs = {}
    return PreparedSales(
        X=X,
        y=prices[used],
        price_column=price,
        schema=infer_schema(X, area_column=area, schema=schema),
        date_parts=date_parts,
        left_out=left_out,
        screened=pd.DataFrame({"price": prices, "reason": screening.reasons})[~used],
        notes=list(attrs.get("notes", [])),
        units=dict(attrs.get("units", {})),
    )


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
