"""Prepared sales as a market file holds them: plain values, and two Parquet tables."""

import io
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import pandas as pd

from skhousing._utils.optional import import_extra
from skhousing.io import read_plain_parquet
from skhousing.report._prepared import PreparedSales
from skhousing.schema import Clock, ColumnInfo, Schema, levels

_SALES, _SCREENED = "sales.parquet", "screened.parquet"


def store_sales(sales: PreparedSales) -> tuple[dict[str, Any], dict[str, bytes]]:
    """Return the manifest's entries for some sales, and their tables."""
    schema, row = sales.schema, "row"
    while row in [*sales.X, sales.price_column]:
        row = f"_{row}"
    entries = {
        "schema": {
            "columns": [{"name": n} | asdict(c) for n, c in schema.columns.items()],
            "coordinate_units": schema.coordinate_units,
            "clock": asdict(schema.clock),
            "area_column": schema.area_column,
        },
        "date_parts": sales.date_parts,
        "left_out": sales.left_out,
        "notes": sales.notes,
        "reading": sales.reading,
    }
    kept = {row: sales.X.index, sales.price_column: sales.y, **dict(sales.X.items())}
    screened = {"row": sales.screened.index, **dict(sales.screened.items())}
    return entries, {_SALES: _to_parquet(kept), _SCREENED: _to_parquet(screened)}


def restore_sales(
    entries: Mapping[str, Any], parts: Mapping[str, bytes]
) -> PreparedSales:
    """Invert :func:`store_sales`."""
    stored = entries["schema"]
    schema = Schema(
        {column["name"]: _restore_column(**column) for column in stored["columns"]},
        stored["coordinate_units"],
        Clock(**stored["clock"]),
        stored["area_column"],
    )
    table = _from_parquet(parts[_SALES])
    price_column = table.columns[0]
    return PreparedSales(
        X=schema.read(table).set_axis(table.index),
        y=table[price_column].to_numpy(float),
        price_column=price_column,
        schema=schema,
        date_parts=entries["date_parts"],
        left_out=entries["left_out"],
        screened=_from_parquet(parts[_SCREENED]),
        notes=entries["notes"],
        reading=entries["reading"],
    )


def _restore_column(name: str, placeholders: Any, **fields: Any) -> ColumnInfo:
    placeholders = None if placeholders is None else tuple(placeholders)
    return ColumnInfo(placeholders=placeholders, **fields)


def _to_parquet(columns: Mapping[str, Any]) -> bytes:
    """Write Parquet's own types, with nothing that depends on a version of pandas."""
    arrow, file = import_extra("pyarrow", "cli"), io.BytesIO()
    arrays = {}
    for name, values in columns.items():
        column = pd.Series(values)
        if column.dtype.kind == "M":  # Models go by the local clock.
            arrays[name] = arrow.array(pd.to_datetime(column).dt.tz_localize(None))
        elif column.dtype.kind in "biuf":
            arrays[name] = arrow.array(column, from_pandas=True)
        else:
            # Models know any other cell by the name of its level.
            text = levels.level_names(column)
            gaps = text == levels.MISSING
            arrays[name] = arrow.array(text, arrow.large_string(), mask=gaps)
    parquet = import_extra("pyarrow.parquet", "cli")
    # The archive compresses it. Parquet's own ways could pass the limit on expansion.
    plain = {"compression": "none", "use_dictionary": False, "store_schema": False}
    parquet.write_table(arrow.table(arrays), file, **plain)
    return file.getvalue()


def _from_parquet(content: bytes) -> pd.DataFrame:
    table = read_plain_parquet(content)
    return table.set_index(table.columns[0]).rename_axis(None)
