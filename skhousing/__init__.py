"""House-price estimators, valuations and reports for scikit-learn."""

from skhousing.calibration import PriceIntervalRegressor
from skhousing.compose import LogTargetRegressor
from skhousing.gam import GAMRegressor
from skhousing.linear_model import NormalEquationRegressor
from skhousing.market import HedonicPriceIndex, MarketIndexRegressor
from skhousing.model_selection import SaleDateSplit, SpatialBlockKFold
from skhousing.preprocessing import (
    CategoricalDropper,
    CorrelatedFeatureMerger,
    LogTargetTransformer,
    PriceRangeEncoder,
)
from skhousing.spatial import NearbySalesEncoder
from skhousing.valuation import (
    AdditiveRegressor,
    BlendRegressor,
    HousePriceRegressor,
    HuberBoostingRegressor,
    TreeFeatureEncoder,
)

__version__ = "0.2.0"

__all__ = [
    "AdditiveRegressor",
    "BlendRegressor",
    "CategoricalDropper",
    "CorrelatedFeatureMerger",
    "GAMRegressor",
    "HedonicPriceIndex",
    "HousePriceRegressor",
    "HuberBoostingRegressor",
    "LogTargetRegressor",
    "LogTargetTransformer",
    "MarketIndexRegressor",
    "NearbySalesEncoder",
    "NormalEquationRegressor",
    "PriceIntervalRegressor",
    "PriceRangeEncoder",
    "SaleDateSplit",
    "SpatialBlockKFold",
    "TreeFeatureEncoder",
]
