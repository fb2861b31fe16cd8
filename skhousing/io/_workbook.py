"""A sheet of a workbook as a grid."""

import zipfile
import zlib
from functools import partial
from pathlib import Path
from typing import Any
from xml.parsers.expat import ExpatError

from skhousing._utils.optional import import_extra
from skhousing._utils.options import option
from skhousing.io._archive import CELL_BYTES, check_archive
from skhousing.io._grid import Grid, cell_text, check_limits, to_arrow

_DAMAGE = zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, UnicodeError


def read_workbook(path: Path, sheet: str | None) -> Grid:
    """Read the fullest visible sheet, unless another is named."""
    calamine, size = import_extra("python_calamine", "cli"), path.stat().st_size
    try:
        if zipfile.is_zipfile(path):
            check_archive(path)
        with path.open("rb") as file, calamine.load_workbook(file) as book:
            if sheet is not None and sheet not in book.sheet_names:
                raise ValueError(f"It has no sheet {sheet!r}, only {book.sheet_names}.")
            visible = calamine.SheetVisibleEnum.Visible
            shown = [one.name for one in book.sheets_metadata if one.visible == visible]
            get_sheet = partial(book.get_sheet_by_name, load_merged_cells=False)
            sheets = list(map(get_sheet, [sheet] if sheet else shown))
    except (calamine.CalamineError, ExpatError, *_DAMAGE) as error:
        raise ValueError("It cannot be opened as a workbook. Save it again.") from error
    if not (sheets := [one for one in sheets if one.height]):
        raise ValueError("It is empty.")
    fullest = max(sheets, key=lambda one: one.height * one.width)
    if len(alike := [one.name for one in sheets if one.width == fullest.width]) > 1:
        mend = f"Choose one with {option('sheet')}."
        raise ValueError(f"Sheets {alike} could each hold the sales. {mend}")
    expanded = CELL_BYTES * fullest.height * fullest.width
    check_limits(size, columns=fullest.width, expanded=expanded)

    def as_text(cell: Any) -> str:
        return cell.value if isinstance(cell, calamine.CellError) else cell_text(cell)

    rows = [list(map(as_text, row)) for row in fullest.to_python(preserve_errors=True)]
    grid = Grid(to_arrow(rows, fullest.width), first_row=fullest.start[0] + 1)
    if len(sheets) > 1:
        grid.notes.append(f"Read sheet {fullest.name!r}, the fullest of {len(sheets)}.")
    return grid
