"""The latest training sales, kept as plain arrays."""

from typing import Any

import numpy as np
import pandas as pd

from skhousing._utils.columns import (
    as_text,
    from_days,
    holds_lists,
    to_days,
    to_numbers,
)
from skhousing._utils.stats import unit_weight
from skhousing.schema import Schema, levels

# More would hardly improve an imputation, and would make a saved model large.
_MAX_SALES = 60_000


class StoredSales:
    """Sales with their log prices and weights, in a form that skops can save."""

    def __init__(
        self, table: pd.DataFrame, schema: Schema, y: np.ndarray, weights: np.ndarray
    ) -> None:
        rows = np.flatnonzero(weights)
        if len(rows) > _MAX_SALES:
            years = np.nan_to_num(schema.years(table)[rows], nan=-np.inf)
            # Sales of one date are sampled evenly, as rows often come sorted by place.
            shuffled = pd.util.hash_array(rows)
            rows = rows[np.lexsort((shuffled, years))[-_MAX_SALES:]]
        self.y, self.weights = y[rows], weights[rows] / unit_weight(weights[rows])
        self._columns: dict[str, Any] = {}
        for name, info in schema.columns.items():
            column = table[name].iloc[rows]
            if info.kind in ("category", "text") or info.role in ("id", "unused"):
                codes, names = levels.factorize(column)
                # One string is far quicker to save than an array of them.
                self._columns[name] = (
                    codes.astype(np.int32),
                    "\0".join(level.replace("\0", " ") for level in names),
                )
            else:
                self._columns[name] = plain_cells(column, info.kind).copy()

    def table(self) -> pd.DataFrame:
        """Return the sales as :meth:`Schema.read` would, with levels as text."""
        return pd.DataFrame(
            {name: _unpack(stored) for name, stored in self._columns.items()}
        )


def plain_cells(column: pd.Series, kind: str) -> np.ndarray:
    """Return a column as floats, dates or objects, whatever its dtype."""
    if kind == "number":
        return to_numbers(column)
    if kind == "date":
        return from_days(to_days(column))
    return (as_text(column) if holds_lists(column) else column).to_numpy(object)


def _unpack(stored: Any) -> np.ndarray:
    if isinstance(stored, np.ndarray):
        return stored
    codes, joined = stored
    names = np.array(joined.split("\0"), dtype=object)
    names[names == levels.MISSING] = None
    return names[codes]
