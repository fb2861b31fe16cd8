import html
import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from skhousing.report import prepare_sales, value_homes
from skhousing.report._grid import round_to_total

pytestmark = pytest.mark.usefixtures("few_trees")


def read_table(page, kind):
    """Return a table's rows by their headings, with each cell's fact and amount."""
    table = re.search(f'<table class="{kind}">(.*?)</table>', page, re.DOTALL)[1]
    rows = re.findall(r"<tr[^>]*><th>(.+?)</th>(.*?)</tr>", table, re.DOTALL)
    cell = r"<td[^>]*>(?:<span>(.*?)</span>)?(.*?)</td>"
    return {name: re.findall(cell, cells) for name, cells in rows[kind == "grid" :]}


def number(text):
    return float(re.sub("[€,%]", "", text).replace("−", "-").replace("–", "0"))


def appeal(valuation, home, folder):
    valuation.write_appeal(folder / "appeal.html", home)
    return (folder / "appeal.html").read_text("utf-8")


@pytest.mark.parametrize("row", [150, 220, 299])
def test_the_grid_and_the_reasons_add_up_as_written(market, ledger, tmp_path, row):
    valuation = value_homes(market, ledger.loc[[row]])
    page = appeal(valuation, ledger["parcel"][row], tmp_path)
    grid = read_table(page, "grid")
    amounts = pd.DataFrame(
        {n: [number(a) for _, a in row[1:]] for n, row in grid.items()}
    )
    price, lines = amounts["Sale price"], amounts.loc[:, "Date":"Net adjustment"]
    net = lines.pop("Net adjustment")
    assert lines.sum(axis=1).tolist() == net.tolist()
    assert (price + net).tolist() == amounts["Adjusted price"].tolist()
    assert_allclose(amounts["Net, % of price"], 100 * net / price, atol=0.051)
    gross = lines.abs().sum(axis=1)
    assert_allclose(amounts["Gross, % of price"], 100 * gross / price, atol=0.051)
    found = valuation.comparables
    assert_allclose(amounts["Adjusted price"], found["adjusted_price"], atol=0.51)
    assert_allclose(lines["Date"], found["date_adjustment"], atol=1)
    (_, own), *others = grid["bedrooms"]
    assert all(amount == "–" for fact, amount in others if fact == own)
    assert all(label in page for label in found["label"])

    *reasons, value = (number(c[0][1]) for c in read_table(page, "reasons").values())
    assert sum(reasons) == value == valuation.table()["value"].item()


def test_it_shows_the_facts_the_blanks_and_only_earlier_own_sales(
    market, ledger, tmp_path
):
    resold = ledger[4:].groupby("parcel").filter(lambda sales: len(sales) == 2)
    own = resold[resold["parcel"] == resold["parcel"].iloc[0]]
    home = own[:1].assign(bedrooms=np.nan)
    for as_of, n_sales in [(None, 2), (own["sale_date"].min(), 1), ("2000-01-01", 0)]:
        valuation = value_homes(market, home, as_of=as_of)
        page = appeal(valuation, home["address"].item().upper(), tmp_path)
        history = page.split("Earlier sales of this home")[1].split("<h2>")[0]
        listed = [number(price) for price in re.findall("<td>(.*?)</td>", history)]
        assert listed == own["price"][:n_sales].tolist()[::-1]
        assert ("There is a later sale too" in history) == (n_sales < 2)
    assert "No other home was sold on or before this date" in page
    assert re.search("Blank:</b> [^<]*bedrooms", page)
    assert f"<dt>postcode</dt><dd>{home['postcode'].item()}</dd>" in page


def test_a_few_sales_in_thousands_without_names_dates_or_places(town, tmp_path):
    table = town[0][["area", "bedrooms"]][:25].assign(price=(town[1] / 1000).round(1))
    valuation = value_homes(prepare_sales(table), table[:3], n_comparables=7)
    page = appeal(valuation, "Row 2", tmp_path)
    assert "(perhaps another home)" in page
    assert page.count('<table class="grid">') == 2
    grid = read_table(page, "grid")
    assert not {"Date", "Location"} & set(grid)
    assert re.fullmatch(r"\d+\.\d\d", grid["Adjusted price"][1][1])


def test_no_correction_is_claimed_where_none_could_be_made(town, tmp_path):
    table = town[0][["sale_date", "area"]].assign(price=town[1])[::125]
    with pytest.warns(UserWarning, match="24 sales are too few to measure a bias"):
        valuation = value_homes(prepare_sales(table), table[:1], equity=True)
    assert "corrected" not in appeal(valuation, "row 1", tmp_path)


@pytest.mark.parametrize("seed", range(20))
def test_rounding_keeps_the_total_and_the_zeros(seed):
    random = np.random.default_rng(seed)
    amounts = random.normal(0, 50, 12) * (random.random(12) < 0.6)
    rounded = round_to_total(amounts, amounts.sum(), decimals=seed % 3)
    assert_allclose(rounded.sum(), amounts.sum().round(seed % 3), atol=1e-9)
    assert np.abs(rounded - amounts).max() < 10.0 ** -(seed % 3)
    assert not rounded[amounts == 0].any()


def test_the_page_of_a_roll_opens_with_the_homes_that_need_a_look(
    market, ledger, tmp_path
):
    homes = ledger.drop_duplicates("parcel")[:210].reset_index(drop=True)
    homes.loc[205, "bedrooms"] = 40
    valuation = value_homes(market, homes)
    valuation.write_html(tmp_path / "roll.html")
    page = html.unescape((tmp_path / "roll.html").read_text("utf-8"))
    opening, table = page.split("<article>")[0], valuation.table()
    assert f"€{table['value'].sum() / 1e6:.3g} million</b>total value" in opening
    assert f'{table["home"][205]}<div class="quiet">bedrooms of 40' in opening
    plain = table[table["caution"] == ""].eval("width = (high - low) / value")
    widest = opening.split("The widest other ranges")[1]
    assert re.findall("<tr><th>(.*?)</th>", widest)[1:] == list(
        plain.nlargest(10, "width")["home"]
    )
    assert page.count("<article>") == 200
