"""Asking prices, judged against ranges."""

from typing import Any

import numpy as np
import pandas as pd

from skhousing._utils.columns import to_numbers
from skhousing._utils.frames import (
    TableLike,
    as_table,
    count_rows,
    find_column,
)
from skhousing._utils.validation import describe_rows


def read_asking_prices(X: TableLike, asking_price: Any) -> np.ndarray | None:
    """Return the asking prices, given as they are or as the name of a column of X."""
    if asking_price is None:
        return None
    if isinstance(asking_price, str):
        table = as_table(X)
        column = table[find_column(asking_price, list(table), "asking_price")]
    else:
        column = pd.Series(
            np.ravel(asking_price),
            name=getattr(asking_price, "name", None) or "asking_price",
        )
    asking = to_numbers(column)
    if len(asking) != count_rows(X):
        raise ValueError(
            f"There are {len(asking)} asking prices for {count_rows(X)} homes."
        )
    if (asking <= 0).any():
        raise ValueError(
            f"Asking prices must be positive, but {column.name!r} is not in "
            f"{describe_rows(asking <= 0)}. Leave it blank where there is none."
        )
    return asking


def judge_asking_prices(asking: np.ndarray, low: np.ndarray, high: np.ndarray) -> Any:
    """Say which prices are below or above their ranges."""
    verdicts = ["under-priced", "within range", "over-priced"]
    codes = np.where(np.isnan(asking), -1, 1 - (asking < low) + (asking > high))
    return pd.Categorical.from_codes(codes, verdicts)
