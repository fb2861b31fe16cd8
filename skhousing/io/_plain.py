"""The quick way through a column of bare numbers, which most columns are."""

import re

import numpy as np
import pandas as pd

from skhousing._utils.frames import MAX_EXACT_INTEGER
from skhousing._utils.optional import import_extra

_PROBE = 500  # rows
_BARE = re.compile(r"-?(?:0|[1-9]\d{0,14})(?:\.\d+)?", re.ASCII)
_MAYBE_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")


def read_plain(column: pd.Series) -> tuple[np.ndarray, str | None] | None:
    """Return the numbers and any decimal mark, or None if they need a closer look."""
    arrow = import_extra("pyarrow", "cli")
    compute = import_extra("pyarrow.compute", "cli")
    cells = arrow.array(column.array)
    top = list(filter(None, cells[:_PROBE].to_pylist()))
    if not top or not all(map(_BARE.fullmatch, top)):
        return None
    decimals = [cell for cell in top if "." in cell]
    if 2 * sum(map(bool, map(_MAYBE_THOUSANDS.fullmatch, decimals))) > len(decimals):
        return None
    lengths = compute.binary_length(cells).to_numpy()
    if not lengths.all():
        cells = compute.if_else(lengths > 0, cells, None)
    try:
        values = cells.cast("float64" if decimals else "int64").to_numpy(False)
    except ValueError:
        return None
    low, high = np.nanmin(values), np.nanmax(values)
    if max(-float(low), high) > MAX_EXACT_INTEGER:
        return None
    # Digits with a leading zero are a code, and are longer than their number needs.
    if not decimals and lengths.max() > len(str(int(low)).lstrip("-")):
        n_with_zero = compute.sum(compute.starts_with(cells, "0")).as_py()
        if n_with_zero > np.count_nonzero(values == 0):
            return None
    return np.require(values, requirements="W"), "." if decimals else None
