"""Find the header, and separate the sales from titles, notes and totals."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from unicodedata import normalize

import numpy as np
import pandas as pd

from skhousing._utils.cells import Cells, is_blank, name_rows
from skhousing._utils.dates import looks_like_dates
from skhousing._utils.options import option
from skhousing.io._grid import Grid
from skhousing.schema.amounts import Numbers

_TOP_ROWS = 100  # among which the header is looked for
# A note fills at most this many cells, unless it is among the rows at either end.
_MAX_NOTE_CELLS, _END_ROWS = 4, 20
_MIN_HEADER_FILL = 0.6  # of the cells that a sale fills; a title has fewer
_TOTALS = re.compile(
    r"(?i)((grand |sub ?-?)?totals?|summe|sum|gesamt|average|mean|median|count"
    r"|m(in|ax)(imum)?)( (sales?|prices?|value))*:?"
)


@dataclass
class _Rows:
    """Some rows' cells, and which of them hold a number or a date, or other text."""

    positions: np.ndarray
    cells: np.ndarray
    values: np.ndarray
    words: np.ndarray

    @classmethod
    def of(cls, grid: Grid, positions: np.ndarray) -> "_Rows":
        text = grid.take(positions)
        cells = Cells.of(pd.Series(text.ravel(), dtype="string[pyarrow]"))
        numbers = Numbers.of(cells)
        values = numbers.valid & ~numbers.labelled
        values[~values] = looks_like_dates(cells.distinct[~values])
        words = ~values & ~is_blank(cells.distinct)
        codes = cells.codes.reshape(text.shape)
        return cls(positions, text, values[codes], words[codes])

    def among(self, positions: np.ndarray) -> "_Rows":
        rows = np.isin(self.positions, positions)
        return _Rows(*(field[rows] for field in vars(self).values()))


