import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.dummy import DummyRegressor
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.model_selection import GroupKFold, KFold
from sklearn.neighbors import KNeighborsRegressor

from skhousing import (
    HousePriceRegressor,
    LogTargetRegressor,
    MarketIndexRegressor,
    PriceIntervalRegressor,
    VerticalEquityRegressor,
)
from skhousing.inspection import explain_prices, find_comparables
from skhousing.metrics import price_related_bias, root_mean_squared_log_ratio


def make_sales(n_sales, noise, seed=0):
    random = np.random.default_rng(seed)
    X = pd.DataFrame({"quality": random.normal(0, 0.4, n_sales)})
    return X, np.exp(12 + X["quality"] + random.normal(0, noise, n_sales)).to_numpy()


@pytest.mark.parametrize("power", [0.7, 1.3])
def test_a_known_distortion_is_undone(power):
    X, y = make_sales(500, noise=1e-4)
    scale = np.median(y) ** (1 - power)
    distorted = FrozenEstimator(LogTargetRegressor().fit(X, scale * y**power))
    model = VerticalEquityRegressor(distorted, tolerance=0).fit(X, y)
    assert_allclose(model.predict(X), y, rtol=0.03)
    assert_allclose(model.exponent_, 1 / power, rtol=0.02)


@pytest.mark.parametrize("seed", range(3))
def test_new_sales_are_valued_at_one_level_and_in_the_same_order(seed):
    (X, y), (homes, prices) = make_sales(3000, 0.17, seed), make_sales(5000, 0.17, 9)
    model = VerticalEquityRegressor(LogTargetRegressor()).fit(X, y)
    plain, fair = model.estimator_.predict(homes), model.predict(homes)
    assert price_related_bias(prices, plain) < -0.05
    assert abs(price_related_bias(prices, fair)) < 0.025
    errors = [root_mean_squared_log_ratio(prices, one) for one in (plain, fair)]
    assert_allclose(errors[1] / errors[0] - 1, model.error_increase_, atol=0.01)
    assert_allclose(np.median(fair / plain), 1, atol=0.005)
    assert_array_equal(fair.argsort(), plain.argsort())


def test_in_a_noisy_market_the_cost_is_limited_unless_the_user_lifts_the_limit():
    X, y = make_sales(3000, noise=0.4)
    model = VerticalEquityRegressor(LogTargetRegressor()).fit(X, y)
    assert_allclose(model.error_increase_, 0.03)
    assert model.prb_before_ < model.prb_after_ < -0.05
    model.set_params(max_error_increase=None).fit(X, y)
    assert_allclose(model.prb_after_, -0.01)
    assert model.error_increase_ > 0.05


def test_among_few_sales_it_stops_at_the_spread_that_chance_gives_prb():
    samples = [make_sales(50, 0.2, seed) for seed in range(100)]
    spread = np.std([price_related_bias(y, np.exp(X["quality"])) for X, y in samples])
    model = VerticalEquityRegressor(LogTargetRegressor(), max_error_increase=None)
    left = [model.fit(X, y).prb_after_ for X, y in samples[:10]]
    assert_allclose(np.median(left), -spread, rtol=0.25)


def test_the_bias_is_measured_on_sales_that_the_regressor_has_not_seen():
    X, y = make_sales(2000, noise=0.3)
    # On its own sales it is exact, and so shows no bias and no error.
    model = VerticalEquityRegressor(KNeighborsRegressor(20, weights="distance"))
    assert model.fit(X, y).prb_before_ < -0.03


def test_a_rising_market_does_not_move_the_level_of_the_latest_values():
    X, y = make_sales(3000, noise=0.2)
    X["sale_date"] = years = np.linspace(2010, 2020, 3000)
    y = y * 1.1 ** (years - 2010)
    model = VerticalEquityRegressor(LogTargetRegressor(), date_column="sale_date")
    ratios = model.fit(X, y).predict(X[-500:]) / model.estimator_.predict(X[-500:])
    assert model.exponent_ > 1.05
    assert_allclose(np.median(ratios), 1, atol=0.005)


