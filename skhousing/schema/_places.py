"""Which columns say where a home is."""

from collections.abc import Callable, Mapping, Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from skhousing._utils.columns import to_numbers
from skhousing._utils.options import option, setting
from skhousing._utils.validation import describe_rows
from skhousing.schema import names
from skhousing.schema._column import ColumnInfo

_PROBE = 2000  # rows
# Longitudes may be counted from 0 to 360.
_MAX_LATITUDE, _MAX_LONGITUDE = 90, 360
_MAX_DEGREES = _MAX_LATITUDE, _MAX_LONGITUDE
# Degrees without a telling name must be as precise as a geocoder's, varied, far from
# zero beside their spread (logs and rates are not), and about as spread as each other.
_MIN_DECIMALS = 3
_MIN_DISTINCT = 10
_MIN_DEGREES = 15.0
_MIN_DEGREES_OVER_SPREAD = 20.0
_MAX_SPREAD_RATIO = 5.0
# Hardly a home stands nearer the poles than these.
_INHABITED = (-56.0, 72.0)
# An area's homes lie together: it explains this share of the coordinates' variance.
_MIN_EXPLAINED = 0.7
_MIN_SALES_PER_AREA = 5


def find_coordinates(
    table: pd.DataFrame, columns: Mapping[str, ColumnInfo], units: str
) -> tuple[list[str], str]:
    """Return the coordinates, north then east, or nothing; and the reason."""
    numbers = [name for name, info in columns.items() if info.kind == "number"]
    in_degrees = units in ("auto", "degrees")
    if in_degrees and (
        pair := _named_pair(table, numbers, names.is_latitude, names.is_longitude)
    ):
        return _check_named_degrees(table, pair)
    if units != "degrees" and (
        pair := _named_pair(table, numbers, names.is_northing, names.is_easting)
    ):
        return pair, "it is named as a coordinate"
    if in_degrees and (pair := _pair_of_degrees(table, numbers)):
        return _north_first(table, pair), "its values are degrees, close together"
    return [], ""


def _named_pair(
    table: pd.DataFrame, numbers: Sequence[str], *tests: Callable[[str], bool]
) -> list[str]:
    """Take the column of each name. "lat" beats "station_lat", as does finer detail."""
    found = [[name for name in numbers if test(name)] for test in tests]
    if not all(found):
        return []
    pair = []
    for candidates in found:
        ranks = {n: (len(names.words(n)) == 1, table[n].nunique()) for n in candidates}
        best = [name for name in candidates if ranks[name] == max(ranks.values())]
        if len(best) > 1:
            raise _doubt(f"Columns {best} could each serve as the same coordinate.")
        pair += best
    return pair if pair[0] != pair[1] else []


def _check_named_degrees(table: pd.DataFrame, pair: list[str]) -> tuple[list[str], str]:
    north, east = (abs(_median(table[name])) for name in pair)
    if north > _MAX_LATITUDE and north <= _MAX_LONGITUDE and east <= _MAX_LATITUDE:
        return pair[::-1], "its values are degrees, under the other coordinate's name"
    if north > _MAX_LATITUDE or east > _MAX_LONGITUDE:
        read_coordinates(table, pair, "degrees")  # raises, and names the rows
    return pair, "it is named as a coordinate, and its values are degrees"


