"""A file as a grid of text, and the limits on its size."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from skhousing._utils.optional import import_extra
from skhousing._utils.threads import map_in_threads

MAX_BYTES, MAX_ROWS, MAX_COLUMNS, MAX_CELL = 8 * 2**30, 50_000_000, 2000, 1_000_000
LONG_CELL = f"It has a cell or a line past the limit of {MAX_CELL:,} bytes. Shorten it."
# Real tables expand to under 50 times their files. A small file may expand further.
_MAX_EXPANSION, _ALWAYS_ALLOWED = 100, 2**28
_CELL_BYTES = 8  # that Arrow takes for a cell, even an empty one
_RUN = 10_000  # rows


def check_limits(
    size: int,
    *,
    rows: int = 0,
    columns: int = 0,
    longest: int = 0,
    cells: int = 0,
    expanded: int = 0,
) -> None:
    """Refuse a file of some ``size`` in bytes, if anything is past its limit."""
    if longest > MAX_CELL:
        raise ValueError(LONG_CELL)
    allowed = min(max(_MAX_EXPANSION * size, _ALWAYS_ALLOWED), MAX_BYTES)
    expanded += _CELL_BYTES * cells
    dask = "Split it, or read it with Dask and use skhousing.distributed."
    tidy = dask if allowed == MAX_BYTES else "Delete stray cells, or save it as CSV."
    for found, limit, what, mend in [
        (size / 2**20, MAX_BYTES >> 20, "holds {:,.0f} MB", dask),
        (rows, MAX_ROWS, "has {:,} rows", dask),
        (columns, MAX_COLUMNS, "has {:,} columns", "Remove some."),
        (expanded / 2**20, allowed >> 20, "would expand to {:,.0f} MB", tidy),
    ]:
        if found > limit:
            raise ValueError(f"It {what.format(found)}; the limit is {limit:,}. {mend}")


@dataclass
class Grid:
    """An Arrow table of text, before anything is taken for a header or a number."""

    table: Any
    first_row: int = 1  # as the file numbers it
    separator: str | None = None
    encoding: str | None = None
    notes: list[str] = field(default_factory=list)
    short_rows: dict[int, int] = field(default_factory=dict)  # the cells that each had

    def __post_init__(self) -> None:
        self._compute = import_extra("pyarrow.compute", "cli")
        self.filled = np.array(map_in_threads(self._find_filled, self.table.columns))
        text = pd.StringDtype("pyarrow")
        self.cells = self.table.to_pandas(types_mapper=lambda _: text)
        self.cells.index += self.first_row

    def _find_filled(self, column: Any) -> np.ndarray:
        lengths = self._compute.binary_length(column).to_numpy()
        check_limits(0, longest=lengths.max(initial=0))
        return lengths > 0

    def count_cells(self) -> np.ndarray:
        """Count each row's filled cells, and none in a row that has only spaces."""
        counts = self.filled.sum(axis=0, dtype=np.int16)
        blank = counts > 0
        # The fullest column usually rules out every row.
        for n in np.argsort(-self.filled[:, :_RUN].sum(axis=1)).tolist():
            if blank.any():
                blank &= (
                    self._compute.utf8_is_space(self.table[n]).to_numpy()
                    | ~self.filled[n]
                )
        return counts * ~blank

    def take(self, rows: np.ndarray) -> np.ndarray:
        """Return some rows, in order, as Python strings with no space at their ends."""
        cells = [np.empty((0, len(self.filled)), dtype=object)]
        # Arrow would join a column's chunks to take from them; a run of rows is a view.
        runs = np.split(rows, np.flatnonzero(np.diff(rows) > _RUN) + 1)
        for run in filter(len, runs):
            part = self.table[run[0] : run[-1] + 1].take(run - run[0])
            columns = map(self._compute.utf8_trim_whitespace, part.columns)
            cells.append(np.column_stack([column.to_numpy() for column in columns]))
        return np.concatenate(cells)


def to_arrow(rows: list[list[str]], width: int) -> Any:
    """Make an Arrow table of the first cells of some rows of text."""
    arrow = import_extra("pyarrow", "cli")
    columns = {str(n): [row[n] for row in rows] for n in range(width)}
    return arrow.table(columns, arrow.schema(dict.fromkeys(columns, "large_string")))


def cell_text(value: Any) -> str:
    """Write a typed cell so that it reads back as itself."""
    if not isinstance(value, float):
        return str(value).strip()
    text = repr(value).removesuffix(".0")
    # 1.234 might be taken for thousands, and 1.2340 cannot be.
    return f"{text}0" if text[-4:-3] == "." else text
