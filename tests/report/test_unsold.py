import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

from skhousing import HousePriceRegressor, PriceIntervalRegressor
from skhousing.metrics import root_mean_squared_log_ratio
from skhousing.report import Market, prepare_sales, value_homes
from skhousing.report._unsold import _fold_by_home
from skhousing.schema import find_own_sales, infer_schema


def quick_market(table):
    """Fit few trees, which learn their sales' prices all the faster."""
    sales = prepare_sales(table, screen=False)
    trees = HousePriceRegressor(schema=sales.schema, n_estimators=30, learning_rate=0.4)
    model = PriceIntervalRegressor(trees, cv=1).fit(sales.X, sales.y)
    return Market(sales, model, equity=False)


@pytest.mark.parametrize(
    "unknown", [[], ["property_id"], ["property_id", "latitude", "longitude"]]
)
def test_a_homes_own_prices_change_nothing(town, unknown):
    table = town[0].assign(price=town[1]).query("property_id % 8 == 0")
    is_own = table["property_id"] == table["property_id"].mode()[0]
    assert is_own.sum() > 1
    table = table.drop(columns=unknown)
    markets = [
        quick_market(table.assign(price=table["price"] * k**is_own)) for k in (1, 2)
    ]
    home = table[is_own][-1:]
    cheap, dear = (value_homes(one, home).values["value"].item() for one in markets)
    assert dear > 1.05 * cheap
    cheap, dear = (value_homes(one, home, ignore_own_sales=True) for one in markets)
    assert_frame_equal(cheap.table(), dear.table())


def test_the_error_on_sold_homes_is_that_on_held_out_ones(town):
    table = town[0].assign(price=town[1])
    is_sold = pd.factorize(table["property_id"])[0] % 2 == 0
    market = quick_market(table[is_sold])
    roll = table.drop_duplicates("property_id")[:1000]
    sold = is_sold[roll.index]
    usual, ignoring = (
        value_homes(market, roll, own_dates=True, ignore_own_sales=ignore).values
        for ignore in (False, True)
    )

    def error(values, rows):
        return root_mean_squared_log_ratio(roll["price"][rows], values["value"][rows])

    assert error(usual, sold) < 0.8 * error(usual, ~sold)
    assert_allclose(error(ignoring, sold), error(usual, ~sold), rtol=0.12)
    assert_frame_equal(ignoring[~sold], usual[~sold])
    alone = value_homes(market, roll[:1], own_dates=True, ignore_own_sales=True)
    assert_allclose(alone.values["value"], ignoring["value"][:1])


def test_folds_keep_homes_whole_whatever_the_order_of_the_rows(ledger):
    table = ledger.drop(columns="parcel")
    sales, backwards = (prepare_sales(rows) for rows in (table, table[::-1]))
    folds = pd.Series(_fold_by_home(sales))
    assert folds.groupby(sales.X["address"].to_numpy()).nunique().max() == 1
    assert folds.value_counts().min() > len(folds) / 6
    assert _fold_by_home(backwards)[::-1].tolist() == folds.tolist()


def test_which_sales_are_a_homes_own():
    sales = pd.DataFrame(
        {
            "id": ["A", "A", "B", "C", *["none"] * 30],
            "address": ["1 Oak Road", "1 Oak Rd", "2 Oak Road", "3 Elm Way"]
            + [f"{n} Ash Lane" for n in range(30)],
            "area": np.arange(34.0),
        }
    )
    schema = infer_schema(sales, id_column="id", address_columns="address")
    homes = pd.DataFrame(
        {
            "id": ["A", None, "D", "none"],
            "address": [None, "2 OAK ROAD", "3 Elm Way", "7 Ash Lane"],
            "area": 99.0,
        }
    )
    pairs = find_own_sales(homes, sales, schema)
    assert pairs[["home", "sale"]].to_numpy().tolist() == [
        [0, 0],
        [0, 1],
        [1, 2],
        [3, 11],
    ]
    assert pairs["match"].tolist() == ["certain", "certain", "possible", "certain"]


def test_flats_at_one_spot_are_not_taken_for_each_other():
    sales = pd.DataFrame(
        {
            "address": ["Flat 1, 9 High St", "Flat 2, 9 High St", "High St"],
            "latitude": 53.3,
            "longitude": [-6.2, -6.2, -6.3],
            "area": [200, 40, 90],
        }
    )
    schema = infer_schema(sales, address_columns="address")
    pairs = find_own_sales(sales[1:].assign(area=[40, 95]), sales, schema)
    found = dict(zip(pairs["sale"], pairs["match"], strict=True))
    assert found == {0: "unlikely", 1: "certain", 2: "possible"}


def test_homes_that_cannot_be_linked_are_not_passed_as_unsold(market, ledger):
    homes = ledger[["parcel", "floor_area"]][:3].rename(columns={"parcel": "pid"})
    with pytest.raises(ValueError, match="3 of their ids.*Name that column 'parcel'"):
        value_homes(market, homes, ignore_own_sales=True)
    new = ledger[:1].assign(parcel="new", address="1 New Road", bedrooms=9)
    with pytest.warns(UserWarning, match="no own sales to ignore"):
        value_homes(market, new, ignore_own_sales=True)
