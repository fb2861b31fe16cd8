from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from skhousing.io import read_sales, screen_sales

FILES = Path(__file__).parent / "files"


@pytest.fixture
def sales(town):
    return town[0].assign(price=town[1].round(-3))


def test_the_samples():
    borough = read_sales(FILES / "title_rows.xlsx")
    assert sorted(borough["SALE PRICE"][~screen_sales(borough, "SALE PRICE").keep]) == [
        0,
        0,
        0,
        10,
    ]
    portal = read_sales(FILES / "note_under_header.csv")
    assert list(screen_sales(portal, "PRICE").leaky_columns) == ["$/SQUARE FEET"]


def test_clean_sales_pass(sales):
    screening = screen_sales(sales, "price")
    assert screening.keep.mean() > 0.998
    assert screening.leaky_columns == {}


def test_each_fault_gets_its_reason_and_nothing_is_dropped(sales):
    sales.loc[[1, 2, 3], "price"] = [np.nan, 100, 9e7]
    sales.loc[5] = sales.loc[4]
    sales.loc[[7, 8, 9], ["sale_date", "price"]] = sales["sale_date"][7], 1_234_567
    sales.loc[11, ["area", "price"]] = 5000, 1.2e7
    sales.index += 100
    before = sales.copy()
    reasons = screen_sales(sales, "price").reasons.loc[:120]
    assert reasons[reasons != ""].to_dict() == {
        101: "no price",
        102: "nominal price",
        103: "implausible price",
        105: "duplicate",
    } | dict.fromkeys([107, 108, 109], "one price for several parcels")
    pd.testing.assert_frame_equal(sales, before)


def test_gifts_are_nominal_even_when_they_are_most_rows(sales):
    sales.loc[:1999, "price"] = 10
    assert (screen_sales(sales, "price").reasons[:2000] == "nominal price").all()


@pytest.mark.parametrize(
    "formula",
    [
        lambda s: (s["price"] / s["area"]).round(),
        lambda s: np.log(s["price"]),
        lambda s: (0.01 * s["price"]).clip(upper=3000),
        lambda s: pd.qcut(s["price"], 5, labels=False),
        lambda s: s["price"] - s["land"],
        lambda s: (s["land"] / s["price"]).round(4),
        lambda s: s["price"] * np.resize([0.75, 0.8, 0.9], len(s)),
        lambda s: pd.cut(s["price"], [0, 3e5, 4e5, 1e9]).astype(str),
    ],
)
def test_columns_computed_from_the_price_are_found_whatever_their_name(sales, formula):
    sales["land"] = np.random.default_rng(0).integers(10_000, 50_000, len(sales))
    assert list(
        screen_sales(sales.assign(x=formula(sales)), "price").leaky_columns
    ) == ["x"]


def test_an_assessment_or_an_earlier_price_is_no_leak(sales):
    near = sales["price"] * np.random.default_rng(0).lognormal(0, 0.08, len(sales))
    assert not screen_sales(
        sales.assign(assessed=near, previous_price=near / 2), "price"
    ).leaky_columns


def test_a_house_is_kept_and_its_outbuilding_is_not(sales):
    sales = sales.drop(columns=["latitude", "longitude", "property_id"])[:500]
    sales["street"] = [f"{n % 200} Road" for n in range(500)]
    sales.loc[:4, "price"] += 250
    sales = pd.concat([sales, sales[:5].assign(area=0)], ignore_index=True)
    reasons = screen_sales(sales, "price").reasons
    expected = dict.fromkeys(range(500, 505), "outbuilding or lot of a sale")
    assert reasons[reasons != ""].to_dict() == expected


def test_a_second_feed_and_placeholder_dates_are_flagged(sales):
    again = sales.assign(sale_date=sales["sale_date"] + pd.Timedelta(days=3))
    undated = sales[:60].assign(sale_date=pd.Timestamp("2099-12-31"))
    reasons = screen_sales(pd.concat([sales, again, undated]), "price").reasons
    assert (reasons[:3000] == "").mean() > 0.995
    assert (reasons[3000:6000] == "duplicate").all()
    assert (reasons[6000:] == "placeholder or mistyped date").all()


def test_a_row_of_totals_without_a_label_is_no_sale(sales):
    totals = sales[["area", "price"]].sum().to_frame().T
    assert (
        screen_sales(pd.concat([sales, totals]), "price").reasons.iloc[-1]
        == "implausible price"
    )


def test_an_ordinary_price_beside_an_area_in_hectares_is_kept(sales):
    sales.loc[:99, "area"] /= 100
    assert screen_sales(sales, "price").keep[:100].mean() > 0.95
