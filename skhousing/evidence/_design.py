"""A home's facts and place as numbers, in blocks that are each known or not."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse

from skhousing._utils.columns import to_floats
from skhousing._utils.keys import find_keys, hash_text
from skhousing._utils.memo import parse_each_once
from skhousing._utils.search import PointSearch
from skhousing.evidence._bases import GroupSums, NumberBasis, TextBasis
from skhousing.schema import Addresses, Schema, last_sale_year, levels, to_words

# The mix of homes that sell may turn at these ages, in years. It is flat from today on.
_AGE_BENDS = np.array([1.0, 2.0, 4.0, np.inf])
_MAX_DUMMIES = 100  # a category with more levels is described as an area is
_MAX_COLUMNS = 100  # in a wider table, those that tell least get no block
# The places' averages are of log price, of what the facts leave of it, and of this many
# of the facts that tell most.
_N_AVERAGED = 6
_N_NEAREST = (4, 12, 40)  # next door, the street and the district
# Averages of log price vary less than dummies do, and so would be shrunk more.
_AVERAGE_SCALE = 4.0
_PENALTY, _PENALTY_PER_CROWDING = 3.0, 30.0


@dataclass
class Rows:
    """Sales or homes, with where each is.

    ``areas`` are from :func:`areas_of`, and ``homes`` are the keys of whole addresses.
    ``own`` is the position of each row among the sales, or -1 if it is none of them.
    """

    table: pd.DataFrame
    areas: dict[str, np.ndarray]
    homes: np.ndarray
    points: np.ndarray
    own: np.ndarray


@dataclass
class Block:
    """Some columns of the design, and the column of the table that they stand for.

    ``area`` names the division of the address that they average over, if any.
    """

    column: str
    place: slice
    area: str | None = None
    is_number: bool = False


def ridge_penalty(n_columns: int, n_sales: float) -> float:
    """Return a penalty, in sales, that grows as the columns crowd the rows."""
    return _PENALTY + _PENALTY_PER_CROWDING * n_columns / n_sales


def fit_ridge(matrix: np.ndarray, y: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return the coefficients of centred columns, for a centred target."""
    weighted = matrix * weights[:, None].astype(matrix.dtype)
    gram = (weighted.T @ matrix).astype(float)
    gram[np.diag_indices_from(gram)] += ridge_penalty(len(gram), weights.sum())
    return np.linalg.solve(gram, y @ weighted)


def areas_of(table: pd.DataFrame, addresses: Addresses) -> dict[str, np.ndarray]:
    """Return the keys of each division of the address, from the broadest."""
    if not addresses.areas:
        return {}
    keys = {name: area.keys for name, area in addresses.areas.items()}
    keys["(street)"] = addresses.street
    # A whole line tells its building, whichever other parts of the address are blank.
    for name in [name for name in addresses.words if name not in addresses.cells]:
        codes, lines = levels.factorize(table[name])
        written = hash_text(parse_each_once(to_words, lines))[codes]
        keys[f"({name})"] = written * ~levels.is_empty(table[name])
    return keys | {"(building)": addresses.building}


