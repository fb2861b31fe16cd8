"""How large a valuation's error is likely to be, learned from held-out errors."""

import warnings

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning

from skhousing._utils.search import PointSearch
from skhousing._utils.stats import SD_PER_MEAN_ERROR
from skhousing.base import BLANK_EFFECT
from skhousing.gam import GAMRegressor

_MIN_ERRORS = 100  # to learn from; with fewer, only the rules below apply
_N_NEAREST = 25
_N_FOLDS = 4
# Multiples of the mean error. A gamma model cannot take an error of zero, and would
# chase a huge one.
_ERROR_LIMITS = (0.05, 6)

# Held-out sales cannot show what happens beyond them, so these features act by rule.
_STANDARD_ERRORS = ["place_error", "level_error", "blank_error"]
_SET_BY_RULE = ["years_beyond", "extrapolation", "remoteness", "index_error"]
_LOCAL_DRIFT = 0.03  # a year, of a district against its market's index
_MARKET_DRIFT = 0.07  # a year, for a model without an index
# Every home shares the market's error, so it does not average out over a roll. It is
# taken at the end of its own 90% range, so that ranges hold in most years and not only
# on average. Where it outweighs a home's own variance, a share of that is enough.
_MARKET_ERRORS, _MAX_MARGIN = 1.645, 0.25
# The scale grows by these shares for each unit of log(1 + the feature).
_EXTRAPOLATION_GROWTH, _REMOTENESS_GROWTH = 0.5, 0.3


class ErrorScaleModel:
    """Predict the standard deviation of each home's error in log price.

    A GAM learns the absolute error from the uncertainty features, and from the errors
    made nearby. Rules then widen it where there were no sales to learn from.
    """

    def fit_predict(
        self,
        features: pd.DataFrame,
        points: np.ndarray,
        errors: np.ndarray,
        weights: np.ndarray,
    ) -> np.ndarray:
        """Fit, and return each row's scale as learned from the other rows."""
        absolute_errors = np.abs(errors)
        self.mean_error = max(float(np.average(absolute_errors, weights=weights)), 1e-9)
        # Where new streets are common, their errors would be learned and also added.
        known = _standard_error(features)
        absolute_errors /= np.hypot(1, known / (SD_PER_MEAN_ERROR * self.mean_error))
        self.relative_errors = (absolute_errors / self.mean_error).clip(*_ERROR_LIMITS)
        self.gam, self.search = None, None
        learned = np.ones(len(errors))
        if len(errors) < _MIN_ERRORS:
            return self._widen(learned, features)

        X = features.drop(columns=_SET_BY_RULE + _STANDARD_ERRORS, errors="ignore")
        X = X.drop(columns=[name for name in X if name.startswith(BLANK_EFFECT)])
        self.placed = np.flatnonzero(~np.isnan(points[:, 0]))
        if len(self.placed) > _N_NEAREST:
            self.search = PointSearch(points[self.placed])
            X["nearby_error"] = self._nearby_error(points, np.arange(len(X)))
        folds = np.arange(len(X)) % _N_FOLDS
        for fold in range(_N_FOLDS):
            held = folds == fold
            gam = _fit_gam(X[~held], self.relative_errors[~held], weights[~held])
            learned[held] = gam.predict(X[held])
        self.gam = _fit_gam(X, self.relative_errors, weights)
        return self._widen(learned, features)

    def predict(self, features: pd.DataFrame, points: np.ndarray) -> np.ndarray:
        """Return each row's scale."""
        if self.gam is None:
            return self._widen(np.ones(len(features)), features)
        X = features.reindex(columns=self.gam.feature_names_in_)
        if self.search is not None:
            X["nearby_error"] = self._nearby_error(points, np.full(len(X), -1))
        return self._widen(self.gam.predict(X), features)

    def _nearby_error(self, points: np.ndarray, own: np.ndarray) -> np.ndarray:
        """Average the relative errors made nearby, leaving out each row's ``own``."""
        assert self.search is not None
        chords, found = self.search.nearest(points, _N_NEAREST)
        rows = self.placed[found]
        means = np.average(self.relative_errors[rows], 1, weights=rows != own[:, None])
        return np.where(np.isnan(chords[:, 0]), 1, means)

    def _widen(self, learned: np.ndarray, features: pd.DataFrame) -> np.ndarray:
        years = features["years_beyond"].to_numpy()
        remoteness = np.nan_to_num(features.get("remoteness", 0.0))
        scale = SD_PER_MEAN_ERROR * self.mean_error * learned
        scale *= (
            1
            + _EXTRAPOLATION_GROWTH * np.log1p(features["extrapolation"].to_numpy())
            + _REMOTENESS_GROWTH * np.log1p(remoteness)
        )
        own = scale**2 + _standard_error(features) ** 2 + (_LOCAL_DRIFT * years) ** 2
        market = np.asarray(features.get("index_error", _MARKET_DRIFT * years)) ** 2
        margin = np.minimum((_MARKET_ERRORS**2 - 1) * market, _MAX_MARGIN * own)
        return np.sqrt(own + market + margin)


def _standard_error(features: pd.DataFrame) -> np.ndarray:
    """Combine the features that are errors in log price, apart from the market's."""
    errors = features.reindex(columns=_STANDARD_ERRORS, fill_value=0.0)
    return np.linalg.norm(errors.to_numpy(), axis=1)


def _fit_gam(X: pd.DataFrame, errors: np.ndarray, weights: np.ndarray) -> GAMRegressor:
    # Ranges are calibrated on whatever scale comes out, so a rough fit is still valid.
    gam = GAMRegressor(
        monotonic_cst={name: 1 for name in X if name != "log_value"},
        n_splines=8,
        distribution="gamma",
        max_iter=15,
        tol=1e-3,
    )
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        return gam.fit(X, errors, weights)
