"""Look up a home's own earlier sales."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from skhousing._utils.keys import find_keys
from skhousing.schema import COPY_YEARS


class HomeKeys(NamedTuple):
    """What may tell which rows are one home, and when each is.

    Attributes
    ----------
    ids : ndarray of uint64
        From :func:`skhousing.schema.hash_ids`.
    addresses : ndarray of uint64
        The ``home`` of :class:`skhousing.schema.Addresses`.
    years : ndarray
        From :meth:`skhousing.schema.Schema.years`.
    """

    ids: np.ndarray
    addresses: np.ndarray
    years: np.ndarray


class EarlierSales:
    """The dated sales of each home, which is known by its id or else by its address.

    Parameters
    ----------
    sales : HomeKeys
        The sales.
    values : dict of {str: ndarray}
        Anything about them that is to be carried to later rows, such as a log price.
    weights : ndarray of shape (n_samples,)
        Their weights. The sales of one home on one date are averaged into one.
    gap : float, default=four weeks
        The years by which a sale must be earlier. A closer one may be the same sale.

    Attributes
    ----------
    has_resales : bool
        Whether any home was sold on two dates.
    """

    def __init__(
        self,
        sales: HomeKeys,
        values: dict[str, np.ndarray],
        weights: np.ndarray,
        gap: float = COPY_YEARS,
    ) -> None:
        self._by_id = _Ledger(sales.ids, sales.years, values, weights, gap)
        self._by_address = _Ledger(sales.addresses, sales.years, values, weights, gap)
        self.has_resales = self._by_id.has_resales or self._by_address.has_resales

    def find(self, homes: HomeKeys) -> dict[str, np.ndarray]:
        """Describe each home's sales before its date.

        Parameters
        ----------
        homes : HomeKeys
            The homes.

        Returns
        -------
        history : dict of {str: ndarray}
            ``n_sales``, ``years_since_sale``, and for each of the values the latest and
            the mean, as ``last_<name>`` and ``mean_<name>``. All but the first are NaN
            for a home that was not sold before.
        """
        by_id = self._by_id.find(homes.ids, homes.years)
        by_address = self._by_address.find(homes.addresses, homes.years)
        # Ids that never repeat may number the sales, and not the homes.
        ids_tell = self._by_id.has_resales | (by_id["n_sales"] > 0)
        use_id = (homes.ids != 0) & ids_tell
        return {name: np.where(use_id, by_id[name], by_address[name]) for name in by_id}


class _Ledger:
    """Sales in the order of their keys and then their dates."""

    def __init__(
        self,
        keys: np.ndarray,
        years: np.ndarray,
        values: dict[str, np.ndarray],
        weights: np.ndarray,
        gap: float,
    ) -> None:
        self.gap = gap
        used = (keys != 0) & ~np.isnan(years) & (weights > 0)
        self.keys, homes = np.unique(keys[used], return_inverse=True)
        # Complex numbers sort by their real part and then by their imaginary one.
        self.sales, sale = np.unique(homes + 1j * years[used], return_inverse=True)
        self.has_resales = len(self.sales) > len(self.keys)
        totals = np.bincount(sale, weights[used])
        self.values = {}
        for name, column in values.items():
            means = pd.Series(np.bincount(sale, (weights * column)[used]) / totals)
            by_home = means.groupby(self.sales.real)
            self.values[f"last_{name}"] = means.to_numpy()
            running = by_home.cumsum() / (by_home.cumcount() + 1)
            self.values[f"mean_{name}"] = running.to_numpy()

    def find(self, keys: np.ndarray, years: np.ndarray) -> dict[str, np.ndarray]:
        homes = np.where(np.isnan(years), -1, find_keys(self.keys, keys))
        before = np.nan_to_num(years) - self.gap
        # Searches in order are several times as quick.
        order, (first, end) = np.argsort(homes), np.empty((2, len(homes)), dtype=int)
        first[order] = np.searchsorted(self.sales.real, homes[order])
        end[order] = np.searchsorted(self.sales, (homes + 1j * before)[order])
        n_sales = end - first
        last = np.where(n_sales > 0, first + n_sales - 1, -1)
        found = {
            n: np.append(column, np.nan)[last] for n, column in self.values.items()
        }
        since = years - np.append(self.sales.imag, np.nan)[last]
        return {"n_sales": n_sales.astype(float), "years_since_sale": since} | found
