"""Turn a table as it was read into what a model can be fitted on."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from skhousing._utils.columns import column_kind, to_numbers
from skhousing._utils.frames import TableLike, as_table
from skhousing._utils.levels import level_names
from skhousing._utils.roles import is_auto, plain_name
from skhousing.io import screen_sales
from skhousing.report import _columns

MIN_SALES = 20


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
    roles : dict
        ``date_column`` and the other role parameters for a model of X.
    date_parts : list of str
        The year and month columns that the date was made from, if it was.
    area_column : str or None
        The column by which the ratio study is grouped.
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
    roles: dict[str, Any]
    date_parts: list[str]
    area_column: str | None
    left_out: dict[str, str]
    screened: pd.DataFrame
    notes: list[str]
    units: dict[str, str]

    @property
    def currency(self) -> str:
        """What to write before a price."""
        unit = self.units.get(self.price_column, "")
        return f"{unit} " if len(unit) > 1 else unit

    def choices(self) -> dict[str, str]:
        """Name the columns that were taken for each role."""
        roles = self.roles
        place = " and ".join(roles["coordinate_columns"] or [])
        return {
            "Price": self.price_column,
            "Date": " and ".join(self.date_parts) or roles["date_column"] or "none",
            "Location": f"{place} ({roles['coordinate_units']})" if place else "none",
            "Id": roles["id_column"] or "none",
            "Area": self.area_column or "none",
        }

    def describe(self) -> str:
        """Say in plain text what was chosen, and what was left out and why."""
        lines = [f"{role + ':':10}{name}" for role, name in self.choices().items()]
        lines += [
            f"Left out column {name!r}: {why}." for name, why in self.left_out.items()
        ]
        lines.append(
            f"Kept {len(self.y):,} of {len(self.y) + len(self.screened):,} rows."
        )
        counts = self.screened["reason"].value_counts()
        lines += [
            f"Left out {n:,} row{'s' * (n > 1)}: {why}." for why, n in counts.items()
        ]
        return "\n".join(lines + self.notes)

    def kinds(self) -> dict[str, str]:
        """Return the ``kinds`` for :func:`~skhousing.io.read_sales` to read homes."""
        kinds = {name: column_kind(column) for name, column in self.X.items()}
        kinds |= dict.fromkeys(self.date_parts, "number")
        return {name: kind.replace("category", "text") for name, kind in kinds.items()}

    def align(self, homes: TableLike) -> pd.DataFrame:
        """Return homes with the columns of X, and with its spellings of levels."""
        table, date = as_table(homes), self.roles["date_column"]
        found = {plain_name(name): name for name in table}
        source = {
            name: name if name in table else found.get(plain_name(name))
            for name in [*self.X, *self.date_parts]
        }
        optional = [date, self.roles["id_column"], *self.date_parts]
        if absent := [n for n in source if source[n] is None and n not in optional]:
            raise ValueError(
                f"The homes lack the column{'s' * (len(absent) > 1)} {absent} that the "
                "sales have. Add it, blank if unknown, or leave it out with drop."
            )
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
            aligned[date] = _columns.join_date_parts(aligned, self.date_parts)
        for name, column in self.X.items():
            if column_kind(column) == "category" and name != self.roles["id_column"]:
                aligned[name] = _respell(aligned[name], column)
        return aligned[list(self.X)]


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
        The columns. "auto" goes by their names and contents.
    coordinate_columns : "auto", pair of str or None, default="auto"
        Latitude and longitude, or northing and easting.
    coordinate_units : {"auto", "degrees", "m", "ft"}, default="auto"
        Their units.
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
    kept = [_columns.match_column(name, table, "keep") for name in keep]
    left_out = {_columns.match_column(name, table, "drop"): "as asked" for name in drop}
    table = table.drop(columns=list(left_out))
    price = _columns.choose_price(table, price_column)
    prices = to_numbers(table[price])

    date, parts = _columns.choose_date(table, date_column), []
    if (
        date is None
        and is_auto(date_column)
        and (parts := _columns.find_date_parts(table))
    ):
        date = " + ".join([*parts, "date"])
        table = table.assign(**{date: _columns.join_date_parts(table, parts)})
        table = table.drop(columns=parts)
    place, units = _columns.choose_place(table, coordinate_columns, coordinate_units)
    roles: dict[str, Any] = {
        "date_column": date,
        "coordinate_columns": place,
        "coordinate_units": units,
        "id_column": _columns.choose_id(table, id_column),
    }

    area = None if is_auto(area_column) else _columns.choose_area(table, area_column)
    screening = screen_sales(table, price, **roles)
    used = screening.keep if screen else prices > 0
    if used.sum() < MIN_SALES:
        raise ValueError(
            f"Only {used.sum()} of {len(table)} rows have a usable price in column "
            f"{price!r}, and at least {MIN_SALES} are needed."
        )
    kept += filter(None, [price, date, area, roles["id_column"], *(place or ())])
    for name in table.columns.difference(kept, sort=False):
        if why := screening.leaky_columns.get(name) or _columns.why_useless(
            name, table[name]
        ):
            left_out[name] = why
    X = table.loc[used].drop(columns=[price, *left_out], errors="ignore")
    if X.empty:
        raise ValueError(f"No column besides {price!r} describes the homes.")
    X.attrs = {}
    return PreparedSales(
        X=X,
        y=prices[used],
        price_column=price,
        roles=roles,
        date_parts=parts,
        area_column=_columns.choose_area(X, area_column),
        left_out=left_out,
        screened=pd.DataFrame({"price": prices, "reason": screening.reasons})[~used],
        notes=list(attrs.get("notes", [])),
        units=dict(attrs.get("units", {})),
    )