def _known(column: pd.Series) -> np.ndarray:
    values = to_numbers(column.iloc[:: 1 + len(column) // _PROBE])
    return values[~np.isnan(values) & (values != 0)]


def _median(column: pd.Series) -> float:
    known = _known(column)
    return float(np.median(known)) if len(known) else 0.0


def _spread(column: pd.Series) -> float:
    """Return a width that a few misplaced homes do not change: two sd, if normal."""
    return float(np.ptp(np.quantile(_known(column), [0.16, 0.84])))


def _could_be_degrees(column: pd.Series) -> bool:
    known = _known(column)
    coarse = np.abs(known - known.round(_MIN_DECIMALS - 1)) < 1e-5
    return (
        len(np.unique(known)) >= _MIN_DISTINCT
        and coarse.mean() < 0.5
        and np.abs(np.median(known)) <= 180
        and _spread(column) > 0
    )


def _pair_of_degrees(table: pd.DataFrame, numbers: Sequence[str]) -> list[str]:
    candidates = [name for name in numbers if _could_be_degrees(table[name])]
    sizes = {name: abs(_median(table[name])) for name in candidates}
    spreads = {name: _spread(table[name]) / 2 for name in candidates}
    pairs = []
    for pair in combinations(candidates, 2):
        near, far = sorted(sizes[name] for name in pair)
        narrow, wide = sorted(spreads[name] for name in pair)
        if (
            near <= _INHABITED[1]
            and far >= max(_MIN_DEGREES, _MIN_DEGREES_OVER_SPREAD * wide)
            and wide <= _MAX_SPREAD_RATIO * narrow
        ):
            pairs.append(list(pair))
    if len(pairs) > 1:
        # A rate or a share may pass for degrees near zero, but is not their neighbour.
        order = list(table)
        adjacent = [p for p in pairs if order.index(p[1]) - order.index(p[0]) == 1]
        if len(adjacent) != 1:
            found = sorted(set().union(*pairs))
            raise _doubt(f"Columns {found} could each hold degrees.")
        pairs = adjacent
    return pairs[0] if pairs else []


def _north_first(table: pd.DataFrame, pair: list[str]) -> list[str]:
    """Order two columns of degrees by their values, their names, or their shape."""
    first, second = (_median(table[name]) for name in pair)
    possible = [_INHABITED[0] <= value <= _INHABITED[1] for value in (first, second)]
    if possible[0] != possible[1]:
        return pair if possible[0] else pair[::-1]
    if lean := names.leans_north(pair[0]) - names.leans_north(pair[1]):
        return pair if lean > 0 else pair[::-1]
    # Latitude is usually written first, and a market is usually about as wide as it
    # is long. Either is weak evidence, so they must agree.
    aspect = _spread(table[pair[1]]) / _spread(table[pair[0]])
    as_written = aspect * abs(np.cos(np.radians(first)))
    swapped = abs(np.cos(np.radians(second))) / aspect
    if abs(np.log(as_written)) <= abs(np.log(swapped)):
        return pair
    raise _doubt(f"Columns {pair} hold degrees, and either could be the latitude.")


def _doubt(problem: str) -> ValueError:
    return ValueError(
        f"{problem} Name the latitude and then the longitude with "
        f"{option('coordinate_columns')}, or go without by giving "
        f"{setting('coordinate_columns', None)}."
    )


def infer_units(north: pd.Series) -> str:
    """Return the units of the coordinates, from the first of them."""
    name = str(north.name)
    if names.is_coordinate(name):
        return "degrees"
    # The median, so that a typing error in a few rows cannot turn degrees into metres.
    projected = names.is_northing(name) or abs(_median(north)) > _MAX_LATITUDE
    return "m" if projected else "degrees"


def read_coordinates(
    table: pd.DataFrame, columns: Sequence[str], units: str
) -> np.ndarray:
    """Return north and east, both NaN where either is missing or both are zero."""
    coordinates = np.column_stack([to_numbers(table[name]) for name in columns])
    # Geocoders write (0, 0) when they fail.
    unknown = np.isnan(coordinates).any(axis=1) | ~coordinates.any(axis=1)
    coordinates[unknown] = np.nan
    if units == "degrees":
        off_globe = is_off_globe(coordinates).T
        for name, outside, limit in zip(columns, off_globe, _MAX_DEGREES, strict=True):
            if outside.any():
                raise ValueError(
                    f"Column {name!r} is beyond ±{limit} degrees in "
                    f"{describe_rows(outside)}. Correct or blank them, or give "
                    f"{option('coordinate_columns')}, latitude before longitude, with "
                    f"{option('coordinate_units')} of 'm' or 'ft' if they are not "
                    "degrees."
                )
    return coordinates


def is_off_globe(coordinates: np.ndarray) -> np.ndarray:
    """Mark each latitude and longitude that cannot be in degrees."""
    return np.abs(coordinates) > _MAX_DEGREES


def find_area(
    table: pd.DataFrame, categories: Sequence[str], points: np.ndarray
) -> str | None:
    """Return the category that divides the map, by the coordinates or else by name."""
    counts = {name: table[name].nunique() for name in categories}
    candidates = [name for name in categories if counts[name] > 1]
    if (placed := ~np.isnan(points[:, 0])).any():
        compact = [
            name
            for name in candidates
            if counts[name] <= placed.sum() / _MIN_SALES_PER_AREA
            and _explained(table[name][placed], points[placed]) > _MIN_EXPLAINED
        ]
    else:
        compact = []
    ranks = {name: names.rank_as_area(name) for name in compact or candidates}
    if named := {name: rank for name, rank in ranks.items() if rank is not None}:
        return min(named, key=named.__getitem__)
    return max(compact, key=counts.__getitem__, default=None)


def _explained(levels: pd.Series, points: np.ndarray) -> float:
    means = pd.DataFrame(points).groupby(pd.factorize(levels)[0]).transform("mean")
    total = points.var(axis=0).sum()
    return float(means.var(ddof=0).sum() / total) if total else 0.0
