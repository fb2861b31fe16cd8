"""Rows that a join has doubled, as when two suburbs have one name."""

import numpy as np
import pandas as pd

from skhousing._utils.keys import hash_rows
from skhousing.schema import names
from skhousing.schema._identifiers import pair_rows
from skhousing.schema._schema import Schema

_PROBE = 5000  # rows
_MAX_KEYS = 5  # the categories with the most levels, on which a join is likeliest
_MIN_AGREEMENT = 0.95  # of the sales that share the key, on a column that it brought
_MAX_SHARE = 0.8  # of the sales, that have its commonest value
_MAX_COPIES = 4  # more rows than this, at one price, are a development's flats


def find_joined_rows(
    table: pd.DataFrame, schema: Schema, rows: np.ndarray, deals: np.ndarray
) -> np.ndarray:
    """Mark those of some rows that repeat an earlier one but for what a join brought.

    A joined column, such as a suburb's population, is one on which the other sales
    agree wherever they share a key, such as the suburb. ``deals`` has a key for each
    of ``rows``, which is equal if their date, price and size are.
    """
    joined = np.zeros(len(rows), dtype=bool)
    if not (doubled := pd.Series(deals).duplicated(keep=False).to_numpy()).any():
        return joined
    facts, kinds = schema.fact_columns, schema.kinds
    others = table.iloc[np.setdiff1d(np.arange(min(len(table), _PROBE)), rows)]
    if others.empty:
        return joined
    others = pd.DataFrame({name: hash_rows(others[[name]]) for name in facts})
    own = table[facts + schema.with_role("id")].iloc[rows[doubled]]
    codes = pd.DataFrame({name: hash_rows(own[[name]]) for name in own})
    codes["(deal)"] = deals[doubled]
    differs = ~codes.duplicated().to_numpy()

    # Any two sales agree on a column that hardly varies.
    commonest = others.apply(lambda one: one.value_counts().max())
    varied = others.loc[:, commonest <= _MAX_SHARE * len(others)]
    keys = [name for name in facts if kinds[name] == "category" or names.is_place(name)]
    for key in sorted(keys, key=lambda name: -others[name].nunique())[:_MAX_KEYS]:
        brought = _brought_by(others[key], varied)
        unjoined = pd.Series(hash_rows(codes.drop(columns=brought)))
        few = unjoined.groupby(unjoined).transform("size") <= _MAX_COPIES
        repeats = (few & unjoined.duplicated()).to_numpy()
        joined[doubled] |= repeats & differs & own[key].notna().to_numpy()
    return joined


def _brought_by(key: pd.Series, codes: pd.DataFrame) -> list[str]:
    first, second = pair_rows(pd.factorize(key)[0])
    cells = codes.to_numpy()
    agree = (cells[first] == cells[second]).sum(axis=0) >= _MIN_AGREEMENT * len(first)
    return [name for name in codes.columns[agree] if name != key.name]
