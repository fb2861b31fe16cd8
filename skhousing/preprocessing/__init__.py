"""Transformers for tables of sales."""

from skhousing.preprocessing._dropper import CategoricalDropper
from skhousing.preprocessing._log import LogTargetTransformer
from skhousing.preprocessing._merger import CorrelatedFeatureMerger
from skhousing.preprocessing._price_range import PriceRangeEncoder

__all__ = [
    "CategoricalDropper",
    "CorrelatedFeatureMerger",
    "LogTargetTransformer",
    "PriceRangeEncoder",
]
