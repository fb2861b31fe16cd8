"""Weights under which a few wild prices or areas barely move a GAM."""

import numpy as np
import pandas as pd
from sklearn.base import clone

from skhousing._utils.stats import robust_scale, weighted_quantile
from skhousing.gam._regressor import GAMRegressor

# In robust deviations. A row's pull stops growing at one, and fades past the other.
_OUTLYING, _WILD = 2.5, 6.0
_STIFF_SPLINES = 5


def starting_weights(
    gam: GAMRegressor, X: pd.DataFrame, y: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """Discount wild rows, as shown by curves too stiff to bend towards them."""
    stiff = clone(gam).set_params(n_splines=_STIFF_SPLINES).fit(X, y, weights)
    return robust_weights(y - stiff.predict(X), weights, _WILD)


def robust_weights(
    residuals: np.ndarray, weights: np.ndarray, limit: float = _OUTLYING
) -> np.ndarray:
    """Lower the weights of outlying rows, keeping the total."""
    residuals = residuals - weighted_quantile(residuals, weights, 0.5)
    deviations = np.abs(residuals) / (robust_scale(residuals, weights) + 1e-6)
    lowered = weights / np.maximum(deviations / limit, 1)
    lowered /= np.maximum(deviations / _WILD, 1)
    return lowered * (weights.sum() / lowered.sum())
