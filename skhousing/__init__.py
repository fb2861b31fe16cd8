"""House-price estimators, valuations and reports for scikit-learn."""

from skhousing.compose import LogTargetRegressor
from skhousing.gam import GAMRegressor
from skhousing.linear_model import NormalEquationRegressor
from skhousing.market import MarketIndexRegressor
from skhousing.model_selection import SaleDateSplit, SpatialBlockKFold
from skhousing.preprocessing import (
    CategoricalDropper,
    CorrelatedFeatureMerger,
    LogTargetTransformer,
    PriceRangeEncoder,
)
from skhousing.spatial import NearbySalesEncoder
from skhousing.valuation import HousePriceRegressor, PriceIntervalRegressor

__version__ = "0.1.0"

__all__ = [
    "CategoricalDropper",
    "CorrelatedFeatureMerger",
    "GAMRegressor",
    "HousePriceRegressor",
    "LogTargetRegressor",
    "LogTargetTransformer",
    "MarketIndexRegressor",
    "NearbySalesEncoder",
    "NormalEquationRegressor",
    "PriceIntervalRegressor",
    "PriceRangeEncoder",
    "SaleDateSplit",
    "SpatialBlockKFold",
]
