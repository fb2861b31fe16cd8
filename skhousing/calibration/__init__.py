"""Ranges and fair levels for any model, from its errors on held-out sales."""

from skhousing.calibration._asking import read_asking_prices
from skhousing.calibration._equity import VerticalEquityRegressor
from skhousing.calibration._interval import PriceIntervalRegressor

__all__ = ["PriceIntervalRegressor", "VerticalEquityRegressor", "read_asking_prices"]
