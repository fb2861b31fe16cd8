"""Which rows are one home, and which are one sale."""

from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
import pandas as pd

from skhousing._utils.columns import to_floats
from skhousing._utils.keys import mix
from skhousing.schema._clock import DAYS_IN_YEAR
from skhousing.schema._schema import Schema
from skhousing.schema.levels import MISSING, factorize
from skhousing.schema.names import of_party

# Coordinates this many metres apart may be one spot, rounded differently.
SAME_SPOT = 1.5
#: Two feeds may date one sale this far apart, in years. It is under the shortest month.
COPY_YEARS = 27.5 / DAYS_IN_YEAR
# With more different homes than this, one point is a block of flats or a postcode.
MAX_HOMES_AT_A_POINT = 2
# With a larger share of distinct values, ids may number the sales and not the homes.
_MAX_DISTINCT_HOME_IDS = 0.99
# With a larger share of distinct rows, two that share their features are one home.
_MIN_DISTINCT_FEATURES = 0.8


def hash_ids(table: pd.DataFrame, schema: Schema) -> np.ndarray:
    """Hash each row's property id, whatever its dtype and leading zeros.

    Parameters
    ----------
    table : pandas.DataFrame
        From :meth:`Schema.read`.
    schema : Schema
        Names the id.

    Returns
    -------
    ids : ndarray of uint64
        Equal for the sales of one property, and 0 where the id is not known.
    """
    if schema.id_column is None:
        return np.zeros(len(table), dtype=np.uint64)
    return _hash_levels(table[schema.id_column])


def _hash_levels(column: pd.Series) -> np.ndarray:
    codes, names = factorize(column)
    bare = np.array([name.lstrip("0") for name in names], dtype=object)
    return (pd.util.hash_array(bare, categorize=False) * (bare != MISSING))[codes]


def _hash_numbers(values: np.ndarray) -> np.ndarray:
    # Single precision survives a cast. Zero and NaN have several bit patterns.
    values = np.nan_to_num(values.clip(-1e38, 1e38) + 0.0, nan=np.inf)
    return pd.util.hash_array(values.astype(np.float32))


def _hash_columns(
    table: pd.DataFrame, schema: Schema, columns: list[str]
) -> list[tuple[str, np.ndarray]]:
    hashes = []
    for name in columns:
        info = schema.columns[name]
        if info.kind in ("category", "text") or info.role == "unused":
            hashes.append((name, _hash_levels(table[name])))
        else:
            hashes.append((name, _hash_numbers(to_floats(table[name], info.kind))))
    return hashes


def hash_features(table: pd.DataFrame, schema: Schema) -> np.ndarray:
    """Hash what describes each home, apart from its place, text and agent."""
    own = [name for name in schema.with_role("feature") if not of_party(name)]
    return _combine(_hash_columns(table, schema, own), len(table))


def _combine(columns: list[tuple[str, np.ndarray]], n_rows: int) -> np.ndarray:
    """Hash each row, whatever the order of the named columns of hashes."""
    combined = np.zeros(n_rows, dtype=np.uint64)
    for _, hashes in sorted(columns, key=lambda column: column[0].casefold()):
        combined = mix(combined, hashes)
    return combined


