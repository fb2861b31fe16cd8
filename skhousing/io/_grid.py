"""A file as a grid of text, before anything is taken for a header or a number."""

import csv
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from pathlib import Path
from statistics import mode
from typing import Any

import numpy as np
import pandas as pd

from skhousing._utils.optional import import_extra

MAX_BYTES = 4 * 2**30
MAX_COLUMNS = 2000
_SAMPLE_LINES = 50
_MAX_LINE = 100_000
_BLOCK = 2**18
_NOT_TEXT = (
    "It is not a workbook, Parquet, or text in UTF-8, UTF-16 or Windows-1252. "
    "Save it as CSV, or name its encoding."
)
_TEXT = "string[pyarrow]"


@dataclass
class Grid:
    """Cells of text, indexed by the file's row numbers."""

    cells: pd.DataFrame
    separator: str | None = None
    notes: list[str] = field(default_factory=list)


def check_size(n_bytes: int = 0, n_columns: int = 0) -> None:
    """Refuse what is past the stated limits."""
    if n_bytes > MAX_BYTES:
        raise ValueError(
            f"It holds {n_bytes / 2**30:.1f} GB, and the limit is {MAX_BYTES >> 30} "
            "GB. Split it, or read it with Dask."
        )
    if n_columns > MAX_COLUMNS:
        raise ValueError(
            f"It has {n_columns:,} columns, and the limit is {MAX_COLUMNS:,}. Remove "
            "some."
        )


def read_text(path: Path, sep: str | None, encoding: str | None) -> Grid:
    """Read delimited text."""
    arrow = import_extra("pyarrow", "cli")
    with arrow.memory_map(str(path)) as file:
        data = file.read_buffer()
        try:
            encoding = encoding or _find_encoding(data)
            sep, width = _find_shape(path, sep, encoding)
            return Grid(_split_rows(data, sep, width, encoding), sep)
        except (LookupError, UnicodeError) as error:
            raise ValueError(f"{_NOT_TEXT} ({error})") from error


def _blocks(data: Any) -> Iterator[np.ndarray]:
    view = np.frombuffer(data, dtype=np.uint8)
    return (view[start : start + _BLOCK] for start in range(0, len(view), _BLOCK))


def _find_encoding(data: Any) -> str:
    """Ask charset-normalizer, about the first block that is more than ASCII."""
    block = next((block for block in _blocks(data) if block.max() > 127), None)
    sample = b"" if block is None else block.tobytes()
    if len(sample) == _BLOCK and b"\0" not in sample:
        # The block may end within a character of UTF-8.
        sample = sample.rstrip(bytes(range(128, 256)))
    # With every choice, the detector takes Western European text for rarer code pages.
    valid = import_extra("charset_normalizer", "cli").from_bytes(
        sample, threshold=99, cp_isolation=["utf_8", "utf_16", "cp1252"]
    )
    if not valid:
        raise ValueError(_NOT_TEXT)
    # The detector ranks the right reading of a table full of € signs too low.
    return min((one.encoding for one in valid), key="cp1252".__eq__)


def _find_shape(path: Path, sep: str | None, encoding: str) -> tuple[str, int]:
    """Return the separator and the number of columns, from the first lines."""
    with path.open(encoding=encoding) as file:
        lines = iter(partial(file.readline, _MAX_LINE), "")
        sample = list(islice(filter(str.strip, lines), _SAMPLE_LINES))
    if "".join(sample).count("\0") > sum(map(len, sample)) / 500:
        raise ValueError(_NOT_TEXT)
    sample = [line.replace("\0", "").lstrip("\ufeff") for line in sample]
    if not sample:
        raise ValueError("It is empty.")
    check_size(
        n_columns=min(max(line.count(s) for s in ",;\t|") for line in sample[-2:])
    )
    if sep is None:
        dialect = (
            import_extra("clevercsv", "cli").Sniffer().sniff("".join(sample), ",;\t|")
        )
        if dialect is None:
            raise ValueError("Its separator is unclear. Name it, such as sep=';'.")
        sep = dialect.delimiter or ","
    if len(sep) != 1:
        raise ValueError(f"sep must be one character, got {sep!r}.")
    widths = [len(row) for row in csv.reader(sample, delimiter=sep)]
    # A header may be longer than the usual row, but no later row may.
    width = max(
        widths[: widths.index(mode(w for w in widths if w > 1 or max(widths) == 1)) + 1]
    )
    check_size(n_columns=width)
    return sep, width


