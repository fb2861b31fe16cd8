"""Coordinates as points in space, so that straight lines are true distances."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from skhousing._utils.columns import to_numbers
from skhousing._utils.roles import Roles
from skhousing._utils.validation import describe_rows

_EARTH_RADIUS = 6_371_008.8
_METRES = {"m": 1.0, "ft": 0.3048}


def read_coordinates(
    table: pd.DataFrame, columns: Sequence[str], units: str
) -> np.ndarray:
    """Return north and east, both NaN where either is missing or both are zero."""
    coordinates = np.column_stack([to_numbers(table[name]) for name in columns])
    # Geocoders write (0, 0) when they fail.
    unknown = np.isnan(coordinates).any(axis=1) | ~coordinates.any(axis=1)
    coordinates[unknown] = np.nan
    if units == "degrees":
        for name, values, limit in zip(columns, coordinates.T, (90, 360), strict=True):
            if (outside := np.abs(values) > limit).any():
                raise ValueError(
                    f"Column {name!r} is beyond ±{limit} degrees in "
                    f"{describe_rows(outside)}. Correct or blank them, give latitude "
                    "before longitude, or set coordinate_units to 'm' or 'ft'."
                )
    return coordinates


def read_points(table: pd.DataFrame, roles: Roles) -> np.ndarray:
    """Return points in metres, on the globe or in the plane. Unknown ones are NaN."""
    if roles["coordinate_columns"] is None:
        return np.full((len(table), 2), np.nan)
    units = roles["coordinate_units"]
    coordinates = read_coordinates(table, roles["coordinate_columns"], units)
    if units != "degrees":
        return coordinates * _METRES[units]
    north, east = np.radians(coordinates).T
    ring = np.cos(north)
    axes = [ring * np.cos(east), ring * np.sin(east), np.sin(north)]
    return _EARTH_RADIUS * np.column_stack(axes)


def along_ground(chords: np.ndarray, units: str) -> np.ndarray:
    """Turn straight lines between points into distances over the surface."""
    if units != "degrees":
        return chords
    return 2 * _EARTH_RADIUS * np.arcsin(np.minimum(chords / (2 * _EARTH_RADIUS), 1))


def to_plane(coordinates: np.ndarray, centre: np.ndarray, units: str) -> np.ndarray:
    """Return metres north and east of a centre, for maps and for trees to split on."""
    offsets = coordinates - centre
    if units != "degrees":
        return offsets * _METRES[units]
    offsets[:, 1] = ((offsets[:, 1] + 180) % 360 - 180) * np.cos(np.radians(centre[0]))
    return _EARTH_RADIUS * np.radians(offsets)


def find_centre(coordinates: np.ndarray) -> np.ndarray:
    """Return the median place, or the origin if none is known."""
    known = coordinates[~np.isnan(coordinates[:, 0])]
    return (
        np.quantile(known, 0.5, axis=0, method="lower") if len(known) else np.zeros(2)
    )
