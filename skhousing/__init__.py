"""House-price estimators, valuations and reports for scikit-learn."""

from skhousing.compose import LogTargetRegressor
from skhousing.gam import GAMRegressor
from skhousing.linear_model import NormalEquationRegressor
from skhousing.preprocessing import (
    CategoricalDropper,
    CorrelatedFeatureMerger,
    LogTargetTransformer,
    PriceRangeEncoder,
)

__version__ = "0.1.0"

__all__ = [
    "CategoricalDropper",
    "CorrelatedFeatureMerger",
    "GAMRegressor",
    "LogTargetRegressor",
    "LogTargetTransformer",
    "NormalEquationRegressor",
    "PriceRangeEncoder",
]
