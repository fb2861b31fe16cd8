"""Find the rows that are not ordinary sales."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from skhousing._utils.columns import stored_kind, to_numbers
from skhousing._utils.frames import Column, TableLike, index_of
from skhousing._utils.stats import SD_PER_MAD
from skhousing.io._leaks import find_leaks
from skhousing.schema import (
    Schema,
    find_duplicates,
    find_false_dates,
    find_nominal_prices,
    infer_schema,
    names,
)

# An outlier is this many robust deviations from the median, and this many times it.
_OUTLIER_DEVIATIONS, _OUTLIER_RATIO = 6.0, 8.0
# Equal prices on one day are one deal if they are less likely than this by chance.
_RARE = 1e-3  # for three sales or more
_UNUSUAL = 0.05  # for sales that adjoin, or whose shared price is high
_ADJOINING = 100.0  # metres
_DEAR = 1.5  # times the median price
_MIN_PLACES = 20  # different values, in text that tells places apart
# An area serves to judge prices if most sales have it, and prices rise with it.
_MIN_FILLED, _MIN_AREA_CORRELATION = 0.5, 0.3


@dataclass
class Screening:
    """What :func:`screen_sales` found.

    Attributes
    ----------
    reasons : Series
        For each row, "" or why it is doubtful: "no price", "nominal price",
        "placeholder or mistyped date", "duplicate", "one price for several parcels" or
        "implausible price".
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
    schema: Schema | None = None,
) -> Screening:
    """Give a reason for each doubtful row, and name columns that give the price away.

    Nothing is dropped, and no model is fitted, so a sale is never left out for being
    hard to value. A nominal price is under 1% of the median. A false date is cut off
    from the rest by a long silence. A duplicate repeats an earlier row, or its home and
    price within four weeks. Parcels share a price if they sold on one day for an amount
    too rare to be chance. An implausible price, or price for the area, is over eight
    times and six robust deviations from the median.

    Parameters
    ----------
    table : DataFrame
        The sales, with their prices.
    price_column : str or int
        The column of prices.
    date_column, coordinate_columns, coordinate_units, id_column : default="auto"
        The columns' roles, as for :func:`~skhousing.schema.infer_schema`.
    schema : Schema, default=None
        The kinds and roles, if they are already decided.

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
    schema = infer_schema(
        table,
        price_column=price_column,
        date_column=date_column,
        coordinate_columns=coordinate_columns,
        coordinate_units=coordinate_units,
        id_column=id_column,
        schema=schema,
    )
    sales, price = schema.read(table), schema.price_column
    prices = to_numbers(sales[price])
    reasons = np.full(len(sales), "", dtype=object)

    def flag(reason: str, doubtful: np.ndarray) -> np.ndarray:
        """Mark rows that have no reason yet, and return the rest."""
        reasons[doubtful & (reasons == "")] = reason
        return reasons == ""

    flag("no price", np.isnan(prices))
    sound = flag("nominal price", find_nominal_prices(prices))
    flag(
        "placeholder or mistyped date",
        find_false_dates(schema.years(sales), sound * 1.0),
    )
    sound = flag("duplicate", find_duplicates(sales, schema))
    sound = flag(
        "one price for several parcels", _shared_prices(sales, prices, sound, schema)
    )
    features = sales.drop(columns=price)
    leaks = find_leaks(features, np.where(sound, prices, np.nan))
    if sound.any():
        logs = np.log(np.where(sound, prices, np.nan))
        flag(
            "implausible price", _implausible(features.drop(columns=list(leaks)), logs)
        )
    return Screening(pd.Series(reasons, index=index_of(table), name="reason"), leaks)


def _shared_prices(
    sales: pd.DataFrame, prices: np.ndarray, sound: np.ndarray, schema: Schema
) -> np.ndarray:
    if not schema.date_columns or not sound.any():
        return np.zeros(len(sales), dtype=bool)
    deals = pd.DataFrame({"day": schema.days(sales), "price": prices})
    deals = deals.mask(pd.Series(~sound), axis=0)
    size, that_day, that_price = (
        deals.groupby(key)["price"].transform("size").to_numpy(float)
        for key in (["day", "price"], "day", "price")
    )
    # How often the day's other sales would hit this price, going by the other days.
    expected = (that_day - 1) * (that_price - size + 0.5) / sound.sum()
    chance = np.ones(len(sales))
    chance[size > 1] = stats.poisson.sf(size[size > 1] - 2, expected[size > 1])

    points = pd.DataFrame(schema.points(sales)).groupby([deals["day"], deals["price"]])
    extent = (points.transform("max") - points.transform("min")).max(axis=1).to_numpy()
    dear = (that_price == size) & (prices > _DEAR * np.median(prices[sound]))
    unplaced = dear | _share_an_address(sales, deals, size > 1)
    telling = np.where(np.isnan(extent), unplaced, extent < _ADJOINING)
    return ((size > 2) & (chance < _RARE)) | (telling & (chance < _UNUSUAL))


def _share_an_address(
    sales: pd.DataFrame, deals: pd.DataFrame, doubtful: np.ndarray
) -> np.ndarray:
    """Mark deals whose rows agree on the text that best tells places apart."""
    agree = np.zeros(len(sales), dtype=bool)
    text = [name for name in sales if stored_kind(sales[name]) == "category"]
    counts = {name: sales[name].nunique() for name in text}
    # An id differs in every row, and a type or a county agrees by chance.
    places = [name for name in text if _MIN_PLACES < counts[name] < sales[name].count()]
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
            if names.is_floor_area(name) and stored_kind(column) == "number"
        },
        index=features.index,
    )
    areas = areas.loc[:, (areas.notna().mean() > _MIN_FILLED) & (areas.nunique() > 1)]
    related = areas.apply(lambda area: area.corr(pd.Series(logs), method="spearman"))
    if areas.empty or not related.max() > _MIN_AREA_CORRELATION:
        return _is_extreme(logs)
    for_area = logs - areas[related.idxmax()].to_numpy()
    return np.where(np.isnan(for_area), _is_extreme(logs), _is_extreme(for_area))


def _is_extreme(logs: np.ndarray) -> np.ndarray:
    gaps = np.abs(logs - np.nanmedian(logs))
    deviation = SD_PER_MAD * np.nanmedian(gaps)
    return gaps > max(_OUTLIER_DEVIATIONS * deviation, np.log(_OUTLIER_RATIO))
