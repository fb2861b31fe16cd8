"""Hashes that tell the same property or the same row, whatever their dtypes."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from skhousing._utils.columns import to_floats
from skhousing._utils.levels import factorize


def property_keys(column: pd.Series) -> np.ndarray:
    """Hash each row's level."""
    codes, names = factorize(column)
    return pd.util.hash_array(np.array(names, dtype=object), categorize=False)[codes]


def row_keys(table: pd.DataFrame, kinds: Mapping[str, str]) -> np.ndarray:
    """Hash each row's values in the columns of ``kinds``, in any order."""
    keys = np.zeros(len(table), dtype=np.uint64)
    for name in sorted(kinds, key=str.casefold):
        if kinds[name] == "category":
            hashed = property_keys(table[name])
        else:
            # Zero and NaN each have several bit patterns.
            values = to_floats(table[name], kinds[name]) + 0.0
            hashed = pd.util.hash_array(np.where(np.isnan(values), np.inf, values))
        keys = pd.util.hash_array(keys * np.uint64(31) + hashed)
    return keys
