"""The table and the page of a whole roll."""

from typing import Any

import numpy as np
import pandas as pd

from skhousing.report._dates import write_date
from skhousing.report._findings import Findings
from skhousing.report._html import amount, render, show_fact

MAX_PAGE_HOMES = 200
_TABLE_REASONS, _PAGE_REASONS = 3, 6
_MAX_CAUTIONS = 20
# The widest ranges are listed for this share of the homes, up to a number.
_WIDEST_SHARE, _MAX_WIDEST = 0.2, 10


def roll_table(found: Findings) -> pd.DataFrame:
    """Return a row for each home, with its main reasons and comparables as text."""
    currency, amounts = found.sales.currency, ["value", "low", "high"]
    table = found.values.round(dict.fromkeys(amounts, found.decimals))
    table.insert(0, "home", found.labels["label"].to_numpy())
    names, effects = found.reasons.columns[1:], found.reasons.to_numpy()[:, 1:]
    largest = np.argsort(-np.abs(effects), axis=1, kind="stable")[:, :_TABLE_REASONS]
    table["reasons"] = [
        "; ".join(f"{names[i]} {amount(row[i], currency, '+')}" for i in main if row[i])
        for row, main in zip(effects, largest, strict=True)
    ]
    sales = found.comparables
    for rank, rows in sales.groupby(sales.groupby("home").cumcount()):
        texts = [_describe(sale, currency) for sale in rows.itertuples()]
        table[f"comparable_{rank + 1}"] = pd.Series(texts, rows["home"], object)
    return table


def _describe(sale: Any, currency: str) -> str:
    facts = [sale.label, f"sold for {currency}{sale.price:,.10g}"]
    if isinstance(sale.date, pd.Timestamp):
        facts[-1] += f" on {write_date(sale.date)}"
    if not np.isnan(sale.distance):
        facts.append(f"{sale.distance:,.0f} m away")
    return ", ".join([*facts, f"adjusted {amount(sale.adjusted_price, currency)}"])


def roll_page(found: Findings, title: str) -> bytes:
    """Return a summary, the homes that need a look, and the first homes in full."""
    values = found.values.assign(label=found.labels["label"].to_numpy())
    values["width"] = (values["high"] - values["low"]) / values["value"]
    widest_first = values.sort_values("width", ascending=False, kind="stable")
    has_caution = widest_first["caution"] != ""
    n_widest = min(int(_WIDEST_SHARE * len(values)), _MAX_WIDEST)
    shown = values[:MAX_PAGE_HOMES].to_dict("records")
    sales = found.comparables[found.comparables["home"] < len(shown)]
    homes = [
        row | list_reasons(found, home, _PAGE_REASONS, found.phrases) | {"sales": []}
        for home, row in enumerate(shown)
    ]
    for sale in sales.to_dict("records"):
        homes[sale["home"]]["sales"].append(sale)
    return render(
        "valuation.html",
        found.sales.currency,
        found.decimals,
        title=title,
        valuation=found,
        sales=found.sales,
        values=values,
        n_cautions=has_caution.sum(),
        cautioned=widest_first[has_caution][:_MAX_CAUTIONS],
        widest=widest_first[~has_caution][:n_widest],
        homes=homes,
    ).encode()


def list_reasons(
    found: Findings, home: int, count: int, phrases: pd.DataFrame
) -> dict[str, Any]:
    """Return a home's typical price, main reasons with their facts, and the rest."""
    row, facts = found.reasons.iloc[home], found.homes.iloc[home]
    names, (typical, *effects) = row.index[1:], row.tolist()
    largest = np.argsort(-np.abs(effects), kind="stable")[:count]
    main = {names[i]: effects[i] for i in largest if effects[i]}
    shown = {name: show_fact(facts[name]) for name in main if name in facts}
    for name in found.sales.schema.with_role("text"):
        own = phrases["phrase"][(phrases["home"] == home) & (phrases["column"] == name)]
        shown[name] = ", ".join(f"“{phrase}”" for phrase in own)
    return {
        "typical": typical,
        "reasons": [(name, shown.get(name, ""), one) for name, one in main.items()],
        "rest": sum(effects) - sum(main.values()),
    }