@dataclass
class RowKeys:
    """What tells one home or sale from another: arrays with an entry for each row.

    Indexing selects rows, in any shape, and two sets of keys broadcast when compared.

    Attributes
    ----------
    ids : ndarray of uint64
        From :func:`hash_ids`.
    features, rows : ndarray of uint64
        Hashes of the features, and of the whole row but its id.
    years : ndarray
        From :meth:`Schema.years`.
    points : ndarray
        From :meth:`Schema.points`.
    """

    ids: np.ndarray
    features: np.ndarray
    rows: np.ndarray
    years: np.ndarray
    points: np.ndarray

    @classmethod
    def of(
        cls, table: pd.DataFrame, schema: Schema, features: pd.DataFrame | None = None
    ) -> Self:
        """Make a table's keys. Numeric ``features`` stand in for its own, if given."""
        if features is None:
            described = _hash_columns(table, schema, schema.features)
            # Flats in one block may differ only in a column that is no feature.
            rest = _hash_columns(table, schema, schema.non_features)
        else:
            described = [(n, _hash_numbers(c.to_numpy())) for n, c in features.items()]
            rest = []
        # Under fixed names, so that renaming the date or a coordinate changes no hash.
        years, coordinates = schema.years(table), schema.coordinates(table).T
        if schema.date_columns:
            rest.append(("sale_date", _hash_numbers(years)))
        if schema.coordinate_columns:
            in_degrees = schema.coordinate_units == "degrees"
            names = ("latitude", "longitude") if in_degrees else ("northing", "easting")
            rest += zip(names, map(_hash_numbers, coordinates), strict=True)
        return cls(
            ids=hash_ids(table, schema),
            features=_combine(described, len(table)),
            rows=_combine(described + rest, len(table)),
            years=years,
            points=schema.points(table),
        )

    def __getitem__(self, rows: Any) -> "RowKeys":
        return RowKeys(*(getattr(self, field.name)[rows] for field in fields(self)))

    def distance(self, other: Self) -> np.ndarray:
        """Return the straight line between rows in metres, or NaN."""
        steps = np.moveaxis(self.points - other.points, -1, 0)
        return np.sqrt(sum(step * step for step in steps))

    def is_same_sale(self, other: Self) -> np.ndarray:
        """Mark the rows that may be one sale.

        They are identical but for the id, share a spot and a date, or are of one home
        within four weeks.
        """
        at_spot = self.distance(other) < SAME_SPOT
        same_id = (self.ids == other.ids) & (self.ids != 0)
        same_home = same_id | (at_spot & (self.features == other.features))
        gaps = np.abs(self.years - other.years)
        same_time = (at_spot & (gaps == 0)) | (same_home & (gaps <= COPY_YEARS))
        return (self.rows == other.rows) | same_time


class HomeRecognizer:
    """Find which of some sales were of a given home.

    A sale is of the home if it has the home's id or address, or is at its spot. Where
    several homes share a point, as flats do, the features must be identical too. With
    none of these, identical features are enough, unless they are common.

    Parameters
    ----------
    sales : RowKeys
        The sales.
    """

    def __init__(self, sales: RowKeys) -> None:
        self.sales = sales
        ids, n_sales = sales.ids[sales.ids != 0], len(sales.ids)
        self._ids_are_homes = len(np.unique(ids)) < _MAX_DISTINCT_HOME_IDS * len(ids)
        self._features_are_rare = (
            len(np.unique(sales.features)) > _MIN_DISTINCT_FEATURES * n_sales
        )
        n_homes = pd.Series(sales.features).groupby(list(sales.points.T))
        self._shares_point = (
            n_homes.transform("nunique") > MAX_HOMES_AT_A_POINT
        ).to_numpy()

    def is_same_home(
        self, homes: RowKeys, candidates: np.ndarray, at_address: Any = False
    ) -> np.ndarray:
        """Compare each home with the sales whose positions are in ``candidates``.

        ``at_address`` marks the pairs that share the ``home`` of their addresses.
        """
        homes, sales = homes[:, None], self.sales[candidates]
        both_named = (homes.ids != 0) & (sales.ids != 0)
        distances = homes.distance(sales)
        at_spot = distances < SAME_SPOT

        same_id = both_named & (homes.ids == sales.ids)
        alone_at_spot = at_spot & ~self._shares_point[candidates]
        features_suffice = self._features_are_rare | ~(homes.years > sales.years)
        could_be_twin = at_spot | (np.isnan(distances) & features_suffice)
        twin = (homes.features == sales.features) & could_be_twin
        ids_overrule = both_named & self._ids_are_homes
        return same_id | alone_at_spot | ((twin | at_address) & ~ids_overrule)
