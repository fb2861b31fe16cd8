"""One sale that is in a table twice, as when it comes from two feeds."""

import numpy as np
import pandas as pd

from skhousing._utils.columns import to_numbers
from skhousing._utils.keys import hash_rows, hash_text, mix
from skhousing.schema import levels
from skhousing.schema._identity import COPY_YEARS, hash_features, hash_ids
from skhousing.schema._schema import Schema
from skhousing.schema._words import to_words

# Descriptions tell homes apart if fewer than this many prices go with each, on average.
_MAX_PRICES_EACH = 2
# More ids than this with one description and price are the flats of a development.
_MAX_FEEDS = 2


def find_copies(table: pd.DataFrame, schema: Schema, prices: np.ndarray) -> np.ndarray:
    """Mark the rows that give an earlier row's sale again, in other words or dates.

    A copy has the same price, is dated within four weeks, and has the same id, or else
    the same features and place. A row that repeats the first exactly is not marked.
    Neither is one whose price is NaN.
    """
    years, ids = schema.years(table), hash_ids(table, schema)
    dated = np.flatnonzero(~np.isnan(prices) & ~np.isnan(years))
    features = hash_features(table, schema)
    copies = np.zeros(len(table), dtype=bool)

    def group(rows: np.ndarray, homes: np.ndarray) -> pd.Series:
        return _group_sales(rows, mix(homes, pd.util.hash_array(prices[rows])), years)

    named = dated[ids[dated] != 0]
    # Few rows share their features and price, so only their places need be read.
    alike = group(dated, features[dated]).index.to_numpy()
    by_description = group(
        alike, mix(features[alike], _places(table.iloc[alike], schema))
    )
    if len(by_description):
        by_description = _of_one_home(by_description, ids, years)
        homes = mix(features[dated], _places(table.iloc[dated], schema, exact=True))
        sales = mix(homes, pd.util.hash_array(prices[dated]))
        if len(pd.unique(sales)) >= _MAX_PRICES_EACH * len(pd.unique(homes)):
            by_description = by_description.iloc[:0]
    for firsts in group(named, ids[named]), by_description:
        rows = firsts.index.to_numpy()
        cells = hash_rows(table.iloc[np.concatenate([rows, firsts])]).reshape(2, -1)
        copies[rows] |= cells[0] != cells[1]
    return copies


def _group_sales(rows: np.ndarray, keys: np.ndarray, years: np.ndarray) -> pd.Series:
    """Give the first row of each run with one key and close dates, by row.

    Rows that are alone are left out.
    """
    order = np.lexsort((rows, years[rows], keys))
    rows, keys = rows[order], keys[order]
    starts = np.ones(len(rows), dtype=bool)
    starts[1:] = (keys[1:] != keys[:-1]) | (np.diff(years[rows]) > COPY_YEARS)
    firsts = pd.Series(rows[starts][np.cumsum(starts) - 1], index=rows)
    return firsts[firsts.duplicated(keep=False)]


def _of_one_home(firsts: pd.Series, ids: np.ndarray, years: np.ndarray) -> pd.Series:
    """Leave out the runs whose ids show them to be of several homes."""
    rows = firsts.index.to_numpy()
    known = pd.Series(ids[rows], rows)[ids[rows] != 0]
    n_ids = firsts.map(known.groupby(firsts).nunique()).fillna(0)
    # Two feeds may number one sale differently, but then seldom give it one date.
    has_own_id = (ids[rows] != ids[firsts]) & (years[rows] == years[firsts])
    return firsts[(n_ids <= _MAX_FEEDS) & ~(has_own_id & (n_ids > 1))]


def _places(table: pd.DataFrame, schema: Schema, exact: bool = False) -> np.ndarray:
    """Hash each row's place. Unless ``exact``, an address's spelling does not count."""
    spots = pd.DataFrame(schema.points(table)).round()
    keys = pd.util.hash_pandas_object(spots, index=False).to_numpy()
    for name in schema.with_role("address"):
        codes, cells = levels.factorize(table[name])
        keys = mix(keys, hash_text(cells if exact else to_words(cells))[codes])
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
    return table.duplicated().to_numpy() | find_copies(table, schema, prices)
