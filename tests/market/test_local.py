import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from skhousing import HedonicPriceIndex, HousePriceRegressor, PriceIntervalRegressor
from skhousing.inspection import find_comparables
from skhousing.plotting import PriceIndexDisplay


def two_cities(told_by, growth=(0.1, -0.1)):
    random, n_sales = np.random.default_rng(0), 4000
    is_small = random.uniform(size=n_sales) < 0.25
    years = np.sort(random.uniform(0, 3.75, n_sales))
    days = pd.to_timedelta((365.25 * years).round(), "D")
    X = pd.DataFrame({"sold": pd.Timestamp("2019-01-01") + days})
    X["area"] = np.exp(random.normal(4.7, 0.3, n_sales)).round()
    city = np.where(is_small, "Leeds", "York")
    if told_by == "coordinates":
        X["latitude"] = 52 + is_small + random.normal(0, 0.02, n_sales)
        X["longitude"] = -1 + is_small + random.normal(0, 0.03, n_sales)
    elif told_by == "address":
        numbers = random.integers(1, 99, (n_sales, 2))
        X["address"] = [
            f"{a} Street {b}, {c}" for (a, b), c in zip(numbers, city, strict=True)
        ]
    else:
        X[told_by] = city
    market = np.where(is_small, growth[1], growth[0]) * years
    y = 8000 * X["area"] ** 0.7 * np.exp(market + random.normal(0, 0.1, n_sales))
    return X, y, years < 3, is_small


@pytest.mark.parametrize("told_by", ["city", "kind", "address", "coordinates"])
def test_a_rising_and_a_falling_city_each_follow_their_own_market(told_by):
    X, y, earlier, is_small = two_cities(told_by)
    valuer = HousePriceRegressor(n_estimators=100, learning_rate=0.1)
    values = PriceIntervalRegressor(valuer).fit(X[earlier], y[earlier]).value(X)
    for rows in (~earlier & is_small, ~earlier & ~is_small):
        # The small city is 3% to 5% high, by the boosters' seed.
        assert (values["value"] / y)[rows].median() == pytest.approx(1, abs=0.06)
        assert 0.85 < y.between(values["low"], values["high"])[rows].mean() < 0.97


def test_markets_that_move_together_get_the_overall_index():
    X, y, _, _ = two_cities("city", growth=(0.1, 0.1))
    index = HedonicPriceIndex().fit(X, y)
    overall = index.price_index(X["sold"])["index"]
    assert_allclose(100 * index.predict(X), overall)
    assert_allclose(index.local_index("city", X["sold"])["Leeds"], overall)


def test_known_regional_growth_is_tabulated_and_drawn(register):
    X, y, _ = register
    X = X.assign(town=X["address"].str.split(", ").str[-1])
    index = HedonicPriceIndex().fit(X, y)
    table = index.local_index("town", ["2018-07-01", "2023-07-01"])
    assert list(table) == ["Ashby", "Brackley", "Corwen"]
    assert_allclose(
        (table.iloc[1] / table.iloc[0]) ** (1 / 5), [1.08, 1.04, 0.98], atol=0.01
    )
    assert_allclose(index.local_index("town", [None]), 100)
    lines = PriceIndexDisplay.from_estimator(index, by="town").ax_.lines
    assert [line.get_label() for line in lines] == [*table, "Index", "Forecast"]
    with pytest.raises(ValueError, match=r"by must be one of \[.*'town'"):
        index.local_index("county")


def test_comparables_move_with_their_own_market():
    X, y, _, is_small = two_cities("city")
    model = HousePriceRegressor(booster=False).fit(X, y)
    old = X["sold"] < "2020-01-01"
    for rows, growth in [(is_small, -0.1), (~is_small, 0.1)]:
        found = find_comparables(model, X[rows][-5:], X[old], y[old])
        rates = np.log1p(found["date_adjustment"] / found["price"]) / found["age"] * 365
        assert_allclose(rates, growth, atol=0.02)
