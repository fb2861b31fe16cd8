"""House-price estimators, valuations and reports for scikit-learn."""

from skhousing.calibration import PriceIntervalRegressor, VerticalEquityRegressor
from skhousing.compose import LogTargetRegressor
from skhousing.evidence import ThinEvidenceRegressor
from skhousing.gam import GAMRegressor
from skhousing.linear_model import NormalEquationRegressor, RandomEffectsRegressor
from skhousing.market import (
    HedonicPriceIndex,
    MarketIndexRegressor,
    SalesHistoryEncoder,
)
from skhousing.model_selection import SaleDateSplit, SpatialBlockKFold
from skhousing.preprocessing import (
    CategoricalDropper,
    CorrelatedFeatureMerger,
    DescriptionEncoder,
    LogTargetTransformer,
    PriceRangeEncoder,
)
from skhousing.spatial import AddressEncoder, NearbySalesEncoder
from skhousing.valuation import (
    AdditiveRegressor,
    BlendRegressor,
    HousePriceRegressor,
    HuberBoostingRegressor,
    TreeFeatureEncoder,
)

__version__ = "0.7.0"

__all__ = [
    "AdditiveRegressor",
    "AddressEncoder",
    "BlendRegressor",
    "CategoricalDropper",
    "CorrelatedFeatureMerger",
    "DescriptionEncoder",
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
    "RandomEffectsRegressor",
    "SaleDateSplit",
    "SalesHistoryEncoder",
    "SpatialBlockKFold",
    "ThinEvidenceRegressor",
    "TreeFeatureEncoder",
    "VerticalEquityRegressor",
]
