"""What people call a home: its address, its id, or both."""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from skhousing.schema import levels, names
from skhousing.schema._column import ColumnInfo
from skhousing.schema._schema import Schema

_WHOLE_ADDRESS, _STREET, _VARIED_TEXT, _POSTCODE, _AREA = range(5)


def label_homes(
    table: pd.DataFrame,
    schema: Schema,
    noun: str = "row",
    positions: ArrayLike | None = None,
) -> pd.DataFrame:
    """Give homes or sales the names by which a reader knows them.

    Parameters
    ----------
    table : pandas.DataFrame
        With the schema's id and address columns.
    schema : Schema
        Names those columns.
    noun : str, default="row"
        For a row that has neither an id nor a street, the word before its number.
    positions : array-like of shape (n_rows,), default=None
        The rows' positions in their own table, from 0. None means 0, 1, 2 and so on.

    Returns
    -------
    labels : DataFrame
        ``id`` and ``address``, which are "" where not known, and the ``label``, such
        as "12 Oak Road (4711)".

    Examples
    --------
    >>> import pandas as pd
    >>> from skhousing.schema import infer_schema, label_homes
    >>> homes = pd.DataFrame({"id": [4711, None], "address": ["12 Oak Road", None]})
    >>> schema = infer_schema(homes, address_columns="address")
    >>> label_homes(homes, schema)["label"].tolist()
    ['12 Oak Road (4711)', 'row 2']
    """
    parts = schema.with_role("address")
    numbers = [n for n in parts if names.is_house_number(n) or names.is_building(n)]
    ranks = {name: _rank(name, schema) for name in parts if name not in numbers}
    places = sorted(ranks, key=ranks.__getitem__)
    groups = [
        schema.with_role("id"),
        numbers,
        [name for name in places if ranks[name] < _POSTCODE],
        [name for name in places if ranks[name] >= _POSTCODE],
    ]
    rows = range(len(table)) if positions is None else np.ravel(positions)
    cells = (_write(table, columns) for columns in groups)
    labels = [
        _label(f"{noun} {row + 1}", *own)
        for row, *own in zip(rows, *cells, strict=True)
    ]
    return pd.DataFrame(labels, columns=["label", "id", "address"], dtype=object)


def find_label_columns(columns: Iterable[str]) -> Schema:
    """Find an id and an address among columns that no model reads.

    Only their names count, as a few homes cannot show that a column of distinct
    numbers, such as their asking prices, is no id.

    Parameters
    ----------
    columns : list of str
        The columns' names.

    Returns
    -------
    schema : Schema
        Of those columns alone, for :func:`label_homes`.
    """
    own = [name for name in columns if not names.of_party(name)]
    tests = names.is_address, names.is_street, names.is_house_number
    parts = [name for name in own if any(test(name) for test in tests)]
    ids = [
        name
        for name in own
        if (names.is_id(name) or names.may_be_id(name))
        and not (name in parts or names.of_party_or_area(name))
    ]
    found = dict.fromkeys(parts, ColumnInfo("text", "it is named as one", "address"))
    for name in sorted(ids, key=names.of_home, reverse=True)[:1]:
        found[name] = ColumnInfo("category", "it is named as one", "id")
    return Schema(found)


def _label(
    numbered: str,
    ids: list[str],
    numbers: list[str],
    streets: list[str],
    areas: list[str],
) -> tuple[str, str, str]:
    """Return one row's label, id and address, from the cells that it has."""
    own_id, address, area = (next(iter(cells), "") for cells in (ids, streets, areas))
    # The numbers of the flat and the house go before a street that lacks them.
    if not set(numbers) <= set(address.replace(",", " ").split()):
        address = " ".join([*numbers, address or area]).strip()
    label = address or own_id or numbered
    if address and own_id:
        label += f" ({own_id})"
    elif area and area not in address:
        label += f" ({area})"  # which tells apart two streets of one name
    return label, own_id, address


def _rank(name: str, schema: Schema) -> int:
    """Say how well a column of the address tells a home, the best first."""
    if names.is_address(name):
        return _WHOLE_ADDRESS
    if names.is_street(name):
        return _STREET
    if names.is_postcode(name):
        return _POSTCODE
    is_varied = schema.columns[name].kind == "text" and not names.is_place(name)
    return _VARIED_TEXT if is_varied else _AREA


def _write(table: pd.DataFrame, columns: list[str]) -> list[list[str]]:
    """List each row's cells as text on one line, without the blank ones."""
    rows: list[list[str]] = [[] for _ in range(len(table))]
    for name in columns:
        for row, cell in zip(rows, levels.level_names(table[name]), strict=True):
            if cell != levels.MISSING and cell.strip():
                row.append(" ".join(cell.split()))
    return rows
