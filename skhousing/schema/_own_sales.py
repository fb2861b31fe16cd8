"""Which of some sales were of a given home."""

from dataclasses import replace
from functools import reduce

import numpy as np
import pandas as pd

from skhousing._utils.keys import mix
from skhousing._utils.search import PointSearch
from skhousing.schema._gazetteer import Addresses, Gazetteer
from skhousing.schema._identity import SAME_SPOT, HomeRecognizer, RowKeys
from skhousing.schema._schema import Schema

# What more sales than this have in common, such as an id of "none", is no one home's.
_MAX_SALES = 20
_NEAREST = 4  # sales; where a spot has more, the features tell its homes apart


def find_own_sales(
    homes: pd.DataFrame, sales: pd.DataFrame, schema: Schema
) -> pd.DataFrame:
    """Pair each home with the sales that may have been of it, at any date.

    Parameters
    ----------
    homes, sales : pandas.DataFrame
        From :meth:`Schema.read`.
    schema : Schema
        The schema of both.

    Returns
    -------
    pairs : DataFrame
        ``home`` and ``sale`` (row positions), with each home's surest match first.
        ``match`` is "certain" where the ids agree, or the features and the address or
        spot do. It is "unlikely" where the two have different ids or addresses, and
        otherwise "possible".

    Examples
    --------
    >>> import pandas as pd
    >>> from skhousing.schema import find_own_sales, infer_schema
    >>> sales = pd.DataFrame({"id": ["A1", "B2", "A1"], "area": [80, 95, 85]})
    >>> find_own_sales(sales[:1], sales, infer_schema(sales))["sale"].tolist()
    [0, 2]
    """
    gazetteer = Gazetteer(schema)
    sold_at, at = gazetteer.fit_locate(sales), gazetteer.locate(homes)
    sold, own = RowKeys.of(sales, schema), RowKeys.of(homes, schema)
    candidates = [
        _join(own.ids, sold.ids),
        _join(at.home, sold_at.home),
        _join(_describe(own, at), _describe(sold, sold_at)),
        _at_spot(own.points, sold.points),
    ]
    pairs = pd.concat(candidates).drop_duplicates()
    home, sale = pairs["home"].to_numpy(), pairs["sale"].to_numpy()
    # Without a date, a home is also taken for any earlier sale that looks just like it.
    own = replace(own, years=np.full(len(homes), np.nan))[home]
    at_address = (at.home[home] == sold_at.home[sale]) & (at.home[home] != 0)
    is_own = HomeRecognizer(sold).is_same_home(own, sale[:, None], at_address[:, None])

    other = sold[sale]
    same_id = (own.ids == other.ids) & (own.ids != 0)
    both_named = (own.ids != 0) & (other.ids != 0)
    both_numbered = (at.home[home] != 0) & (sold_at.home[sale] != 0)
    at_place = at_address | (own.distance(other) < SAME_SPOT)
    match = np.select(
        [
            same_id,
            (both_named | both_numbered) & ~at_address,
            at_place & (own.features == other.features),
        ],
        ["certain", "unlikely", "certain"],
        "possible",
    )
    pairs = pairs.assign(match=match)[is_own[:, 0]]
    return pairs.sort_values("home", kind="stable", ignore_index=True)


def _describe(keys: RowKeys, addresses: Addresses) -> np.ndarray:
    """Return a key for the features together with the place."""
    metres = pd.util.hash_pandas_object(pd.DataFrame(keys.points).round(), index=False)
    finest = addresses.path[:, -1:].sum(axis=1)
    return reduce(mix, [keys.features, finest, addresses.home, metres.to_numpy()])


def _join(of_homes: np.ndarray, of_sales: np.ndarray) -> pd.DataFrame:
    homes = pd.DataFrame({"home": np.arange(len(of_homes)), "key": of_homes})
    sales = pd.DataFrame({"sale": np.arange(len(of_sales)), "key": of_sales})
    counts = sales.groupby("key")["sale"].transform("size")
    return homes.merge(sales[(of_sales != 0) & (counts <= _MAX_SALES)])[
        ["home", "sale"]
    ]


def _at_spot(homes: np.ndarray, sales: np.ndarray) -> pd.DataFrame | None:
    if not len(placed := np.flatnonzero(~np.isnan(sales[:, 0]))):
        return None
    distances, nearest = PointSearch(sales[placed]).nearest(homes, _NEAREST)
    home, rank = np.nonzero(distances < SAME_SPOT)
    return pd.DataFrame({"home": home, "sale": placed[nearest[home, rank]]})
