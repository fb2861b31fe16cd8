"""The page for an owner who appeals."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from skhousing.inspection import explain_phrases
from skhousing.report._findings import Findings
from skhousing.report._grid import make_grid, round_to_total
from skhousing.report._html import render, show_fact
from skhousing.report._roll import list_reasons
from skhousing.schema import find_blanks, find_own_sales

# These keep the page to two sheets.
_N_REASONS, _MAX_FACTS, _MAX_TEXT, _MAX_OWN_SALES = 10, 96, 500, 8


def appeal_pages(found: Findings, homes: Sequence[int]) -> Iterator[bytes]:
    """Yield the page of each of some homes, which are given by position."""
    sales, schema, accuracy = found.sales, found.sales.schema, found.market.accuracy
    table = schema.read(found.homes.iloc[list(homes)])
    own_sales = find_own_sales(table, schema.read(sales.X), schema)
    days = schema.days(table)[own_sales["home"]]
    own_sales["is_later"] = schema.days(sales.X)[own_sales["sale"]] > days
    own_sales = own_sales[own_sales["match"] != "unlikely"]
    for number, home in enumerate(homes):
        own = own_sales[own_sales["home"] == number]
        values = found.values.iloc[home].to_dict()
        yield render(
            "appeal.html",
            sales.currency,
            found.decimals,
            title=found.labels["label"].iloc[home],
            valuation=found,
            sales=sales,
            accuracy=accuracy,
            home=values | _round_reasons(found, home),
            own_sales=_list_own_sales(found, own[~own["is_later"]]),
            was_sold_later=own["is_later"].any(),
            grid=make_grid(found, home),
            **_list_facts(found, home, table.iloc[[number]]),
        ).encode()


def _round_reasons(found: Findings, home: int) -> dict[str, Any]:
    """List a home's reasons, rounded so that they add up to its value as written."""
    phrases = explain_phrases(found.models[home], found.homes.iloc[[home]])
    listed = list_reasons(found, home, _N_REASONS, phrases.assign(home=home))
    amounts = [
        listed["typical"],
        *(one[2] for one in listed["reasons"]),
        listed["rest"],
    ]
    value = found.values["value"].iloc[home]
    typical, *effects, rest = round_to_total(np.array(amounts), value, found.decimals)
    reasons = zip(listed["reasons"], effects, strict=True)
    return {
        "typical": typical,
        "reasons": [(name, shown, effect) for (name, shown, _), effect in reasons],
        "rest": rest,
    }


def _list_own_sales(found: Findings, own: pd.DataFrame) -> list[dict[str, Any]]:
    """List some sales, the latest first."""
    sales, rows = found.sales, own["sale"].to_numpy()
    dates = sales.schema.dates(sales.X.iloc[rows]).to_numpy()
    listed = own.assign(date=dates, price=sales.y[rows])
    latest = listed.sort_values("date", ascending=False)[:_MAX_OWN_SALES]
    return latest.to_dict("records")


def _list_facts(found: Findings, home: int, table: pd.DataFrame) -> dict[str, Any]:
    """Sort a home's facts into short ones, texts and blanks."""
    schema = found.sales.schema
    is_blank = find_blanks(table, schema).iloc[0]
    names = [name for name in schema.columns if name in schema.fact_columns]
    known = [name for name in names if not is_blank[name]]
    texts = [name for name in known if name in schema.with_role("text")]
    short = [name for name in known if name not in texts]
    # Of too many facts, the place and those that count most are shown.
    effects = found.reasons.iloc[home].abs().reindex(short, fill_value=np.inf)
    shown = effects.nlargest(_MAX_FACTS).index
    facts = table.iloc[0]
    return {
        "facts": {name: show_fact(facts[name]) for name in short if name in shown},
        "n_other_facts": len(short) - len(shown),
        "texts": {
            name: show_fact(facts[name], _MAX_TEXT // len(texts)) for name in texts
        },
        "blanks": [name for name in names if is_blank[name]],
    }
