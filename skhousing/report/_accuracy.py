"""A fitted market's held-out accuracy, in figures and in words."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from skhousing.evaluation import measure_accuracy
from skhousing.metrics import ratio_study
from skhousing.report._dates import write_date
from skhousing.report._html import amount
from skhousing.report._prepared import PreparedSales


def measure_values(prices: Any, values: Any) -> dict[str, float]:
    """Return the errors of some values, with their ratio study."""
    study = ratio_study(prices, values, n_resamples=2).iloc[0]
    fairness = {name: float(study[name]) for name in ("cod", "prd", "prb", "vei")}
    return measure_accuracy(prices, values) | fairness


def measure_held_out(
    sales: PreparedSales, rows: np.ndarray, values: np.ndarray
) -> dict[str, Any]:
    """Measure held-out values. What the sales are too few for is None."""
    measures = measure_values(sales.y[rows], values)
    return {"n_sales": len(rows), "later": sales.schema.count_days(sales.X) > 1} | {
        name: float(one) if np.isfinite(one) else None for name, one in measures.items()
    }


def describe_market(
    sales: PreparedSales, equity: bool, accuracy: Mapping[str, Any]
) -> str:
    """Say what the sales, dates, roles and accuracy are."""
    low, median, high = (
        amount(price, sales.currency) for price in np.quantile(sales.y, [0, 0.5, 1])
    )
    lines = [
        f"Sales:    {len(sales.y):,}, from {low} to {high}; the median is {median}"
    ]
    if len(dates := pd.Series(sales.schema.dates(sales.X)).dropna()):
        lines.append(
            f"Sold:     {write_date(dates.min())} to {write_date(dates.max())}"
        )
    return "\n".join(
        [*lines, sales.describe(), "", describe_accuracy(equity, accuracy)]
    )


def describe_accuracy(equity: bool, accuracy: Mapping[str, Any]) -> str:
    """Say how well the held-out sales were valued."""
    kind = "later" if accuracy["later"] else "randomly held-out"
    formats = {
        "mdape": "typical error {:.1%}",
        "within_10": "{:.0%} within 10%",
        "rmsle": "RMSLE {:.3f}",
        "median_ratio": "median ratio {:.3f}",
        "cod": "COD {:.1f}",
        "prd": "PRD {:.3f}",
        "prb": "PRB {:.3f}",
        "vei": "VEI {:.1f}",
    }
    figures = [
        form.format(accuracy[name])
        for name, form in formats.items()
        if accuracy[name] is not None
    ]
    errors, fairness = ", ".join(figures[:3]), ", ".join(figures[3:])
    return (
        f"On {accuracy['n_sales']:,} {kind} sales, {'with' if equity else 'without'} "
        f"the equity correction:\n  {errors}\n  {fairness}"
    )
