"""Which columns hold the sale's date, the home's place and its id."""

import re
from collections.abc import Collection, Sequence
from typing import Any, TypedDict

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.pipeline import Pipeline

from skhousing._utils.clock import is_calendar, read_days
from skhousing._utils.columns import column_kind, to_numbers
from skhousing._utils.frames import (
    TableLike,
    as_table,
    check_table,
    find_column,
    find_columns,
    is_frame,
)
from skhousing._utils.validation import check_option

_DATE_NAMES = {"date", "saledate", "solddate", "datesold", "dateofsale"}
_LATITUDES = {"lat", "latitude"}
_LONGITUDES = {"lon", "lng", "long", "longitude"}
_ID_NAMES = {"id", "propertyid", "parcel", "parcelid", "pid"}


class Roles(TypedDict):
    """The roles as resolved, under the names of the parameters that set them."""

    date_column: str | None
    coordinate_columns: list[str] | None
    coordinate_units: str
    id_column: str | None


def is_auto(value: Any) -> bool:
    """Tell "auto" from names, positions and arrays."""
    return isinstance(value, str) and value == "auto"


def plain_name(name: str) -> str:
    """Reduce a column's name to its letters and digits, in lower case."""
    return re.sub(r"[\W_]", "", name.casefold())


def _named(table: pd.DataFrame, usual: Collection[str]) -> list[str]:
    return [name for name in table if plain_name(name) in usual]


def _only(candidates: Sequence[str], parameter: str) -> str | None:
    if len(candidates) > 1:
        raise ValueError(
            f"Columns {list(candidates)} could each serve as {parameter}. Name one, "
            f"or set {parameter}=None."
        )
    return candidates[0] if candidates else None


def find_date(table: pd.DataFrame, date_column: Any) -> str | None:
    """Resolve ``date_column``: the one datetime column, or text with a usual name."""
    if not is_auto(date_column):
        if date_column is None:
            return None
        return find_column(date_column, list(table), "date_column")
    dates = [name for name in table if column_kind(table[name]) == "date"]
    usual = [name for name in _named(table, _DATE_NAMES) if is_calendar(table[name])]
    return _only(list(dict.fromkeys(dates + usual)), "date_column")


def find_coordinates(
    table: pd.DataFrame, columns: Any, units: str
) -> tuple[list[str] | None, str]:
    """Resolve ``coordinate_columns`` and ``coordinate_units``."""
    check_option(units, "coordinate_units", ["auto", "degrees", "m", "ft"])
    if columns is None:
        return None, units
    if is_auto(columns):
        usual = [(_LATITUDES, _LONGITUDES)] * (units in ("auto", "degrees"))
        usual += [({"northing"}, {"easting"})] * (units != "degrees")
        for pair in usual:
            found = [_only(_named(table, n), "coordinate_columns") for n in pair]
            if all(found):
                columns = found
                break
        else:
            return None, units
    names = find_columns(columns, list(table), "coordinate_columns")
    if len(names) != 2:
        raise ValueError(
            "coordinate_columns must be two columns, latitude then longitude or "
            f"northing then easting; got {columns!r}."
        )
    return names, _guess_units(table, names) if units == "auto" else units


def _guess_units(table: pd.DataFrame, names: Sequence[str]) -> str:
    if plain_name(names[0]) in _LATITUDES | _LONGITUDES:
        return "degrees"
    # A typing error in a few rows must not turn degrees into metres.
    north = np.abs(to_numbers(table[names[0]]))
    projected = (north > 90).sum() > ((north > 0) & (north <= 90)).sum()
    return "m" if projected or plain_name(names[0]) == "northing" else "degrees"


def find_id(table: pd.DataFrame, id_column: Any) -> str | None:
    """Resolve ``id_column``."""
    if is_auto(id_column):
        return _only(_named(table, _ID_NAMES), "id_column")
    if id_column is None:
        return None
    return find_column(id_column, list(table), "id_column")


def find_roles(
    table: pd.DataFrame,
    date_column: Any = None,
    coordinate_columns: Any = None,
    coordinate_units: str = "auto",
    id_column: Any = None,
) -> Roles:
    """Resolve every role."""
    coordinates, units = find_coordinates(table, coordinate_columns, coordinate_units)
    roles = Roles(
        date_column=find_date(table, date_column),
        coordinate_columns=coordinates,
        coordinate_units=units,
        id_column=find_id(table, id_column),
    )
    if len(set(used := role_columns(roles))) < len(used):
        raise ValueError(f"A column can have only one role, but these are {roles}.")
    return roles


def role_params(estimator: BaseEstimator) -> dict[str, Any]:
    """Return an estimator's own role parameters."""
    params = estimator.get_params(deep=False)
    return {role: params[role] for role in Roles.__annotations__ if role in params}


def named_in(model: Any, parameters: Collection[str]) -> dict[str, Any]:
    """Return those parameters that a model, or what it wraps, does not leave "auto"."""
    named: dict[str, Any] = {}
    if isinstance(model, Pipeline):
        # Positions, and None, mean nothing for the user's table after the first step.
        for _, step in model.steps[1:]:
            found = named_in(step, parameters).items()
            named |= {
                key: value
                for key, value in found
                if np.asarray(value).dtype.kind == "U"
            }
        return named | named_in(model.steps[0][1], parameters)
    params = model.get_params(deep=False) if hasattr(model, "get_params") else {}
    for wrapped in ("estimator", "regressor"):
        named |= named_in(params[wrapped], parameters) if wrapped in params else {}
    return named | {
        k: v for k, v in params.items() if k in parameters and not is_auto(v)
    }


def model_roles(model: Any) -> dict[str, Any]:
    """Return the role parameters of a model or what it wraps, "auto" by default."""
    roles = Roles.__annotations__
    return dict.fromkeys(roles, "auto") | named_in(model, roles)


def role_columns(roles: Roles) -> list[str]:
    """List the columns that have a role."""
    names = [roles["date_column"], *(roles["coordinate_columns"] or ())]
    return [name for name in [*names, roles["id_column"]] if name is not None]


def count_dates(table: pd.DataFrame, date_column: str | None) -> int:
    """Count the different days on which there were sales."""
    if date_column is None:
        return 0
    return pd.Series(read_days(table[date_column])).nunique()


def complete_homes(estimator: Any, X: TableLike) -> TableLike:
    """Add, as gaps, the date and id columns that a home not yet sold may lack."""
    names = getattr(estimator, "feature_names_in_", None)
    if names is None or not is_frame(X):
        return X
    roles = estimator.column_roles_
    table = as_table(X)
    absent = set(names) - set(table.columns)
    optional = {roles.get("date_column"), roles.get("id_column")}
    if absent and absent <= optional and len(table.columns) + len(absent) == len(names):
        return table.reindex(columns=names)
    return X


def check_homes(estimator: BaseEstimator, X: TableLike) -> pd.DataFrame:
    """Check the homes given to a fitted estimator, and view them as a table."""
    return check_table(estimator, complete_homes(estimator, X), reset=False)
