"""Judge models on sales that they have not seen."""

from skhousing.evaluation._backtest import backtest
from skhousing.evaluation._compare import compare_models
from skhousing.evaluation._standard import standard_models

__all__ = ["backtest", "compare_models", "standard_models"]
