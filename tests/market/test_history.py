import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from skhousing import HousePriceRegressor, SalesHistoryEncoder


def resales(known_by, noise=0.0):
    """Give 500 homes, each sold three times, in a market that rises 10% a year."""
    random = np.random.default_rng(0)
    home, years = np.tile(np.arange(500), 3), random.uniform(0, 2, 1500)
    years += np.repeat([0, 2, 4], 500)
    days = pd.to_timedelta((365.25 * years).round(), "D")
    X = pd.DataFrame({"sold": pd.Timestamp("2015-01-01") + days})
    X["area"] = random.integers(60, 200, 500)[home]
    X[known_by] = (
        home + 1
        if known_by == "parcel_id"
        else [f"{1 + h // 10} Road {h % 10}, Bray" for h in home]
    )
    worth = np.log(2000 * X["area"]) + random.normal(0, 0.2, 500)[home] + 0.1 * years
    return X, worth + random.normal(0, noise, 1500)


@pytest.mark.parametrize("known_by", ["parcel_id", "address"])
def test_earlier_prices_are_restated_counted_and_dated(known_by):
    X, y = resales(known_by)
    found = SalesHistoryEncoder().fit_transform(X, y)
    assert found["history_sales"].tolist() == [0] * 500 + [1] * 500 + [2] * 500
    assert found["history_last_price"][:500].isna().all()
    assert_allclose(
        found["history_years"][500:],
        X["sold"].diff(500)[500:].dt.days / 365.25,
        atol=1e-3,
    )
    for name in ["history_last_price", "history_mean_price"]:
        assert_allclose(found[name][500:], y[500:], atol=0.05)


def test_noise_is_not_encoded():
    X, _ = resales("parcel_id")
    y = pd.Series(np.random.default_rng(0).normal(12, 0.3, len(X)))
    assert (
        SalesHistoryEncoder()
        .fit_transform(X, y)
        .filter(like="history")
        .corrwith(y)
        .abs()
        .max()
        < 0.08
    )


def test_prices_in_currency_are_refused():
    X, y = resales("parcel_id")
    with pytest.raises(ValueError, match="y must be log prices"):
        SalesHistoryEncoder().fit(X, np.exp(y))


@pytest.mark.parametrize("known_by", ["parcel_id", "address"])
def test_the_valuation_model_uses_a_homes_own_earlier_sales(known_by):
    X, y = resales(known_by, noise=0.03)
    model = HousePriceRegressor().fit(X[:1000], np.exp(y[:1000]))
    # Without them, each home's own 0.2 would be left.
    assert np.std(np.log(model.predict(X[1000:])) - y[1000:]) < 0.09


def test_a_table_that_cannot_tell_homes_apart_gets_a_warning(town):
    X, y = town[0][["sale_date", "area"]][:100], np.log(town[1][:100])
    with pytest.warns(UserWarning, match="no id or address"):
        SalesHistoryEncoder().fit(X, y)
