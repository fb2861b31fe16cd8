"""From a file of sales to a typed table."""

import warnings
from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path

import pandas as pd

from skhousing._utils.columns import stored_kind, to_numbers
from skhousing._utils.optional import import_extra
from skhousing._utils.validation import check_option
from skhousing.io._grid import cell_text, check_size, read_text, read_workbook
from skhousing.io._layout import find_sales
from skhousing.io._typing import type_columns
from skhousing.schema import holds_codes
from skhousing.schema.names import plain_name

_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def read_sales(
    path: str | PathLike[str],
    *,
    names: Sequence[str] | None = None,
    dayfirst: bool | None = None,
    decimal: str | None = None,
    kinds: Mapping[str, str] | str | None = None,
    sheet: str | None = None,
    sep: str | None = None,
    encoding: str | None = None,
) -> pd.DataFrame:
    r"""Read delimited text, a workbook or Parquet into a typed table.

    Money, areas with units, decimal commas and dates become numbers and dates.
    Postcodes, ids and digits with leading zeros stay text. Titles, notes, totals and
    empty rows are not sales. Nothing ambiguous is guessed: the error names the
    argument that settles it. Files over 4 GB or 2,000 columns are refused. Needs the
    ``cli`` extra.

    Parameters
    ----------
    path : str or path-like
        The file. Its format is told from its contents.
    names : list of str, default=None
        The columns' names, for a file without a header.
    dayfirst : bool, default=None
        Whether 01/02/2024 is in February, where a column does not show it.
    decimal : {".", ","}, default=None
        The decimal mark of 1.234, where a column does not show it.
    kinds : dict of {str: {"number", "date", "text"}} or "raw", default=None
        Overrides the reading of columns, named without regard to case. "raw" gives
        every cell's text as it is written.
    sheet : str, default=None
        The sheet of a workbook. None means the fullest.
    sep : str, default=None
        The separator. None chooses among comma, semicolon, tab and pipe.
    encoding : str, default=None
        None chooses among UTF-8, UTF-16 and Windows-1252.

    Returns
    -------
    sales : DataFrame
        With the file's own column names. ``attrs["units"]`` has the currency or unit
        of each column that showed one. ``attrs["notes"]`` says which rows were not
        sales and which cells, such as "POA", became missing.

    Warns
    -----
    UserWarning
        For each column in which cells became missing.

    Examples
    --------
    >>> from pathlib import Path
    >>> from tempfile import TemporaryDirectory
    >>> from skhousing.io import read_sales
    >>> with TemporaryDirectory() as folder:
    ...     path = Path(folder, "sales.csv")
    ...     _ = path.write_text("Datum;PLZ;Preis\n17.02.2023;01067;494.000,00 EUR\n")
    ...     read_sales(path)
           Datum    PLZ   Preis
    0 2023-02-17  01067  494000
    """
    check_option(decimal, "decimal", [None, ".", ","])
    check_option(dayfirst, "dayfirst", [None, True, False])
    import_extra("pyarrow", "cli")
    file = Path(path)
    notes: list[str]
    try:
        check_size(file.stat().st_size)
        with file.open("rb") as stream:
            signature = stream.read(4)
        if signature == b"PAR1":
            table, text = _read_parquet(file)
            separator, notes = None, []
        else:
            workbook = signature in _WORKBOOKS
            grid = (
                read_workbook(file, sheet)
                if workbook
                else read_text(file, sep, encoding)
            )
            table, notes = find_sales(grid.cells, names)
            text, separator, notes = table, grid.separator, grid.notes + notes
        if kinds == "raw":
            return table.reset_index(drop=True)
        typed = type_columns(
            text, _read_kinds(kinds, table), decimal, dayfirst, separator
        )
    except ValueError as error:
        raise ValueError(f"Cannot read {file.name}. {error}") from error

    for note in typed.notes:
        warnings.warn(f"{file.name}: {note}", UserWarning, stacklevel=2)
    columns = {name: typed.columns.get(name, table[name].array) for name in table}
    sales = pd.DataFrame(columns, copy=False)
    sales.attrs = {"notes": notes + typed.notes, "units": typed.units}
    return sales


def _read_kinds(
    kinds: Mapping[str, str] | str | None, table: pd.DataFrame
) -> dict[str, str]:
    if not isinstance(kinds, Mapping):
        check_option(kinds, "kinds", [None, "raw"])
        return {}
    for name, kind in kinds.items():
        check_option(kind, f"kinds[{name!r}]", ["number", "date", "text"])
    plain = {plain_name(name): kind for name, kind in kinds.items()}
    found = {name: kinds.get(name, plain.get(plain_name(name))) for name in table}
    return {name: kind for name, kind in found.items() if kind}


def _read_parquet(file: Path) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the table, and as text the columns whose types still have to be read."""
    parquet = import_extra("pyarrow.parquet", "cli")
    check_size(n_columns=parquet.read_metadata(file).num_columns)
    table = pd.read_parquet(file)
    table = table.reset_index(drop=not any(table.index.names)).rename(columns=str)
    if table.empty:
        raise ValueError("It has no rows.")
    text = {}
    for name in table:
        column, kind = table[name], stored_kind(table[name])
        if kind == "category" or (kind == "number" and holds_codes(column)):
            written = column.map(cell_text, na_action="ignore").astype(
                "string[pyarrow]"
            )
            text[name] = written.fillna("")
        elif column.dtype == object:
            table[name] = (
                pd.to_datetime(column) if kind == "date" else to_numbers(column)
            )
    return table, pd.DataFrame(text).set_axis(
        table.index[: len(table) * bool(text)] + 1
    )
