"""Parquet as a table, with the columns whose types are still to be read."""

from itertools import product
from pathlib import Path
from typing import Any

import pandas as pd

from skhousing._utils.columns import as_text, stored_kind, to_numbers
from skhousing._utils.frames import MAX_EXACT_INTEGER
from skhousing._utils.optional import import_extra
from skhousing.io._grid import cell_text, check_limits
from skhousing.schema import holds_codes

_NUMBER_BYTES = 8
_BATCH = 256  # rows, which fit in memory even if each has the longest cell allowed
_DAMAGED = "It is a damaged Parquet file. Export it again."


def read_parquet(path: Path) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the table, and as text its columns of text or codes."""
    arrow = import_extra("pyarrow", "cli")
    table = _read_table(path, path.stat().st_size, arrow)
    table = table.reset_index(drop=not any(table.index.names)).rename(columns=str)
    if table.empty or table.columns.has_duplicates:
        raise ValueError("It has no rows, or two columns of one name.")
    text = pd.DataFrame(index=table.index + 1)
    for name, column in table.items():
        if (kind := stored_kind(column)) == "number" and _is_code(column):
            column, kind = column.map(cell_text, na_action="ignore"), "category"
        if kind == "category":
            text[name] = as_text(column).astype("string[pyarrow]").array
        elif column.dtype == object and kind == "date":
            table[name] = pd.to_datetime(column, errors="coerce")
        elif column.dtype == object:
            table[name] = to_numbers(column)
    return table, text


def read_plain_parquet(content: bytes) -> pd.DataFrame:
    """Read Parquet with the types that it has, within :func:`read_sales`'s limits.

    Parameters
    ----------
    content : bytes
        The whole file.

    Returns
    -------
    table : DataFrame
        Whole numbers with gaps are objects, so that they keep every digit.
    """
    arrow = import_extra("pyarrow", "cli")
    return _read_table(arrow.py_buffer(content), len(content), arrow)


def _read_table(source: Any, size: int, arrow: Any) -> pd.DataFrame:
    try:
        table = _read_within_limits(source, size, arrow)
    except (arrow.ArrowException, OSError, LookupError, UnicodeError) as error:
        raise ValueError(_DAMAGED) from error
    try:
        return table.to_pandas(integer_object_nulls=True)
    except (arrow.ArrowException, LookupError, TypeError, ValueError) as error:
        raise ValueError(_DAMAGED) from error  # in what pandas stored beside the table


def _is_code(column: pd.Series) -> bool:
    """Return whether it is named as one, or has integers that floats would change."""
    whole = pd.api.types.infer_dtype(column) == "integer"
    return holds_codes(column) or (whole and column.dropna().max() > MAX_EXACT_INTEGER)


def _read_within_limits(source: Any, size: int, arrow: Any) -> Any:
    parquet = import_extra("pyarrow.parquet", "cli")
    about = parquet.read_metadata(source)
    check_limits(size, rows=about.num_rows, columns=about.num_columns)
    groups = [about.row_group(n) for n in range(about.num_row_groups)]
    expanded = sum(group.total_byte_size for group in groups)
    for group, (position, leaf) in product(groups, enumerate(about.schema)):
        # Only a list's own record is opened, as Arrow aborts on some damaged ones.
        is_list = leaf.max_repetition_level > 0
        count = group.column(position).num_values if is_list else group.num_rows
        expanded += count * max(_NUMBER_BYTES, leaf.length)
    check_limits(size, expanded=expanded)
    # Text that is stored once for many rows is measured before it is spread out.
    texts = [leaf.path for leaf in about.schema if leaf.physical_type == "BYTE_ARRAY"]
    file = parquet.ParquetFile(source)
    encoded = parquet.ParquetFile(source, read_dictionary=texts)
    for number, name in product(range(len(groups)), texts):
        try:
            chunks = encoded.read_row_group(number, [name]).column(0).chunks
            lengths = (_count_text(chunk, arrow) for chunk in chunks)
        except OSError:  # Delta encodings have no dictionary, but share beginnings.
            batches = file.iter_batches(_BATCH, [number], [name])
            lengths = (batch.nbytes for batch in batches)
        for length in lengths:
            expanded += length
            check_limits(size, expanded=expanded)
    table = file.read()
    table.validate(full=True)
    return table


def _count_text(array: Any, arrow: Any) -> int:
    """Count the bytes that dictionaries stand for, even inside lists and records."""
    if arrow.types.is_dictionary(array.type):
        lengths = import_extra("pyarrow.compute", "cli").binary_length(array.dictionary)
        check_limits(0, longest=lengths.to_numpy().max(initial=0))
        return int(lengths.take(array.indices).drop_null().to_numpy().sum())
    if arrow.types.is_struct(array.type):
        return sum(_count_text(field, arrow) for field in array.flatten())
    return _count_text(array.values, arrow) if hasattr(array, "values") else 0
