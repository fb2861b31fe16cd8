import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from skhousing import (
    HedonicPriceIndex,
    HousePriceRegressor,
    MarketIndexRegressor,
    PriceIntervalRegressor,
    SalesHistoryEncoder,
)
from skhousing.datasets import make_house_sales
from skhousing.schema import (
    ScreeningWarning,
    find_duplicates,
    find_false_dates,
    infer_schema,
)

QUICK = HousePriceRegressor(n_estimators=40, learning_rate=0.2)


def days_later(X, days):
    return X.assign(sale_date=X["sale_date"] + pd.Timedelta(days=days))


@pytest.mark.parametrize(
    "model",
    [QUICK, MarketIndexRegressor(), HedonicPriceIndex(), PriceIntervalRegressor(QUICK)],
    ids=lambda model: type(model).__name__,
)
def test_dirty_sales_give_the_same_as_clean_ones_with_one_warning(town, model):
    X, y, homes = town[0][::5], town[1][::5], town[0][1::50]
    gifts, undated = town[0][1:300:5], town[0][2:150:5]
    undated = undated.assign(
        sale_date=pd.to_datetime(["2099-12-31", "1900-01-01"] * 15)
    )
    dirty = pd.concat([X, gifts, undated, days_later(X, 3)])
    prices = np.concatenate([y, [1] * 60, town[1][undated.index], y])
    output = "predict_with_interval" if hasattr(model, "value") else "predict"
    with warnings.catch_warnings(action="error"):
        expected = getattr(model.fit(X, y), output)(homes)
    with pytest.warns(ScreeningWarning) as caught:
        model.fit(dirty, prices)
    (warning,) = caught
    assert warning.filename == __file__
    for count in ["price in 60 rows", "date in 30 rows", "sale in 600 rows"]:
        assert count in str(warning.message)
    assert_allclose(getattr(model, output)(homes), expected)


@pytest.mark.filterwarnings("error")
def test_screening_can_be_turned_off(town):
    X, y = town[0][::5], town[1][::5].mask(lambda y: y.index % 15 == 0, 1)
    values = MarketIndexRegressor(screen=False).fit(X, y).predict(X)
    assert np.median(values / town[1][::5]) < 0.5


def test_every_row_twice_changes_neither_values_nor_ranges(town):
    X = town[0].drop(columns=["sale_date", "property_id"])
    sales, y, homes = X[-400:], town[1][-400:], X[-900:-400]
    once = PriceIntervalRegressor(QUICK).fit(sales, y)
    twice = PriceIntervalRegressor(QUICK).fit(pd.concat([sales] * 2), np.tile(y, 2))
    assert_allclose(twice.predict(homes), once.predict(homes))
    assert_allclose(twice.predict_interval(homes), once.predict_interval(homes))


def test_a_copy_is_not_an_earlier_sale_of_its_home(town):
    X = town[0][:300].drop_duplicates("property_id")
    both = pd.concat([X, days_later(X, 3), days_later(X, 300)])
    history = SalesHistoryEncoder(screen=False).fit_transform(
        both, np.full(len(both), 12.0)
    )
    assert history["history_sales"].tolist() == [0] * 2 * len(X) + [2] * len(X)


def duplicates(table):
    schema = infer_schema(table, price_column="price")
    return find_duplicates(schema.read(table), schema)


def test_copies_are_found_by_address_however_it_is_written(register):
    sales = register[0][:500].assign(price=register[1])
    copies = days_later(sales, 9).assign(
        address=sales["address"].str.upper(), description="From another agent"
    )
    assert (
        duplicates(pd.concat([sales, copies])).tolist() == [False] * 500 + [True] * 500
    )


def test_copies_are_found_whatever_their_case_and_rounding(town):
    sales = town[0][:500].drop(columns="property_id").assign(price=town[1])
    copies = days_later(sales, 3).round({"latitude": 4, "longitude": 4})
    copies["property_type"] = copies["property_type"].str.upper()
    assert (
        duplicates(pd.concat([sales, copies])).tolist() == [False] * 500 + [True] * 500
    )


