"""A number, a text or a group of sales, as a few columns of a regression."""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import ndtri

from skhousing._utils.keys import find_keys
from skhousing._utils.stats import weighted_quantile
from skhousing.linear_model import ShrunkenEffects
from skhousing.preprocessing import TextTerms
from skhousing.schema import RowKeys, Schema, hash_ids

# The quantiles by which a number becomes a normal score.
_SHARES = np.array([0.001, *np.linspace(0.025, 0.975, 39), 0.999])
_BENDS = np.array([-1.5, -0.5, 0.5, 1.5])  # normal scores at which its curve may turn
_PRIOR_SALES = 2.0  # of the wider area, added to each area's own


class NumberBasis:
    """A number's normal score, with bends, and whether it is blank."""

    def __init__(self, values: np.ndarray, weights: np.ndarray, bends: bool) -> None:
        known = ~np.isnan(values)
        quantiles = np.zeros(len(_SHARES))
        if known.any():
            quantiles = weighted_quantile(values[known], weights[known], _SHARES)
            # A rare value, such as a waterfront, must not be clipped to the usual one.
            if quantiles[0] == quantiles[-1]:
                quantiles[[0, -1]] = values[known].min(), values[known].max()
        self.knots, ties = np.unique(quantiles, return_inverse=True)
        self.scores = np.bincount(ties, ndtri(_SHARES)) / np.bincount(ties)
        self.bends = _BENDS if bends and len(self.knots) > 2 else _BENDS[:0]
        self.has_blanks = bends and not known.all()

    def __call__(self, values: np.ndarray) -> np.ndarray:
        """Return the basis. Its first column is the score."""
        blank = np.isnan(values)
        scores = np.where(blank, 0, np.interp(values, self.knots, self.scores))
        hats = (1 - np.abs(scores[:, None] - self.bends)).clip(min=0)
        return np.column_stack([scores, hats, *[blank] * self.has_blanks])


class GroupSums:
    """The weighted sums of some values of the sales, in each of their groups."""

    def __init__(
        self, keys: np.ndarray, values: np.ndarray, weights: np.ndarray
    ) -> None:
        self.keys, self.groups = np.unique(keys, return_inverse=True)
        self.values, self.weights = values, weights
        members = sparse.csr_array((weights, (self.groups, np.arange(len(keys)))))
        self.sums, self.counts = members @ values, members.sum(axis=1)

    def average(
        self, keys: np.ndarray, own: np.ndarray, prior: np.ndarray | float
    ) -> np.ndarray:
        """Average each row's group without its ``own`` sale, shrunk to a prior."""
        groups = np.where(keys != 0, find_keys(self.keys, keys), -1)
        seen = groups >= 0
        itself = self.weights[own] * ((own >= 0) & (self.groups[own] == groups))
        sums = self.sums[groups] * seen[:, None] - itself[:, None] * self.values[own]
        counts = self.counts[groups] * seen - itself
        return (sums + _PRIOR_SALES * prior) / (counts + _PRIOR_SALES)[:, None]


class TextBasis:
    """What a text's words say of each of some targets, and the quantities in it."""

    def __init__(self, column: pd.Series) -> None:
        self.text = TextTerms(column, "effect")

    def fit(
        self,
        sales: pd.DataFrame,
        schema: Schema,
        targets: list[np.ndarray],
        weights: np.ndarray,
    ) -> np.ndarray:
        """Learn the effects, and return the sales' basis, from other homes."""
        self.schema, self.models = schema, [ShrunkenEffects() for _ in targets]
        terms, quantities = self.text.read(sales)
        keys = hash_ids(sales, schema), RowKeys.of(sales, schema).rows
        columns = [
            model.cross_fit(terms, target, weights, *keys)["effect"]
            for model, target in zip(self.models, targets, strict=True)
        ]
        columns += quantities.values()
        self.bases = [NumberBasis(column, weights, bends=True) for column in columns]
        return self._expand(columns)

    def __call__(self, table: pd.DataFrame) -> np.ndarray:
        """Return the basis of some homes."""
        terms, quantities = self.text.read(table)
        rows = RowKeys.of(table, self.schema).rows
        effects = [model.predict(terms, rows)["effect"] for model in self.models]
        return self._expand([*effects, *quantities.values()])

    def _expand(self, columns: list[np.ndarray]) -> np.ndarray:
        pairs = zip(self.bases, columns, strict=True)
        return np.hstack([basis(column) for basis, column in pairs])
