"""Measure a zipped workbook before calamine allocates its sheets all at once."""

import re
import zipfile
from functools import partial
from pathlib import Path
from xml.parsers import expat

from skhousing.io._grid import check_limits

CELL_BYTES = 32  # that calamine sets aside for each cell of a sheet, even an empty one
_BLOCK = 2**22
_FILLED_CELL = re.compile(rb' r="([A-Z]{1,3})(\d{1,9})"[^<>/]*>')
_SHARED_TEXT = re.compile(rb' t="s"[^<>]*><[\w:]*v>(\d{1,9})<')
_OPEN_DOCUMENT = "content.xml"


def check_archive(path: Path) -> None:
    """Refuse a workbook whose sheets would expand past the limit."""
    size = path.stat().st_size
    with zipfile.ZipFile(path) as archive:
        check_limits(size, expanded=sum(one.file_size for one in archive.infolist()))
        if _OPEN_DOCUMENT in archive.namelist():
            expanded = _OpenDocumentSize().measure(archive)
        else:
            expanded = _measure_excel(archive)
    check_limits(size, expanded=expanded)


def _measure_excel(archive: zipfile.ZipFile) -> int:
    """Count the bytes of the cells up to the last filled one, and of shared texts."""
    texts = [name for name in archive.namelist() if "sharedstrings" in name.lower()]
    items = re.split(rb"</[\w:]*si>", archive.read(texts[0])) if texts else []
    lengths, expanded = dict(enumerate(map(len, items))), 0
    for name in archive.namelist():
        height = width = 0
        with archive.open(name) as member:
            for block in iter(partial(member.read, _BLOCK), b""):
                if cells := _FILLED_CELL.findall(block):
                    letters, numbers = zip(*cells, strict=True)
                    width = max(width, *map(_column_number, set(letters)))
                    height = max(height, *map(int, set(numbers)))
                used = map(int, _SHARED_TEXT.findall(block))
                expanded += sum(lengths.get(number, 0) for number in used)
        expanded += CELL_BYTES * height * width
    return expanded


def _column_number(letters: bytes) -> int:
    return sum((code - ord("A") + 1) * 26**n for n, code in enumerate(letters[::-1]))


class _OpenDocumentSize:
    """Follow the rows and cells of an ODS file, where each may stand for many."""

    def __init__(self) -> None:
        self.extents = [(0, 0)]  # each sheet's last filled row and column
        self.row = self.column = self.text_bytes = 0
        self.row_repeats, self.text_repeats = 1, 0

    def measure(self, archive: zipfile.ZipFile) -> int:
        parser = expat.ParserCreate("utf-8")
        parser.StartElementHandler = self._start
        parser.CharacterDataHandler = self._add_text
        with archive.open(_OPEN_DOCUMENT) as content:
            parser.ParseFile(content)
        n_cells = sum(height * width for height, width in self.extents)
        return CELL_BYTES * n_cells + self.text_bytes

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        if tag == "table:table":
            self.extents.append((0, 0))
            self.row = 0
        elif tag == "table:table-row":
            self.row_repeats = _repeats(attributes, "rows")
            self.row, self.column = self.row + self.row_repeats, 0
        elif tag in ("table:table-cell", "table:covered-table-cell"):
            repeats = _repeats(attributes, "columns")
            self.column, self.text_repeats = self.column + repeats, 0
            if "office:value-type" in attributes:
                self.text_repeats = self.row_repeats * repeats
                self.extents[-1] = self.row, max(self.extents[-1][1], self.column)

    def _add_text(self, text: str) -> None:
        self.text_bytes += len(text.strip()) * self.text_repeats


def _repeats(attributes: dict[str, str], axis: str) -> int:
    count = attributes.get(f"table:number-{axis}-repeated", "1")
    return int(count) if count.isdecimal() else 1  # calamine reports the damage
