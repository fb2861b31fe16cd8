"""One sale in several rows: each building, lot or cellar has the whole price."""

import numpy as np
import pandas as pd

from skhousing._utils.columns import as_text, to_numbers
from skhousing._utils.keys import hash_rows, mix
from skhousing.schema._identity import hash_ids
from skhousing.schema._joins import find_joined_rows
from skhousing.schema._links import Linker, has_house_numbers
from skhousing.schema._schema import Schema
from skhousing.schema._usual_prices import find_floor_area, usual_prices

# A row is no dwelling if it has this share of the size of its deal's largest, and is
# smaller than most homes; or this share of the usual home's size.
_ANNEXE, _CELLAR = 1 / 3, 1 / 4
# A blank size means none if nearly all of a kind, such as "Land", are without one.
_NEARLY_ALL, _MIN_OF_A_KIND = 0.99, 5
_SAME_SIZE = 0.02  # by which two records of one dwelling may differ, in logs
_MAX_RECORDS = 3  # of one dwelling, without an id; more are a development's flats
# A price pays for several dwellings only if it is this many times what one would fetch:
# more if they are alike, as new homes are sold at list prices and records are repeated.
_MIN_EXCESS, _MIN_EXCESS_IF_ALIKE = 1.5, 2.0


def find_shared_prices(
    table: pd.DataFrame, schema: Schema, prices: np.ndarray
) -> np.ndarray:
    """Find the sales that have several rows, and leave at most one row of each.

    Rows with one date and price are one deal if they share an id, or if they are too
    close together, or the price too rare, for chance. The row of the dwelling is kept.
    Several dwellings share the price if an id says so, or if it is nearer what they
    would all fetch than what one would. Otherwise it is the price of each.

    Parameters
    ----------
    table : pandas.DataFrame
        From :meth:`Schema.read`.
    schema : Schema
        Its schema, without any column that gives the price away.
    prices : ndarray of shape (n_samples,)
        Positive, or NaN for the rows to pass over.

    Returns
    -------
    reasons : ndarray of str
        "", "duplicate", "outbuilding or lot of a sale" or "one price for several
        parcels".
    """
    reasons = np.full(len(table), "", dtype=object)
    deals = hash_rows(pd.DataFrame({"day": schema.days(table), "price": prices}))
    rows = _sharing(np.flatnonzero(prices > 0), deals)
    if not len(rows):
        return reasons
    sizes = _find_sizes(table, schema, prices)
    doubled = pd.Series(hash_rows(table.iloc[rows])).duplicated().to_numpy()
    alike = mix(deals[rows], pd.factorize(sizes[rows])[0])
    doubled = doubled | find_joined_rows(table, schema, rows, alike)
    reasons[rows[doubled]] = "duplicate"
    if len(rows := _sharing(rows[~doubled], deals)):
        found = _judge(_describe(table, schema, prices, sizes, rows))
        reasons[found.index] = found
    return reasons


def _sharing(rows: np.ndarray, keys: np.ndarray) -> np.ndarray:
    return rows[pd.Series(keys[rows]).duplicated(keep=False).to_numpy()]


def _find_sizes(table: pd.DataFrame, schema: Schema, prices: np.ndarray) -> np.ndarray:
    """Return sizes over the usual home's: 0 for land or a cellar, NaN if unknown."""
    name = find_floor_area(table[schema.with_role("feature")], prices, by_values=True)
    if name is None:
        return np.full(len(table), np.nan)
    sizes = to_numbers(table[name])
    lacking, has_none = ~(sizes > 0), sizes == 0
    for kind in schema.categorical_features:
        if kind not in schema.place_columns:
            codes = pd.factorize(as_text(table[kind]))[0]
            counts = np.bincount(codes)
            never_sized = np.bincount(codes, lacking) >= _NEARLY_ALL * counts
            has_none |= lacking & (never_sized & (counts >= _MIN_OF_A_KIND))[codes]
    relative = np.where(lacking, np.nan, sizes / np.median(sizes[~lacking]))
    return np.where(has_none, 0, relative)


