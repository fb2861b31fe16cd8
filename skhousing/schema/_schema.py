"""A table's columns, with their kinds and roles, and the reading of such tables."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from skhousing._utils.frames import (
    TableLike,
    as_table,
    default_names,
    has_names,
    like_input,
)
from skhousing._utils.geometry import to_points
from skhousing.schema._clock import Clock
from skhousing.schema._column import ColumnInfo
from skhousing.schema._dates import join_year_and_month
from skhousing.schema._places import is_off_globe, read_coordinates


@dataclass(frozen=True, repr=False)
class Schema:
    """What each column of a table is, and why.

    :func:`infer_schema` makes one, and estimators keep theirs as ``schema_``. Print it
    to see the decisions, or give it as an estimator's ``schema`` to have them used.
    The methods that take ``table`` expect the output of :meth:`read`.

    Attributes
    ----------
    columns : dict of {str: ColumnInfo}
        Each column's ``kind``, ``role`` and ``reason``, in the table's order.
    coordinate_units : str
        "degrees", "m" or "ft" where there are coordinates.
    clock : Clock
        How the date converts to years.
    area_column : str or None
        The category that divides the map, if one was asked for. It is also a feature.

    See Also
    --------
    infer_schema : Decide each column's kind and role.
    """

    columns: dict[str, ColumnInfo]
    coordinate_units: str = "auto"
    clock: Clock = field(default_factory=Clock)
    area_column: str | None = None

    def with_role(self, *roles: str) -> list[str]:
        """List the columns that have any of some roles, in the order of the roles."""
        items = self.columns.items()
        return [name for role in roles for name, info in items if info.role == role]

    @property
    def features(self) -> list[str]:
        """The features, with the parts of the address that are categories.

        They are sorted, so that the table's order cannot change a model.
        """
        found = self.with_role("feature", "address")
        found = [name for name in found if self.columns[name].kind != "text"]
        return sorted(found, key=lambda name: (name.casefold(), name))

    @property
    def non_features(self) -> list[str]:
        """The unused columns and those of text, which ordinary models cannot take."""
        items = self.columns.items()
        return [n for n, info in items if info.role == "unused" or info.kind == "text"]

    @property
    def kinds(self) -> dict[str, Any]:
        """Each column's kind: "number", "date", "category" or "text"."""
        return {name: info.kind for name, info in self.columns.items()}

    @property
    def categorical_features(self) -> list[str]:
        """The features that are categories."""
        return [n for n in self.features if self.columns[n].kind == "category"]

    @property
    def date_columns(self) -> list[str]:
        """The date of sale, or its year and month, or nothing."""
        return self.with_role("date", "year", "month")

    @property
    def date_column(self) -> str | list[str] | None:
        """The date of sale, or a list of its year and month."""
        columns = self.date_columns
        return columns[0] if len(columns) == 1 else columns or None

    @property
    def coordinate_columns(self) -> list[str] | None:
        """Latitude then longitude, or northing then easting."""
        return self.with_role("north", "east") or None

    @property
    def id_column(self) -> str | None:
        """The property's id."""
        return next(iter(self.with_role("id")), None)

    @property
    def address_columns(self) -> list[str] | None:
        """The address, or its parts."""
        return self.with_role("address") or None

    @property
    def text_columns(self) -> list[str] | None:
        """The descriptions and the lists of features."""
        return self.with_role("text") or None

    @property
    def place_columns(self) -> list[str]:
        """The coordinates and the address, to which reasons credit the location."""
        return self.with_role("north", "east", "address")

    @property
    def fact_columns(self) -> list[str]:
        """The columns that describe a home: its features, its place and its texts."""
        return sorted(self.with_role("feature", "north", "east", "address", "text"))

    @property
    def price_column(self) -> str | None:
        """The price, if it was asked for."""
        return next(iter(self.with_role("price")), None)

    @property
    def optional_columns(self) -> list[str]:
        """The columns that a home may lack: all but its features and its place."""
        place = self.coordinate_columns or self.with_role("address")
        required = {*self.features, *place}
        return [name for name in self.columns if name not in required]

    @property
    def column_roles(self) -> dict[str, Any]:
        """The roles, under the names of the parameters that set them."""
        return {
            "date_column": self.date_column,
            "coordinate_columns": self.coordinate_columns,
            "coordinate_units": self.coordinate_units,
            "id_column": self.id_column,
            "address_columns": self.address_columns,
            "text_columns": self.text_columns,
        }

    def to_frame(self) -> pd.DataFrame:
        """Tabulate the decisions.

        Returns
        -------
        table : DataFrame
            A row for each column, with its ``kind``, ``role`` and ``reason``.
        """
        return pd.DataFrame(
            [(info.kind, info.role, info.reason) for info in self.columns.values()],
            index=pd.Index(list(self.columns), name="column"),
            columns=["kind", "role", "reason"],
        )

    def __repr__(self) -> str:
        rows = [("column", "kind", "role", "reason")]
        rows += [(n, c.kind, c.role, c.reason) for n, c in self.columns.items()]
        width = max(len(row[0]) for row in rows)
        return "\n".join(f"{a:{width}}  {b:8}  {c:7}  {d}" for a, b, c, d in rows)

    def __sklearn_clone__(self) -> Self:
        return self  # It never changes, so copies of an estimator can share it.

    def drop(self, columns: Collection[str]) -> Self:
        """Return the schema of the table without some columns."""
        kept = {n: info for n, info in self.columns.items() if n not in columns}
        return replace(self, columns=kept)

    def ignore(self, columns: Collection[str]) -> Self:
        """Return the schema with some columns unused, so that they are not read."""
        changed = {name: replace(self.columns[name], role="unused") for name in columns}
        return replace(self, columns=self.columns | changed)

    def align(self, X: TableLike) -> TableLike:
        """Give X these columns in this order, and leave its cells as they are.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_columns)
            A frame is matched by name. It may have other columns, which are dropped,
            and may lack any of :attr:`optional_columns`, which become gaps. An
            array is matched by position.

        Returns
        -------
        X_aligned : array-like or DataFrame
            In X's kind of container.
        """
        table, wanted = as_table(X), list(self.columns)
        unnamed = wanted == default_names(len(wanted))
        if not has_names(X) or (unnamed and not set(wanted) <= set(table)):
            if table.shape[1] != len(wanted):
                raise ValueError(
                    f"X has {table.shape[1]} features, but the schema is expecting "
                    f"{len(wanted)} features as input."
                )
            return X
        if list(table) == wanted:
            return X
        absent = [name for name in wanted if name not in table]
        if needed := [n for n in absent if n not in self.optional_columns]:
            raise ValueError(
                f"X lacks the columns {needed}, which the model was fitted on. Add "
                "them, blank where they are not known."
            )
        gaps = dict.fromkeys(absent, np.full(len(table), np.nan))
        return like_input(X, table, wanted, gaps)

    def cells(self, X: TableLike) -> pd.DataFrame:
        """Return :meth:`align` of X as a pandas frame, indexed by position."""
        table, wanted = as_table(X), list(self.columns)
        if table.columns.tolist() != wanted:
            table = as_table(self.align(X))
            table.columns = wanted
        return table

    def read(self, X: TableLike) -> pd.DataFrame:
        """Align X, and convert its numbers and dates that are stored as anything else.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_columns)
            Sales or homes, as for :meth:`align`. It is not changed.

        Returns
        -------
        table : pandas.DataFrame
            With these columns, indexed by position. Coordinates of (0, 0) are gaps.
        """
        table = self.cells(X)
        for (name, info), dtype in zip(self.columns.items(), table.dtypes, strict=True):
            if info.role not in ("id", "unused") and not info.is_read(dtype):
                table[name] = info.read(table[name])
        if columns := self.coordinate_columns:
            coordinates = self.coordinates(table)
            if np.isnan(coordinates).any():
                table[columns[0]], table[columns[1]] = coordinates.T
        return table

    def coerce(self, X: TableLike) -> pd.DataFrame:
        """Return :meth:`read` of X, with gaps for the cells that it would refuse."""
        table = self.cells(X)
        for name, info in self.columns.items():
            if info.role not in ("id", "unused"):
                table[name] = info.coerce(table[name])
        if (columns := self.coordinate_columns) and self.coordinate_units == "degrees":
            off_globe = is_off_globe(table[list(columns)].to_numpy(float)).any(axis=1)
            table[columns[0]] = table[columns[0]].mask(off_globe)
        return self.read(table)

    def dates(self, table: pd.DataFrame) -> pd.Series:
        """Return each row's date, or its number on a numeric clock, as one column."""
        columns = [table[name] for name in self.date_columns]
        if not columns:
            return pd.Series(pd.NaT, index=table.index)
        return columns[0] if len(columns) == 1 else join_year_and_month(*columns)

    def years(self, table: pd.DataFrame) -> np.ndarray:
        """Return each row's time in years, such as 2024.5, or NaN if it has none."""
        return self.clock.to_years(self.dates(table))

    def days(self, table: pd.DataFrame) -> np.ndarray:
        """Return whole days since 1970, or the numbers of a numeric clock, or NaN."""
        days = self.clock.to_days(self.dates(table))
        return np.floor(days) if self.clock.calendar else days

    def count_days(self, table: pd.DataFrame) -> int:
        """Count the different days on which there were sales."""
        return pd.Series(self.days(table)).nunique()

    def date_cells(self, years: np.ndarray) -> dict[str, np.ndarray]:
        """Invert :meth:`years`, giving the values of each of the date's columns."""
        columns, dates = self.date_columns, self.clock.from_years(years)
        if len(columns) == 2:
            parts = pd.DatetimeIndex(dates)
            cells = [parts.year.to_numpy(float), parts.month.to_numpy(float)]
            return dict(zip(columns, cells, strict=True))
        # polars has no unit as coarse as seconds.
        cell = dates.astype("datetime64[us]") if self.clock.calendar else dates
        return dict.fromkeys(columns, cell)

    def coordinates(self, table: pd.DataFrame) -> np.ndarray:
        """Return each row's north and east, in ``coordinate_units``, or NaN."""
        if (columns := self.coordinate_columns) is None:
            return np.full((len(table), 2), np.nan)
        return read_coordinates(table, columns, self.coordinate_units)

    def points(self, table: pd.DataFrame) -> np.ndarray:
        """Return points between which straight lines are in metres, or NaN."""
        units = self.coordinate_units if self.coordinate_columns else "m"
        return to_points(self.coordinates(table), units)
