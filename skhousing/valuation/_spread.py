"""How large a valuation's error is likely to be, learned from held-out errors."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning

from skhousing._utils.frames import TableLike
from skhousing._utils.search import PointSearch
from skhousing.gam import GAMRegressor
from skhousing.market import MarketIndexRegressor
from skhousing.valuation._regressor import HousePriceRegressor

_MIN_ERRORS = 100  # to learn from; with fewer, only the rules below apply
_N_NEAREST = 25
_N_FOLDS = 4
# Held-out sales cannot show what happens beyond them, so these are set by rule.
_LOCAL_DRIFT = 0.03  # a year, of a district against its market's index
_MARKET_DRIFT = 0.07  # a year, for a model without an index
_BEYOND_SIZES = 0.5
_BEYOND_PLACES = 0.3
_RULED = ["ahead", "outside", "far", "market"]


@dataclass
class Assessment:
    """Predictions, with a table of signs that each grow with the likely error."""

    prices: np.ndarray
    signs: pd.DataFrame


def assess(model: Any, X: TableLike) -> Assessment:
    """Predict, and collect what the model knows of its own doubts."""
    if isinstance(model, HousePriceRegressor):
        homes = model._homes(X)
        features, level, error = model.market_._split(homes)
        signs = model._hedonic.assess(features).assign(market=error)
        return Assessment(
            np.exp(signs.pop("log_price").to_numpy()) * np.exp(level), signs
        )
    prices = np.ravel(model.predict(X)).astype(float)
    signs = pd.DataFrame(index=range(len(prices)))
    if isinstance(model, MarketIndexRegressor):
        signs["market"] = model._split(X)[2]
    return Assessment(prices, signs)


class Spread:
    """A GAM of the absolute error, widened by rule beyond what sales can show."""

    def fit_predict(
        self,
        signs: pd.DataFrame,
        points: np.ndarray,
        errors: np.ndarray,
        weights: np.ndarray,
    ) -> np.ndarray:
        """Fit, and return each row's spread as learned from the other rows."""
        sizes = np.abs(errors)
        self.typical = max(float(np.average(sizes, weights=weights)), 1e-9)
        self.sizes = (sizes / self.typical).clip(0.05, 6)
        self.gam, self.search = None, None
        learned = np.ones(len(errors))
        if len(errors) < _MIN_ERRORS:
            return self._widen(learned, signs)

        X = signs.drop(columns=_RULED, errors="ignore")
        self.placed = np.flatnonzero(~np.isnan(points[:, 0]))
        if len(self.placed) > _N_NEAREST:
            self.search = PointSearch(points[self.placed])
            X["local"] = self._local(points, np.arange(len(X)))
        folds = np.arange(len(X)) % _N_FOLDS
        for fold in range(_N_FOLDS):
            held = folds == fold
            gam = _fit_gam(X[~held], self.sizes[~held], weights[~held])
            learned[held] = gam.predict(X[held])
        self.gam = _fit_gam(X, self.sizes, weights)
        return self._widen(learned, signs)

    def predict(self, signs: pd.DataFrame, points: np.ndarray) -> np.ndarray:
        """Return each row's spread, on log price."""
        if self.gam is None:
            return self._widen(np.ones(len(signs)), signs)
        X = signs.reindex(columns=self.gam.feature_names_in_)
        if self.search is not None:
            X["local"] = self._local(points, np.full(len(X), -1))
        return self._widen(self.gam.predict(X), signs)

    def _local(self, points: np.ndarray, own: np.ndarray) -> np.ndarray:
        """Return the mean size of the errors made nearby, a row's own left out."""
        assert self.search is not None
        chords, found = self.search.nearest(points, _N_NEAREST)
        rows = self.placed[found]
        sizes = np.average(self.sizes[rows], axis=1, weights=rows != own[:, None])
        return np.where(np.isnan(chords[:, 0]), 1, sizes)

    def _widen(self, learned: np.ndarray, signs: pd.DataFrame) -> np.ndarray:
        outside, ahead = signs["outside"].to_numpy(), signs["ahead"].to_numpy()
        far = np.nan_to_num(signs.get("far", 0.0))
        spread = (
            1.25 * self.typical * learned
        )  # a deviation, from a mean absolute error
        spread *= 1 + _BEYOND_SIZES * np.log1p(outside) + _BEYOND_PLACES * np.log1p(far)
        market = np.asarray(signs.get("market", _MARKET_DRIFT * ahead))
        return np.sqrt(spread**2 + market**2 + (_LOCAL_DRIFT * ahead) ** 2)


def _fit_gam(X: pd.DataFrame, sizes: np.ndarray, weights: np.ndarray) -> GAMRegressor:
    gam = GAMRegressor(
        monotonic_cst={name: 1 for name in X if name != "value"},
        n_splines=8,
        distribution="gamma",
        max_iter=15,
        tol=1e-3,
    )
    # Ranges are calibrated on whatever spread comes out, so a rough one is still valid.
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return gam.fit(X, sizes, weights)
