"""A file as a grid of text, and the limits on its size."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np
import pandas as pd

from skhousing._utils.optional import import_extra

MAX_BYTES, MAX_ROWS, MAX_COLUMNS, MAX_CELL = 8 * 2**30, 50_000_000, 2000, 1_000_000
# Real tables expand to under 50 times their files. A small file may expand further.
_MAX_EXPANSION, _ALWAYS_ALLOWED = 100, 2**28
_TOO_BIG = "Split it, or read it with Dask and use skhousing.distributed."


def check_limits(
    size: int, *, expanded: int = 0, rows: int = 0, columns: int = 0, cell: int = 0
) -> None:
    """Refuse a file of some ``size`` in bytes, if anything is past its limit."""
    allowed = min(max(_MAX_EXPANSION * size, _ALWAYS_ALLOWED), MAX_BYTES)
    for found, limit, what, mend in [
        (size / 2**20, MAX_BYTES >> 20, "It holds {:,.0f} MB", _TOO_BIG),
        (rows, MAX_ROWS, "It has {:,} rows", _TOO_BIG),
        (columns, MAX_COLUMNS, "It has {:,} columns", "Remove some."),
        (
            cell,
            MAX_CELL,
            "It has a cell or a line of {:,} bytes or more",
            "Shorten it.",
        ),
        (
            expanded / 2**20,
            allowed >> 20,
            "It would expand to {:,.0f} MB",
            _TOO_BIG
            if allowed == MAX_BYTES
            else "Delete any stray cells far from the sales, or save it as CSV.",
        ),
    ]:
        if found > limit:
            raise ValueError(
                f"{what.format(found)}, and the limit is {limit:,}. {mend}"
            )


@dataclass
class Grid:
    """Cells of text, indexed by the file's row numbers, before any is taken for a header."""

    cells: pd.DataFrame
    filled: np.ndarray  # of shape (n_columns, n_rows)
    separator: str | None = None
    encoding: str | None = None
    notes: list[str] = field(default_factory=list)
    short_rows: dict[int, int] = field(default_factory=dict)  # how many cells each had

    @classmethod
    def of(cls, table: Any, first_row: int = 1, **fields: Any) -> Self:
        """Make a grid of an Arrow table of text."""
        compute, filled = (
            import_extra("pyarrow.compute", "cli"),
            np.empty(table.shape[::-1], bool),
        )
        for position, column in enumerate(table.columns):
            lengths = compute.binary_length(column).to_numpy()
            check_limits(0, cell=lengths.max(initial=0))
            np.greater(lengths, 0, out=filled[position])
        cells = table.to_pandas(types_mapper=lambda _: pd.StringDtype("pyarrow"))
        cells.index += first_row
        return cls(cells, filled, **fields)


def to_arrow(rows: list[list[str]], width: int) -> Any:
    """Make an Arrow table of some rows of text, which all have that width."""
    arrow = import_extra("pyarrow", "cli")
    columns = {
        str(n): arrow.array([row[n] for row in rows], arrow.large_string())
        for n in range(width)
    }
    return arrow.table(columns)


def cell_text(value: Any) -> str:
    """Write a typed cell so that it reads back as itself."""
    if not isinstance(value, float):
        return str(value).strip()
    text = repr(value).removesuffix(".0")
    # 1.234 might be taken for thousands, and 1.2340 cannot be.
    return f"{text}0" if text[-4:-3] == "." else text
