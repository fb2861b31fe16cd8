"""Measures of a valuation's accuracy and fairness, and their scorers."""

from skhousing.metrics._ratio_study import USUAL_RANGES, ratio_study
from skhousing.metrics._scorers import get_scorer, get_scorer_names
from skhousing.metrics._scores import (
    adjusted_r2_score,
    coefficient_of_dispersion,
    median_absolute_percentage_error,
    median_sales_ratio,
    modified_kakwani_index,
    normalized_root_mean_squared_error,
    price_related_bias,
    price_related_differential,
    root_mean_squared_log_ratio,
    share_within,
    vertical_equity_indicator,
)

__all__ = [
    "USUAL_RANGES",
    "adjusted_r2_score",
    "coefficient_of_dispersion",
    "get_scorer",
    "get_scorer_names",
    "median_absolute_percentage_error",
    "median_sales_ratio",
    "modified_kakwani_index",
    "normalized_root_mean_squared_error",
    "price_related_bias",
    "price_related_differential",
    "ratio_study",
    "root_mean_squared_log_ratio",
    "share_within",
    "vertical_equity_indicator",
]
