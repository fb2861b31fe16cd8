"""Transformers for tables of sales."""

from skhousing.preprocessing._description import DescriptionEncoder
from skhousing.preprocessing._dropper import CategoricalDropper
from skhousing.preprocessing._log import LogTargetTransformer
from skhousing.preprocessing._merger import CorrelatedFeatureMerger
from skhousing.preprocessing._phrases import TextTerms, list_phrases
from skhousing.preprocessing._price_range import PriceRangeEncoder

__all__ = [
    "CategoricalDropper",
    "CorrelatedFeatureMerger",
    "DescriptionEncoder",
    "LogTargetTransformer",
    "PriceRangeEncoder",
    "TextTerms",
    "list_phrases",
]
