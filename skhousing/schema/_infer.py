"""Decide each column's kind and role."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

import pandas as pd

from skhousing._utils.columns import Kind, holds_lists, parse_numbers, refuse_containers
from skhousing._utils.frames import TableLike, as_table, find_column, find_columns
from skhousing._utils.options import option
from skhousing._utils.validation import check_option, is_auto
from skhousing.schema._calendars import refuse_other_calendars
from skhousing.schema._clock import Clock
from skhousing.schema._column import ColumnInfo
from skhousing.schema._dates import find_date
from skhousing.schema._identifiers import find_labels, is_nearly_unique
from skhousing.schema._kinds import infer_kind, infer_kinds
from skhousing.schema._places import find_area, find_coordinates, infer_units
from skhousing.schema._prices import find_price
from skhousing.schema._schema import Schema
from skhousing.schema._text_roles import find_text_roles
from skhousing.schema.names import is_house_number

# The roles that each parameter gives to one column, or to two.
_ROLES = {
    "price_column": {1: ["price"]},
    "date_column": {1: ["date"], 2: ["year", "month"]},
    "coordinate_columns": {2: ["north", "east"]},
    "id_column": {1: ["id"]},
}
_EXPECTED = {
    "date_column": "one column, or two that hold the year and the month",
    "coordinate_columns": "latitude then longitude, or northing then easting",
}


def infer_schema(
    table: TableLike,
    *,
    date_column: Any = "auto",
    coordinate_columns: Any = "auto",
    coordinate_units: str = "auto",
    id_column: Any = "auto",
    address_columns: Any = "auto",
    text_columns: Any = "auto",
    categorical_features: Any = "auto",
    price_column: Any = None,
    area_column: Any = None,
    keep: Any = None,
    schema: Schema | None = None,
) -> Schema:
    """Decide each column's kind and role, and give the reason.

    Every estimator, splitter and report asks this function, so they all see the same
    table. "auto" goes by a column's values, and by the words of its name where the
    values cannot tell. Each parameter takes names or positions, and None turns a role
    off.

    Parameters
    ----------
    table : array-like or DataFrame of shape (n_samples, n_columns)
        The sales.
    date_column : "auto", str, int, pair of them, or None, default="auto"
        The date of sale: dates, text that reads as dates, numbers such as 20240131, or
        any numbers that run evenly in time. A pair is the year and the month.
    coordinate_columns : "auto", pair of str or int, or None, default="auto"
        Latitude and longitude, or northing and easting.
    coordinate_units : {"auto", "degrees", "m", "ft"}, default="auto"
        Their units.
    id_column : "auto", str, int or None, default="auto"
        The property's id. It is never a feature, but tells which sales are of one home.
    address_columns : "auto", str, int, list of them, or None, default="auto"
        The address, in one column or in parts such as the street, town and postcode.
    text_columns : "auto", str, int, list of them, or None, default="auto"
        Descriptions, and lists of features in one cell.
    categorical_features : "auto" or list of str or int, default="auto"
        Further columns to treat as categories, such as codes stored as numbers.
    price_column : "auto", str, int or None, default=None
        The price, for a table that holds it.
    area_column : "auto", str, int or None, default=None
        The neighbourhood or postcode (not the floor area), by which reports group
        sales.
    keep : list of str or int, default=None
        Columns to keep as features, though they look like ids, counters or codes.
    schema : Schema, default=None
        An earlier answer for these columns. It settles whatever is left "auto".

    Returns
    -------
    schema : Schema
        The kinds and roles.

    Raises
    ------
    ValueError
        If a doubt would change the prices, as when two columns could each be the date
        of sale. The message names the parameter that settles it.

    Warns
    -----
    UserWarning
        If a column of numbers or dates has words among them, which are read as gaps.

    Examples
    --------
    >>> import pandas as pd
    >>> from skhousing.schema import infer_schema
    >>> sales = pd.DataFrame(
    ...     {"APN": [417, 902], "deed": ["2023-05-02", "2024-01-15"], "rooms": [3, 5]}
    ... )
    >>> infer_schema(sales)
    column  kind      role     reason
    APN     category  id       it is named as a property's id
    deed    date      date     it is the only column of dates
    rooms   number    feature  it holds numbers
    """
    check_option(coordinate_units, "coordinate_units", ["auto", "degrees", "m", "ft"])
    if not isinstance(schema, Schema | None):
        raise TypeError(f"schema must come from infer_schema, got {schema!r}.")
    table = as_table(table) if schema is None else schema.cells(table)
    names = list(table)
    asked = {
        "price_column": price_column,
        "date_column": date_column,
        "coordinate_columns": coordinate_columns,
        "id_column": id_column,
    }
    named = {
        parameter: _resolve(value, names, parameter)
        for parameter, value in asked.items()
        if not is_auto(value)
    }
    written = {
        role: find_columns(value, names, f"{role}_columns")
        for role, value in [("address", address_columns), ("text", text_columns)]
        if not is_auto(value)
    }
    categories = []
    if not is_auto(categorical_features):
        categories = find_columns(categorical_features, names, "categorical_features")
    kept = find_columns(keep, names, "keep")

    if schema is None:
        as_written = [*named.get("id_column", []), *chain(*written.values())]
        columns = infer_kinds(table, [*categories, *as_written])
    else:
        columns = _reopen(schema, table, named, categories, kept)
        for role, chosen in written.items():
            for name in set(schema.with_role(role)) - set(chosen):
                is_text = columns[name].kind == "text"
                reason = f"it is not among the {role}_columns"
                columns[name] = ColumnInfo(
                    "category", reason, "unused" if is_text else "feature"
                )
    for name in named.get("id_column", []):
        refuse_containers(table[name])
    for parameter, chosen in named.items():
        _assign(columns, parameter, chosen, f"it is named in {parameter}")
    for role, chosen in written.items():
        reasons = dict.fromkeys(chosen, f"it is named in {role}_columns")
        _assign_text(table, columns, role, reasons)
    if schema is None:
        unnamed = [parameter for parameter in asked if parameter not in named]
        unnamed += [role for role in ("address", "text") if role not in written]
        _find_roles(table, columns, unnamed, coordinate_units, categories + kept)

    found = _settle_units(table, Schema(columns, coordinate_units), schema)
    if is_auto(area_column):
        read = found.read(table)
        area = find_area(read, found.categorical_features, found.points(read))
    elif area_column is not None:
        area = find_column(area_column, names, "area_column")
    else:
        area = schema.area_column if schema else None
    return replace(found, area_column=area)


def _resolve(value: Any, names: Sequence[str], parameter: str) -> list[str]:
    chosen = find_columns(value, names, parameter)
    if value is not None and len(chosen) not in _ROLES[parameter]:
        expected = _EXPECTED.get(parameter, "one column")
        raise ValueError(f"{option(parameter)} must be {expected}; got {value!r}.")
    return chosen


def _assign(
    columns: dict[str, ColumnInfo], parameter: str, chosen: list[str], reason: str
) -> None:
    """Give columns the roles of a parameter, in place."""
    roles = _ROLES[parameter].get(len(chosen), [])
    for name, role in zip(chosen, roles, strict=True):
        info = columns[name]
        if info.role == role:
            continue
        _check_free(name, info, parameter)
        if role == "id":
            info = replace(info, kind="category")
        elif role != "date":
            info = replace(info, kind="number")
        columns[name] = replace(info, role=role, reason=reason)


def _check_free(name: str, info: ColumnInfo, parameter: str) -> None:
    if info.role not in ("feature", "unused"):
        raise ValueError(
            f"A column can have only one role, but {name!r} is both the {info.role} "
            f"and named in {option(parameter)}."
        )


def _assign_text(
    table: pd.DataFrame, columns: dict[str, ColumnInfo], role: str, why: dict[str, str]
) -> None:
    """Make columns a part of the address, or free text, in place."""
    for name, reason in why.items():
        if columns[name].role == role:
            continue
        _check_free(name, columns[name], f"{role}_columns")
        if not holds_lists(table[name]):
            refuse_containers(table[name])
        has_levels = not (is_house_number(name) or is_nearly_unique(table[name]))
        kind: Kind = "category" if role == "address" and has_levels else "text"
        columns[name] = ColumnInfo(kind, reason, role)


def _reopen(
    schema: Schema,
    table: pd.DataFrame,
    named: dict[str, list[str]],
    categories: list[str],
    kept: list[str],
) -> dict[str, ColumnInfo]:
    """Take an earlier answer, less the decisions that the parameters overrule."""
    columns = dict(schema.columns)
    for parameter, chosen in named.items():
        roles = [role for group in _ROLES[parameter].values() for role in group]
        if (earlier := schema.with_role(*roles)) != chosen:
            for name in earlier + chosen:
                columns[name] = infer_kind(table[name], table)
    for name in kept:
        if columns[name].role == "unused" or columns[name].kind in ("category", "text"):
            columns[name] = infer_kind(table[name], table)
    for name, info in infer_kinds(table[categories], categories).items():
        if columns[name].role in ("feature", "unused"):
            columns[name] = info
    return columns


def _find_roles(
    table: pd.DataFrame,
    columns: dict[str, ColumnInfo],
    parameters: list[str],
    units: str,
    kept: list[str],
) -> None:
    """Find the roles of the parameters that were left "auto", in place."""
    table = Schema(columns).read(table)

    def features() -> dict[str, ColumnInfo]:
        return {name: info for name, info in columns.items() if info.role == "feature"}

    if "price_column" in parameters:
        _assign(columns, "price_column", *find_price(table, features()))
    if "date_column" in parameters:
        _assign(columns, "date_column", *find_date(table, features()))
    if "coordinate_columns" in parameters:
        found = find_coordinates(table, features(), units)
        _assign(columns, "coordinate_columns", *found)

    candidates = {
        name: info
        for name, info in features().items()
        if name not in kept or info.kind == "category"
    }
    has_coordinates = Schema(columns).coordinate_columns is not None
    address, text = find_text_roles(table, candidates, has_coordinates)
    if "address" in parameters:
        _assign_text(table, columns, "address", address)
    if "text" in parameters:
        text = {name: reason for name, reason in text.items() if name not in kept}
        _assign_text(table, columns, "text", text)

    # The price is left out, so that a table has the same roles with it and without.
    known = {name: info for name, info in columns.items() if info.role != "price"}
    labels = find_labels(table, known) if set(features()) - set(kept) else {}
    labels = {name: label for name, label in labels.items() if name not in kept}
    ids = [(one.rank, name) for name, one in labels.items() if one.rank is not None]
    if "id_column" in parameters and ids:
        name = min(ids)[1]
        _assign(columns, "id_column", [name], labels.pop(name).reason)
    for name, label in labels.items():
        if label.of_groups:
            columns[name] = ColumnInfo("category", label.reason)
        elif len(known) > 1:  # Even a counter is kept if it is the only column.
            reason = label.reason
            if label.rank is not None:
                reason += (
                    ", but another column is the id"
                    if "id_column" in parameters
                    else ", but it is not named as the id"
                )
            columns[name] = replace(columns[name], role="unused", reason=reason)


def _settle_units(table: pd.DataFrame, found: Schema, earlier: Schema | None) -> Schema:
    """Choose the units of the coordinates and the clock of the date."""
    columns, units, clock = dict(found.columns), found.coordinate_units, Clock()
    if (place := found.coordinate_columns) and units == "auto":
        if earlier and earlier.coordinate_columns == place:
            units = earlier.coordinate_units
        else:
            units = infer_units(columns[place[0]].read(table[place[0]]))
    if earlier and earlier.date_columns == found.date_columns:
        return Schema(columns, units, earlier.clock)
    for name in found.with_role("date"):
        info = columns[name]
        refuse_other_calendars(table[name])
        if info.kind == "category" and _counts_time(table[name]):
            info = replace(info, kind="number")
        clock = replace(Clock.of(info.read(table[name])), dayfirst=info.dayfirst)
        columns[name] = replace(info, kind="date" if clock.calendar else "number")
    return Schema(columns, units, clock)


def _counts_time(column: pd.Series) -> bool:
    """Return whether text or categories are all numbers, such as years."""
    return not pd.isna(parse_numbers(column.dropna())).any()