def _split_rows(data: Any, sep: str, width: int, encoding: str) -> pd.DataFrame:
    arrow = import_extra("pyarrow", "cli")
    arrow_csv = import_extra("pyarrow.csv", "cli")
    ragged: dict[int, str] = {}
    quoted = any(b'"' in block.tobytes() for block in _blocks(data))
    names = [str(position) for position in range(width)]
    types = dict.fromkeys(names, arrow.large_string())

    def set_aside(row: Any) -> str:
        ragged[row.number] = row.text
        return "skip"

    def split(handler: Any) -> Any:
        return arrow_csv.read_csv(
            arrow.BufferReader(data),
            arrow_csv.ReadOptions(
                column_names=names,
                encoding=encoding,
                use_threads=not handler,
                block_size=2**22,
            ),
            arrow_csv.ParseOptions(
                delimiter=sep,
                newlines_in_values=quoted,
                ignore_empty_lines=False,
                invalid_row_handler=handler,
            ),
            arrow_csv.ConvertOptions(column_types=types),
        )

    try:
        table = split(None)
    except arrow.ArrowInvalid:
        # Some rows are ragged, and rows are numbered only when read on one thread.
        table = split(set_aside)
    cells = table.to_pandas(types_mapper=lambda _: pd.StringDtype("pyarrow"))
    cells.index += 1
    if ragged:
        cells.index = np.delete(np.arange(len(cells) + len(ragged) + 1), [0, *ragged])
        rows = [_fit_row(number, row, sep, width) for number, row in ragged.items()]
        padded = pd.DataFrame(rows, index=list(ragged), columns=names, dtype=_TEXT)
        cells = pd.concat([cells, padded]).sort_index()
    if quoted and len(cells) < _count_lines(data):
        _refuse_swallowed_rows(cells, sep)
    return cells


def _count_lines(data: Any) -> int:
    breaks = sum(np.count_nonzero(block == ord("\n")) for block in _blocks(data))
    return int(breaks + (data[-1] != ord("\n")))


def _refuse_swallowed_rows(cells: pd.DataFrame, sep: str) -> None:
    """Refuse a cell with whole rows in it, which a stray quotation mark makes."""
    for _, column in cells.items():
        for number, cell in column[column.str.contains("\n", regex=False)].items():
            for fields in (line.split(sep) for line in cell.splitlines()):
                if len(fields) >= max(cells.shape[1], 2) and any(
                    map(str.isdigit, fields)
                ):
                    raise ValueError(
                        f"Row {number} opens a quotation mark that swallows the rows "
                        "after it. Remove it, or close it."
                    )


def _fit_row(number: int, text: str, sep: str, width: int) -> list[str]:
    """Pad a short row. A long one has lost its columns' order, so it is refused."""
    # Past this length, which no cell has, the csv module would raise.
    cells = next(csv.reader([text[: csv.field_size_limit()]], delimiter=sep), [])
    if any(cell.strip() for cell in cells[width:]):
        raise ValueError(
            f"Row {number} has {len(cells)} cells for {width} columns. Put quotation "
            f"marks around the cell that holds a {sep!r}."
        )
    return (cells + [""] * width)[:width]


def read_workbook(path: Path, sheet: str | None) -> Grid:
    """Read one sheet of a workbook: the fullest, unless another is named."""
    calamine = import_extra("python_calamine", "cli")
    try:
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                check_size(sum(member.file_size for member in archive.infolist()))
        with path.open("rb") as file, pd.ExcelFile(file, engine="calamine") as book:
            if sheet is not None and sheet not in book.sheet_names:
                raise ValueError(f"It has no sheet {sheet!r}, only {book.sheet_names}.")
            chosen = [sheet] if sheet else None
            sheets = pd.read_excel(
                book, chosen, header=None, dtype=object, na_filter=False
            )
    except (calamine.CalamineError, zipfile.BadZipFile) as error:
        raise ValueError(f"It cannot be opened as a workbook ({error}).") from error
    name = max(sheets, key=lambda name: sheets[name].size)
    if (cells := sheets[name]).empty:
        raise ValueError("It is empty.")
    check_size(n_columns=cells.shape[1])
    if len(alike := [n for n in sheets if sheets[n].shape[1] == cells.shape[1]]) > 1:
        raise ValueError(
            f"Sheets {alike} could each hold the sales. Choose one with sheet."
        )
    notes = [f"Read sheet {name!r}, the fullest of {len(sheets)}."] * (len(sheets) > 1)
    return Grid(
        cells.map(cell_text).astype(_TEXT).set_axis(cells.index + 1), None, notes
    )


def cell_text(value: Any) -> str:
    """Write a typed cell so that it reads back as itself."""
    if not isinstance(value, float):
        return str(value).strip()
    text = repr(value).removesuffix(".0")
    # 1.234 might be taken for thousands, and 1.2340 cannot be.
    return f"{text}0" if text[-4:-3] == "." else text
