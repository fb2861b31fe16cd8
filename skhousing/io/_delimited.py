"""Delimited text as a grid."""

import codecs
import io
import mmap
import re
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from statistics import mode
from typing import Any

import numpy as np

from skhousing._utils.optional import import_extra
from skhousing._utils.options import option
from skhousing._utils.threads import map_in_threads
from skhousing.io._dialect import SEPARATORS, Dialect, sniff
from skhousing.io._grid import LONG_CELL, MAX_CELL, Grid, check_limits, to_arrow

_UNICODE = "utf-8 utf-8-sig utf-16 utf-16-le utf-16-be"
# Given every choice, the detector takes Western European text for rarer code pages.
# Windows-1250 is not here, as it would make "Ł" of some files' "£", and "˛" of "²".
_CODE_PAGES = "cp1251 cp1252 cp1253 cp1254 cp1255 gb18030 big5 cp932 cp949"
_MAX_NULLS = 0.002  # of the characters; with more, the file is not text
_SAMPLE_LINES, _HEAD = 50, 2**12  # lines; and bytes, which tell ASCII from UTF-16
_BLOCK, _ARROW_BLOCK = 2**20, 2**22  # bytes; a row must fit in the second


def read_delimited(
    path: Path, sep: str | None, encoding: str | None, expected: str | None
) -> Grid:
    """Read a file, which is in Unicode or in any ``expected`` code page."""
    with path.open("rb") as file:
        data: Any = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    n_lines, is_ascii = _survey(data)
    check_limits(len(data), rows=n_lines)
    mend = f"name its encoding with {option('encoding')}."
    try:
        found = codecs.lookup(encoding or _detect(data, is_ascii, expected)).name
        if is_recoded := not found.startswith("utf-8"):
            data = b"".join(map(str.encode, codecs.iterdecode(_blocks(data), found)))
        grid = _read_utf8(data, sep, n_lines, is_checked=is_recoded or is_ascii.all())
    except (LookupError, UnicodeError) as error:
        known = encoding or "a known encoding"
        problem = f"It is not a workbook, Parquet, or text in {known}."
        raise ValueError(f"{problem} Save it as CSV in UTF-8, or {mend}") from error
    grid.encoding = None if found.startswith("utf") else found
    if grid.encoding and not encoding:
        grid.notes.append(f"Read as {found}. If its words look wrong, {mend}")
    return grid


def _detect(data: Any, is_ascii: np.ndarray, expected: str | None) -> str:
    """Ask chardet about the first block that is more than ASCII."""
    start = _BLOCK * np.argmin(is_ascii)
    block = data[start : start + (_HEAD if is_ascii.all() else _BLOCK)]
    # Digits and repeats mislead it, so it is shown each word once. UTF-16 has none.
    words = b" ".join(dict.fromkeys(re.findall(rb"[@-\xff]+", block)))
    code_pages = "" if is_ascii.all() else expected or _CODE_PAGES
    found = import_extra("chardet", "cli").detect(
        block if b"\0" in block else words,
        max_bytes=_BLOCK - 1,  # so that a letter may be cut at the end
        include_encodings=f"{_UNICODE} {code_pages}".split(),
        no_match_encoding="utf-8",
    )
    return found["encoding"] or ""


def _blocks(data: Any) -> Iterator[bytes]:
    return (data[start : start + _BLOCK] for start in range(0, len(data), _BLOCK))


def _survey(data: Any) -> tuple[int, np.ndarray]:
    """Count the lines, and mark the blocks that are ASCII."""
    view, end = (
        np.frombuffer(data, np.uint8),
        ord("\n" if data.find(b"\n") >= 0 else "\r"),
    )
    blocks = np.split(view, range(_BLOCK, len(view), _BLOCK))
    found = map_in_threads(
        lambda one: (np.count_nonzero(one == end), one.max()), blocks
    )
    n_ends, highest = np.transpose(found)
    return int(n_ends.sum() + (view[-1] != end)), highest < 128


