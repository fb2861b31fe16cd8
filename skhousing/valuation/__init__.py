"""The valuation model, and the parts that it is made of."""

from skhousing.valuation._additive import AdditiveRegressor
from skhousing.valuation._blend import BlendRegressor
from skhousing.valuation._booster import HuberBoostingRegressor
from skhousing.valuation._decomposition import Decomposition
from skhousing.valuation._features import TreeFeatureEncoder
from skhousing.valuation._regressor import HousePriceRegressor

__all__ = [
    "AdditiveRegressor",
    "BlendRegressor",
    "Decomposition",
    "HousePriceRegressor",
    "HuberBoostingRegressor",
    "TreeFeatureEncoder",
]
