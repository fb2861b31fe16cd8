import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import Ridge

from skhousing import LogTargetRegressor, MarketIndexRegressor
from skhousing.schema import ScreeningWarning

START = pd.Timestamp("2015-01-01")


def market(level, n_samples=4000, span=6, seed=0):
    random = np.random.default_rng(seed)
    years = np.linspace(0, span, n_samples)
    area = random.uniform(50, 200, n_samples)
    X = pd.DataFrame({"sold": dates(years), "area": area})
    return X, np.exp(12 + area / 200 + level(years) + random.normal(0, 0.1, n_samples))


def dates(years):
    return START + pd.to_timedelta(np.round(np.asarray(years) * 365.25), "D")


def log_index(model, years):
    return np.log(model.price_index(dates(years))["index"].to_numpy() / 100)


def test_the_known_index_is_recovered(town):
    X, y, effects = town
    index = MarketIndexRegressor().fit(X, y).price_index(X["sale_date"])
    assert (np.log(index["index"]) - effects["market"]).std() < 0.012


def test_a_change_in_what_sells_is_not_a_change_in_prices(town):
    X, y, effects = town
    dear = (
        effects["area"]
        + effects["location"]
        + np.random.default_rng(0).normal(0, 0.3, len(y))
    )
    X = X.assign(sale_date=X["sale_date"].to_numpy()[dear.argsort().argsort()])
    y = y / np.exp(effects["market"])
    assert y[dear > dear.median()].median() > 1.25 * y[dear < dear.median()].median()
    assert np.ptp(MarketIndexRegressor().fit(X, y).index_["index"]) < 6


def test_a_steady_trend_is_extended():
    model = MarketIndexRegressor().fit(*market(lambda years: 0.08 * years))
    assert 0.06 < log_index(model, [7])[0] < 0.09


@pytest.mark.parametrize("seed", range(3))
def test_a_downturn_is_overshot_less_than_by_an_undamped_trend(seed):
    def level(years):
        return np.interp(years, [0, 2, 3, 4, 6, 9], [0, 0.1, 0.05, 0.1, 0.4, 0.2])

    X, y = market(level, seed=seed)
    recent = X["sold"] > dates([4.5])[0]
    years = (X["sold"][recent] - START).dt.days / 365.25
    slope = np.polyfit(years, (np.log(y) - X["area"] / 200)[recent], 1)[0]
    assert 0 < log_index(MarketIndexRegressor().fit(X, y), [8])[0] < 0.8 * 2 * slope


@pytest.mark.parametrize("amplitude", [0, 0.04])
def test_seasons_are_forecast_only_where_the_history_shows_them(amplitude):
    model = MarketIndexRegressor().fit(
        *market(lambda t: amplitude * np.sin(2 * np.pi * t))
    )
    spring, autumn = log_index(model, [6.25, 6.75])
    assert_allclose(spring - autumn, 2 * amplitude, atol=0.015)


def test_a_home_without_a_date_is_valued_at_the_last_sale():
    X, y = market(lambda years: 0.1 * years, 500)
    model = MarketIndexRegressor(LogTargetRegressor(Ridge())).fit(X, y)
    latest = model.predict(X.assign(sold=X["sold"].max()))
    assert_allclose(model.predict(X[["area"]]), latest)
    assert_allclose(model.predict(X.assign(sold=pd.NaT)), latest)
    assert_allclose(model.restate(model.predict(X), X["sold"]), latest)


def test_every_spelling_of_the_date_gives_the_same():
    X, y = market(lambda years: 0.1 * years, 500)
    expected = MarketIndexRegressor().fit(X, y).predict(X)
    sold = X["sold"].dt
    for column in [
        sold.strftime("%Y-%m-%d"),
        sold.strftime("%Y%m%d").astype(int),
        sold.date,
        sold.tz_localize("Asia/Tokyo"),
    ]:
        spelled = X.assign(sold=column)
        assert_allclose(
            MarketIndexRegressor(date_column="sold").fit(spelled, y).predict(spelled),
            expected,
        )


def test_a_year_column_does_not_take_the_place_of_the_index():
    X, y = market(lambda years: 0.1 * years)
    model = MarketIndexRegressor().fit(X.assign(year=X["sold"].dt.year), y)
    assert_allclose(log_index(model, [0]), -0.6, atol=0.02)


def test_a_mistyped_year_does_no_harm():
    X, y = market(lambda years: 0.1 * years)
    X.loc[7, "sold"] = pd.Timestamp("1900-01-01")
    with pytest.warns(ScreeningWarning, match=r"date in 1 row \(position 7\)"):
        model = MarketIndexRegressor().fit(X, y)
    assert_allclose(log_index(model, [1]), -0.5, atol=0.02)


def test_two_date_columns_need_a_choice():
    X, y = market(np.zeros_like, 50)
    with pytest.raises(ValueError, match=r"\['sold', 'closed'\] could each serve"):
        MarketIndexRegressor().fit(X.assign(closed=X["sold"]), y)


def test_without_dates_there_is_no_index():
    X, y = market(np.zeros_like, 50)
    with pytest.raises(ValueError, match="no dates"):
        MarketIndexRegressor().fit(X[["area"]], y).restate([1], ["2020-01-01"])


def test_a_lone_future_date_does_not_become_the_last_sale():
    X, y = market(lambda years: 0.1 * years, 600)
    expected = MarketIndexRegressor().fit(X, y).predict(X[["area"]])
    X.loc[7, "sold"] = pd.Timestamp("2032-01-01")
    with pytest.warns(ScreeningWarning, match=r"date in 1 row \(position 7\)"):
        model = MarketIndexRegressor().fit(X, y)
    assert_allclose(model.predict(X[["area"]]), expected, rtol=0.01)


def test_a_slip_among_dates_as_numbers_is_refused():
    X, y = market(np.zeros_like, 100)
    X = X.assign(date=X.pop("sold").dt.strftime("%Y%m%d").astype(int))
    X.loc[[3, 7], "date"] = [0, -1]
    with pytest.raises(ValueError, match=r"'date' must hold.*1 row \(position 7\)"):
        MarketIndexRegressor().fit(X, y)


def test_weights_do_not_switch_off_the_quality_adjustment():
    X, y = market(np.zeros_like, 600)
    growth = np.linspace(0, 100, 600)
    X, y = X.assign(area=X["area"] + growth), y * np.exp(growth / 200)
    # Unadjusted, the growing areas would put the start at 61.
    assert MarketIndexRegressor().fit(X, y, np.full(600, 2)).index_["index"][0] > 92
