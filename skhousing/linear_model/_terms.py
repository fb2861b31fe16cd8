"""Terms whose columns are named by keys, and their effects."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse

from skhousing._utils.keys import count_distinct, find_keys, mix
from skhousing.linear_model._random_effects import RandomEffectsRegressor
from skhousing.linear_model._row_blocks import join_columns, order_by_place

# A training row's effects come from nine tenths of the sales, and a home's from all.
_N_FOLDS = 10
# With a larger share of distinct rows, a row identical to a sale is that sale.
_MIN_DISTINCT_ROWS = 0.9


@dataclass
class SparseTerm:
    """A block of a sparse design: ``values[i]`` is in ``rows[i]``, under ``keys[i]``.

    Attributes
    ----------
    rows : ndarray of int
        Positions in the table.
    keys : ndarray of uint64
        Hashes that stand for levels, words or the like. Each gets a coefficient.
    values : ndarray
        What the coefficient is multiplied by.
    output : str or None
        The effect that the term is a part of. None marks a control, which is fitted
        but never predicted.
    min_homes : int
        A key that fewer different homes have gets no coefficient.
    block : str or None
        Terms that name the same block share a variance. None gives it its own.
    """

    rows: np.ndarray
    keys: np.ndarray
    values: np.ndarray
    output: str | None = None
    min_homes: int = 1
    block: str | None = None

    @classmethod
    def of(
        cls, keys: np.ndarray, output: str | None = None, min_homes: int = 1
    ) -> Self:
        """Make a term of ones from a key for each row, or a row of keys. 0 is none."""
        return cls.of_pairs(np.nonzero(keys)[0], keys[keys != 0], output, min_homes)

    @classmethod
    def of_pairs(
        cls, rows: ArrayLike, keys: ArrayLike, output: str | None, min_homes: int
    ) -> Self:
        """Make a term of ones from a list of rows, and a key for each entry."""
        rows = np.asarray(rows, dtype=np.int32)
        ones = np.ones(len(rows), dtype=np.float32)
        return cls(rows, np.asarray(keys, dtype=np.uint64), ones, output, min_homes)

    @classmethod
    def of_numbers(
        cls, values: np.ndarray, output: str | None = None, block: str | None = None
    ) -> Self:
        """Make a slope for a number, or for each of some columns of numbers."""
        values = np.nan_to_num(values.reshape(len(values), -1))
        rows, columns = np.nonzero(values)
        keys, cells = columns.astype(np.uint64) + np.uint64(1), values[rows, columns]
        return cls(rows.astype(np.int32), keys, cells, output, block=block)

    def by_level(self, keys: np.ndarray) -> Self:
        """Return the term that lets each effect differ by the rows' ``keys``."""
        return replace(self, keys=mix(self.keys, keys[self.rows]))

    def times(self, values: np.ndarray) -> Self:
        """Return the term that gives each key a slope on the rows' ``values``."""
        return replace(self, values=self.values * values[self.rows])

    def normalized(self, padding: float = 0.0) -> Self:
        """Scale each row to unit length, as if it had ``padding`` more keys."""
        lengths = np.sqrt(np.bincount(self.rows, self.values**2) + padding)
        return replace(self, values=self.values / lengths.astype(np.float32)[self.rows])

    def __add__(self, other: Self) -> Self:
        return replace(
            self,
            rows=np.concatenate([self.rows, other.rows]),
            keys=np.concatenate([self.keys, other.keys]),
            values=np.concatenate([self.values, other.values]),
        )


#: Terms by name. Given one at a time, they need not all be held in memory.
Terms = Mapping[str, SparseTerm] | Iterable[tuple[str, SparseTerm]]


def _items(terms: Terms) -> Iterable[tuple[str, SparseTerm]]:
    return terms.items() if isinstance(terms, Mapping) else terms


