"""Reasons, comparables, inference and diagnostics for a fitted model."""

from skhousing.inspection._assumptions import check_assumptions
from skhousing.inspection._comparables import find_comparables
from skhousing.inspection._grid import explain_adjustments
from skhousing.inspection._phrases import explain_phrases
from skhousing.inspection._reasons import explain_prices
from skhousing.inspection._summary import summarize

__all__ = [
    "check_assumptions",
    "explain_adjustments",
    "explain_phrases",
    "explain_prices",
    "find_comparables",
    "summarize",
]
