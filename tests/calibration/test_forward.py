import numpy as np
import pandas as pd
import pytest

from skhousing import HedonicPriceIndex, MarketIndexRegressor, PriceIntervalRegressor


def market(level, noise, n_sales=6000):
    random = np.random.default_rng(0)
    years = np.sort(random.uniform(0, 8, n_sales))
    X = pd.DataFrame(
        {
            "sold": pd.Timestamp("2015") + pd.to_timedelta(np.floor(365 * years), "D"),
            "area": random.uniform(50, 200, n_sales),
        }
    )
    return X, 2000 * X["area"] * np.exp(level(years) + random.normal(0, noise(years)))


@pytest.mark.parametrize(("growth", "low", "high"), [(0, 1, 1.04), (0.25, 1.08, 1.5)])
def test_the_widening_follows_how_the_markets_errors_have_grown(growth, low, high):
    X, y = market(
        lambda years: 0.04 * years, lambda years: 0.03 * np.exp(growth * years)
    )
    model = PriceIntervalRegressor(MarketIndexRegressor(), cv=3).fit(X, y)
    assert low <= model.forward_widening_ < high


def test_the_band_of_a_forecast_holds_what_past_forecasts_missed_by():
    def level(years):
        return 0.25 * np.abs(years % 3 - 1.5)

    X, y = market(level, lambda years: np.full(len(years), 0.03))
    misses, margins = [], []
    for end in pd.date_range("2019", "2022", freq="2QS"):
        index = HedonicPriceIndex().fit(X[X["sold"] < end], y[X["sold"] < end])
        ahead = index.price_index(end + pd.Timedelta(days=365)).iloc[0]
        now = (end - pd.Timestamp("2015")).days / 365
        misses.append(np.log(ahead["index"] / 100) - (level(now + 1) - level(now)))
        margins.append(np.log(ahead["high"] / ahead["index"]))
    assert 0.6 < np.sqrt(np.mean(np.square(misses))) / (np.mean(margins) / 1.645) < 1.5


def test_one_periods_surprise_does_not_shift_later_ranges():
    X, y = market(
        lambda years: 0.05 * years + 0.04 * np.clip(years - 6.6, 0, 1),
        lambda years: np.full(len(years), 0.03),
    )
    model = PriceIntervalRegressor(MarketIndexRegressor(), cv=1).fit(X, y)
    value, low, high = np.log(model.predict_with_interval(X[["area"]][:50], 0.5)).T
    assert 0.7 < np.mean(high - value) / np.mean(value - low) < 1.4
