"""Sales that have several rows, in a made-up register whose truth is known."""

import numpy as np
import pandas as pd
import pytest

from skhousing import HousePriceRegressor
from skhousing.datasets import make_house_sales
from skhousing.io import screen_sales
from skhousing.report import prepare_sales
from skhousing.schema import ScreeningWarning, infer_schema

SEVERAL, PART = "one price for several parcels", "outbuilding or lot of a sale"


def make_deeds(n_sales, seed):
    """Give a row to each flat, house, cellar and field. ``truth`` says what it is."""
    random, rows = np.random.default_rng(seed), []
    levels = random.lognormal(8, 0.3, 30)
    for sale in range(n_sales):
        town = random.integers(30)
        shared = {
            "deed_id": f"2023-{sale}",
            "sale_date": pd.Timestamp("2023-01-01")
            + pd.Timedelta(days=sale * 90 // n_sales),
            "address": f"{random.integers(1, 90)} rue {random.integers(40)}x V{town}",
            "town": f"Ville{town}",
        }
        areas = np.round(random.lognormal(4.3, 0.35, 3 if sale % 25 == 0 else 1))
        price = (levels[town] * areas.sum() * random.lognormal(0, 0.15)).round(-3)
        kind = random.choice(["flat", "house"])
        truth = "several" if len(areas) > 1 else "sale"
        parts = [(kind, area, 0, truth) for area in areas]
        parts += [("cellar", np.nan, 0, "part")] * random.integers(2)
        if kind == "house" and truth == "sale" and random.uniform() < 0.3:
            parts += [(kind, areas[0], 900, "repeat"), ("land", np.nan, 5000, "part")]
        for kind, area, land, truth in parts:
            own = {"kind": kind, "floor_area": area, "land_area": land, "truth": truth}
            rows.append(shared | own | {"price": price})
    return pd.DataFrame(rows)


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("with_id", [True, False])
@pytest.mark.parametrize("names", [{}, {"floor_area": "oppervlakte", "kind": "soort"}])
def test_each_sale_keeps_the_row_of_its_dwelling(seed, with_id, names):
    table = make_deeds(1500, seed).drop(columns=[] if with_id else "deed_id")
    table = table.sample(frac=1, random_state=seed).rename(columns=names)
    truth = table.pop("truth")
    reasons = screen_sales(table, "price").reasons
    kept = (reasons == "").groupby(truth).sum()
    assert 0.995 * 1440 <= kept["sale"] + kept["repeat"] <= 1440
    assert kept["part"] == 0
    assert (reasons[truth == "several"] == SEVERAL).mean() > 0.9
    assert (reasons[truth == "part"] == PART).mean() > 0.99


def test_the_id_of_a_sale_is_no_feature_and_gives_way_to_the_propertys():
    table = make_deeds(400, 0).drop(columns="truth")
    assert "sale's id" in infer_schema(table).columns["deed_id"].reason
    homes = table.groupby("deed_id", sort=False).head(1)[:50]
    resold = homes.assign(
        deed_id="2024-" + homes["deed_id"], sale_date=pd.Timestamp("2023-04-05")
    )
    table = pd.concat([table, resold]).rename_axis("key").reset_index()
    schema = infer_schema(table.assign(key="K" + table["key"].astype(str)))
    assert (schema.id_column, schema.columns["deed_id"].role) == ("key", "unused")


def test_a_flat_sold_with_a_shop_is_left_out_when_only_flats_are_chosen():
    table = make_deeds(500, 0).drop(columns="truth")
    flat = table[(table["kind"] == "flat") & ~table["deed_id"].duplicated(keep=False)][
        :1
    ]
    table = pd.concat(
        [table, flat.assign(kind="shop", floor_area=flat["floor_area"] + 9)]
    )
    screened = prepare_sales(table, where="kind=flat").screened["reason"]
    assert screened[flat.index[0]] == SEVERAL
    assert screened[len(table) - 1] == "not kind=flat"


@pytest.fixture
def sales(town):
    return town[0].assign(price=town[1].round(-3))


@pytest.mark.parametrize("id_name", ["property_id", "flat"])
def test_new_flats_that_close_on_one_day_at_list_prices_are_kept(sales, id_name):
    first = sales.iloc[[1500] * 12]
    flats = first.assign(
        area=[70, 95] * 6, price=[312_500, 418_500] * 6, bedrooms=np.arange(12) % 3 + 1
    )
    flats["property_id"] = 10**6 + np.arange(12)
    table = pd.concat([sales, flats]).rename(columns={"property_id": id_name})
    assert screen_sales(table, "price").keep[-12:].all()


@pytest.mark.parametrize("seed", range(3))
def test_round_prices_meet_by_chance_within_a_month(seed):
    X, y = make_house_sales(4000, seed)
    months = X["sale_date"].dt.to_period("M").dt.to_timestamp()
    table = X.drop(columns="property_id").assign(sale_date=months, price=y.round(-4))
    assert not screen_sales(table, "price").reasons.isin([SEVERAL, PART]).any()


def test_a_portfolio_at_a_round_price_is_found(sales):
    sales.loc[100:105, ["sale_date", "price"]] = sales["sale_date"][100], 2_500_000
    reasons = screen_sales(sales, "price").reasons
    assert reasons.index[reasons == SEVERAL].tolist() == list(range(100, 106))


@pytest.mark.parametrize("n_flats", [3, 5, 20])
def test_identical_flats_at_the_price_of_them_all_are_left_out(sales, n_flats):
    sales = sales.drop(columns="property_id")
    blocks = sales.index[::100]
    sales.loc[blocks, "price"] *= n_flats
    table = pd.concat([sales, *[sales.loc[blocks]] * (n_flats - 1)])
    kept = table.index[screen_sales(table, "price").keep]
    assert kept.equals(sales.index.difference(blocks))


@pytest.mark.parametrize("share", [0.1, 1])
def test_sales_that_are_recorded_three_times_keep_one_row(sales, share):
    repeated = sales.sample(frac=share, random_state=0)
    table = pd.concat([sales, repeated, repeated])
    assert table.index[screen_sales(table, "price").keep].equals(sales.index)


def test_a_join_that_doubles_a_district_leaves_one_row_of_each_sale(sales):
    districts = sales["district"].unique()
    people = pd.DataFrame(
        {
            "district": [*districts, "D13"],
            "people": 1000 + 7 * np.arange(len(districts) + 1),
        }
    )
    joined = sales.merge(people).reset_index()
    reasons = screen_sales(joined, "price").reasons
    assert (reasons == "duplicate").sum() == len(joined) - len(sales) > 50
    assert not reasons.isin([SEVERAL, PART]).any()


def test_an_estimator_keeps_the_house_and_not_its_annexe(town):
    X, y = town[0][:300], town[1][:300]
    both = pd.concat([X[:5].assign(area=20.0), X]), np.append(y[:5], y)
    with pytest.warns(ScreeningWarning, match=r"positions 0, 1, 2, 3, 4\)"):
        HousePriceRegressor(booster=False).fit(*both)


def test_a_corrected_record_is_one_sale(sales):
    again = sales[:50].assign(area=1.1 * sales["area"][:50])
    reasons = screen_sales(pd.concat([sales, again]), "price").reasons
    assert reasons[reasons != ""].tolist() == ["duplicate"] * 50


def test_a_parking_space_is_known_by_its_kind_where_no_row_has_an_area():
    table = make_deeds(1500, 0).query("truth == 'sale'")[
        ["sale_date", "address", "price"]
    ]
    table = table.assign(kind="condo").reset_index(drop=True)
    table.loc[:99, "kind"] = "parking"
    table.loc[:99, "price"] /= 10
    both = pd.concat([table, table[200:250].assign(kind="parking")], ignore_index=True)
    reasons = screen_sales(both.iloc[::-1], "price").reasons
    assert (reasons.loc[249:200] == "").all()
    assert (reasons[:50] == PART).all()
