"""Correct any model by what it got wrong on held-out sales."""

from skhousing.calibration._interval import PriceIntervalRegressor

__all__ = ["PriceIntervalRegressor"]
