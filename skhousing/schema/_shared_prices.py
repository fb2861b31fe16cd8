"""One sale in several rows: each building, lot or cellar has the whole price."""

import numpy as np
import pandas as pd

from skhousing._utils.columns import as_text, to_numbers
from skhousing._utils.keys import hash_rows, mix
from skhousing.schema import names
from skhousing.schema._identity import hash_ids
from skhousing.schema._joins import find_joined_rows
from skhousing.schema._links import Linker, hash_deals
from skhousing.schema._schema import Schema
from skhousing.schema._usual_prices import find_floor_area, usual_prices

# A row is no dwelling if it has this share of the size of its deal's largest, and is
# smaller than most homes; or this share of the usual home's size.
_ANNEXE, _CELLAR = 1 / 3, 1 / 4
# A blank size means none if nearly all of a kind, such as "Land", are without one.
_NEARLY_ALL, _MIN_OF_A_KIND = 0.99, 5
# By how much two records of one dwelling may differ in size, in logs: within one deed,
# and where one may correct the other.
_SAME_SIZE, _CORRECTED_SIZE = 0.02, 0.15
_MAX_RECORDS = 3  # of one dwelling, without an id; more are a development's flats
# A price pays for several dwellings only if it is this many times what one would fetch:
# more if they are alike, as new homes are sold at list prices and records are repeated.
_MIN_EXCESS, _MIN_EXCESS_IF_ALIKE = 1.5, 2.0
# So many identical rows may be a block of flats. Two are usually one record twice.
_MIN_BLOCK = 3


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
    deals = hash_deals(schema.days(table), prices)
    rows = _sharing(np.flatnonzero(prices > 0), deals)
    if not len(rows):
        return reasons
    sizes = _find_sizes(table, schema, prices)
    records = pd.Series(hash_rows(table.iloc[rows]), rows)
    alike = mix(deals[rows], pd.factorize(sizes[rows])[0])
    joined = find_joined_rows(table, schema, rows, alike)
    doubled = records.duplicated().to_numpy() | joined
    reasons[rows[doubled]] = "duplicate"
    prices = np.where(reasons == "", prices, np.nan)
    copies = records.groupby(records).transform("size")[~doubled]
    blocks = copies[(copies >= _MIN_BLOCK) & (sizes[copies.index] != 0)]
    if len(rows := np.union1d(_sharing(rows[~doubled], deals), blocks.index)):
        found = _judge(_describe(table, schema, prices, sizes, rows, blocks))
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
    blocks: pd.Series,
) -> pd.DataFrame:
    """Tabulate what is needed to judge some rows, indexed by their positions.

    Each grouping holds the one before. Rows are of one ``deed`` by the id of a sale, of
    one ``sale`` by any id, and of one ``deal`` if they are beyond chance. A
    ``portfolio`` may share only a round price, and a ``town`` a price and a wide area.
    ``blocks`` counts the copies of each row that may stand for several flats.
    """
    linker, own = Linker(table, schema, prices, rows), table.iloc[rows]
    by_id, (by_odd_price, by_round_price) = linker.by_id(), linker.by_rare_price()
    by_small_area, by_wide_area = linker.by_place()
    links = [*by_id.values(), *by_small_area, by_odd_price]
    groups = {
        "deed": [
            by_id[name] for name in by_id if not _is_of_homes(table, schema, name)
        ],
        "sale": list(by_id.values()),
        "deal": links,
        "portfolio": [*links, by_round_price],
        "town": [*links, by_round_price, *by_wide_area],
    }
    found = pd.DataFrame({name: linker.join(one) for name, one in groups.items()}, rows)
    found = found.assign(
        id=hash_ids(own, schema),
        address=hash_rows(own[schema.place_columns]),
        is_numbered=linker.is_daily and linker.has_house_numbers,
        is_exact=linker.is_daily and (linker.has_house_numbers or bool(linker.cells)),
        size=sizes[rows],
        price=prices[rows],
        block=blocks,
    )
    found = found[found["town"].duplicated(keep=False) | found["block"].notna()]

    others = prices.copy()
    others[blocks.index] = np.nan
    others[found.index[found["portfolio"].duplicated(keep=False)]] = np.nan
    years = pd.factorize(np.floor(schema.years(table)))[0]
    groupings = [years, *linker.kinds, *linker.areas, *linker.cells]
    return found.assign(usual=usual_prices(others, sizes, groupings)[found.index])


