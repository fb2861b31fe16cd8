"""A sheet of a workbook as a grid."""

import re
import zipfile
import zlib
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from skhousing._utils.optional import import_extra
from skhousing._utils.options import option
from skhousing.io._grid import Grid, cell_text, check_limits, to_arrow

_CELL_BYTES = 32  # that calamine sets aside for each cell of a sheet, even an empty one
_DAMAGE = zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, UnicodeError
_BLOCK = 2**22
_FILLED_CELL = re.compile(rb' r="([A-Z]{1,3})(\d{1,9})"[^<>/]*>')
_SHARED_TEXT = re.compile(rb' t="s"[^<>]*><[\w:]*v>(\d{1,9})<')


def read_workbook(path: Path, sheet: str | None) -> Grid:
    """Read the fullest visible sheet, unless another is named."""
    calamine, size = import_extra("python_calamine", "cli"), path.stat().st_size
    try:
        if zipfile.is_zipfile(path):
            _check_archive(path, size)
        with path.open("rb") as file, calamine.load_workbook(file) as book:
            if sheet is not None and sheet not in book.sheet_names:
                raise ValueError(f"It has no sheet {sheet!r}, only {book.sheet_names}.")
            visible = calamine.SheetVisibleEnum.Visible
            shown = [one.name for one in book.sheets_metadata if one.visible == visible]
            get_sheet = partial(book.get_sheet_by_name, load_merged_cells=False)
            sheets = list(map(get_sheet, [sheet] if sheet else shown))
    except (calamine.CalamineError, *_DAMAGE) as error:
        raise ValueError("It cannot be opened as a workbook. Save it again.") from error
    if not (sheets := [one for one in sheets if one.height]):
        raise ValueError("It is empty.")
    fullest = max(sheets, key=lambda one: one.height * one.width)
    if len(alike := [one.name for one in sheets if one.width == fullest.width]) > 1:
        mend = f"Choose one with {option('sheet')}."
        raise ValueError(f"Sheets {alike} could each hold the sales. {mend}")
    expanded = _CELL_BYTES * fullest.height * fullest.width
    check_limits(size, columns=fullest.width, expanded=expanded)

    def as_text(cell: Any) -> str:
        return cell.value if isinstance(cell, calamine.CellError) else cell_text(cell)

    rows = [list(map(as_text, row)) for row in fullest.to_python(preserve_errors=True)]
    grid = Grid(to_arrow(rows, fullest.width), first_row=fullest.start[0] + 1)
    if len(sheets) > 1:
        grid.notes.append(f"Read sheet {fullest.name!r}, the fullest of {len(sheets)}.")
    return grid


def _check_archive(path: Path, size: int) -> None:
    """Measure what the sheets would take, as calamine allocates it all at once."""
    with zipfile.ZipFile(path) as archive:
        check_limits(size, expanded=sum(one.file_size for one in archive.infolist()))
        texts = [name for name in archive.namelist() if "sharedstrings" in name.lower()]
        items = re.split(rb"</[\w:]*si>", archive.read(texts[0])) if texts else []
        lengths, expanded = dict(enumerate(map(len, items))), 0
        for name in archive.namelist():
            height = width = 0
            for block in _blocks(archive, name):
                if cells := _FILLED_CELL.findall(block):
                    letters, numbers = zip(*cells, strict=True)
                    width = max(width, *map(_column_number, set(letters)))
                    height = max(height, *map(int, set(numbers)))
                used = map(int, _SHARED_TEXT.findall(block))
                expanded += sum(lengths.get(number, 0) for number in used)
            expanded += _CELL_BYTES * height * width
            check_limits(size, expanded=expanded)


def _blocks(archive: zipfile.ZipFile, name: str) -> Iterator[bytes]:
    with archive.open(name) as member:
        yield from iter(partial(member.read, _BLOCK), b"")


def _column_number(letters: bytes) -> int:
    return sum((code - ord("A") + 1) * 26**n for n, code in enumerate(letters[::-1]))