def _describe(
    table: pd.DataFrame,
    schema: Schema,
    prices: np.ndarray,
    sizes: np.ndarray,
    rows: np.ndarray,
) -> pd.DataFrame:
    """Tabulate what is needed to judge some rows, indexed by their positions.

    Rows are of one ``sale`` by an id, of one ``deal`` by that or beyond chance, and of
    one ``portfolio`` also if they only share a round price.
    """
    linker, own = Linker(table, schema, prices, rows), table.iloc[rows]
    by_id, (by_odd_price, by_round_price) = linker.by_id(), linker.by_rare_price()
    links = [*by_id, *linker.by_place(), by_odd_price]
    portfolio = linker.join([*links, by_round_price])

    others = prices.copy()
    others[rows[np.bincount(portfolio)[portfolio] > 1]] = np.nan
    years = pd.factorize(np.floor(schema.years(table)))[0]
    groupings = [years, *linker.kinds, *linker.areas, *linker.cells]
    usual = usual_prices(prices if np.isnan(others).all() else others, sizes, groupings)
    is_placed = has_house_numbers(schema) or schema.coordinate_columns is not None
    described = pd.DataFrame(
        {
            "sale": linker.join(by_id),
            "deal": linker.join(links),
            "portfolio": portfolio,
            "id": hash_ids(own, schema),
            "address": hash_rows(own[schema.place_columns]),
            "is_exact": is_placed and linker.is_daily,
            "size": sizes[rows],
            "price": prices[rows],
            "usual": usual[rows],
        },
        index=rows,
    )
    return described[described["portfolio"].duplicated(keep=False)]


def _judge(rows: pd.DataFrame) -> pd.Series:
    """Give each row its reason."""
    reasons = pd.Series("", rows.index, dtype=object)
    reasons[is_minor := _find_minor_rows(rows)] = "outbuilding or lot of a sale"
    dwellings = rows.assign(size=rows["size"].where(rows["size"] > 0))[~is_minor]
    is_repeat = _find_repeats(dwellings)
    reasons[dwellings.index[is_repeat]] = "duplicate"
    sales = dwellings.loc[~is_repeat, "sale"]
    shared = dwellings["sale"].isin(sales[sales.duplicated()])
    shared |= _is_dear(dwellings, "deal") | _is_dear(dwellings, "portfolio")
    reasons[dwellings.index[shared]] = "one price for several parcels"
    return reasons


def _find_minor_rows(rows: pd.DataFrame) -> pd.Series:
    """Mark the cellars, lots and annexes that were sold with a dwelling."""

    def largest(*keys: str) -> pd.Series:
        return rows.groupby(list(keys))["size"].transform("max")

    size, in_sale, at_address = (
        rows["size"],
        largest("sale"),
        largest("deal", "address"),
    )
    is_cellar = (size < _CELLAR) & (size < largest("deal"))
    beside = np.fmax(in_sale, at_address)
    is_annexe = (size < 1) & (size < _ANNEXE * beside)
    is_blank = size.isna() & ((in_sale > 0) | (rows["is_exact"] & (at_address > 0)))
    return is_cellar | is_annexe | is_blank


def _find_repeats(dwellings: pd.DataFrame) -> pd.Series:
    """Mark the rows that give a dwelling again, as for each kind of land around it."""
    has_id = dwellings["sale"].duplicated(keep=False)
    # Within a sale, a house of known size may be repeated on each of its parcels.
    keys = dwellings.assign(
        sale=dwellings["sale"].where(has_id, -1),
        id=dwellings["id"] * ~(has_id & dwellings["size"].notna()),
        size=np.log(dwellings["size"]).fillna(0),
    ).sort_values(["deal", "sale", "id", "address", "size"], kind="stable")
    steps = keys.groupby(["deal", "sale", "id", "address"])["size"].diff()
    records = (~(steps <= _SAME_SIZE)).cumsum().reindex(dwellings.index)
    few = records.groupby(records).transform("size") <= _MAX_RECORDS
    return records.duplicated() & (has_id | (dwellings["is_exact"] & few))


def _is_dear(dwellings: pd.DataFrame, key: str) -> pd.Series:
    """Mark the groups whose price is nearer that of all their homes than of one."""
    usual, sizes = (dwellings.groupby(key)[name] for name in ("usual", "size"))
    one, total = usual.transform("max"), usual.transform("sum")
    differ = np.log(sizes.transform("max") / sizes.transform("min")) > _SAME_SIZE
    least = one * np.where(differ, _MIN_EXCESS, _MIN_EXCESS_IF_ALIKE)
    is_dear = dwellings["price"] > np.maximum(np.sqrt(one * total), least)
    return is_dear & dwellings[key].duplicated(keep=False)
