"""Write files whole or not at all, and keep text from becoming a formula."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

from skhousing._utils.optional import import_extra

_SHEET_ROWS = 1_048_575


@contextmanager
def replacing(path: str | PathLike[str]) -> Iterator[Path]:
    """Yield a draft's path, and move the draft into place if all goes well."""
    target = Path(path)
    with TemporaryDirectory(prefix=".skhousing-", dir=target.parent) as folder:
        draft = Path(folder, target.name)
        yield draft
        os.replace(draft, target)


def write_page(html: str, path: str | PathLike[str]) -> None:
    """Write an HTML page."""
    with replacing(path) as draft:
        draft.write_text(html, encoding="utf-8")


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


def write_table(table: pd.DataFrame, path: str | PathLike[str]) -> None:
    """Write a table as CSV or xlsx, by the path's ending."""
    suffix = check_table_path(path, len(table))
    with replacing(path) as draft:
        if suffix == ".xlsx":
            _write_workbook(table, draft)
        else:
            safe = table.rename(columns=_defuse)
            for name in safe.select_dtypes(exclude=["number", "datetime", "bool"]):
                safe[name] = safe[name].astype(object).map(_defuse)
            # Without the mark, spreadsheets misread UTF-8.
            safe.to_csv(draft, index=False, encoding="utf-8-sig", float_format="%.15g")


def _defuse(cell: Any) -> Any:
    risky = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
    return f"'{cell}" if risky else cell


def _write_workbook(table: pd.DataFrame, path: Path) -> None:
    options = {"default_date_format": "yyyy-mm-dd", "remove_timezone": True}
    with import_extra("xlsxwriter", "cli").Workbook(path, options) as book:
        sheet = book.add_worksheet("Values")
        # Left to itself, write() makes formulas and links of some text.
        sheet.add_write_handler(str, type(sheet).write_string)
        sheet.write_row(0, 0, list(table), book.add_format({"bold": True}))
        cells = table.astype(object).where(table.notna(), None)
        for position, name in enumerate(table):
            sheet.write_column(1, position, cells[name].tolist())
        sheet.freeze_panes(1, 0)
        sheet.set_column(0, table.shape[1] - 1, 14)
