"""The market's level over time."""

from skhousing.market._index import HedonicPriceIndex
from skhousing.market._regressor import MarketIndexRegressor

__all__ = ["HedonicPriceIndex", "MarketIndexRegressor"]
