"""Generalised additive models: pyGAM's model, with a faster solver."""

from skhousing.gam._regressor import GAMRegressor

__all__ = ["GAMRegressor"]