def _read_utf8(data: Any, sep: str | None, n_lines: int, is_checked: Any) -> Grid:
    stream = import_extra("pyarrow", "cli").BufferReader(data)
    text = io.TextIOWrapper(stream, "utf-8-sig", newline="")
    head = iter(partial(text.readline, MAX_CELL + 1), "")
    if not (lines := list(islice(filter(str.strip, head), _SAMPLE_LINES))):
        raise ValueError("It is empty.")
    if "".join(lines).count("\0") > sum(map(len, lines)) * _MAX_NULLS:
        raise UnicodeError
    most_cells = min(max(map(line.count, SEPARATORS)) for line in lines[-2:])
    check_limits(0, columns=most_cells, longest=max(map(len, lines)))
    dialect = sniff(lines, sep)
    widths = list(map(len, sample := dialect.split(lines)))
    # A header may be longer than the usual row, but no later row may.
    usual = mode(n for n in widths if n > 1 or max(widths) == 1)
    width = max(widths[: widths.index(usual) + 1])
    check_limits(len(data), columns=width, cells=n_lines * width)

    quoted = data.find(dialect.quotechar.encode()) >= 0
    if sample != dialect.split(lines, skip_spaces=False):
        text.seek(0)  # Arrow would not see a quotation mark after a space.
        table, uneven = to_arrow([], width), dict(enumerate(dialect.split(text), 1))
    else:
        table, uneven = _split_even_rows(data, dialect, width, quoted, is_checked)
    grid = Grid(_insert_rows(table, uneven, dialect), separator=dialect.delimiter)
    grid.short_rows = {n: len(row) for n, row in uneven.items() if len(row) < width}
    if quoted and len(grid.cells) < n_lines:
        _refuse_swallowed_rows(grid, dialect.delimiter)
    return grid


def _split_even_rows(
    data: Any, dialect: Dialect, width: int, quoted: bool, is_checked: bool
) -> tuple[Any, dict[int, list[str]]]:
    """Return the rows of that width as an Arrow table, and the others by number."""
    arrow, csv = import_extra("pyarrow", "cli"), import_extra("pyarrow.csv", "cli")
    types, uneven = {str(n): arrow.large_string() for n in range(width)}, {}
    converting = csv.ConvertOptions(check_utf8=not is_checked, column_types=types)

    def split(handler: Any) -> Any:
        # Rows are numbered only when they are read on one thread.
        reading = csv.ReadOptions(
            use_threads=not handler, block_size=_ARROW_BLOCK, column_names=list(types)
        )
        parsing = csv.ParseOptions(
            delimiter=dialect.delimiter,
            quote_char=dialect.quotechar,
            escape_char=dialect.escapechar or False,
            newlines_in_values=quoted,
            ignore_empty_lines=False,
            invalid_row_handler=handler,
        )
        return csv.read_csv(arrow.BufferReader(data), reading, parsing, converting)

    def set_aside(row: Any) -> str:
        uneven[row.number] = row.text
        return "skip"

    try:
        return split(None), {}
    except arrow.ArrowInvalid:
        for _ in codecs.iterdecode(_blocks(data), "utf-8"):
            pass  # It raises if the fault is in the bytes, and not in the rows.
    try:
        table = split(set_aside)
    except arrow.ArrowInvalid as error:
        raise ValueError(LONG_CELL) from error
    return table, {n: dialect.split([text])[0] for n, text in uneven.items()}


def _insert_rows(table: Any, rows: dict[int, list[str]], dialect: Dialect) -> Any:
    """Pad the short rows. A long one has lost its columns' order, so it is refused."""
    if not rows:
        return table
    width = table.num_columns
    for number, cells in rows.items():
        if any(cells[width:]):
            raise ValueError(
                f"Row {number} has {len(cells)} cells for {width} columns. Put "
                f"quotation marks around the cell that holds a {dialect.delimiter!r}."
            )
    padded = to_arrow([row + [""] * (width - len(row)) for row in rows.values()], width)
    others = np.delete(np.arange(len(table) + len(rows) + 1), [0, *rows])
    order = np.argsort(np.append(others, list(rows)), kind="stable")
    return import_extra("pyarrow", "cli").concat_tables([table, padded]).take(order)


def _refuse_swallowed_rows(grid: Grid, sep: str) -> None:
    """Refuse a cell with whole rows in it, which a stray quotation mark makes."""
    width = max(len(grid.filled), 2)
    for _, column in grid.cells.items():
        for number, cell in column[column.str.contains("[\r\n]")].items():
            for fields in (line.split(sep) for line in cell.splitlines()):
                is_prose = sum(one.startswith(" ") for one in fields) > width / 2
                if (
                    len(fields) == width
                    and any(map(str.isdigit, fields))
                    and not is_prose
                ):
                    raise ValueError(
                        f"Row {number} opens a quotation mark that swallows the rows "
                        "after it. Remove it, or close it."
                    )
