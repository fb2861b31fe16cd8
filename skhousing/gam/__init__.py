"""Generalised additive models: pyGAM's model, with a faster solver."""

from skhousing.gam._regressor import GAMRegressor
from skhousing.gam._robust import discount_outliers

__all__ = ["GAMRegressor", "discount_outliers"]
