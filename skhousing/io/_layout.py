"""Find the header, and separate the sales from titles, notes and totals."""

from collections.abc import Sequence
from unicodedata import normalize

import numpy as np
import pandas as pd

from skhousing._utils.cells import Cells, is_blank, name_rows
from skhousing._utils.dates import looks_like_dates
from skhousing._utils.options import option
from skhousing.io._grid import Grid
from skhousing.io._numbers import Numbers

_TOP_ROWS = 200  # among which the header is looked for
# A note fills at most this many cells, unless it is among the rows at either end.
_MAX_NOTE_CELLS, _END_ROWS = 4, 20
_MIN_HEADER_FILL = 0.6  # of the cells that a sale fills; a title has fewer
_TOTALS = (
    r"(?i)((grand |sub ?-?)?totals?|summe|sum|gesamt|average|mean|median|count"
    r"|m(in|ax)(imum)?)( (sales?|prices?|value))*:?"
)


def find_sales(
    found: Grid, names: Sequence[str] | None
) -> tuple[pd.DataFrame, list[str]]:
    """Return the sales under their header, and notes on the rows that were not."""
    grid, filled = found.cells, found.filled
    counts = filled.sum(axis=0, dtype=np.int16)
    counts[_only_spaces(grid, filled)] = 0
    if not counts.any():
        raise ValueError("It is empty.")
    top = _stripped(grid, np.flatnonzero(counts)[:_TOP_ROWS])
    values, words = _classify(top)
    # Rows without any number or date are titles and notes, and do not vote.
    voters = values.any(axis=1)
    typed = values[voters].sum(axis=0) > words[voters].sum(axis=0) / 2
    # A row of group names repeats itself, and the header under it does not.
    header = _find_header(
        values[:, typed],
        words[:, typed],
        top.mask(top == "")
        .nunique(axis=1)
        .where(~values.any(axis=1), (top != "").sum(axis=1)),
    )
    if header is None and names is None:
        raise ValueError(
            f"It has no header: row {top.index[0]} already looks like a sale. Add a "
            f"header, or give the columns' names with {option('names')}."
        )
    below = (counts > 0) & (grid.index > (0 if header is None else header))
    others = below & (_repeated_headers(grid, header) | _remarks(grid, counts, typed))
    if not (sales := below & ~others).any():
        raise ValueError("It has a header but no rows under it.")

    titles = [""] * grid.shape[1] if header is None else list(top.loc[header])
    used = (filled & sales).any(axis=1) | (np.array(titles) != "")
    if (
        names is None
        and used[(n_titles := found.short_rows.get(header or 0, len(used))) :].any()
    ):
        raise ValueError(
            f"The header in row {header} has {n_titles} cells, and the rows under it have "
            f"{len(used)}. Name every column, or quote the cells that hold a {found.separator!r}."
        )
    if names is not None:
        if len(names) not in (used.sum(), len(used)):
            raise ValueError(
                f"{option('names')} has {len(names)} entries for {len(used)} columns."
            )
        used |= len(names) == len(used)
    labels = _label(list(np.array(titles)[used]) if names is None else list(names))
    notes = []
    if others.any():
        notes.append(f"Not sales, so left out: {name_rows(grid.index[others])}.")
    return grid.loc[_as_slice(grid.index, sales), used].set_axis(labels, axis=1), notes


def _only_spaces(grid: pd.DataFrame, filled: np.ndarray) -> np.ndarray:
    """Return the rows that look empty. The fullest column rules out nearly all."""
    fullest, *others = np.argsort(-np.count_nonzero(filled, axis=1))
    spaces = grid.iloc[:, fullest].str.isspace().to_numpy(bool)
    rows = np.flatnonzero(spaces | ~filled[fullest])
    for position in others:
        rows = (
            rows[(grid.iloc[rows, position].str.strip() == "").to_numpy(bool)]
            if len(rows)
            else rows
        )
    return rows


def _stripped(grid: pd.DataFrame, rows: np.ndarray) -> pd.DataFrame:
    """Return a few rows as Python strings, with no space at their ends."""
    # Arrow would join a column's chunks to take from them; a run of rows is a view.
    runs = np.split(rows, np.flatnonzero(np.diff(rows) > 10_000) + 1)
    parts = [grid.iloc[run[0] : run[-1] + 1] for run in runs]
    cells = [
        [
            text.strip()
            for part, run in zip(parts, runs, strict=True)
            for text in part[name].array[run - run[0]]
        ]
        for name in grid
    ]
    return pd.DataFrame(np.array(cells, dtype=object).T, grid.index[rows], dtype=object)


