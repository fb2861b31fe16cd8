"""Weights under which a few mistaken prices or areas barely move a GAM."""

import numpy as np
from sklearn.base import clone

from skhousing._utils.frames import TableLike
from skhousing._utils.stats import OUTLIER_THRESHOLD, huber_weights
from skhousing.gam._regressor import GAMRegressor

# With so few bases, a curve cannot bend towards one row and hide it.
_STIFF_SPLINES = 5


def discount_outliers(
    gam: GAMRegressor, X: TableLike, y: np.ndarray, sample_weight: np.ndarray
) -> np.ndarray:
    """Lower the weights of the rows that a stiff version of a GAM fits very badly.

    Parameters
    ----------
    gam : GAMRegressor
        The model that the weights are for. It is not changed.
    X : array-like or DataFrame of shape (n_samples, n_features)
        Its input.
    y : ndarray of shape (n_samples,)
        Its target.
    sample_weight : ndarray of shape (n_samples,)
        The weights so far.

    Returns
    -------
    sample_weight : ndarray of shape (n_samples,)
        Lower for residuals beyond six robust standard deviations, with the same total.
    """
    stiff = clone(gam).set_params(n_splines=_STIFF_SPLINES).fit(X, y, sample_weight)
    return huber_weights(y - stiff.predict(X), sample_weight, OUTLIER_THRESHOLD)
