"""Rows that a join has doubled, as when two suburbs have one name."""

import numpy as np
import pandas as pd

from skhousing._utils.keys import hash_rows, mix
from skhousing.schema._identifiers import pair_rows
from skhousing.schema._schema import Schema

_PROBE = 5000  # rows
_MAX_KEYS = 5  # the categories with the most levels, on which a join is likeliest
_MIN_AGREEMENT = 0.95  # of the sales that share the key, on a column that it brought
_MAX_COPIES = 4  # more rows than this, at one price, are a development's flats


def find_joined_rows(
    table: pd.DataFrame, schema: Schema, rows: np.ndarray, deals: np.ndarray
) -> np.ndarray:
    """Mark those of some rows that repeat an earlier one but for what a join brought.

    A joined column, such as a suburb's population, is one on which the other sales agree
    wherever they share a key, such as the suburb. ``deals`` has a key for each of
    ``rows``, which is equal if their date, price and size are.
    """
    joined = np.zeros(len(rows), dtype=bool)
    if not (doubled := pd.Series(deals).duplicated(keep=False).to_numpy()).any():
        return joined
    facts, ids = schema.fact_columns, schema.with_role("id")
    others = table.iloc[np.setdiff1d(np.arange(min(len(table), _PROBE)), rows)]
    codes = {name: hash_rows(others[[name]]) for name in facts}
    cells = {name: hash_rows(table[[name]].iloc[rows[doubled]]) for name in facts + ids}
    keys = [
        name
        for name in facts
        if schema.kinds[name] == "category" or name in schema.place_columns
    ]
    keys = [name for name in keys if schema.kinds[name] != "number"]
    for key in sorted(keys, key=lambda name: -len(np.unique(codes[name])))[:_MAX_KEYS]:
        first, second = pair_rows(pd.factorize(others[key].astype("string"))[0])
        own = whole = mix(deals[doubled], cells[key])
        for name in facts + ids:
            whole = mix(whole, cells[name])
            differs = name in ids or (
                codes[name][first] != codes[name][second]
            ).sum() > (1 - _MIN_AGREEMENT) * len(first)
            own = mix(own, cells[name]) if differs else own
        copies = pd.Series(own)
        few = copies.groupby(own).transform("size") <= _MAX_COPIES
        has_key = table[key].iloc[rows[doubled]].notna().to_numpy()
        joined[doubled] |= (
            few & copies.duplicated() & ~pd.Series(whole).duplicated()
        ).to_numpy() & has_key
    return joined