def test_following_the_market_keeps_the_level_at_every_date():
    X, y = make_sales(3000, noise=0.2)
    X["sale_date"] = pd.date_range("2010", "2020", periods=3000)
    y = y * np.geomspace(1, 2.5, 3000)
    model = VerticalEquityRegressor(MarketIndexRegressor()).fit(X, y)
    homes, plain = X[:500], model.estimator_.predict(X[:500])
    assert np.median(model.predict(homes) / plain) < 0.95
    model.set_params(follow_market=True)
    assert_allclose(np.median(model.predict(homes) / plain), 1, atol=0.015)
    reasons, plain = (explain_prices(one, X) for one in (model, model.estimator_))
    assert_allclose(reasons.sum(axis=1), model.predict(X))
    assert (reasons["quality"] / plain["quality"]).between(0.8, 1.4).all()
    undated, latest = (
        homes.assign(sale_date=d) for d in (pd.NaT, X["sale_date"].max())
    )
    assert_allclose(model.predict(undated), model.predict(latest))


@pytest.mark.parametrize(
    ("regressor", "n_sales"), [(DummyRegressor(), 200), (LogTargetRegressor(), 15)]
)
def test_without_evidence_nothing_is_corrected(regressor, n_sales):
    X, y = make_sales(n_sales, noise=0.2)
    model = VerticalEquityRegressor(regressor).fit(X, y)
    assert_allclose(model.predict(X), model.estimator_.predict(X))


def test_values_below_zero_keep_their_order():
    X, y = make_sales(500, noise=0.2)
    model = VerticalEquityRegressor(LinearRegression()).fit(X, y)
    values = model.predict(pd.DataFrame({"quality": np.linspace(-5, 5, 200)}))
    assert values[0] < 0 < np.diff(values).min()


def test_a_weight_of_two_is_the_sale_twice():
    X, y = make_sales(200, noise=0.2)
    weights = np.arange(200) % 2 + 1
    rows = np.arange(200).repeat(weights)
    model = VerticalEquityRegressor(LogTargetRegressor())
    weighted = model.fit(X, y, weights).predict(X)
    assert model.exponent_ > 1
    assert_allclose(model.fit(X.iloc[rows], y[rows]).predict(X), weighted)
    assert_allclose(
        price_related_bias(y, weighted, sample_weight=weights),
        price_related_bias(y[rows], weighted[rows]),
    )


def test_groups_reach_its_splitter_from_inside_a_range():
    X, y = make_sales(200, noise=0.2)
    fair = VerticalEquityRegressor(Ridge(), cv=GroupKFold(2))
    model = PriceIntervalRegressor(fair, cv=KFold(2))
    with pytest.warns(UserWarning, match="groups parameter is ignored by KFold"):
        model.fit(X, y, groups=np.arange(200) % 7)
    assert model.regressor_.exponent_ > 1


def test_inside_a_range_its_reasons_add_up(town):
    X, y = town[0].drop(columns="area"), town[1]
    fair = VerticalEquityRegressor(HousePriceRegressor(booster=False), cv=1)
    model = PriceIntervalRegressor(fair, cv=1).fit(X[:2400], y[:2400])
    assert model.regressor_.exponent_ > 1.02
    values = model.value(X[2400:])
    assert 0.85 < y[2400:].between(values["low"], values["high"]).mean() < 0.96

    homes = X[2400:2420]
    reasons = explain_prices(model, homes)
    assert_allclose(reasons.sum(axis=1), values["value"][:20])
    plain = explain_prices(model.regressor_.estimator_, homes)
    assert (np.sign(reasons) == np.sign(plain)).all(axis=None)
    found = find_comparables(model, homes, X[:2400], y[:2400])
    adjusted = found.groupby("home")["adjusted_price"].median().to_numpy()
    assert_allclose(np.median(adjusted / values["value"][:20]), 1, atol=0.05)
