"""The valuation model, and ranges around any model."""

from skhousing.valuation._interval import PriceIntervalRegressor
from skhousing.valuation._regressor import HousePriceRegressor

__all__ = ["HousePriceRegressor", "PriceIntervalRegressor"]
