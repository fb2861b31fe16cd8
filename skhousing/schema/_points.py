"""A column of points, such as "POINT (-72.6 41.7)", as two columns of coordinates."""

import re
from collections.abc import Collection

import numpy as np
import pandas as pd

from skhousing.schema import names

_FIRST_ROWS, _PROBE, _NEARLY_ALL = 20_000, 100, 0.9
_MAX_DEGREES = 180  # larger numbers are metres or feet
_NUMBER, _DEGREES = r"-?\d+(?:\.\d+)?", r"-?\d{1,3}\.\d{3,}"
# Well-known text has east first. A bare pair has north first, as maps write it.
_FORMS = [
    rf"(?i)^(?:srid=\d+;)?point ?z? ?\( ?(?P<east>{_NUMBER}) +(?P<north>{_NUMBER})[ )]",
    rf"^\(?(?P<north>{_DEGREES}) ?, ?(?P<east>{_DEGREES})\)?$",
]


def split_points(column: pd.Series, taken: Collection[str]) -> dict[str, np.ndarray]:
    """Read a column of points as two columns of coordinates.

    Parameters
    ----------
    column : pandas.Series
        Text, such as "POINT (-72.623 41.655)" or "(41.655, -72.623)".
    taken : collection of str
        The table's column names.

    Returns
    -------
    coordinates : dict of {str: ndarray}
        North then east, under new names. It is empty if the cells are not points.
    """
    probe = column.iloc[:_FIRST_ROWS].dropna().iloc[:_PROBE].tolist()
    for form in _FORMS:
        if sum(bool(re.match(form, cell)) for cell in probe) > _NEARLY_ALL * len(probe):
            north, east = (
                column.str.extract(form)[["north", "east"]].astype(float).to_numpy().T
            )
            on_globe = np.nanmedian(np.abs(north)) <= _MAX_DEGREES
            labels = ["latitude", "longitude"] if on_globe else ["northing", "easting"]
            if any(names.is_coordinate(name) or name in labels for name in taken):
                labels = [f"{column.name} {label}" for label in labels]
            return dict(zip(labels, (north, east), strict=True))
    return {}
