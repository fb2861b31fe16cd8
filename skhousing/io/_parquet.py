"""Parquet as a table, with the columns whose types are still to be read."""

from pathlib import Path
from typing import Any

import pandas as pd

from skhousing._utils.columns import stored_kind, to_numbers
from skhousing._utils.frames import MAX_EXACT_INTEGER
from skhousing._utils.optional import import_extra
from skhousing.io._grid import cell_text, check_limits
from skhousing.schema import holds_codes


def read_parquet(path: Path) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the table, and as text its columns of text or codes."""
    arrow = import_extra("pyarrow", "cli")
    try:
        table = _read_within_limits(path).to_pandas(integer_object_nulls=True)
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


def _read_within_limits(path: Path) -> Any:
    parquet, compute = (
        import_extra(f"pyarrow.{name}", "cli") for name in ("parquet", "compute")
    )
    size, about = path.stat().st_size, parquet.read_metadata(path)
    check_limits(size, rows=about.num_rows, columns=about.num_columns)
    expanded, repeated = 0, set()
    for group in map(about.row_group, range(about.num_row_groups)):
        for chunk, leaf in zip(
            map(group.column, range(about.num_columns)), about.schema, strict=True
        ):
            expanded += max(
                chunk.total_uncompressed_size, chunk.num_values * max(8, leaf.length)
            )
            if (
                chunk.physical_type == "BYTE_ARRAY"
                and chunk.has_dictionary_page
                and leaf.path == leaf.name
            ):
                repeated.add(leaf.path)
    check_limits(size, expanded=expanded)
    # Text that is stored once for many rows is measured before it is spread out.
    table = parquet.ParquetFile(path, read_dictionary=list(repeated)).read()
    for name in repeated:
        for part in table[name].chunks:
            lengths = compute.binary_length(part.dictionary).take(part.indices)
            expanded += compute.sum(lengths).as_py() or 0
            check_limits(
                size, expanded=expanded, cell=compute.max(lengths).as_py() or 0
            )
    return table
