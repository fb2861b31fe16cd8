"""A home's log price once the market is taken out."""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, RegressorMixin

from skhousing._utils.frames import RawTableMixin
from skhousing._utils.roles import Roles, role_columns
from skhousing._utils.stats import robust_scale, weighted_quantile
from skhousing.spatial._neighbours import Neighbours
from skhousing.valuation._additive import AdditiveModel
from skhousing.valuation._booster import contributions, fit_booster
from skhousing.valuation._inputs import Input, TreeInputs, to_matrix

Block = tuple[pd.DataFrame, Neighbours | None, list[Input]]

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

    def _blocks(self, X: pd.DataFrame) -> Iterator[Block]:
        for start in range(0, len(X), _BLOCK):
            table = X.iloc[start : start + _BLOCK].reset_index(drop=True)
            terms, near = self.additive_.terms(table), self.additive_.neighbours(table)
            yield terms, near, self.inputs_.build(table, terms, near)

    def assess(self, X: pd.DataFrame) -> pd.DataFrame:
        """Return ``log_price``, and signs of doubt that grow with the likely error."""
        parts = []
        for terms, near, inputs in self._blocks(X):
            smooth = corrected = trees = self._smooth(terms, near)
            if self.boosters_:
                matrix = to_matrix(inputs)
                steps = [b.predict(matrix).astype(float) for b in self.boosters_]
                corrected = smooth + self.noise_ * steps[0]
                trees = self.centre_ + self.noise_ * steps[1]
            share = self.additive_share
            found = {
                "log_price": share * corrected + (1 - share) * trees,
                "correction": np.abs(corrected - smooth),
                "disagreement": np.abs(corrected - trees),
            }
            if near is not None:
                found["unexplained"] = near.variances
                found["scatter"] = near.spread(self.additive_.residuals)
            parts.append(pd.DataFrame(found))
        return pd.concat(parts, ignore_index=True)

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        """Predict log prices."""
        return self.assess(X)["log_price"].to_numpy()

    def explain(self, X: pd.DataFrame) -> tuple[np.ndarray, pd.DataFrame]:
        """Split log prices into a baseline and a part for each column.

        Location is credited to the first coordinate column.
        """
        baselines, parts = zip(*map(self._explain, self._blocks(X)), strict=True)
        return np.concatenate(baselines), pd.concat(parts, ignore_index=True)

    def _explain(self, block: Block) -> tuple[np.ndarray, pd.DataFrame]:
        terms, near, inputs = block
        share = self.additive_share if self.boosters_ else 1.0
        baseline = share * self.additive_.gam.intercept_ + (1 - share) * self.centre_
        names = [*self.additive_.features, *role_columns(self.roles)]
        parts = share * terms.reindex(columns=names, fill_value=0.0)
        if near is not None:
            place = self.inputs_.place
            parts[place] += share * near.krige(self.additive_.residuals).astype(float)
        if not self.boosters_:
            return np.full(len(terms), baseline), parts

        matrix = to_matrix(inputs)
        corrections, trees = (contributions(one, matrix) for one in self.boosters_)
        values = self.noise_ * (share * corrections + (1 - share) * trees)
        self.inputs_.credit(parts, inputs, values[:, :-1], terms)
        return baseline + values[:, -1], parts
