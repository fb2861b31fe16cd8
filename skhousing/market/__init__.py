"""The price index, and what a home's own earlier sales say."""

from skhousing.market._earlier import EarlierSales, HomeKeys
from skhousing.market._history import SalesHistoryEncoder
from skhousing.market._index import HedonicPriceIndex
from skhousing.market._regressor import MarketIndexRegressor

__all__ = [
    "EarlierSales",
    "HedonicPriceIndex",
    "HomeKeys",
    "MarketIndexRegressor",
    "SalesHistoryEncoder",
]
