"""From a table of sales to pages that a valuer can hand to a client."""

from skhousing.report._evaluation import Evaluation, evaluate_sales
from skhousing.report._files import check_table_path
from skhousing.report._market import (
    MARKET_SUFFIX,
    Market,
    MarketFile,
    fit_market,
    load_market,
)
from skhousing.report._prepare import prepare_sales
from skhousing.report._prepared import PreparedSales
from skhousing.report._valuation import Valuation
from skhousing.report._value import value_homes

__all__ = [
    "MARKET_SUFFIX",
    "Evaluation",
    "Market",
    "MarketFile",
    "PreparedSales",
    "Valuation",
    "check_table_path",
    "evaluate_sales",
    "fit_market",
    "load_market",
    "prepare_sales",
    "value_homes",
]
