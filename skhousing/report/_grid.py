"""The sales-comparison grid, in amounts that add up as they are written."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from skhousing.inspection import explain_adjustments
from skhousing.report._findings import Findings
from skhousing.report._html import show_fact

_N_FEATURES = 12  # lines, which with the others fill a sheet
_MAX_CELL = 40  # characters


@dataclass
class Line:
    """One respect in which homes are compared.

    It has the subject's fact, and each comparable's fact and adjustment.
    """

    name: str
    subject: str
    facts: list[str]
    amounts: np.ndarray


@dataclass
class Grid:
    """A home's comparables, with the lines that lead from each price to the home.

    ``sales`` has ``label``, ``price``, ``net``, ``gross`` and ``adjusted_price``.
    """

    sales: pd.DataFrame
    lines: list[Line]


def round_to_total(amounts: np.ndarray, total: float, decimals: int) -> np.ndarray:
    """Round amounts up or down so that they sum to their rounded total.

    Those with the largest remainders go up, so 0 stays 0.
    """
    scaled = np.round(amounts * 10**decimals, 6)
    rounded = np.floor(scaled)
    n_short = int(np.rint(total * 10**decimals) - rounded.sum())
    rounded[np.argsort(rounded - scaled, kind="stable")[: max(n_short, 0)]] += 1
    return rounded / 10**decimals


def make_grid(found: Findings, home: int) -> Grid:
    """Compare a home with its comparables by date, location and then features."""
    sales = found.comparables[found.comparables["home"] == home]
    if sales.empty:
        return Grid(sales, [])
    subject, sold = found.homes.iloc[[home]], found.sales.X.iloc[sales["sale"]]
    lines = _date_and_location(found, subject, sales)

    by_feature = explain_adjustments(
        found.models[home], subject, found.sales.X, sales.assign(home=0)
    ).round(found.decimals + 3)
    sizes = by_feature.iloc[:, :-1].abs().sum()
    for name in sizes[sizes >= 10.0**-found.decimals].nlargest(_N_FEATURES).index:
        own, *facts = (show_fact(x, _MAX_CELL) for x in [*subject[name], *sold[name]])
        lines.append(Line(name, own, facts, by_feature.pop(name).to_numpy()))
    rest = by_feature.sum(axis=1).to_numpy()
    lines.append(Line("Everything else", "", [""] * len(sales), rest))

    prices = sales["price"].round(found.decimals).to_numpy()
    columns = np.array([line.amounts for line in lines]).T
    amounts = np.array([round_to_total(c, c.sum(), found.decimals) for c in columns])
    for line, rounded in zip(lines, amounts.T, strict=True):
        line.amounts = rounded
    net, gross = amounts.sum(axis=1), np.abs(amounts).sum(axis=1)
    sales = sales.assign(
        price=prices, net=net, gross=gross, adjusted_price=prices + net
    )
    return Grid(sales, lines if lines[-1].amounts.any() else lines[:-1])


def _date_and_location(
    found: Findings, subject: pd.DataFrame, sales: pd.DataFrame
) -> list[Line]:
    schema, lines = found.sales.schema, []
    for name in schema.date_columns:
        own, *facts = map(show_fact, [*subject[name], *sales["date"]])
        lines.append(Line("Date", own, facts, sales["date_adjustment"].to_numpy()))
    if schema.place_columns:
        facts = ["" if np.isnan(m) else f"{m:,.0f} m away" for m in sales["distance"]]
        lines.append(
            Line("Location", "", facts, sales["location_adjustment"].to_numpy())
        )
    return lines
