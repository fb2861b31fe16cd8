"""The nested areas that a table's addresses name."""

from dataclasses import dataclass
from functools import reduce

import numpy as np
import pandas as pd

from skhousing._utils.keys import KeyedValues, count_distinct, find_keys, mix, within
from skhousing._utils.memo import parse_once
from skhousing.schema._address_fields import (
    Area,
    CodeField,
    Field,
    Reading,
    choose_field,
)
from skhousing.schema._directory import Spellings, UsualAreas
from skhousing.schema._identity import MAX_HOMES_AT_A_POINT, hash_features
from skhousing.schema._schema import Schema

# The broader areas cut a true area into fewer pieces than this, on average.
_MAX_PIECES = 2


@dataclass
class Addresses:
    """Some rows' addresses, as keys: hashes that are equal for the same place.

    A key is 0 where the address does not say.

    Attributes
    ----------
    areas : dict of {str: Area}
        Each way in which a column divides the map, from the broadest. Each has the
        rows' ``keys``, and their ``labels[codes]``.
    path : ndarray of shape (n_rows, n_areas)
        The key of each area within those before it.
    words : dict of {str: ndarray of shape (n_rows, n_words)}
        The keys of the words in each column that has several.
    street, building : ndarray
        The keys of the street or estate, and of the house number in it.
    number : ndarray
        The house number, or NaN.
    home : ndarray
        The key of the whole address, if it has a number. Where different homes were
        sold at one address, their features are a part of it.
    cells : dict of {str: ndarray}
        The columns that name areas, spelled as the sales spell them. A blank is filled
        in where the rest of the address tells it.
    """

    areas: dict[str, Area]
    path: np.ndarray
    words: dict[str, np.ndarray]
    street: np.ndarray
    building: np.ndarray
    number: np.ndarray
    home: np.ndarray
    cells: dict[str, np.ndarray]