class FactDesign:
    """Describe rows by their own facts, and by the average sale around them.

    No sale is among its own neighbours. A ``constrained`` column has one rising basis.
    ``matrix`` is the design of the sales, centred.
    """

    def __init__(
        self,
        sales: Rows,
        schema: Schema,
        y: np.ndarray,
        weights: np.ndarray,
        constrained: Collection[str],
    ) -> None:
        self.schema, self.weights = schema, weights
        own = self._learn_facts(sales.table, y, constrained)
        values = self._values_to_average(own, y)
        self._wide_sums = {
            name: GroupSums(levels.hash_levels(sales.table[name]), values, weights)
            for name in self._wide
        }
        self._area_sums = {
            name: GroupSums(keys, values, weights) for name, keys in sales.areas.items()
        }
        self._values, self.search = values, None
        self.placed = np.flatnonzero(~np.isnan(sales.points[:, 0]))
        if len(self.placed):
            self.search = PointSearch(sales.points[self.placed])

        parts = self._parts(sales, own)
        self.blocks, start = [], 0
        for (column, area), part in parts.items():
            place = slice(start, start := start + part.shape[1])
            self.blocks.append(Block(column, place, area, column in self._numbers))
        self.matrix = _stack(parts.values(), len(y))
        self.means = (weights @ self.matrix / weights.sum()).astype(np.float32)
        self.matrix -= self.means

    def _learn_facts(
        self, table: pd.DataFrame, y: np.ndarray, constrained: Collection[str]
    ) -> dict[str, np.ndarray]:
        """Choose each column's basis, and return those of the sales."""
        schema, weights = self.schema, self.weights
        self._numbers: dict[str, NumberBasis] = {}
        self._levels: dict[str, np.ndarray] = {}
        self._wide: list[str] = []
        features = set(schema.with_role("feature"))
        for name in [n for n in schema.features if n in features]:
            if (kind := schema.columns[name].kind) != "category":
                values = to_floats(table[name], kind)
                bends = name not in constrained
                self._numbers[name] = NumberBasis(values, weights, bends)
            elif len(known := levels.learn_levels(table[name])) <= _MAX_DUMMIES:
                self._levels[name] = known
            else:
                self._wide.append(name)
        years = schema.years(table)
        self._last_year, self._oldest = last_sale_year(years), pd.Series(years).min()

        own = self._facts(table)
        self._texts = {}
        if schema.text_columns:
            targets = [y, y - self._fitted(_stack(own.values(), len(y)), y)]
            for name in schema.text_columns:
                self._texts[name] = TextBasis(table[name])
                own[name] = self._texts[name].fit(table, schema, targets, weights)
        return own

    def _fitted(self, matrix: np.ndarray, y: np.ndarray) -> np.ndarray:
        centred = matrix - np.average(matrix, axis=0, weights=self.weights)
        return centred @ fit_ridge(centred, y, self.weights)

    def _facts(self, table: pd.DataFrame) -> dict[str, np.ndarray]:
        schema = self.schema
        parts = {
            name: basis(to_floats(table[name], schema.columns[name].kind))
            for name, basis in self._numbers.items()
        }
        for name, known in self._levels.items():
            codes = levels.encode_levels(table[name], known)
            parts[name] = codes[:, None] == np.arange(len(known))
        for name in schema.date_columns[:1]:
            ages = np.nan_to_num(
                self._last_year - schema.years(table).clip(self._oldest)
            )
            parts[name] = ages[:, None].clip(0, _AGE_BENDS)
        return parts

    def _values_to_average(
        self, own: dict[str, np.ndarray], y: np.ndarray
    ) -> np.ndarray:
        """Return the values that describe a place, and drop facts that tell little."""
        scores = {name: self._fitted(part, y) for name, part in own.items()}
        ranked = sorted(scores, key=lambda name: -scores[name].std())
        for name in ranked[_MAX_COLUMNS:]:
            if name in self._numbers or name in self._levels:
                self._numbers.pop(name, None)
                self._levels.pop(name, None)
                del own[name]
        residuals = y - self._fitted(_stack(own.values(), len(y)), y)
        main = [scores[name] for name in ranked[:_N_AVERAGED]]
        return _AVERAGE_SCALE * np.column_stack([y, residuals, *main])

    def _parts(
        self, rows: Rows, facts: dict[str, np.ndarray]
    ) -> dict[tuple[str, str | None], np.ndarray]:
        parts: dict[tuple[str, str | None], np.ndarray]
        parts = {(name, None): part for name, part in facts.items()}
        for name, sums in self._wide_sums.items():
            keys = levels.hash_levels(rows.table[name])
            parts[name, None] = sums.average(keys, rows.own, 0.0)
        wider: np.ndarray | float = 0.0
        for area, keys in rows.areas.items():
            wider = self._area_sums[area].average(keys, rows.own, wider)
            parts[self.schema.with_role("address")[0], area] = wider
        if self.search is not None:
            parts[self.schema.with_role("north")[0], None] = self._nearby(rows)
        return parts

    def _nearby(self, rows: Rows) -> np.ndarray:
        """Average the nearest sales at each of a few scales."""
        assert self.search is not None
        distances, found = self.search.nearest(rows.points, _N_NEAREST[-1] + 1)
        found = self.placed[found]
        usable = (found != rows.own[:, None]) & ~np.isnan(distances)
        ranks, averages = np.cumsum(usable, axis=1), []
        for count in _N_NEAREST:
            weights = self.weights[found] * (usable & (ranks <= count))
            starts = np.arange(0, found.size + 1, found.shape[1])
            shape = len(found), len(self._values)
            chosen = sparse.csr_array((weights.ravel(), found.ravel(), starts), shape)
            averages.append(chosen @ self._values / (weights.sum(axis=1)[:, None] + 1))
        return np.hstack(averages)

    def has_sales(self, area: str, keys: np.ndarray) -> np.ndarray:
        """Mark the keys of some division of the address that had any sale."""
        return (keys != 0) & (find_keys(self._area_sums[area].keys, keys) >= 0)

    def transform(self, homes: Rows) -> np.ndarray:
        """Return the design of some homes, centred as that of the sales."""
        texts = {name: basis(homes.table) for name, basis in self._texts.items()}
        parts = self._parts(homes, self._facts(homes.table) | texts)
        return _stack(parts.values(), len(homes.own)) - self.means


def _stack(parts: Collection[np.ndarray], n_rows: int) -> np.ndarray:
    return np.hstack([np.empty((n_rows, 0)), *parts], dtype=np.float32)
