"""Judge models on sales that they have not seen."""

from skhousing.evaluation._accuracy import measure_accuracy, summarize_predictions
from skhousing.evaluation._backtest import backtest
from skhousing.evaluation._compare import compare_models
from skhousing.evaluation._standard import standard_models

__all__ = [
    "backtest",
    "compare_models",
    "measure_accuracy",
    "standard_models",
    "summarize_predictions",
]