class Gazetteer:
    """Learn from some sales how their addresses nest, and locate others among them.

    It needs no prices and no map, and has no rules for one country.

    Parameters
    ----------
    schema : Schema
        Names the ``address_columns``. With none, every key is 0.
    like : Gazetteer, default=None
        A fitted one, whose way of reading each column is taken in place of learning it.

    Examples
    --------
    >>> import pandas as pd
    >>> from skhousing.schema import Gazetteer, infer_schema
    >>> sales = pd.DataFrame({"address": ["1 Oak Road, Bray", "7 Elm Road, Bray"]})
    >>> gazetteer = Gazetteer(infer_schema(sales))
    >>> streets = gazetteer.fit_locate(sales).street
    >>> gazetteer.locate(pd.DataFrame({"address": ["BRAY OAK RD 9"]})).street == streets
    array([ True, False])
    """

    def __init__(self, schema: Schema, like: "Gazetteer | None" = None) -> None:
        self.schema = schema
        self._given: dict[str, Field] = {} if like is None else like._fields

    def fit_locate(
        self, table: pd.DataFrame, weights: np.ndarray | None = None
    ) -> Addresses:
        """Learn from the sales, and read their addresses.

        Parameters
        ----------
        table : pandas.DataFrame
            The sales, from :meth:`Schema.read`.
        weights : ndarray of shape (n_samples,), default=None
            What each sale counts for.

        Returns
        -------
        addresses : Addresses
            As from :meth:`locate`.
        """
        weights = np.ones(len(table)) if weights is None else weights
        if not weights.all():
            self.fit_locate(table[weights > 0], weights[weights > 0])
            return self.locate(table)
        columns = sorted(self.schema.with_role("address"), key=str.casefold)
        self._fields: dict[str, Field] = {
            name: self._given.get(name) or parse_once(choose_field, table[name])
            for name in columns
        }
        readings = {name: self._read(name, table[name]) for name in columns}
        numbered = {n: r.numbered_share for n, r in readings.items() if r.has_numbers}
        # The house number is in the column that most often has one.
        self._house = max(numbered, key=numbered.__getitem__, default="")
        self._learn_directory(table, readings, weights)
        cells = self._read_areas(table, readings)
        self._areas = _nest(_name_areas(readings))

        self._shared = np.empty(0, dtype=np.uint64)
        sales = self._assemble(table, readings, cells)
        if sales.home.any():
            homes = count_distinct(sales.home, hash_features(table, self.schema))
            self._shared = homes.keys[homes.sums > MAX_HOMES_AT_A_POINT]
            sales = self._assemble(table, readings, cells)

        self._sizes = [KeyedValues(keys, weights) for keys in sales.path.T]
        self._at_door = KeyedValues(_doors(sales), weights)
        self._order = np.sort(_sort_keys(sales)) if self._areas else np.empty(0, "S1")
        coordinates = self.schema.coordinates(table)
        placed = ~np.isnan(coordinates[:, 0])
        self._centres = [
            [
                KeyedValues(keys[placed], (weights * values)[placed])
                for values in (*coordinates.T, 1.0)
            ]
            for keys in (*sales.path.T, sales.building)
            if self._areas and placed.any()
        ]
        return sales

    def _read(self, name: str, column: pd.Series) -> Reading:
        return parse_once(self._fields[name].read, column)

    def _learn_directory(
        self, table: pd.DataFrame, readings: dict[str, Reading], weights: np.ndarray
    ) -> None:
        self._directory = {}
        for name, reading in readings.items():
            if reading.areas and not reading.has_numbers:
                is_code = isinstance(self._fields[name], CodeField)
                spellings = Spellings(table[name], weights, is_code)
                prefixes = list(reading.areas.values())[-2::-1] if is_code else []
                others = _name_areas({n: r for n, r in readings.items() if n != name})
                cells = spellings.respell(table[name])
                usual = UsualAreas(cells, prefixes, others, weights)
                self._directory[name] = spellings, usual

    def _read_areas(
        self, table: pd.DataFrame, readings: dict[str, Reading], fill: bool = True
    ) -> dict[str, np.ndarray]:
        """Add the columns of areas to the others' readings, and return their cells."""
        cells = {}
        for name, (spellings, _) in self._directory.items():
            cells[name] = spellings.respell(table[name])
            readings[name] = self._read(name, pd.Series(cells[name], name=name))
        if not fill:
            return cells
        areas = _name_areas(readings)
        for name, (_, usual) in self._directory.items():
            if ((filled := usual.fill(cells[name], areas)) != cells[name]).any():
                cells[name] = filled
                readings[name] = self._read(name, pd.Series(filled, name=name))
        return cells

    def locate(self, table: pd.DataFrame, fill: bool = True) -> Addresses:
        """Read the addresses of some rows.

        Parameters
        ----------
        table : pandas.DataFrame
            From :meth:`Schema.read`.
        fill : bool, default=True
            Whether a blank area becomes the usual one for the rest of its address.

        Returns
        -------
        addresses : Addresses
            Their keys, whether or not any sale was there.
        """
        readings = {
            n: Reading() if n in self._directory else self._read(n, table[n])
            for n in self._fields
        }
        cells = self._read_areas(table, readings, fill)
        return self._assemble(table, readings, cells)

    def _assemble(
        self,
        table: pd.DataFrame,
        readings: dict[str, Reading],
        cells: dict[str, np.ndarray],
    ) -> Addresses:
        nothing = np.zeros(len(table), dtype=np.uint64)
        found = _name_areas(readings)
        areas = {name: found[name] for name in self._areas}
        path, inner = np.zeros((len(table), len(areas)), dtype=np.uint64), nothing
        for depth, area in enumerate(areas.values()):
            path[:, depth] = inner = _narrow(inner, area.keys)

        parts = readings.values()
        street = inner
        if any(one.has_names for one in parts):
            street = reduce(_narrow, (key for one in parts for key in one.street))
        number, house = np.full(len(table), np.nan), nothing
        if (own := readings.get(self._house)) and own.number is not None:
            number, house = own.number, own.numbers[0]
        home = reduce(_narrow, (key for one in parts for key in one.numbers), inner)
        home = home * (within(street, house) != 0)
        if (shared := find_keys(self._shared, home) >= 0).any():
            home = np.where(shared, mix(home, hash_features(table, self.schema)), home)
        words = {n: one.words for n, one in readings.items() if one.words is not None}
        return Addresses(
            areas, path, words, street, within(street, house), number, home, cells
        )

    def count_sales(self, addresses: Addresses) -> np.ndarray:
        """Count the sales in each area of each row's ``path``."""
        counts = [sizes[addresses.path[:, i]] for i, sizes in enumerate(self._sizes)]
        return np.array(counts).T.reshape(addresses.path.shape)

    def count_neighbors(self, addresses: Addresses) -> np.ndarray:
        """Do as :meth:`count_sales` does, but without the sales at the same number."""
        return self.count_sales(addresses) - self._at_door[_doors(addresses)][:, None]

    def positions(self, addresses: Addresses) -> np.ndarray:
        """Put rows on a line along which each area's sales are together, by number.

        The sales are 1 apart. A row that is in no known area has NaN.
        """
        keys = _sort_keys(addresses)
        ends = (np.searchsorted(self._order, keys, side) for side in ("left", "right"))
        known = self.count_sales(addresses).any(axis=1)
        return np.where(known, (next(ends) + next(ends) - 1) / 2, np.nan)

    def standardize(self, table: pd.DataFrame, addresses: Addresses) -> pd.DataFrame:
        """Put the addresses' ``cells`` in a table, and fill in blank coordinates.

        These get the centre of the sales in the finest area that is known.
        """
        table = table.assign(**addresses.cells) if addresses.cells else table
        coordinates = self.schema.coordinates(table)
        blank = np.isnan(coordinates[:, 0])
        if not (self._centres and blank.any()):
            return table
        areas = (*addresses.path.T, addresses.building)
        for keys, (north, east, count) in zip(areas, self._centres, strict=True):
            rows = blank & (count[keys] > 0)
            sums = np.column_stack([north[keys[rows]], east[keys[rows]]])
            coordinates[rows] = sums / count[keys[rows]][:, None]
        columns = self.schema.with_role("north", "east")
        return table.assign(**dict(zip(columns, coordinates.T, strict=True)))


