"""What was found for each home, from which the tables and pages are made."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from skhousing.calibration import PriceIntervalRegressor
from skhousing.report._market import Market
from skhousing.report._prepared import PreparedSales

_DIGITS = 5  # of a typical price; cents are kept only where prices are in thousands


@dataclass
class Findings:
    """The fields of :class:`Valuation`, which describes them."""

    market: Market
    homes: pd.DataFrame
    labels: pd.DataFrame
    values: pd.DataFrame
    reasons: pd.DataFrame
    comparables: pd.DataFrame
    phrases: pd.DataFrame
    confidence_level: float
    absent: list[str]
    ignores_own_sales: bool
    models: list[PriceIntervalRegressor] = field(repr=False)

    @property
    def sales(self) -> PreparedSales:
        """The sales."""
        return self.market.sales

    @property
    def as_of(self) -> Any:
        """The date at which every home is valued, or None if there is no one date."""
        dates = self.values.get("valuation_date", pd.Series()).unique()
        return dates[0] if len(dates) == 1 else None

    @property
    def decimals(self) -> int:
        """The decimal places to which amounts are written."""
        return max(0, _DIGITS - 1 - int(np.log10(np.median(self.sales.y))))
