"""Find a home's own latest sale, which may give the facts that it now lacks."""

import numpy as np
import pandas as pd

from skhousing._utils.keys import count_distinct, find_keys
from skhousing.evidence._design import Rows
from skhousing.schema import Schema, hash_ids

_MAX_VERSIONS = 2  # of its features, for an address or a spot to be that of one home
# Where this share of the sales are at shared addresses, as flats are, an address with
# one sale may well hold other homes too.
_MAX_SHARED = 0.1


class OwnSales:
    """Each home's latest sale, by its id, or an address or spot that is its alone."""

    def __init__(self, sales: Rows, schema: Schema, features: np.ndarray) -> None:
        self.schema = schema
        ids, *places = self._keys(sales)
        for keys in places:
            is_shared = count_distinct(keys, features)[keys] > _MAX_VERSIONS
            mostly_shared = is_shared.sum() > _MAX_SHARED * np.count_nonzero(keys)
            keys[is_shared | mostly_shared] = 0
        latest_first = np.argsort(-schema.years(sales.table), kind="stable")
        self.ledgers = []
        for keys in ids, *places:
            distinct, first = np.unique(keys[latest_first], return_index=True)
            self.ledgers.append((distinct, latest_first[first]))

    def _keys(self, rows: Rows) -> list[np.ndarray]:
        metres = pd.DataFrame(rows.points).round()
        spots = pd.util.hash_pandas_object(metres, index=False).to_numpy()
        return [
            hash_ids(rows.table, self.schema),
            rows.homes.copy(),
            spots * ~np.isnan(rows.points[:, 0]),
        ]

    def find(self, homes: Rows) -> np.ndarray:
        """Return the position of each home's latest sale, or -1."""
        found = np.full(len(homes.own), -1)
        for keys, (distinct, sales) in zip(
            self._keys(homes), self.ledgers, strict=True
        ):
            at = find_keys(distinct, keys)
            found = np.where((found < 0) & (keys != 0) & (at >= 0), sales[at], found)
        return found
