"""Parquet as a table, with the columns whose types are still to be read."""

from itertools import product
from pathlib import Path
from typing import Any

import pandas as pd

from skhousing._utils.columns import stored_kind, to_numbers
from skhousing._utils.frames import MAX_EXACT_INTEGER
from skhousing._utils.optional import import_extra
from skhousing.io._grid import CELL_BYTES, cell_text, check_limits
from skhousing.schema import holds_codes


def read_parquet(path: Path) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the table, and as text its columns of text or codes."""
    arrow = import_extra("pyarrow", "cli")
    try:
        table = _read_within_limits(path, arrow).to_pandas(integer_object_nulls=True)
    except (
        arrow.ArrowException,
        OSError,
        LookupError,
        TypeError,
        UnicodeError,
    ) as error:
        raise ValueError("It is a damaged Parquet file. Export it again.") from error
    table = table.reset_index(drop=not any(table.index.names)).rename(columns=str)
    if table.empty or table.columns.has_duplicates:
        raise ValueError(
            "It has no rows." if table.empty else "Two of its columns have one name."
        )
    text = pd.DataFrame(index=table.index + 1)
    for name, column in table.items():
        kind = stored_kind(column)
        if kind == "category" or (
            kind == "number" and (holds_codes(column) or _is_long(column))
        ):
            written = column.map(cell_text, na_action="ignore").astype(
                "string[pyarrow]"
            )
            text[name] = written.fillna("").array
        elif column.dtype == object:
            table[name] = (
                pd.to_datetime(column, errors="coerce")
                if kind == "date"
                else to_numbers(column)
            )
    return table, text


def _is_long(column: pd.Series) -> bool:
    """Return whether it has whole numbers that floats would change."""
    whole = pd.api.types.infer_dtype(column) == "integer"
    return whole and bool(column.dropna().max() > MAX_EXACT_INTEGER)


def _read_within_limits(path: Path, arrow: Any) -> Any:
    parquet = import_extra("pyarrow.parquet", "cli")
    size, about = path.stat().st_size, parquet.read_metadata(path)
    check_limits(size, rows=about.num_rows, columns=about.num_columns)
    expanded, repeated, groups = 0, set(), range(about.num_row_groups)
    for group, position in product(groups, range(about.num_columns)):
        chunk, leaf = about.row_group(group).column(position), about.schema[position]
        as_values = chunk.num_values * max(CELL_BYTES, leaf.length)
        expanded += max(chunk.total_uncompressed_size, as_values)
        if chunk.physical_type == "BYTE_ARRAY" and chunk.has_dictionary_page:
            repeated.add(leaf.path)
    check_limits(size, expanded=expanded)
    # Text that is stored once for many rows is measured before it is spread out.
    file = parquet.ParquetFile(path, read_dictionary=list(repeated))
    for group in groups:
        for column in file.read_row_group(group, list(repeated)).columns:
            expanded += sum(_count_text(chunk, arrow) for chunk in column.chunks)
        check_limits(size, expanded=expanded)
    return parquet.ParquetFile(path).read()


def _count_text(array: Any, arrow: Any) -> int:
    """Count the bytes that dictionaries stand for, even inside lists and records."""
    if arrow.types.is_dictionary(array.type):
        lengths = import_extra("pyarrow.compute", "cli").binary_length(array.dictionary)
        check_limits(0, cell=lengths.to_numpy().max(initial=0))
        return int(lengths.take(array.indices).drop_null().to_numpy().sum())
    if arrow.types.is_struct(array.type):
        return sum(_count_text(field, arrow) for field in array.flatten())
    return _count_text(array.values, arrow) if hasattr(array, "values") else 0
