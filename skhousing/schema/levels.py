"""Category levels: 20 and 20.0 are one level, and missing is a level too."""

import re
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from skhousing._utils.columns import as_text, holds_lists
from skhousing._utils.keys import hash_text
from skhousing._utils.locales import fold

MISSING = "(missing)"
_BOOLEANS = bool, np.bool_
_WHOLE = re.compile(r"-?\d+\.0+")


def _level(value: Any) -> str:
    """Name a value's level."""
    text = str(int(value) if isinstance(value, _BOOLEANS) else value)
    if "." in text and _WHOLE.fullmatch(text):
        return text.partition(".")[0]
    return text or MISSING


def factorize(column: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Return each row's position in a list of level names, which may repeat."""
    codes, values = pd.factorize(as_text(column) if holds_lists(column) else column)
    name = str if values.dtype.kind in "iu" else _level
    # A gap has the code -1, and so picks the last name.
    return codes, [*map(name, values.tolist()), MISSING]


def merge_spellings(text: pd.Series, codes: np.ndarray) -> pd.Series:
    """Give the values that differ only in case or spacing their commonest spelling.

    Row ``i`` of the column holds ``text[codes[i]]``.
    """
    text = text.str.replace("[ \t\r\n\u00a0]{2,}|[\t\r\n\u00a0]", " ", regex=True)
    text = text.str.normalize("NFC")
    groups, keys = pd.factorize(text.str.normalize("NFKC").str.lower().str.rstrip("."))
    if len(keys) == len(text):
        return text
    commonest_first = np.lexsort((-np.bincount(codes), groups))
    leaders = commonest_first[np.unique(groups[commonest_first], return_index=True)[1]]
    return text.iloc[leaders[groups]].reset_index(drop=True)


def loose_name(level: str) -> str:
    """Return what a level has in common with other ways to type it.

    Case, spacing and leading zeros are dropped.
    """
    return " ".join(fold(level).split()).lstrip("0")


def sort_levels(levels: Iterable[str]) -> np.ndarray:
    """Order levels: whole numbers by value, then text without regard to case."""

    def key(level: str) -> tuple[int, str, str]:
        return (len(level) if level.isdecimal() else 10**6, level.casefold(), level)

    return np.array(sorted(levels, key=key), dtype=object)


def count_levels(column: pd.Series, weights: np.ndarray) -> dict[str, float]:
    """Sum the weights of each level that has any."""
    codes, names = factorize(column)
    totals = np.bincount(codes % len(names), weights, minlength=len(names))
    counts: dict[str, float] = {}
    for name, total in zip(names, totals.tolist(), strict=True):
        if total > 0:
            counts[name] = counts.get(name, 0.0) + total
    return counts


def learn_levels(column: pd.Series) -> np.ndarray:
    """List a column's levels in order."""
    return sort_levels(count_levels(column, np.ones(len(column))))


def encode_levels(column: pd.Series, levels: np.ndarray) -> np.ndarray:
    """Return each row's position in ``levels``, or ``len(levels)`` if unseen."""
    codes, names = factorize(column)
    positions = dict(zip(levels.tolist(), range(len(levels)), strict=True))
    known = [positions.get(name, len(levels)) for name in names]
    return np.array(known, dtype=np.int32)[codes]


def hash_levels(column: pd.Series) -> np.ndarray:
    """Return a key for each row's level, which is never 0."""
    codes, names = factorize(column)
    return hash_text(names)[codes]


def level_names(column: pd.Series) -> np.ndarray:
    """Return the name of each row's level."""
    codes, names = factorize(column)
    return np.array(names, dtype=object)[codes]


def is_empty(column: pd.Series) -> np.ndarray:
    """Mark the cells of text that hold nothing, or only spaces."""
    codes, values = pd.factorize(as_text(column) if holds_lists(column) else column)
    empty = [isinstance(value, str) and not value.strip() for value in values.tolist()]
    return np.array([*empty, True])[codes]


def group_rows(by: Any, n_samples: int) -> list[tuple[str, np.ndarray]]:
    """Return each level with its row positions, in a categorical's order if any."""
    if np.shape(by) != (n_samples,):
        raise ValueError(
            f"by has shape {np.shape(by)}, expected ({n_samples},): a group for each "
            "sale."
        )
    labels = pd.Series(by if isinstance(by, pd.Series | pd.Categorical) else list(by))
    names = pd.Series(level_names(labels))
    members = names.groupby(names).indices
    order = list(sort_levels(members))
    if isinstance(labels.dtype, pd.CategoricalDtype):
        declared = list(level_names(pd.Series(labels.cat.categories)))
        order = [name for name in dict.fromkeys(declared + order) if name in members]
    return [(name, members[name]) for name in order]
