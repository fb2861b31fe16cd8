"""Write files whole or not at all, and keep text from becoming a formula."""

import io
import os
import shutil
import warnings
from collections.abc import Mapping
from contextlib import ExitStack
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

from skhousing._utils.cells import name_rows
from skhousing._utils.optional import import_extra

# The most that a workbook holds.
_SHEET_ROWS, _CELL_CHARACTERS, _CELL_DIGITS = 1_048_575, 32_767, 15


def write_files(contents: Mapping[Any, bytes]) -> None:
    """Write every file whole, or leave all as they were. Each keeps its mode."""
    with ExitStack() as folders:
        drafts = {}
        for path, content in contents.items():
            target = Path(path).resolve()  # so that a link stays a link
            try:
                folder = TemporaryDirectory(prefix=".skhousing-", dir=target.parent)
                drafts[target] = Path(folders.enter_context(folder), "new")
                drafts[target].write_bytes(content)
                if target.exists():
                    shutil.copymode(target, drafts[target])
            except OSError as error:
                raise OSError(error.errno, error.strerror, str(path)) from error
        _move_into_place(drafts)


def _move_into_place(drafts: dict[Path, Path]) -> None:
    """Replace the targets, and put the old ones back if one cannot be replaced."""
    with ExitStack() as undo:
        for target, draft in drafts.items():
            if target.is_file():
                old = shutil.copy2(target, draft.with_name("old"))
                undo.callback(os.replace, old, target)
            elif not target.exists():
                undo.callback(target.unlink, missing_ok=True)
            # The way back is ready first, as Ctrl-C may come between any two lines.
            os.replace(draft, target)
        undo.pop_all()


def check_table_path(path: str | PathLike[str], n_rows: int = 0) -> str:
    """Return the format that a path names, if it can hold the rows.

    Parameters
    ----------
    path : str or path-like
        Where a table of values is to be written.
    n_rows : int, default=0
        Its length.

    Returns
    -------
    suffix : {".csv", ".xlsx"}
        The format. Any other is a ``ValueError``, before the work of valuing is done.
    """
    suffix = Path(path).suffix.lower()
    if suffix not in (".csv", ".xlsx"):
        raise ValueError(f"{Path(path).name} must end in .csv or .xlsx.")
    if suffix == ".xlsx" and n_rows > _SHEET_ROWS:
        raise ValueError(
            f"A sheet holds {_SHEET_ROWS:,} rows, not {n_rows:,}. Write .csv."
        )
    return suffix


def table_bytes(table: pd.DataFrame, path: str | PathLike[str]) -> bytes:
    """Return a table as CSV or xlsx, by the path's ending."""
    if check_table_path(path, len(table)) == ".xlsx":
        return _workbook_bytes(table)
    safe = table.rename(columns=_defuse)
    for name in safe.select_dtypes(exclude=["number", "datetime", "bool"]):
        safe[name] = safe[name].astype(object).map(_defuse)
    # Without the mark, spreadsheets misread UTF-8.
    return safe.to_csv(index=False, float_format="%.15g").encode("utf-8-sig")


def _defuse(cell: Any) -> Any:
    risky = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if risky else cell


def _workbook_bytes(table: pd.DataFrame) -> bytes:
    file = io.BytesIO()
    options = {
        "default_date_format": "yyyy-mm-dd",
        "remove_timezone": True,
        "nan_inf_to_errors": True,
        "in_memory": True,
    }
    with import_extra("xlsxwriter", "cli").Workbook(file, options) as book:
        sheet = book.add_worksheet("Values")
        # Left to itself, write() makes formulas and links of some text.
        sheet.add_write_handler(str, type(sheet).write_string)
        sheet.write_row(0, 0, list(table), book.add_format({"bold": True}))
        for position, (name, column) in enumerate(table.items()):
            cells = column.astype(object).where(column.notna(), None)
            sheet.write_column(1, position, _fit_cells(str(name), cells.tolist()))
        sheet.freeze_panes(1, 0)
        sheet.set_column(0, table.shape[1] - 1, 14)
    return file.getvalue()


def _fit_cells(name: str, cells: list[Any]) -> list[Any]:
    """Cut text that is too long for a workbook, and keep long integers as text."""
    cut = []
    for position, cell in enumerate(cells):
        if isinstance(cell, str) and len(cell) > _CELL_CHARACTERS:
            cells[position] = cell[:_CELL_CHARACTERS]
            cut.append(position + 2)
        elif isinstance(cell, int) and len(str(abs(cell))) > _CELL_DIGITS:
            cells[position] = str(cell)
    if cut:
        warnings.warn(
            f"Column {name!r} is cut to {_CELL_CHARACTERS:,} characters, the most "
            f"that a cell holds, in {name_rows(cut)}. Write .csv to keep it whole.",
            UserWarning,
            stacklevel=2,
        )
    return cells
