import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from skhousing import HousePriceRegressor, PriceIntervalRegressor
from skhousing.inspection import explain_prices
from skhousing.metrics import root_mean_squared_log_ratio as rmsle
from skhousing.schema import Clusters, infer_schema

QUICK = HousePriceRegressor(n_estimators=60, learning_rate=0.15)


def flats(seed, slope=0.0):
    """Make 800 sales in 20 buildings, and then 600 in 60 others."""
    random = np.random.default_rng(seed)
    north, east = random.uniform(-1, 1, (2, 80))
    levels = random.normal(0, 0.3, 80)
    # Both sets of buildings get exactly the stated spread, so coverage is testable.
    for part in slice(20), slice(20, 80):
        levels[part] = 0.3 * (levels[part] - levels[part].mean()) / levels[part].std()
    building = np.append(random.integers(20, size=800), random.integers(20, 80, 600))
    X = pd.DataFrame(
        {
            "sale_date": pd.date_range("2020", "2022", 1400).normalize(),
            "area": random.lognormal(4.2, 0.3, 1400).round(),
            "latitude": 52 + 0.02 * north[building],
            "longitude": -1 + 0.03 * east[building],
            "year_built": random.integers(1950, 2020, 80)[building],
            "building": [
                f"{chr(65 + b % 26)}{chr(97 + b // 26)} House" for b in building
            ],
        }
    )
    effects = (levels + slope * north)[building] + random.normal(0, 0.08, 1400)
    return X, 4000 * X["area"] * np.exp(effects)


@pytest.mark.parametrize(
    "columns",
    [["latitude", "longitude", "year_built"], ["building", "year_built"], ["building"]],
    ids=" ".join,
)
def test_values_in_other_buildings_fade_to_the_average(columns):
    X, y = flats(0)
    X = X[["sale_date", "area", *columns]]
    model = PriceIntervalRegressor(QUICK).fit(X[:800], y[:800])
    values = model.value(X[800:])
    flat_rate = (y / X["area"])[:800].median() * X["area"][800:]
    assert rmsle(y[800:], values["value"]) < 1.05 * rmsle(y[800:], flat_rate)
    assert 0.84 < y[800:].between(values["low"], values["high"]).mean() < 0.98
    assert values["caution"].str.contains("no sale").all()
    assert_allclose(explain_prices(model, X[-5:]).sum(axis=1), values["value"][-5:])
    known = model.value(X[700:800])
    assert (known["high"] / known["low"]).median() < 1.5


@pytest.mark.parametrize("placed", [True, False])
def test_a_new_building_is_seen_through_rough_or_blank_coordinates(placed):
    X, _ = flats(0)
    X[["latitude", "longitude"]] += np.random.default_rng(0).normal(0, 1e-4, (1400, 2))
    schema = infer_schema(X[:800])
    clusters = Clusters.find(schema.read(X[:800]), schema)
    assert clusters.n_clusters in (19, 20)
    assert (clusters.label(schema.read(X[:800])) >= 0).mean() > 0.99
    homes = X[800:] if placed else X[800:].assign(latitude=np.nan)
    assert (clusters.label(schema.read(homes)) == -1).mean() > (0.9 if placed else 0.6)


def test_a_new_postcode_is_named(register):
    X, y, _ = register
    X = X.drop(columns=["address", "description"]).assign(
        postcode=X["postcode"].str[:-2]
    )
    model = PriceIntervalRegressor(QUICK, cv=1).fit(X[:1000], y[:1000])
    homes = X[:2].assign(postcode=[X["postcode"][0].lower(), "ZZ9 9"])
    assert model.value(homes)["caution"].str.contains("no sale had").tolist() == [
        False,
        True,
    ]


def test_what_the_buildings_agree_on_is_kept():
    X, y = flats(0, slope=0.7)
    values = QUICK.fit(X[:800], y[:800]).predict(X[800:])
    flat_rate = (y / X["area"])[:800].median() * X["area"][800:]
    assert rmsle(y[800:], values) < 0.8 * rmsle(y[800:], flat_rate)


def test_scattered_houses_are_in_no_clusters(town, register):
    for X in town[0], town[0].drop(columns=["latitude", "longitude"]), register[0]:
        schema = infer_schema(X)
        assert Clusters.find(schema.read(X), schema) is None


def test_far_from_any_sale_the_place_fades_to_unknown(town, valuer):
    homes = town[0][-50:].drop(columns="property_id").assign(district="new")
    nowhere = valuer.predict(homes.assign(latitude=np.nan, longitude=np.nan))
    for latitude in 51, 53:
        far = homes.assign(latitude=latitude)
        assert_allclose(valuer.predict(far), nowhere)
        assert (explain_prices(valuer, far)["location"] == 0).all()
    # It fades by degrees.
    line = homes.iloc[[0] * 100].assign(latitude=np.linspace(52.1, 52.3, 100))
    assert np.abs(np.diff(np.log(valuer.predict(line)))).max() < 0.03
