"""The market's level over time."""

from skhousing.market._regressor import MarketIndexRegressor

__all__ = ["MarketIndexRegressor"]