@pytest.mark.parametrize(
    ("write", "placeholders"),
    [
        (lambda dates: dates.dt.strftime("%Y%m%d").astype(int), [99999999, 19000101]),
        (lambda dates: dates.dt.strftime("%Y%m").astype(int), [999912, 190001]),
        (lambda dates: dates.dt.year, [9999, 1900]),
        (
            lambda dates: (dates - pd.Timestamp("1899-12-30")).dt.days,
            [2958465, 1, 73050],
        ),
    ],
)
def test_placeholders_are_found_among_dates_written_as_numbers(
    town, write, placeholders
):
    X, y = town[0][::5].copy(), town[1][::5]
    dates = write(X["sale_date"]).to_numpy(copy=True)
    dates[::20] = np.resize(placeholders, 30)
    with pytest.warns(ScreeningWarning, match="date in 30 rows"):
        HedonicPriceIndex().fit(X.assign(sale_date=dates), y)


def test_like_homes_at_one_price_are_not_copies(town):
    sales = town[0][:300].assign(price=town[1])
    flats = sales.iloc[[299] * 12].assign(property_id=range(9000, 9012), price=2e5)
    flats["sale_date"] += pd.to_timedelta(np.arange(12) // 2, "D")
    assert not duplicates(pd.concat([sales, flats])).any()
    unnamed = pd.concat([sales, flats]).drop(columns="property_id")
    assert_array_equal(duplicates(unnamed), unnamed.duplicated())
    coarse = town[0][["sale_date", "property_type"]].assign(price=town[1].round(-5))
    assert_array_equal(duplicates(coarse), coarse.duplicated())


DAILY = 2018 + np.random.default_rng(0).integers(730, size=3000) / 365
MONTHLY = np.floor(12 * DAILY) / 12


@pytest.mark.parametrize(
    ("sales", "others", "are_false"),
    [
        (DAILY, [2099.99] * 300, True),
        (DAILY, [2099.99] * 4000, True),
        (DAILY, [2022.5] * 100, True),
        (DAILY, [1900.0] * 300 + [1970.0] * 20, True),
        (DAILY, [2016.0] * 100, True),
        (DAILY, [2029.3, 2091.2], True),
        (DAILY, DAILY[:25] + 100, True),
        (DAILY, np.linspace(2023.7, 2023.9, 25), False),
        (DAILY, [2011.3, 2014.8], False),
        (MONTHLY, [2023.75] * 25, False),
        (MONTHLY, [2099.0] * 25, True),
        (MONTHLY, [2000.0] * 90 + [2030.0] * 90, True),
        (DAILY, DAILY[:1500] + 30, False),
        (np.floor(DAILY), [2020.0] * 900 + [2021.0] * 3, False),
    ],
)
def test_a_run_of_sales_is_told_from_placeholders_and_typos(sales, others, are_false):
    found = find_false_dates(np.concatenate([sales, others]))
    assert found.tolist() == [False] * len(sales) + [are_false] * len(others)


def test_the_index_reaches_a_few_sales_after_a_long_gap():
    X, y = make_house_sales(6000, random_state=0)
    late = X.index[X["sale_date"] >= "2023-09"]
    sold, homes = X.index[X["sale_date"] < "2020"].union(late[:125:5]), late[125:]
    # A boom that no forecast could have foreseen.
    y = y.mask(X["sale_date"] >= "2023", 1.3 * y)
    model = PriceIntervalRegressor(QUICK).fit(X.loc[sold], y[sold])
    values = model.value(X.loc[homes])
    assert abs((values["value"] / y[homes]).median() - 1) < 0.06
    assert y[homes].between(values["low"], values["high"]).mean() > 0.85


def test_a_price_for_each_square_metre_is_left_out(town):
    X, y = town[0][::5], town[1][::5]
    expected = QUICK.fit(X, y).predict(X)
    with pytest.warns(ScreeningWarning, match="'x' gives the price away"):
        model = QUICK.fit(X.assign(x=(y / X["area"]).round(1)), y)
    assert "x" not in model.schema_.features
    assert np.std(np.log(model.predict(X) / expected)) < 0.05


@pytest.mark.parametrize("share", [0.05, 0.1])
def test_gifts_do_not_lower_king_county(shared, share):
    king = pd.read_parquet(shared / "markets/king.parquet")[::6]
    y, is_train = king.pop("price"), king.pop("split") == "train"
    gifts = np.random.default_rng(0).uniform(size=len(y)) < share
    with pytest.warns(ScreeningWarning, match="nominal"):
        model = QUICK.fit(king[is_train], y.mask(gifts, 1)[is_train])
    assert abs(np.median(model.predict(king[~is_train]) / y[~is_train]) - 1) < 0.05
