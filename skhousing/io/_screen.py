"""Find the rows that are not ordinary sales."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from skhousing._utils.columns import to_numbers
from skhousing._utils.frames import Column, TableLike, index_of
from skhousing._utils.stats import SD_PER_MAD
from skhousing.schema import (
    Schema,
    find_duplicates,
    find_false_dates,
    find_floor_area,
    find_leaks,
    find_nominal_prices,
    find_shared_prices,
    infer_schema,
)

# An outlier is this many robust deviations from the median, and this many times it.
_OUTLIER_DEVIATIONS, _OUTLIER_RATIO = 6.0, 8.0
_UNUSUAL_RATIO = 3.0  # of a price to the median
_MIN_SHARE_OF_TOTAL = 0.49  # as the sum of the other prices is half of them all


@dataclass
class Screening:
    """What :func:`screen_sales` found.

    Attributes
    ----------
    reasons : Series
        For each row, "" or why it is doubtful: "no price", "nominal price",
        "placeholder or mistyped date", "duplicate", "outbuilding or lot of a sale",
        "one price for several parcels" or "implausible price".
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
    price within four weeks. Of a sale that has several rows, that of the dwelling is
    kept, or none if several dwellings share the price. An implausible price, or price
    for the area, is over eight times and six robust deviations from the median.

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

    def flag(reason: Any, doubtful: np.ndarray) -> np.ndarray:
        """Mark rows that have no reason yet, and return the prices of the rest."""
        np.copyto(reasons, reason, where=doubtful & (reasons == ""))
        return np.where(reasons == "", prices, np.nan)

    flag("no price", np.isnan(prices))
    sound = flag("nominal price", find_nominal_prices(prices))
    misdated = find_false_dates(schema.years(sales), np.isfinite(sound) * 1.0)
    sound = flag("placeholder or mistyped date", misdated)
    leaks = find_leaks(sales.drop(columns=price), pd.Series(sound, name=price))
    honest = schema.drop(
        [name for name in schema.with_role("feature") if name in leaks]
    )
    shared = find_shared_prices(sales, honest, sound)
    sound = flag(shared, shared != "")
    sound = flag(
        "duplicate", find_duplicates(sales.assign(**{str(price): sound}), schema)
    )
    if np.isfinite(sound).any():
        area = find_floor_area(sales[honest.with_role("feature")], sound)
        flag("implausible price", _implausible(sound, sales.get(area)))
    return Screening(pd.Series(reasons, index=index_of(table), name="reason"), leaks)


def _implausible(prices: np.ndarray, area: pd.Series | None) -> np.ndarray:
    """Judge by the price for the area if there is one, so a mansion is no outlier."""
    logs = np.log(prices)
    if area is None:
        return _is_extreme(logs)
    areas = to_numbers(area.where(area > 0))
    # Beside an ordinary price, it is the area that is wrong, or in another unit.
    unusual = np.abs(logs - np.nanmedian(logs)) > np.log(_UNUSUAL_RATIO)
    # A row of totals has the usual price for its area.
    by_itself = np.isnan(areas) | (prices > _MIN_SHARE_OF_TOTAL * np.nansum(prices))
    return np.where(
        by_itself, _is_extreme(logs), unusual & _is_extreme(logs - np.log(areas))
    )


def _is_extreme(logs: np.ndarray) -> np.ndarray:
    gaps = np.abs(logs - np.nanmedian(logs))
    deviation = SD_PER_MAD * np.nanmedian(gaps)
    return gaps > max(_OUTLIER_DEVIATIONS * deviation, np.log(_OUTLIER_RATIO))
