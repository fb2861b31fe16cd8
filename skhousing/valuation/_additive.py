"""Log price as the sum of a home's features and its location, fitted in turns."""

from collections.abc import Mapping
from copy import copy

import numpy as np
import pandas as pd

from skhousing._utils.places import read_coordinates
from skhousing._utils.roles import Roles, role_columns
from skhousing._utils.stats import huber_weights, pull_in
from skhousing.gam import GAMRegressor
from skhousing.spatial import NearbySalesEncoder
from skhousing.spatial._neighbours import Neighbours

_ROUNDS = 2
_MAX_LIKENESS_COLUMNS = 12


class AdditiveModel:
    """A robust GAM, plus its residuals kriged from nearby sales."""

    def __init__(
        self, roles: Roles, kinds: Mapping[str, str], directions: Mapping[str, int]
    ) -> None:
        self.roles, self.directions = roles, dict(directions)
        self.features = [name for name in kinds if name not in role_columns(roles)]
        self.factors = [name for name in self.features if kinds[name] == "category"]
        self.nearby: NearbySalesEncoder | None = None

    def fit(
        self,
        table: pd.DataFrame,
        y: np.ndarray,
        weights: np.ndarray,
        n_neighbors: int,
        n_jobs: int | None,
    ) -> Neighbours | None:
        """Fit both parts, and return the neighbours of the training rows."""
        X = self._gam_input(table)
        self.gam = GAMRegressor(
            categorical_features=self.factors, monotonic_cst=self.directions
        )
        residuals = y - self.gam.fit(X, y, weights).predict(X)
        near, location = None, np.zeros(len(y))
        for turn in range(_ROUNDS):
            robust = huber_weights(residuals - location, weights)
            residuals = y - self.gam.fit(X, y - location, robust).predict(X)
            self.residuals = pull_in(residuals, weights, 3.0)
            if not (self.roles["coordinate_columns"] and n_neighbors):
                break
            if turn == 0:
                sites = self._learn_likeness(table, X)
                self.nearby = NearbySalesEncoder(
                    n_neighbors,
                    likeness_columns=self._likeness,
                    n_jobs=n_jobs,
                    **self.roles,
                )
                near = self.nearby.fit(sites, self.residuals, weights).neighbors(sites)
            location = near.krige(self.residuals)
        return near

    def _gam_input(self, table: pd.DataFrame) -> pd.DataFrame:
        X = table[self.features]
        if columns := self.roles["coordinate_columns"]:
            places = read_coordinates(table, columns, self.roles["coordinate_units"])
            return X.assign(**dict(zip(columns, places.T, strict=True)))
        return X if self.features else X.assign(constant=0.0)

    def _learn_likeness(self, table: pd.DataFrame, X: pd.DataFrame) -> pd.DataFrame:
        """Homes are alike where the columns that matter most are valued alike."""
        self._likeness_gam = copy(self.gam)
        # Neighbours that changed with a constrained column could undo its direction.
        free = [name for name in self.features if name not in self.directions]
        terms = self.gam.predict_terms(X)
        importance = terms[free].std(ddof=0).nlargest(_MAX_LIKENESS_COLUMNS)
        self._likeness = importance.to_dict()
        return self._sites(table, terms)

    def _sites(self, table: pd.DataFrame, terms: pd.DataFrame) -> pd.DataFrame:
        # Rounded, a sale's terms are the same in any batch, so it is recognised.
        alike = {name: terms[name].round(5) for name in self._likeness}
        return table[role_columns(self.roles)].assign(**alike)

    def terms(self, table: pd.DataFrame) -> pd.DataFrame:
        """Return the GAM's term for each feature and coordinate."""
        return self.gam.predict_terms(self._gam_input(table))

    def neighbours(self, table: pd.DataFrame) -> Neighbours | None:
        """Return the sales near each home, if there are places."""
        if self.nearby is None:
            return None
        terms = self._likeness_gam.predict_terms(self._gam_input(table))
        return self.nearby.neighbors(self._sites(table, terms))
