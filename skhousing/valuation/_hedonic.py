"""A home's log price once the market is taken out."""

import logging
from collections.abc import Iterator
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, RegressorMixin

from skhousing._utils.frames import RawTableMixin
from skhousing._utils.roles import Roles
from skhousing._utils.stats import robust_scale, weighted_quantile
from skhousing.spatial._neighbours import Neighbours
from skhousing.valuation._additive import AdditiveModel
from skhousing.valuation._booster import contributions, fit_booster
from skhousing.valuation._inputs import Input, TreeInputs, to_matrix

_BLOCK = 50_000
_WILD = 15.0  # deviations of the noise, past which no booster is shown a price


class HedonicModel(RawTableMixin, RegressorMixin, BaseEstimator):
    """Blend two views of log price: additive with boosted corrections, and trees alone.

    The first is smooth and sparing with data. The second owes nothing to its shape.
    """

    def __init__(
        self,
        roles: Roles,
        kinds: dict[str, Any],
        directions: dict[str, int],
        booster: Any,
        additive_share: float,
        n_neighbors: int,
        n_jobs: int | None,
        progress: Any,
    ) -> None:
        self.roles = roles
        self.kinds = kinds
        self.directions = directions
        self.booster = booster
        self.additive_share = additive_share
        self.n_neighbors = n_neighbors
        self.n_jobs = n_jobs
        self.progress = progress

    def fit(self, X: pd.DataFrame, y: np.ndarray, sample_weight: np.ndarray) -> Self:
        """Fit on rows of positive weight."""
        self.progress("Fitting features and location")
        self.additive_ = AdditiveModel(self.roles, self.kinds, self.directions)
        near = self.additive_.fit(X, y, sample_weight, self.n_neighbors, self.n_jobs)
        terms = self.additive_.terms(X)
        self.inputs_ = TreeInputs(
            self.additive_, self.kinds, X, terms, y, sample_weight
        )
        smooth = self._smooth(terms, near)
        self.centre_ = float(weighted_quantile(y, sample_weight, 0.5))
        self.noise_ = max(robust_scale(y - smooth, sample_weight), 0.1 * y.std(), 1e-6)
        self.boosters_ = []
        if self.booster is not False:
            self.progress("Boosting")
            inputs = self.inputs_.build(X, terms, near)
            matrix, directions = to_matrix(inputs), [one.direction for one in inputs]
            del inputs, near, terms
            y = y.clip(smooth - _WILD * self.noise_, smooth + _WILD * self.noise_)
            for start in (smooth, self.centre_):
                target = (y - start) / self.noise_
                self.boosters_.append(
                    fit_booster(self.booster, matrix, target, sample_weight, directions)
                )
        return self

    def _smooth(self, terms: pd.DataFrame, near: Neighbours | None) -> np.ndarray:
        total = np.full(len(terms), self.additive_.gam.intercept_)
        for column in terms.to_numpy().T:
            total += column
        return total if near is None else total + near.krige(self.additive_.residuals)

    def _blocks(
        self, X: pd.DataFrame
    ) -> Iterator[tuple[pd.DataFrame, Neighbours | None, list[Input]]]:
        for start in range(0, len(X), _BLOCK):
            table = X.iloc[start : start + _BLOCK].reset_index(drop=True)
            terms, near = self.additive_.terms(table), self.additive_.neighbours(table)
            yield terms, near, self.inputs_.build(table, terms, near)

    def views(self, X: pd.DataFrame) -> np.ndarray:
        """Return the additive model's log price, its corrected one, and the trees'."""
        parts = []
        for terms, near, inputs in self._blocks(X):
            smooth, matrix = self._smooth(terms, near), to_matrix(inputs)
            views = [smooth, smooth, smooth]
            if self.boosters_:
                steps = [
                    self.noise_ * b.predict(matrix).astype(float)
                    for b in self.boosters_
                ]
                views[1:] = smooth + steps[0], self.centre_ + steps[1]
            parts.append(np.column_stack(views))
        return np.vstack(parts)

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        """Predict log prices."""
        _, corrected, trees = self.views(X).T
        return self.additive_share * corrected + (1 - self.additive_share) * trees
