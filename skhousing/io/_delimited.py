"""Delimited text as a grid."""

import codecs
import csv
import io
import mmap
import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import islice
from pathlib import Path
from statistics import mode
from typing import Any

import numpy as np

from skhousing._utils.optional import import_extra
from skhousing._utils.options import option, setting
from skhousing._utils.threads import count_threads
from skhousing.io._grid import CELL_BYTES, MAX_CELL, Grid, check_limits, to_arrow

_UNICODE = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"]
# Given every choice, the detector takes Western European text for rarer code pages.
# Windows-1250 is not here, as it would win every file whose only sign is "£".
_CODE_PAGES = [
    "cp1252",
    "cp1251",
    "cp1253",
    "cp1254",
    "cp1255",
    "gb18030",
    "big5",
    "cp932",
    "cp949",
]
_MAX_NULLS = 0.002  # of the characters; with more, the file is not text
_SEPARATORS = ",;\t|"
_SAMPLE_LINES, _SNIFFED = 50, 20_000  # lines, and characters
_LONG_WORD = re.compile(r"""([^,;|"'\\\t\r\n]{30})[^,;|"'\\\t\r\n]+""")
_MOST = 0.7  # of the lines
_BLOCK, _ARROW_BLOCK = 2**19, 2**22  # bytes; a row must fit in the second


def read_delimited(
    path: Path, sep: str | None, encoding: str | None, expected: str | None
) -> Grid:
    """Read a file, which is in Unicode or any ``expected`` code page."""
    with path.open("rb") as file:
        data: Any = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    n_lines, start = _survey(data)
    check_limits(len(data), rows=n_lines)
    code_pages = [] if start is None else [expected] if expected else _CODE_PAGES
    try:
        # ASCII would tell the detector nothing, so it is shown where that ends.
        found = (
            encoding
            or import_extra("chardet", "cli").detect(
                data[start or 0 : (start or 0) + 2 * _BLOCK],
                max_bytes=2 * _BLOCK - 1,
                include_encodings=_UNICODE + code_pages,
                no_match_encoding="utf-8",
            )["encoding"]
        )
        found = codecs.lookup(found or "").name
        if not found.startswith("utf-8"):
            data = b"".join(map(str.encode, codecs.iterdecode(_blocks(data), found)))
        grid = _read_utf8(
            data, sep, n_lines, is_checked=start is None or isinstance(data, bytes)
        )
    except (LookupError, UnicodeError) as error:
        raise ValueError(
            f"It is not a workbook, Parquet, or text in {encoding or 'a known encoding'}. "
            f"Save it as CSV in UTF-8, or name its encoding with {option('encoding')}."
        ) from error
    grid.encoding = None if found.startswith("utf") else found
    if grid.encoding and not encoding:
        grid.notes.append(
            f"Read as {found}. If words look wrong, name the right encoding with {option('encoding')}."
        )
    return grid


def _blocks(data: Any) -> Iterator[bytes]:
    return (data[start : start + _BLOCK] for start in range(0, len(data), _BLOCK))


def _survey(data: Any) -> tuple[int, int | None]:
    """Count the lines, and find the first block that is more than ASCII, if any is."""
    view, end = np.frombuffer(data, np.uint8), 10 if data.find(b"\n") >= 0 else 13
    blocks = np.split(view, range(_BLOCK, len(view), _BLOCK))
    with ThreadPoolExecutor(count_threads(None)) as pool:
        is_ascii = pool.submit(list, (block.max() < 128 for block in blocks))
        n_lines = sum(np.count_nonzero(block == end) for block in blocks) + (
            view[-1] != end
        )
    found: list[bool] = is_ascii.result()
    return int(n_lines), None if all(found) else _BLOCK * found.index(False)


def _read_utf8(data: Any, sep: str | None, n_lines: int, is_checked: bool) -> Grid:
    stream = import_extra("pyarrow", "cli").BufferReader(data)
    text = io.TextIOWrapper(stream, "utf-8-sig", newline="")
    head = iter(partial(text.readline, MAX_CELL + 1), "")
    if not (lines := list(islice(filter(str.strip, head), _SAMPLE_LINES))):
        raise ValueError("It is empty.")
    if "".join(lines).count("\0") > sum(map(len, lines)) * _MAX_NULLS:
        raise UnicodeError
    most_cells = min(max(map(line.count, _SEPARATORS)) for line in lines[-2:])
    check_limits(0, columns=most_cells, cell=max(map(len, lines)))
    dialect = _sniff(lines, sep)
    sep, sample = dialect["delimiter"], _split(lines, dialect)
    widths = [len(row) for row in sample]
    # A header may be longer than the usual row, but no later row may.
    usual = mode(n for n in widths if n > 1 or max(widths) == 1)
    width = max(widths[: widths.index(usual) + 1])
    check_limits(len(data), columns=width, expanded=CELL_BYTES * n_lines * width)

    quoted = data.find(dialect["quotechar"].encode()) >= 0
    if sample != _split(lines, dialect, skip_spaces=False):
        text.seek(0)  # Arrow would not see a quotation mark after a space.
        table, uneven = to_arrow([], width), dict(enumerate(_split(text, dialect), 1))
    else:
        table, uneven = _split_even_rows(data, dialect, width, quoted, is_checked)
    grid = Grid(_insert_rows(table, uneven, sep), separator=sep)
    grid.short_rows = {n: len(row) for n, row in uneven.items() if len(row) < width}
    if quoted and len(grid.cells) < n_lines:
        _refuse_swallowed_rows(grid, sep)
    return grid