def _as_slice(index: pd.Index, mask: np.ndarray) -> slice | np.ndarray:
    """Avoid copying the cells where the rows run without a break."""
    rows = np.flatnonzero(mask)
    unbroken = rows[-1] - rows[0] + 1 == len(rows)
    return slice(index[rows[0]], index[rows[-1]]) if unbroken else mask


def _classify(rows: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """Mark the cells that hold a number or a date, and those that hold other text."""
    cells = Cells.of(pd.Series(rows.to_numpy().ravel(), dtype="string[pyarrow]"))
    numbers = Numbers.of(cells)
    values = numbers.valid & ~numbers.labelled
    values[~values] = looks_like_dates(cells.distinct[~values])
    words = ~values & ~is_blank(cells.distinct)
    return values[cells.codes].reshape(rows.shape), words[cells.codes].reshape(
        rows.shape
    )


def _find_header(
    values: np.ndarray, words: np.ndarray, filled: pd.Series
) -> int | None:
    """Choose the fullest row above the sales that has words where they have values."""
    sales = (values.sum(axis=1) > words.sum(axis=1)) & (filled >= filled.median() / 2)
    if not sales.any():
        return int(filled.idxmax())
    # One such row alone may be a line like "Printed, 2024-09-01" above the header.
    runs = sales & np.append(sales[1:], True)
    above = np.arange(len(filled)) < np.argmax(runs if runs.any() else sales)
    worded = words.sum(axis=1) > values.sum(axis=1) * 2
    least = _MIN_HEADER_FILL * filled[sales].median()
    candidates = filled[above & worded & (filled > least)]
    if candidates.empty:
        return None
    # Of equally full rows, a title is set apart from the header, and units follow it.
    fullest = candidates.index[candidates == candidates.max()].to_numpy()
    return int(fullest[np.diff(fullest, prepend=-1) > 1][-1])


def _repeated_headers(grid: pd.DataFrame, header: int | None) -> np.ndarray:
    """Mark the rows that repeat the header, as each page of a printed list does."""
    marked = np.zeros(len(grid), dtype=bool)
    if header is not None:
        column = grid.columns[np.argmax(grid.loc[header] != "")]
        alike = np.flatnonzero(grid[column] == grid.at[header, column])
        if len(alike) > 1:
            cells = _stripped(grid, alike)
            marked[alike] = (cells == cells.loc[header]).all(axis=1)
    return marked


def _remarks(grid: pd.DataFrame, counts: np.ndarray, typed: np.ndarray) -> np.ndarray:
    """Mark notes, rows of units and totals. ``counts`` are each row's filled cells."""
    width, rows = counts.max(), np.flatnonzero(counts)
    sparse = rows[counts[rows] <= min(max(width // 2, 1), _MAX_NOTE_CELLS)]
    doubtful = np.unique(np.concatenate([rows[:_END_ROWS], sparse, rows[-_END_ROWS:]]))
    cells = _stripped(grid, doubtful)
    n_filled = (cells != "").to_numpy(bool).sum(axis=1)

    first_cells = pd.Series([next(filter(None, row)) for row in cells.to_numpy()])
    totals = first_cells.str.fullmatch(_TOTALS).to_numpy(bool) & (n_filled < width)
    # A lone sum or date, set apart under the table, is no sale either.
    set_apart = (counts[doubtful - 1] == 0) & (doubtful >= rows[-2:][0])
    footers = set_apart & (n_filled == 1) & (width > 2)
    marked = np.zeros(len(grid), dtype=bool)
    marked[doubtful] = totals | footers | _are_notes(cells, n_filled, typed, width)
    return marked


def _are_notes(
    cells: pd.DataFrame, n_filled: np.ndarray, typed: np.ndarray, width: int
) -> np.ndarray:
    """Separate notes and rows of units from homes of which little is known."""
    values, words = _classify(cells)
    starts_row = (n_filled == 1) & words[:, np.argmax((cells != "").any())]
    # A unit is a word in a column of numbers, with few other words beside it.
    n_misplaced = words[:, typed].sum(axis=1)
    little_else = (n_filled <= width / 2) | ~words[:, ~typed].any(axis=1)
    units = (n_misplaced > 1) | ((n_misplaced > 0) & little_else)
    only_signs = ~words.any(axis=1)
    return typed.any() & ~values.any(axis=1) & (starts_row | units | only_signs)


def _label(titles: list[str]) -> list[str]:
    """Name columns as pandas does where a title is blank or repeated."""
    labels: dict[str, None] = {}
    for position, title in enumerate(titles):
        label = stem = (
            " ".join(normalize("NFC", str(title)).split()) or f"Unnamed: {position}"
        )
        repeat = 0
        while label in labels:
            repeat += 1
            label = f"{stem}.{repeat}"
        labels[label] = None
    return list(labels)
