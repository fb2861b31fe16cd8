"""From a file of sales to a typed table."""

import warnings
from collections.abc import Iterable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from skhousing._utils.optional import import_extra
from skhousing._utils.validation import check_option
from skhousing.io._delimited import read_delimited
from skhousing.io._grid import check_limits
from skhousing.io._layout import find_sales
from skhousing.io._parquet import read_parquet
from skhousing.io._typing import Hints, type_columns
from skhousing.io._workbook import read_workbook
from skhousing.schema import split_points
from skhousing.schema.names import plain_name

_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


class ReadingWarning(UserWarning):
    """Some cells of a file could not be read as the rest of their column was."""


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
    like: Mapping[str, Any] | None = None,
) -> pd.DataFrame:
    r"""Read delimited text, a workbook or Parquet into a typed table.

    Money, areas with units, decimal commas and dates become numbers and dates.
    Postcodes, ids and digits with leading zeros stay text. Titles, notes, totals and
    empty rows are not sales. Nothing ambiguous is guessed: the error names the
    argument that settles it. Files over 8 GB, 50 million rows or 2,000 columns are
    refused. Needs the ``cli`` extra.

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
        The sheet of a workbook. None means the fullest that is not hidden.
    sep : str, default=None
        The separator. None chooses among comma, semicolon, tab and pipe.
    encoding : str, default=None
        Such as "cp1250". None leaves it to chardet.
    like : dict, default=None
        The ``attrs`` of a table that was read before. Homes that are read like their
        sales take its day order, decimal mark, units and encoding, wherever their own
        file leaves a doubt.

    Returns
    -------
    sales : DataFrame
        With the file's own column names. ``attrs["units"]`` has the currency or unit
        of each column that showed one. ``attrs["notes"]`` says which rows were not
        sales and which cells, such as "POA", became missing. ``attrs["formats"]`` has
        each column's day order or decimal mark.

    Warns
    -----
    ReadingWarning
        For each column in which cells became missing, or are in doubt.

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
    if not isinstance(kinds, Mapping):
        check_option(kinds, "kinds", [None, "raw"])
    given = kinds if isinstance(kinds, Mapping) else {}
    for name, kind in given.items():
        check_option(kind, f"kinds[{name!r}]", ["number", "date", "text"])
    import_extra("pyarrow", "cli")
    file, like, grid, notes = Path(path), like or {}, None, list[str]()
    try:
        check_limits(file.stat().st_size)
        with file.open("rb") as stream:
            if not (signature := stream.read(4)):
                raise ValueError("It is empty.")
        if signature == b"PAR1":
            table, text = read_parquet(file)
        else:
            if signature in _WORKBOOKS:
                grid = read_workbook(file, sheet)
            else:
                grid = read_delimited(file, sep, encoding, like.get("encoding"))
            table, notes = find_sales(grid, names)
            text, notes = table, grid.notes + notes
        if kinds == "raw":
            return table.reset_index(drop=True)
        settings = given, like.get("formats", {}), like.get("units", {})
        given, formats, units = (_by_column(one, table) for one in settings)
        separator = grid.separator if grid else None
        hints = Hints(given, formats, units, decimal, dayfirst, separator)
        typed = type_columns(text, hints)
    except ValueError as error:
        raise ValueError(f"Cannot read {file.name}. {error}") from error

    columns: dict[str, Any] = {}
    for name in table:
        columns[name] = typed[name].values if name in typed else table[name].array
        if name in typed and columns[name].dtype.kind not in "ifM":
            points = split_points(
                pd.Series(columns[name], name=name), [*table, *columns]
            )
            columns |= points
            if points and name not in given:
                del columns[name]
    for note in (note for column in typed.values() for note in column.notes):
        warnings.warn(f"{file.name}: {note}", ReadingWarning, stacklevel=2)
        notes.append(note)
    sales = pd.DataFrame(columns, copy=False)
    sales.attrs = {
        "notes": notes,
        "units": {name: one.unit for name, one in typed.items() if one.unit},
        "formats": {name: one.format for name, one in typed.items() if one.format},
        "encoding": grid and grid.encoding,
    }
    return sales


def _by_column(settings: Mapping[str, str], columns: Iterable[str]) -> dict[str, str]:
    """Give settings to the columns that have their names, whatever the case."""
    plain = {plain_name(name): value for name, value in settings.items()}
    found = {name: settings.get(name, plain.get(plain_name(name))) for name in columns}
    return {**settings, **{name: value for name, value in found.items() if value}}
