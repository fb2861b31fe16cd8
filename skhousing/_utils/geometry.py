"""Pairs of coordinates, north then east, as points and distances in metres."""

import numpy as np

from skhousing._utils.stats import weighted_quantile

_EARTH_RADIUS = 6_371_008.8  # metres; the IUGG's mean radius
_METRES = {"m": 1.0, "ft": 0.3048}


def to_points(coordinates: np.ndarray, units: str) -> np.ndarray:
    """Return points in metres: in space for degrees, otherwise in the plane."""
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


def find_centre(
    coordinates: np.ndarray, weights: np.ndarray | None = None
) -> np.ndarray:
    """Return the median place, or the origin if none is known."""
    known = ~np.isnan(coordinates[:, 0])
    if not known.any():
        return np.zeros(2)
    weights = np.ones(len(known)) if weights is None else weights
    # Just under a half picks a value that exists. The midpoint of two longitudes on
    # either side of the date line would be half a world away.
    return np.array(
        [
            weighted_quantile(axis, weights[known], 0.5 - 1e-9)
            for axis in coordinates[known].T
        ]
    )
