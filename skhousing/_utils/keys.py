"""Keys: 64-bit hashes that stand for levels, words or rows. A key of 0 means none."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from skhousing._utils.columns import find_containers


def hash_text(texts: Iterable[str]) -> np.ndarray:
    """Return the key of each text, and 0 for an empty one."""
    array = np.array(list(texts), dtype=object)
    return pd.util.hash_array(array, categorize=False) * (array != "")


def hash_rows(table: pd.DataFrame) -> np.ndarray:
    """Return a key for each row, which is equal for rows that repeat exactly."""
    keys = np.zeros(len(table), dtype=np.uint64)
    for _, column in table.items():
        cells = column.astype(str) if find_containers(column).any() else column
        keys = mix(keys, pd.factorize(cells)[0] + 1)
    return keys


def mix(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return one key for each pair of keys or whole numbers, in this order."""
    both = first.astype(np.uint64) * np.uint64(31) + second.astype(np.uint64)
    return pd.util.hash_array(both.ravel()).reshape(both.shape)


def within(outer: np.ndarray, inner: np.ndarray) -> np.ndarray:
    """Do as :func:`mix` does, but give 0 where either key is 0."""
    return mix(outer, inner) * ((outer != 0) & (inner != 0))


def find_keys(known: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """Return each key's position among sorted keys, or -1 if it is not there."""
    if not len(known):
        return np.full(keys.shape, -1)
    # Hashing is quicker than searching, and most keys come many times.
    codes, distinct = pd.factorize(keys.ravel())
    # In order, each search finds in the cache what the one before has read.
    order, positions = np.argsort(distinct), np.empty(len(distinct), dtype=int)
    positions[order] = np.searchsorted(known, distinct[order]).clip(max=len(known) - 1)
    positions[known[positions] != distinct] = -1
    return positions[codes].reshape(keys.shape)


def count_distinct(keys: np.ndarray, members: np.ndarray) -> "KeyedValues":
    """Count the different members that each key has."""
    (codes, keys), (member_codes, members) = pd.factorize(keys), pd.factorize(members)
    # The pairs nearly all differ, so sorting them is far quicker than hashing.
    pairs = np.sort(codes * len(members) + member_codes)
    pairs = pairs[np.diff(pairs, prepend=-1) != 0]
    return KeyedValues(keys, np.bincount(pairs // len(members)))


class KeyedValues:
    """The sum of the values of each key, to be looked up by other rows."""

    def __init__(self, keys: np.ndarray, values: np.ndarray) -> None:
        groups, self.keys = pd.factorize(keys[keys != 0], sort=True)
        self.sums = np.bincount(groups, values[keys != 0], minlength=len(self.keys))

    def __getitem__(self, keys: np.ndarray) -> np.ndarray:
        """Return the sums, which are 0 for keys that were not seen."""
        return np.append(self.sums, 0.0)[find_keys(self.keys, keys)]
