"""Log price as the sum of a home's features and its location, fitted in turns."""

from collections.abc import Mapping
from copy import copy

import numpy as np
import pandas as pd

from skhousing._utils.places import read_coordinates
from skhousing._utils.roles import Roles, role_columns
from skhousing._utils.stats import pull_in
from skhousing.gam import GAMRegressor
from skhousing.gam._robust import robust_weights, starting_weights
from skhousing.spatial import NearbySalesEncoder
from skhousing.spatial._neighbours import Neighbours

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
        self.gam.fit(X, y, starting_weights(self.gam, X, y, weights))
        residuals = y - self.gam.predict(X)
        near, location = None, np.zeros(len(y))
        if self.roles["coordinate_columns"] and n_neighbors:
            self._learn_likeness(X)
            self.nearby = NearbySalesEncoder(
                n_neighbors,
                likeness_columns=self._likeness,
                n_jobs=n_jobs,
                **self.roles,
            )
            sites, calm = self._sites(table), pull_in(residuals, weights, 3.0)
            near = self.nearby.fit(sites, calm, weights).neighbors(sites)
            location = near.krige(calm)
        self.gam.fit(X, y - location, robust_weights(residuals - location, weights))
        self.residuals = pull_in(y - self.gam.predict(X), weights, 3.0)
        return near

    def _gam_input(self, table: pd.DataFrame) -> pd.DataFrame:
        X = table[self.features]
        if columns := self.roles["coordinate_columns"]:
            places = read_coordinates(table, columns, self.roles["coordinate_units"])
            return X.assign(**dict(zip(columns, places.T, strict=True)))
        return X if self.features else X.assign(constant=0.0)

    def _learn_likeness(self, X: pd.DataFrame) -> None:
        """Homes are alike where the columns that matter most are valued alike."""
        self._likeness_gam = copy(self.gam)
        # Neighbours that changed with a constrained column could undo its direction.
        free = [name for name in self.features if name not in self.directions]
        spreads = {
            name: term.std() for name, term in self.gam._terms_of(X[free]).items()
        }
        importance = pd.Series(spreads, dtype=float).nlargest(_MAX_LIKENESS_COLUMNS)
        self._likeness = importance.to_dict()

    def _sites(self, table: pd.DataFrame) -> pd.DataFrame:
        terms = self._likeness_gam._terms_of(table[list(self._likeness)])
        # Rounded, a sale's terms are the same in any batch, so it is recognised.
        alike = {name: term.round(5) for name, term in terms.items()}
        own = {name: table[name].array for name in role_columns(self.roles)}
        return pd.DataFrame(own | alike, copy=False)

    def terms(self, table: pd.DataFrame) -> pd.DataFrame:
        """Return the GAM's term for each feature and coordinate."""
        return pd.DataFrame(self.gam._terms_of(self._gam_input(table)))

    def neighbours(self, table: pd.DataFrame) -> Neighbours | None:
        """Return the sales near each home, if there are places."""
        return self.nearby and self.nearby.neighbors(self._sites(table))
