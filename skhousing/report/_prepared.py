"""Screened sales, and how homes are made to match them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from skhousing._utils.columns import stored_kind
from skhousing._utils.frames import TableLike, as_table
from skhousing.schema import Schema, join_year_and_month, label_homes, units
from skhousing.schema.levels import factorize, loose_name
from skhousing.schema.names import plain_name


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
        The ``label``, ``price`` and ``reason`` of each row that was not kept.
    notes : list of str
        What reading the file had to report.
    reading : dict
        How the file was written. Give it to :func:`~skhousing.io.read_sales` as
        ``like``, to read homes in the same way.
    """

    X: pd.DataFrame
    y: np.ndarray
    price_column: str
    schema: Schema
    date_parts: list[str]
    left_out: dict[str, str]
    screened: pd.DataFrame
    notes: list[str]
    reading: dict[str, Any]

    @property
    def units(self) -> dict[str, str]:
        """The currency or unit of each column that showed one."""
        return self.reading.get("units", {})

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

    def labels(self, rows: np.ndarray) -> np.ndarray:
        """Name some rows of X by address or id, or else by their number in the file."""
        sold = self.X.iloc[rows]
        return label_homes(sold, self.schema, "sale", sold.index)["label"].to_numpy()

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
        """Return homes with the columns of X, and with its units and spellings.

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
        aligned = pd.DataFrame(
            {own: table[name] if name else np.nan for own, name in source.items()},
            index=table.index,
        )
        for own, name in source.items():
            if own in self.units and (unit := table.attrs.get("units", {}).get(name)):
                aligned[own] = aligned[own] * _find_factor(own, unit, self.units[own])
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


def _find_factor(name: str, of_homes: str, of_sales: str) -> float:
    if np.isnan(factor := units.factor(of_homes, of_sales)):
        raise ValueError(
            f"Column {name!r} is in {of_homes} for the homes and in {of_sales} for the "
            "sales. Convert one of them."
        )
    return factor


def _respell(levels: pd.Series, known: pd.Series) -> pd.Series:
    """Spell levels as the sales do, whatever their case, spaces and zeros."""

    def keys(column: pd.Series) -> pd.Series:
        codes, names = factorize(column)
        return pd.Series(
            np.array([*map(loose_name, names)], object)[codes], column.index
        )

    known = known.dropna().drop_duplicates()
    matched = keys(levels).map(dict(zip(keys(known), known, strict=True)))
    return levels.astype(object).mask(matched.notna() & ~levels.isin(known), matched)