def _is_of_homes(table: pd.DataFrame, schema: Schema, name: str) -> bool:
    """Return whether an id is the property's, by its name or by its resales."""
    if name != schema.id_column:
        return False
    ids = table[[name, *schema.date_columns]].dropna().drop_duplicates()[name]
    return names.of_home(name) or bool(ids.duplicated().any())


def _judge(rows: pd.DataFrame) -> pd.Series:
    """Give each row its reason."""
    reasons = pd.Series("", rows.index, dtype=object)
    reasons[is_minor := _find_minor_rows(rows)] = "outbuilding or lot of a sale"
    dwellings = rows.assign(size=rows["size"].where(rows["size"] > 0))[~is_minor]
    records = _number_dwellings(dwellings)
    has_id = dwellings["sale"].duplicated(keep=False)
    few = records.groupby(records).transform("size") <= _MAX_RECORDS
    is_repeat = records.duplicated() & (has_id | (dwellings["is_exact"] & few))
    reasons[dwellings.index[is_repeat]] = "duplicate"

    # Homes of different sizes at one address have no list price in common.
    by_address = records.groupby([dwellings[key] for key in ("deal", "address", "id")])
    shared = dwellings["is_numbered"] & (by_address.transform("nunique") > 1)
    shared |= records.groupby(dwellings["sale"]).transform("nunique") > 1
    shared |= _is_dear(dwellings, "deal") | _is_dear(dwellings, "portfolio")
    one, total = dwellings["usual"], dwellings["usual"] * dwellings["block"]
    shared |= _pays_for_all(dwellings["price"], one, total, differ=False)
    reasons[dwellings.index[shared]] = "one price for several parcels"
    return reasons


def _find_minor_rows(rows: pd.DataFrame) -> pd.Series:
    """Mark the cellars, lots and annexes that were sold with a dwelling."""

    def largest(*keys: str) -> pd.Series:
        return rows.groupby(list(keys))["size"].transform("max")

    size, in_sale, in_deal = rows["size"], largest("sale"), largest("deal")
    at_address = largest("deal", "address")
    is_lot = (size == 0) & (largest("town") > 0)
    is_cellar = (size < _CELLAR) & (size < in_deal)
    is_annexe = (size < 1) & (size < _ANNEXE * np.fmax(in_sale, at_address))
    is_blank = size.isna() & ((in_sale > 0) | (rows["is_exact"] & (at_address > 0)))
    # Without any sizes, a parking space is known by what its kind usually fetches.
    dearest = rows.groupby("deal")["usual"].transform("max")
    is_cheap = ~(in_deal > 0) & (rows["usual"] < _CELLAR * dearest)
    return is_lot | is_cellar | is_annexe | is_blank | is_cheap


def _number_dwellings(dwellings: pd.DataFrame) -> pd.Series:
    """Label alike the rows of one dwelling, as for each kind of land around it."""
    has_id = dwellings["sale"].duplicated(keep=False)
    # Within a sale, a house of known size may be repeated on each of its parcels.
    keys = dwellings.assign(
        sale=dwellings["sale"].where(has_id, -1),
        id=dwellings["id"] * ~(has_id & dwellings["size"].notna()),
        size=np.log(dwellings["size"]).fillna(0),
    ).sort_values(["deal", "sale", "id", "address", "size"], kind="stable")
    steps = keys.groupby(["deal", "sale", "id", "address"])["size"].diff()
    slack = np.where(keys["deed"].duplicated(keep=False), _SAME_SIZE, _CORRECTED_SIZE)
    return (~(steps <= slack)).cumsum().reindex(dwellings.index)


def _is_dear(dwellings: pd.DataFrame, key: str) -> pd.Series:
    """Mark the groups whose price is nearer that of all their homes than of one."""
    usual, sizes = (dwellings.groupby(key)[name] for name in ("usual", "size"))
    one, total = usual.transform("max"), usual.transform("sum")
    differ = np.log(sizes.transform("max") / sizes.transform("min")) > _SAME_SIZE
    is_dear = _pays_for_all(dwellings["price"], one, total, differ)
    return is_dear & dwellings[key].duplicated(keep=False)


def _pays_for_all(
    prices: pd.Series, one: pd.Series, total: pd.Series, differ: pd.Series | bool
) -> pd.Series:
    """Mark the prices that are well above one home's, and nearer the total in logs."""
    least = one * np.where(differ, _MIN_EXCESS, _MIN_EXCESS_IF_ALIKE)
    return prices > np.maximum(np.sqrt(one * total), least)
