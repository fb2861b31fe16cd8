"""Plots, in scikit-learn's Display protocol. They need the ``plot`` extra."""

from skhousing.plotting._comparison import ModelComparisonDisplay
from skhousing.plotting._curves import GAMCurvesDisplay
from skhousing.plotting._effects import AverageEffectsDisplay
from skhousing.plotting._errors import ResidualDisplay, SalesRatioDisplay
from skhousing.plotting._index import PriceIndexDisplay
from skhousing.plotting._maps import ComparablesDisplay, ErrorMapDisplay
from skhousing.plotting._reasons import ReasonsDisplay
from skhousing.plotting._tables import CorrelationDisplay, OverviewDisplay

__all__ = [
    "AverageEffectsDisplay",
    "ComparablesDisplay",
    "CorrelationDisplay",
    "ErrorMapDisplay",
    "GAMCurvesDisplay",
    "ModelComparisonDisplay",
    "OverviewDisplay",
    "PriceIndexDisplay",
    "ReasonsDisplay",
    "ResidualDisplay",
    "SalesRatioDisplay",
]
