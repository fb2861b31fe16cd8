import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import config_context
from sklearn.base import clone
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GroupKFold
from sklearn.pipeline import make_pipeline

from skhousing import (
    GAMRegressor,
    HousePriceRegressor,
    LogTargetRegressor,
    MarketIndexRegressor,
    PriceIntervalRegressor,
    SaleDateSplit,
)
from skhousing.datasets import make_house_sales
from skhousing.inspection import explain_prices


@pytest.fixture(scope="module")
def ranged(town):
    model = PriceIntervalRegressor(
        HousePriceRegressor(n_estimators=80, learning_rate=0.12)
    )
    return model.fit(town[0][:2400], town[1][:2400])


def coverage(model, X, y, level=0.9):
    low, high = model.predict_interval(X, level).T
    return np.mean((low <= y) & (y <= high))


def widths(model, X):
    return np.diff(np.log(model.predict_interval(X)))[:, 0]


@pytest.mark.parametrize("level", [0.5, 0.8, 0.9])
def test_later_sales_are_covered(town, ranged, level):
    assert abs(coverage(ranged, town[0][2400:], town[1][2400:], level) - level) < 0.06


@pytest.mark.parametrize("seed", range(3))
def test_exchangeable_sales_are_covered_at_the_level_asked(seed):
    random = np.random.default_rng(seed)
    X = random.uniform(size=(12_000, 2))
    y = np.exp(12 + X[:, 0] + random.standard_t(4, len(X)) * (0.03 + 0.2 * X[:, 0]))
    model = PriceIntervalRegressor(LogTargetRegressor()).fit(X[:4000], y[:4000])
    X, y = X[4000:], y[4000:]
    assert abs(coverage(model, X, y) - 0.9) < 0.015
    for fifth in np.array_split(np.argsort(X[:, 0]), 5):
        assert abs(coverage(model, X[fifth], y[fifth]) - 0.9) < 0.04


def test_calibrating_forward_rescues_a_model_that_misses_the_trend(town):
    X, y, _ = town
    y = y * np.exp(np.linspace(0, 0.9, len(y)))
    flat = LogTargetRegressor(GAMRegressor({"property_id": "drop"}))
    forward, shuffled = (
        coverage(
            PriceIntervalRegressor(flat, date_column=date).fit(X[:2400], y[:2400]),
            X[2400:],
            y[2400:],
        )
        for date in ("auto", None)
    )
    assert forward > max(0.85, shuffled + 0.05)


def test_point_predictions_use_all_the_sales(town):
    X, y, _ = town
    model = PriceIntervalRegressor(MarketIndexRegressor(), cv=1).fit(X, y)
    assert_array_equal(model.predict(X), MarketIndexRegressor().fit(X, y).predict(X))


def test_volatile_areas_get_wider_ranges():
    X, y = make_house_sales(4000, 0, noise=0)
    north = (X["latitude"] > 52).to_numpy()
    y *= np.exp(np.random.default_rng(0).normal(0, np.where(north, 0.3, 0.05)))
    found = widths(PriceIntervalRegressor(MarketIndexRegressor()).fit(X, y), X)
    assert np.median(found[north]) > 1.8 * np.median(found[~north])


@pytest.mark.parametrize(
    ("change", "caution"),
    [
        ({"area": 2000.0}, "area of 2000 is outside the range seen"),
        ({"latitude": 52.5}, "far from any sale"),
        ({"latitude": np.nan}, "no location"),
        ({"sale_date": pd.Timestamp("2027-01-01")}, "long after the last sale (5"),
    ],
)
def test_thin_evidence_widens_the_range_and_is_named(town, ranged, change, caution):
    homes = town[0][2400:2450]
    unusual = homes.assign(**change)
    assert np.median(widths(ranged, unusual) / widths(ranged, homes)) > 1.15
    assert ranged.value(unusual)["caution"].str.contains(caution, regex=False).all()
    assert (ranged.value(homes)["caution"] == "").mean() > 0.9


