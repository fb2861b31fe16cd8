"""Hashes that tell the same property or the same row, whatever their dtypes."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from skhousing._utils.columns import to_floats
from skhousing._utils.levels import MISSING, factorize

#: Coordinates this many metres apart may be one spot, rounded differently.
SAME_SPOT = 1.5


def property_keys(column: pd.Series) -> np.ndarray:
    """Hash each row's level, whatever its leading zeros. A gap is 0."""
    codes, names = factorize(column)
    bare = np.array([name.lstrip("0") for name in names], dtype=object)
    return (pd.util.hash_array(bare, categorize=False) * (bare != MISSING))[codes]


def row_keys(table: pd.DataFrame, kinds: Mapping[str, str]) -> np.ndarray:
    """Hash each row's values in the columns of ``kinds``, in any order."""
    keys = np.zeros(len(table), dtype=np.uint64)
    for name in sorted(kinds, key=str.casefold):
        if kinds[name] == "category":
            hashed = property_keys(table[name])
        else:
            # Single precision survives a cast. Zero and NaN have several bit patterns.
            values = to_floats(table[name], kinds[name]).clip(-1e38, 1e38) + 0.0
            hashed = pd.util.hash_array(np.nan_to_num(values, nan=np.inf).astype("f4"))
        keys = pd.util.hash_array(keys * np.uint64(31) + hashed)
    return keys
