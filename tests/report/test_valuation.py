import pandas as pd
import pytest
from numpy.testing import assert_allclose

from skhousing.report import prepare_sales, value_homes

pytestmark = pytest.mark.usefixtures("few_trees")


def test_homes_and_comparables_are_named_by_number_and_street(register, tmp_path):
    X, y, _ = register
    parts = X["address"].str.extract(r"(?P<paon>\d+) (?P<street>.*), (?P<town>.*)")
    table = X.drop(columns="address").join(parts).assign(price=y)[:400]
    valuation = value_homes(prepare_sales(table), table[-1:].drop(columns="price"))
    written = X["address"].str.split(",").str[0]
    written += " (" + X["postcode"] + ")"
    sold = valuation.sales.X.index[valuation.comparables["sale"]]
    assert valuation.comparables["label"].tolist() == written[sold].tolist()
    assert valuation.table()["home"].item() == written[399]
    valuation.write_html(tmp_path / "page.html")
    assert f"<h2>{written[399]}</h2>" in (tmp_path / "page.html").read_text("utf-8")


def test_a_roll_is_valued_at_one_date_and_not_at_each_last_sale(town):
    X, y, _ = town
    sales, roll = prepare_sales(X.assign(price=y)[::8]), X[1:200:8]
    today = value_homes(sales, roll)
    assert today.as_of == sales.X["sale_date"].max()
    assert (today.table()["valuation_date"] == today.as_of).all()
    undated = value_homes(sales, roll.drop(columns="sale_date"))
    assert_allclose(today.values["value"], undated.values["value"])

    roll = roll.assign(sale_date=roll["sale_date"].mask(roll.index == 1))
    then = value_homes(sales, roll, as_of="2021-05-01", own_dates=True)
    assert then.as_of is None
    dates = [pd.Timestamp("2021-05-01"), *roll["sale_date"][1:]]
    assert then.values["valuation_date"].tolist() == dates
    # The market rose by 5% a year for five and a half years.
    assert 1.2 < (today.values["value"] / then.values["value"]).median() < 1.45


def test_a_valuation_date_needs_sales_with_dates(town):
    X = town[0].drop(columns="sale_date")[:50]
    with pytest.raises(ValueError, match="as_of needs sales that have dates"):
        value_homes(prepare_sales(X.assign(price=town[1])), X, as_of="2024-01-01")
