"""One sale that is in a table twice, as when it comes from two feeds."""

import numpy as np
import pandas as pd

from skhousing._utils.columns import to_numbers
from skhousing._utils.keys import hash_rows, hash_text, mix
from skhousing._utils.search import link_points
from skhousing.schema import levels, names
from skhousing.schema._identity import COPY_YEARS, hash_features, hash_ids
from skhousing.schema._schema import Schema
from skhousing.schema._words import to_words

# Descriptions tell homes apart if fewer than this many prices go with each, on average.
_MAX_PRICES_EACH = 2
# More dates or ids than this, for one description and price, are a development's flats.
_MAX_FEEDS = 3
_ROUNDING_METRES = 15.0  # by which two feeds' coordinates may differ


def find_copies(table: pd.DataFrame, schema: Schema, prices: np.ndarray) -> np.ndarray:
    """Mark the rows that give an earlier row's sale again, in other words or dates.

    A copy has the same price, is dated within four weeks, and has the same id, or else
    the same features and place. A row that repeats the first exactly is not marked.
    Neither is one whose price is NaN.
    """
    years, ids = schema.years(table), hash_ids(table, schema)
    dated = np.flatnonzero(~np.isnan(prices) & ~np.isnan(years))
    paid = pd.util.hash_array(prices)

    areas = [
        n
        for n in schema.features
        if names.is_floor_area(n) and schema.columns[n].kind == "number"
    ]
    sizes = (
        np.nan_to_num(to_numbers(table[areas[0]])) if areas else np.zeros(len(table))
    )

    def group(rows: np.ndarray, homes: np.ndarray) -> pd.Series:
        return _group_sales(rows, mix(homes, paid[rows]), years, sizes)

    named = dated[ids[dated] != 0]
    # Few rows share their numbers and price, so only their words need be read.
    numbers = hash_features(table, schema.drop(schema.categorical_features))
    described = group(dated, numbers[dated])
    if len(alike := described.index.to_numpy()):
        described = group(
            alike, mix(numbers[alike], _words_and_places(table.iloc[alike], schema))
        )
    if len(described) and not _tells_homes_apart(
        table.iloc[dated], schema, paid[dated]
    ):
        described = described.iloc[:0]

    copies = np.zeros(len(table), dtype=bool)
    for firsts in group(named, ids[named]), _of_one_home(described, ids, years):
        if len(rows := firsts.index.to_numpy()):
            cells = hash_rows(table.iloc[np.append(rows, firsts)]).reshape(2, -1)
            copies[rows] |= cells[0] != cells[1]
    return copies


def _group_sales(
    rows: np.ndarray, keys: np.ndarray, years: np.ndarray, sizes: np.ndarray
) -> pd.Series:
    """Give the first row of each run with one key and close dates, by row.

    On one date the largest is first, so that a house outranks its annexe. Rows that
    are alone are left out.
    """
    order = np.lexsort((rows, -sizes[rows], years[rows], keys))
    rows, keys = rows[order], keys[order]
    starts = np.ones(len(rows), dtype=bool)
    starts[1:] = (keys[1:] != keys[:-1]) | (np.diff(years[rows]) > COPY_YEARS)
    firsts = pd.Series(rows[starts][np.cumsum(starts) - 1], index=rows)
    return firsts[firsts.duplicated(keep=False)]


def _of_one_home(firsts: pd.Series, ids: np.ndarray, years: np.ndarray) -> pd.Series:
    """Leave out the runs whose length or ids show them to be of several homes."""
    rows, first = firsts.index.to_numpy(), firsts.to_numpy()
    versions = pd.Series(mix(ids[rows], pd.util.hash_array(years[rows])))
    n_versions = versions.groupby(first).transform("nunique").to_numpy()
    # Two feeds may number one sale differently, but then seldom give it one date.
    has_own_id = (ids[rows] != ids[first]) & (ids[rows] != 0) & (ids[first] != 0)
    is_twin = has_own_id & (years[rows] == years[first])
    return firsts[(n_versions <= _MAX_FEEDS) & ~is_twin]


def _tells_homes_apart(table: pd.DataFrame, schema: Schema, paid: np.ndarray) -> bool:
    homes = mix(hash_features(table, schema), hash_rows(table[schema.place_columns]))
    return len(pd.unique(mix(homes, paid))) < _MAX_PRICES_EACH * len(pd.unique(homes))


def _words_and_places(table: pd.DataFrame, schema: Schema) -> np.ndarray:
    """Hash each row's categories and place, however they are spelled or rounded."""
    points, keys = schema.points(table), np.zeros(len(table), dtype=np.uint64)
    if (placed := ~np.isnan(points[:, 0])).any():
        keys[placed] = 1 + link_points(points[placed], _ROUNDING_METRES)
    for name in {*schema.categorical_features, *schema.with_role("address")}:
        if not names.of_party(name):
            codes, cells = levels.factorize(table[name])
            keys = mix(keys, hash_text(to_words(cells))[codes])
    return keys


def find_duplicates(table: pd.DataFrame, schema: Schema) -> np.ndarray:
    """Mark the rows that record a sale which another row already has.

    Parameters
    ----------
    table : pandas.DataFrame
        From :meth:`Schema.read`.
    schema : Schema
        Its schema, with a ``price_column``.

    Returns
    -------
    duplicates : ndarray of bool
        True where an earlier row is the same. Also true where a sale of the same home
        at the same price is dated up to four weeks before.
    """
    prices = to_numbers(table[schema.price_column])
    return pd.Series(hash_rows(table)).duplicated().to_numpy() | find_copies(
        table, schema, prices
    )