def _sniff(lines: list[str], sep: str | None) -> dict[str, Any]:
    """Ask CleverCSV for the separator, the quotation mark and the escape."""
    if sep is not None and (len(sep) != 1 or not sep.isascii() or sep in '"\r\n\0'):
        raise ValueError(f"{option('sep')} must be one plain character, got {sep!r}.")
    # CleverCSV would take minutes over one very long word.
    short = [_LONG_WORD.sub(r"\1", line.replace("\0", "")) for line in lines]
    enough = np.searchsorted(np.cumsum(list(map(len, short))), _SNIFFED)
    sample = "".join(short[:enough]) or short[0][:_SNIFFED]
    sniffer = import_extra("clevercsv", "cli").Sniffer()
    found = sniffer.sniff(sample, sep or _find_candidates(lines))
    if found is None and sep is None:
        mend = f"Name it, such as {setting('sep', ';')}."
        raise ValueError(f"Its separator is unclear. {mend}")
    # The first lines may have no quotation marks, though later ones do.
    return {
        "delimiter": sep or found.delimiter or ",",
        "quotechar": "'" if found and found.quotechar == "'" else '"',
        "escapechar": "\\" if found and found.escapechar == "\\" else None,
    }


def _find_candidates(lines: list[str]) -> list[str]:
    """Rule out a sign that every sale has but the header lacks, as a decimal comma."""
    first_full = {}
    for sign in _SEPARATORS:
        counts = [line.count(sign) for line in lines]
        if (usual := mode(counts)) and counts.count(usual) > _MOST * len(lines):
            first_full[sign] = counts.index(usual)
    header = min(first_full.values(), default=0)
    return [sign for sign in _SEPARATORS if first_full.get(sign, header) == header]


def _split(
    lines: Any, dialect: dict[str, Any], skip_spaces: bool = True
) -> list[list[str]]:
    limit = csv.field_size_limit(_ARROW_BLOCK)
    try:
        rows = csv.reader(
            lines,
            skipinitialspace=skip_spaces and dialect["delimiter"] != " ",
            **dialect,
        )
        return [[cell.strip() for cell in row] for row in rows]
    except csv.Error as error:
        raise _long_row_error() from error
    finally:
        csv.field_size_limit(limit)


def _long_row_error() -> ValueError:
    return ValueError(
        f"It has a cell past the limit of {MAX_CELL:,} bytes. Shorten it, or close the "
        "quotation mark that starts it."
    )


def _split_even_rows(
    data: Any, dialect: dict[str, Any], width: int, quoted: bool, is_checked: bool
) -> tuple[Any, dict[int, list[str]]]:
    """Return the rows of that width as an Arrow table, and the others by number."""
    arrow, arrow_csv = (
        import_extra("pyarrow", "cli"),
        import_extra("pyarrow.csv", "cli"),
    )
    names, uneven = [str(position) for position in range(width)], {}

    def set_aside(row: Any) -> str:
        uneven[row.number] = row.text
        return "skip"

    def split(handler: Any) -> Any:
        return arrow_csv.read_csv(
            arrow.BufferReader(data),
            arrow_csv.ReadOptions(
                use_threads=not handler, block_size=_ARROW_BLOCK, column_names=names
            ),
            arrow_csv.ParseOptions(
                delimiter=dialect["delimiter"],
                quote_char=dialect["quotechar"],
                escape_char=dialect["escapechar"] or False,
                newlines_in_values=quoted,
                ignore_empty_lines=False,
                invalid_row_handler=handler,
            ),
            arrow_csv.ConvertOptions(
                check_utf8=not is_checked,
                column_types=dict.fromkeys(names, arrow.large_string()),
            ),
        )

    try:
        return split(None), {}
    except arrow.ArrowInvalid:
        # Raises if the fault is in the bytes, and not in the rows.
        for _ in codecs.iterdecode(_blocks(data), "utf-8"):
            pass
    try:
        table = split(set_aside)  # on one thread, where rows are numbered
    except arrow.ArrowInvalid as error:
        raise _long_row_error() from error
    return table, {n: _split([text], dialect)[0] for n, text in uneven.items()}


def _insert_rows(table: Any, rows: dict[int, list[str]], sep: str) -> Any:
    """Pad the short rows. A long one has lost its columns' order, so it is refused."""
    if not rows:
        return table
    width = table.num_columns
    for number, cells in rows.items():
        if any(cells[width:]):
            raise ValueError(
                f"Row {number} has {len(cells)} cells for {width} columns. Put quotation "
                f"marks around the cell that holds a {sep!r}."
            )
    padded = to_arrow(
        [cells + [""] * (width - len(cells)) for cells in rows.values()], width
    )
    others = np.delete(np.arange(len(table) + len(rows) + 1), [0, *rows])
    order = np.argsort(np.append(others, list(rows)), kind="stable")
    return import_extra("pyarrow", "cli").concat_tables([table, padded]).take(order)


def _refuse_swallowed_rows(grid: Grid, sep: str) -> None:
    """Refuse a cell with whole rows in it, which a stray quotation mark makes."""
    for _, column in grid.cells.items():
        for number, cell in column[column.str.contains("[\r\n]")].items():
            for fields in (line.split(sep) for line in cell.splitlines()):
                if len(fields) >= max(len(grid.filled), 2) and any(
                    map(str.isdigit, fields)
                ):
                    raise ValueError(
                        f"Row {number} opens a quotation mark that swallows the rows "
                        "after it. Remove it, or close it."
                    )