def find_sales(
    grid: Grid, names: Sequence[str] | None
) -> tuple[pd.DataFrame, list[str]]:
    """Return the sales under their header, and notes on the rows that were not."""
    counts, numbers = grid.count_cells(), grid.cells.index
    if not len(rows := np.flatnonzero(sales := counts > 0)):
        raise ValueError("It is empty.")
    few = min(max(counts.max() // 2, 1), _MAX_NOTE_CELLS)
    sparse = np.flatnonzero(sales & (counts <= few))
    doubtful = np.concatenate([rows[:_END_ROWS], sparse, rows[-_END_ROWS:]])
    seen = _Rows.of(grid, np.union1d(rows[:_TOP_ROWS], doubtful))
    top = seen.among(rows[:_TOP_ROWS])
    # Rows without any number or date are titles and notes, and do not vote.
    voters = top.values.any(axis=1)
    typed = top.values[voters].sum(axis=0) > top.words[voters].sum(axis=0) / 2
    header = _find_header(top, typed)
    if header is None and names is None:
        raise ValueError(
            f"It has no header: row {numbers[rows[0]]} already looks like a sale. Add "
            f"a header, or give the columns' names with {option('names')}."
        )
    others = _find_remarks(seen.among(doubtful), counts, typed)
    titles = np.full(len(typed), "")
    if header is not None:
        titles, sales[: header + 1] = grid.take(np.array([header]))[0], False
        others = np.union1d(others, _repeated_headers(grid, titles))
    others = others[sales[others]]
    sales[others] = False
    if not sales.any():
        raise ValueError("It has a header but no rows under it.")

    used = np.array([(column & sales).any() for column in grid.filled]) | (titles != "")
    if names is not None:
        if len(names) not in (used.sum(), len(used)):
            raise ValueError(
                f"{option('names')} has {len(names)} entries for {len(used)} columns."
            )
        used |= len(names) == len(used)
    elif used[(n_titles := grid.short_rows.get(numbers[header], len(used))) :].any():
        raise ValueError(
            f"The header in row {numbers[header]} has {n_titles} cells, and the rows "
            f"under it have {len(used)}. Name every column, or put quotation marks "
            f"around the cells that hold a {grid.separator!r}."
        )
    # A slice copies no cells, where the rows run without a break.
    first, last = np.argmax(sales), len(sales) - np.argmax(sales[::-1])
    table = grid.cells.iloc[slice(first, last) if sales[first:last].all() else sales]
    labels = _label(titles[used] if names is None else names)
    notes = (
        [f"Not sales, so left out: {name_rows(numbers[others])}."]
        if len(others)
        else []
    )
    return table.loc[:, used].set_axis(labels, axis=1), notes


def _find_header(top: _Rows, typed: np.ndarray) -> int | None:
    """Choose the fullest row above the sales that has words where they have values."""
    # A row of group names repeats itself, and the header under it does not.
    different = [len(set(row) - {""}) for row in top.cells]
    filled = np.where(top.values.any(axis=1), (top.cells != "").sum(axis=1), different)
    n_values, n_words = (
        top.values[:, typed].sum(axis=1),
        top.words[:, typed].sum(axis=1),
    )
    sales = (n_values > n_words) & (filled >= np.median(filled) / 2)
    if not sales.any():
        return int(top.positions[np.argmax(filled)])
    # One such row alone may be a line like "Printed, 2024-09-01" above the header.
    runs = sales & np.append(sales[1:], True)
    above = np.arange(len(filled)) < np.argmax(runs if runs.any() else sales)
    least = _MIN_HEADER_FILL * np.median(filled[sales])
    candidates = above & (n_words > 2 * n_values) & (filled > least)
    if not candidates.any():
        return None
    # Of equally full rows, a title is set apart from the header, and units follow it.
    fullest = top.positions[candidates & (filled == filled[candidates].max())]
    return int(fullest[np.diff(fullest, prepend=-2) > 1][-1])


def _repeated_headers(grid: Grid, titles: np.ndarray) -> np.ndarray:
    """Find the rows that repeat the header, as each page of a printed list does."""
    position = np.argmax(titles != "")
    alike = np.flatnonzero(grid.cells.iloc[:, position] == titles[position])
    return alike[(grid.take(alike) == titles).all(axis=1)]


def _find_remarks(rows: _Rows, counts: np.ndarray, typed: np.ndarray) -> np.ndarray:
    """Tell notes, units and totals from homes of which little is known."""
    width, n_filled = counts.max(), (rows.cells != "").sum(axis=1)
    first_cells = (next(filter(None, row), "") for row in rows.cells)
    totals = np.array([bool(_TOTALS.fullmatch(cell)) for cell in first_cells])
    # A lone sum or date, set apart under the table, is no sale either.
    set_apart = (counts[rows.positions - 1] == 0) & (
        rows.positions >= rows.positions[-2:][0]
    )
    footers = set_apart & (n_filled == 1) & (width > 2)

    starts_row = (n_filled == 1) & rows.words[
        :, np.argmax((rows.cells != "").any(axis=0))
    ]
    # A unit is a word in a column of numbers, with few other words beside it.
    n_misplaced = rows.words[:, typed].sum(axis=1)
    little_else = (n_filled <= width / 2) | ~rows.words[:, ~typed].any(axis=1)
    units = (n_misplaced > 1) | ((n_misplaced > 0) & little_else)
    only_signs = ~rows.words.any(axis=1)
    notes = typed.any() & ~rows.values.any(axis=1) & (starts_row | units | only_signs)
    # "Median" may be a street, but not where a date or a number belongs.
    totals &= (n_filled < width) | (n_misplaced > 0)
    return rows.positions[totals | footers | notes]


def _label(titles: Sequence[str]) -> list[str]:
    """Name columns as pandas does where a title is blank or repeated."""
    labels: dict[str, None] = {}
    for position, title in enumerate(titles):
        stem = " ".join(normalize("NFC", str(title)).split()) or f"Unnamed: {position}"
        label, repeat = stem, 0
        while label in labels:
            repeat += 1
            label = f"{stem}.{repeat}"
        labels[label] = None
    return list(labels)