class ShrunkenEffects:
    """Named terms, fitted together by a :class:`~skhousing.RandomEffectsRegressor`.

    The terms are summed into their outputs. Each output averages zero over the sales,
    and is zero for a row that has no known key.

    Attributes
    ----------
    model : RandomEffectsRegressor
        The fitted model, whose blocks are named after the terms.
    """

    def fit(
        self, terms: Terms, y: np.ndarray, weights: np.ndarray, homes: np.ndarray
    ) -> Self:
        """Fit the terms.

        Parameters
        ----------
        terms : dict of {str: SparseTerm}, or an iterable of its items
            The terms of the sales.
        y : ndarray of shape (n_samples,)
            The target.
        weights : ndarray of shape (n_samples,)
            A weight of 2 counts a row twice.
        homes : ndarray of uint64
            A key that is equal for the sales of one home.

        Returns
        -------
        self : object
            The fitted effects.
        """
        self._fit(terms, y, weights, homes)
        return self

    def _fit(
        self, terms: Terms, y: np.ndarray, weights: np.ndarray, homes: np.ndarray
    ) -> tuple[sparse.csr_array, np.ndarray, dict[str, str]]:
        """Return the design, the order of its rows, and the terms' outputs."""
        self._keys, self._places, outputs = {}, {}, {}
        parts, blocks, start = [], [], 0
        for name, term in _items(terms):
            counts = count_distinct(
                term.keys * (weights > 0)[term.rows], homes[term.rows]
            )
            keys = self._keys[name] = counts.keys[counts.sums >= term.min_homes]
            self._places[name] = start, (start := start + len(keys))
            blocks.append(np.full(len(keys), term.block or name, dtype=object))
            parts.append(self._matrix(name, term, len(y)))
            if term.output is not None:
                outputs[name] = term.output
        # A column of zeros, so that there is a model even if no key is left.
        blocks.append(np.array([""], dtype=object))
        parts.append(sparse.csr_array((len(y), 1)))
        order = order_by_place(parts)
        design, y, weights = join_columns(parts, order), y[order], weights[order]
        self.model = RandomEffectsRegressor(np.concatenate(blocks))
        self.model.fit(design, y, weights).set_params(blocks=None)  # to save space
        self._means = weights @ design / weights.sum()
        self._sales = np.empty(0, dtype=np.uint64)
        self._held_out: dict[str, np.ndarray] = {}
        return design, order, outputs

    def cross_fit(
        self,
        terms: Terms,
        y: np.ndarray,
        weights: np.ndarray,
        homes: np.ndarray,
        rows: np.ndarray,
    ) -> dict[str, np.ndarray]:
        """Fit the terms, and give each sale the effects learned from other homes.

        Parameters
        ----------
        terms, y, weights
            As for :meth:`fit`.
        homes : ndarray of uint64
            A key that is equal for the sales of one home, or 0 where none is known.
        rows : ndarray of uint64
            A key of each whole row. If they nearly all differ, :meth:`predict` knows a
            sale by its key, and gives it these same effects.

        Returns
        -------
        effects : dict of {str: ndarray}
            Each output, for each sale.
        """
        price_ranks = pd.Series(y).where(weights > 0).groupby(rows).rank(method="dense")
        sales = mix(rows, price_ranks.fillna(0).to_numpy())
        used = np.flatnonzero(weights)
        distinct, first = np.unique(rows[used], return_index=True)
        rows_are_sales = len(distinct) > _MIN_DISTINCT_ROWS * len(
            np.unique(sales[used])
        )
        homes = np.where(homes != 0, homes, rows if rows_are_sales else sales)
        design, order, outputs = self._fit(terms, y, weights, homes)

        folds = (mix(homes, homes) % np.uint64(_N_FOLDS)).astype(int)[order]
        coef = self.model.held_out_coef(design, y[order], folds, weights[order])
        matrices = (
            (name, output, design[:, slice(*self._places[name])])
            for name, output in outputs.items()
        )
        effects = self._sum_terms(matrices, coef, folds)
        for effect in effects.values():
            effect[order] = effect.copy()
        if rows_are_sales:
            self._sales = distinct
            self._held_out = {name: one[used[first]] for name, one in effects.items()}
        return effects

    def predict(self, terms: Terms, rows: np.ndarray) -> dict[str, np.ndarray]:
        """Sum the terms of some rows into their outputs.

        Parameters
        ----------
        terms : dict of {str: SparseTerm}, or an iterable of its items
            Named as in ``fit``. Controls may be left out.
        rows : ndarray of uint64
            A key of each whole row, as for :meth:`cross_fit`.

        Returns
        -------
        effects : dict of {str: ndarray}
            Each output, for each row.
        """
        folds = np.zeros(len(rows), dtype=int)
        matrices = (
            (name, term.output, self._matrix(name, term, len(rows)))
            for name, term in _items(terms)
            if term.output is not None
        )
        effects = self._sum_terms(matrices, self.model.coef_[:, None], folds)
        sales = find_keys(self._sales, rows)
        for name, held_out in self._held_out.items():
            effects[name][sales >= 0] = held_out[sales[sales >= 0]]
        return effects

    def coef(self, name: str, keys: np.ndarray) -> np.ndarray:
        """Return the coefficients of some of a term's keys, or 0 for unknown ones."""
        return self._look_up(self.model.coef_, name, keys)

    def deviations(self, name: str, term: SparseTerm) -> np.ndarray:
        """Return what each entry of a term adds, beyond its key's average."""
        means = self._look_up(self._means, name, term.keys)
        return self.coef(name, term.keys) * (term.values - means)

    def _look_up(self, values: np.ndarray, name: str, keys: np.ndarray) -> np.ndarray:
        own = values[slice(*self._places[name])]
        return np.append(own, 0.0)[find_keys(self._keys[name], keys)]

    def _matrix(self, name: str, term: SparseTerm, n_rows: int) -> sparse.csr_array:
        columns = find_keys(self._keys[name], term.keys).astype(np.int32)
        known = columns >= 0
        cells = term.rows[known].astype(np.int32), columns[known]
        shape = n_rows, len(self._keys[name])
        return sparse.csr_array((term.values[known], cells), shape=shape)

    def _sum_terms(
        self,
        terms: Iterable[tuple[str, str, sparse.csr_array]],
        coef: np.ndarray,
        folds: np.ndarray,
    ) -> dict[str, np.ndarray]:
        """Sum some terms, each a name, an output and a matrix, into their outputs.

        A row's coefficients are in its fold's column of ``coef``.
        """
        sums: dict[str, np.ndarray] = {}
        known: dict[str, np.ndarray] = {}
        for name, output, matrix in terms:
            place, counts = slice(*self._places[name]), np.diff(matrix.indptr)
            rows = np.repeat(np.arange(len(folds)), counts)
            parts = matrix.data * coef[place][matrix.indices, folds[rows]]
            means = self._means[place] @ coef[place]
            effect = np.bincount(rows, parts, len(folds)) - means[folds]
            sums[output] = sums.get(output, 0) + effect
            known[output] = known.get(output, 0) + counts
        return {name: np.where(known[name], sums[name], 0.0) for name in sums}