def _name_areas(readings: dict[str, Reading]) -> dict[str, Area]:
    return {
        column + suffix: area
        for column, reading in readings.items()
        for suffix, area in reading.areas.items()
    }


def _nest(areas: dict[str, Area]) -> list[str]:
    """List the areas from the broadest, without those that cut across the others."""
    counts = {name: len(set(area.labels) - {""}) for name, area in areas.items()}
    nested: list[str] = []
    outer = np.zeros(1, dtype=np.uint64)
    for name in sorted((n for n in areas if counts[n] > 1), key=counts.__getitem__):
        inner = _narrow(outer, areas[name].keys)
        # "Road" is found in every town, and so is no area.
        if (
            not areas[name].is_partial
            or len(pd.unique(inner)) < _MAX_PIECES * counts[name]
        ):
            nested.append(name)
            outer = inner
    return nested


def _narrow(outer: np.ndarray, inner: np.ndarray) -> np.ndarray:
    """Return the key of an area within another, or the outer one if it is blank."""
    return np.where(inner != 0, mix(outer, inner), outer)


def _doors(addresses: Addresses) -> np.ndarray:
    """Return the key of the finest area together with the house number."""
    finest = addresses.path[:, -1:].sum(axis=1)
    return within(finest, 1 + np.nan_to_num(addresses.number))


def _sort_keys(addresses: Addresses) -> np.ndarray:
    """Return bytes that sort as the path and then the house number do."""
    numbers = np.nan_to_num(addresses.number).astype(np.uint64)
    columns = np.column_stack([addresses.path, numbers]).astype(">u4", order="C")
    return columns.view(f"S{columns.itemsize * columns.shape[1]}").ravel()