def test_asking_prices_are_judged(town, ranged):
    homes = town[0][2400:2404]
    asking = ranged.predict(homes) * [0.5, 1, 2, np.nan]
    values = ranged.value(homes, asking)
    assert values["verdict"][:3].tolist() == [
        "under-priced",
        "within range",
        "over-priced",
    ]
    assert values["verdict"].isna().tolist() == [False, False, False, True]
    assert_allclose(values["value"], ranged.predict(homes))
    assert_allclose(values[["low", "high"]], ranged.predict_interval(homes))
    pd.testing.assert_frame_equal(ranged.value(homes.assign(ask=asking), "ask"), values)
    assert values.index.equals(homes.index)


def test_ranges_nest_and_do_not_depend_on_the_batch(town, ranged):
    homes = town[0][2400:2450].drop(columns=["sale_date", "property_id"])
    inner, outer = (ranged.predict_interval(homes, level) for level in (0.5, 0.95))
    ends = np.column_stack(
        [outer[:, 0], inner[:, 0], ranged.predict(homes), inner[:, 1], outer[:, 1]]
    )
    assert (np.diff(ends) >= 0).all()
    assert_allclose(ranged.predict_interval(homes[7:8], 0.5), inner[7:8])


def test_too_few_sales_for_the_level():
    X = np.arange(30.0)[:, None]
    model = PriceIntervalRegressor(LinearRegression()).fit(X, 100 + X[:, 0] ** 1.5)
    assert model.predict_interval(X, 0.9).shape == (30, 2)
    with pytest.raises(ValueError, match="needs 199 held-out sales, and there were 30"):
        model.predict_interval(X, 0.99)
    with pytest.raises(ValueError, match="between 0 and 1"):
        model.predict_interval(X, 90)


def test_roles_and_codes_are_shared_with_the_regressor(town):
    X = town[0][:400].rename(columns={"property_id": "apn"}).assign(zone=[10, 40] * 200)
    inner = HousePriceRegressor(booster=False, categorical_features=["zone"])
    model = PriceIntervalRegressor(inner, cv=1, id_column="apn").fit(X, town[1][:400])
    assert model.regressor_.column_roles_["id_column"] == "apn"
    assert (
        model.value(X[-1:].assign(zone=25))["caution"].item() == "no sale had zone '25'"
    )


def test_a_pipeline_around_the_regressor_changes_nothing(town, ranged):
    X, y, _ = town
    piped = PriceIntervalRegressor(make_pipeline(clone(ranged.regressor)))
    piped.fit(X[:2400], y[:2400])
    assert_array_equal(*(m.predict_interval(X[2400:]) for m in (piped, ranged)))
    assert_array_equal(*(explain_prices(m, X[-1:]) for m in (piped, ranged)))


def test_a_frozen_model_gets_its_ranges_from_new_sales(town, valuer):
    X, y = town[0][2400:], town[1][2400:]
    model = PriceIntervalRegressor(FrozenEstimator(valuer)).fit(X[::2], y[::2])
    assert len(model.scores_) == 300
    assert_array_equal(model.predict(X), valuer.predict(X))
    assert 0.85 < coverage(model, X[1::2], y[1::2]) < 0.97


@pytest.mark.parametrize("routed", [False, True])
@pytest.mark.parametrize("splitter", [GroupKFold(3), SaleDateSplit(2)], ids=repr)
def test_groups_reach_the_splitter(town, splitter, routed):
    X, y = town[0][["area", "bedrooms"]], town[1]
    groups = town[0]["district" if isinstance(splitter, GroupKFold) else "sale_date"]
    listed = list(splitter.split(X, y, groups))
    expected = PriceIntervalRegressor(LogTargetRegressor(), cv=listed).fit(X, y)
    with config_context(enable_metadata_routing=routed):
        model = PriceIntervalRegressor(LogTargetRegressor(), cv=splitter)
        model.fit(X, y, groups=groups)
    assert_array_equal(model.scores_, expected.scores_)
