"""Find the rows that are not ordinary sales."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from skhousing._utils.clock import read_days
from skhousing._utils.columns import column_kind, to_numbers
from skhousing._utils.frames import Column, TableLike, as_table, find_column, index_of
from skhousing._utils.places import read_points
from skhousing._utils.roles import Roles, find_roles
from skhousing.io._leaks import find_leaks
from skhousing.io._names import is_area

_NOMINAL = 0.01  # of the median price
# An outlier is this many robust deviations from the median, and this many times it.
_OUTLIER_DEVIATIONS, _OUTLIER_RATIO = 6.0, 8.0
_ADJOINING = 100.0  # metres


@dataclass
class Screening:
    """What :func:`screen_sales` found.

    Attributes
    ----------
    reasons : Series
        For each row, "" or why it is doubtful: "no price", "nominal price",
        "duplicate", "one price for several parcels" or "implausible price".
    leaky_columns : dict of {str: str}
        The columns that give the price away, and how.
    """

    reasons: pd.Series
    leaky_columns: dict[str, str]

    @property
    def keep(self) -> np.ndarray:
        """The mask of the rows that have no reason against them."""
        return (self.reasons == "").to_numpy()


def screen_sales(
    table: TableLike,
    price_column: Column,
    *,
    date_column: Any = "auto",
    coordinate_columns: Any = "auto",
    coordinate_units: str = "auto",
    id_column: Any = "auto",
) -> Screening:
    """Give a reason for each doubtful row, and name columns that give the price away.

    Nothing is dropped, and no model is fitted, so a sale is never left out for being
    hard to value. A nominal price is under 1% of the median. A duplicate repeats an
    earlier row, or its id, date and price. Parcels share a price if they sold on one
    day for an amount too rare to be chance. An implausible price, or price for the
    area, is over eight times and six robust deviations from the median.

    Parameters
    ----------
    table : DataFrame
        The sales, with their prices.
    price_column : str or int
        The column of prices.
    date_column, coordinate_columns, coordinate_units, id_column : default="auto"
        As for :class:`~skhousing.HousePriceRegressor`.

    Returns
    -------
    screening : Screening
        With ``reasons``, ``keep`` and ``leaky_columns``.

    Examples
    --------
    >>> import pandas as pd
    >>> from skhousing.io import screen_sales
    >>> sales = pd.DataFrame({"beds": [3, 2, 4, 4], "price": [250e3, 1, 320e3, 320e3]})
    >>> screen_sales(sales, "price").reasons.tolist()
    ['', 'nominal price', '', 'duplicate']
    """
    sales = as_table(table)
    price = find_column(price_column, list(sales), "price_column")
    prices = to_numbers(sales[price])
    roles = find_roles(
        sales, date_column, coordinate_columns, coordinate_units, id_column
    )
    reasons = np.full(len(sales), "", dtype=object)

    def flag(reason: str, doubtful: np.ndarray) -> np.ndarray:
        """Mark rows that have no reason yet, and return the rest."""
        reasons[doubtful & (reasons == "")] = reason
        return reasons == ""

    flag("no price", np.isnan(prices))
    sound = flag("nominal price", prices <= _nominal_limit(prices))
    sound = flag("duplicate", _duplicates(sales, price, roles))
    sound = flag(
        "one price for several parcels", _shared_prices(sales, prices, sound, roles)
    )
    features = sales.drop(columns=price)
    leaks = find_leaks(features, np.where(sound, prices, np.nan))
    if sound.any():
        logs = np.log(np.where(sound, prices, np.nan))
        flag(
            "implausible price", _implausible(features.drop(columns=list(leaks)), logs)
        )
    return Screening(pd.Series(reasons, index=index_of(table), name="reason"), leaks)


def _nominal_limit(prices: np.ndarray) -> float:
    if not len(paid := prices[prices > 0]):
        return 0.0
    # Most of a register may be gifts for a dollar, which must not set the median.
    return _NOMINAL * float(np.median(paid[paid > 1e-3 * np.quantile(paid, 0.9)]))


def _duplicates(sales: pd.DataFrame, price: str, roles: Roles) -> np.ndarray:
    date, identifier = roles["date_column"], roles["id_column"]
    repeated = sales.duplicated()
    if date and identifier:
        named = sales[[date, identifier]].notna().all(axis=1)
        repeated |= sales.duplicated([identifier, date, price]) & named
    return repeated.to_numpy()


def _shared_prices(
    sales: pd.DataFrame, prices: np.ndarray, sound: np.ndarray, roles: Roles
) -> np.ndarray:
    if roles["date_column"] is None or not sound.any():
        return np.zeros(len(sales), dtype=bool)
    deals = pd.DataFrame(
        {"day": read_days(sales[roles["date_column"]]), "price": prices}
    )
    deals = deals.mask(pd.Series(~sound), axis=0)
    size, that_day, that_price = (
        deals.groupby(key)["price"].transform("size").to_numpy(float)
        for key in (["day", "price"], "day", "price")
    )
    # How often the day's other sales would hit this price, going by the other days.
    expected = (that_day - 1) * (that_price - size + 0.5) / sound.sum()
    chance = np.ones(len(sales))
    chance[size > 1] = stats.poisson.sf(size[size > 1] - 2, expected[size > 1])

    points = pd.DataFrame(read_points(sales, roles)).groupby(
        [deals["day"], deals["price"]]
    )
    extent = (points.transform("max") - points.transform("min")).max(axis=1).to_numpy()
    dear = (that_price == size) & (prices > 1.5 * np.median(prices[sound]))
    unplaced = dear | _share_an_address(sales, deals, size > 1)
    telling = np.where(np.isnan(extent), unplaced, extent < _ADJOINING)
    return ((size > 2) & (chance < 1e-3)) | (telling & (chance < 0.05))


def _share_an_address(
    sales: pd.DataFrame, deals: pd.DataFrame, doubtful: np.ndarray
) -> np.ndarray:
    """Mark deals whose rows agree on the text that best tells places apart."""
    agree = np.zeros(len(sales), dtype=bool)
    text = [name for name in sales if column_kind(sales[name]) == "category"]
    counts = {name: sales[name].nunique() for name in text}
    # An id differs in every row, and a type or a county agrees by chance.
    places = [name for name in text if 20 < counts[name] < sales[name].count()]
    if places and doubtful.any():
        place = sales.loc[doubtful, max(places, key=counts.__getitem__)]
        by_deal = place.groupby([deals["day"][doubtful], deals["price"][doubtful]])
        agree[doubtful] = by_deal.transform("nunique") == 1
    return agree


def _implausible(features: pd.DataFrame, logs: np.ndarray) -> np.ndarray:
    """Judge by the price for the area if there is one, so a mansion is no outlier."""
    areas = pd.DataFrame(
        {
            name: np.log(pd.Series(to_numbers(column)).where(lambda area: area > 0))
            for name, column in features.items()
            if is_area(name) and column_kind(column) == "number"
        },
        index=features.index,
    )
    areas = areas.loc[:, (areas.notna().mean() > 0.5) & (areas.nunique() > 1)]
    related = areas.apply(lambda area: area.corr(pd.Series(logs), method="spearman"))
    if areas.empty or not related.max() > 0.3:
        return _is_extreme(logs)
    for_area = logs - areas[related.idxmax()].to_numpy()
    return np.where(np.isnan(for_area), _is_extreme(logs), _is_extreme(for_area))


def _is_extreme(logs: np.ndarray) -> np.ndarray:
    gaps = np.abs(logs - np.nanmedian(logs))
    deviation = 1.4826 * np.nanmedian(gaps)
    return gaps > max(_OUTLIER_DEVIATIONS * deviation, np.log(_OUTLIER_RATIO))
