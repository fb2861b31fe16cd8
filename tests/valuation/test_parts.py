import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from skhousing import (
    AdditiveRegressor,
    BlendRegressor,
    GAMRegressor,
    HuberBoostingRegressor,
    LogTargetRegressor,
    MarketIndexRegressor,
    TreeFeatureEncoder,
)
from skhousing.inspection import explain_prices


@pytest.fixture(scope="module")
def flat_market(town):
    """Give the town's sales, with log prices that the market has not moved."""
    X, y, effects = town
    return X, np.log(y) - effects["market"], effects.drop(columns="market")


def few_trees():
    return HuberBoostingRegressor(40, learning_rate=0.2)


def test_the_parts_rebuild_the_valuation_model(town, valuer):
    X, y, _ = town
    blend = BlendRegressor(TreeFeatureEncoder(AdditiveRegressor()))
    rebuilt = MarketIndexRegressor(LogTargetRegressor(blend)).fit(X[:2400], y[:2400])
    assert_array_equal(rebuilt.predict(X[2400:]), valuer.predict(X[2400:]))


def test_the_fitted_parts_take_the_users_table(town, valuer):
    homes, effects = town[0][2400:].iloc[:, ::-1], town[2][2400:]
    assert_array_equal(valuer.market_.predict(homes), valuer.predict(homes))
    structure = effects.drop(columns="market").sum(axis=1)
    assert np.corrcoef(valuer.gam_.predict(homes), structure)[0, 1] > 0.9
    nearby = valuer.nearby_.transform(homes)["nearby_price"]
    assert nearby.corr(structure - valuer.gam_.predict(homes)) > 0.5


def test_the_additive_model_finds_the_true_effects(flat_market):
    X, y, effects = flat_market
    model = AdditiveRegressor().fit(X[:2400], y[:2400])
    found = model.predict_contributions(X[2400:])
    assert_allclose(found.total(), model.predict(X[2400:]))
    assert (found.total() - effects[2400:].sum(axis=1)).std() < 0.055
    assert (found.values["area"] - effects["area"][2400:].to_numpy()).std() < 0.02


def test_no_feature_of_a_sale_sees_its_own_price(town):
    X, y = town[0], np.random.default_rng(0).normal(size=3000)
    encoder = TreeFeatureEncoder()
    features = encoder.fit_transform(X, y)
    assert list(features) == list(encoder.get_feature_names_out())
    pd.testing.assert_frame_equal(encoder.transform(X), features)
    assert features.filter(like="nearby").corrwith(pd.Series(y)).abs().max() < 0.08


def test_the_booster_is_barely_moved_by_wild_targets(flat_market):
    X, y, _ = flat_market
    wild = y.mask(X.index % 100 == 0, y + 10)
    clean, moved = (
        HuberBoostingRegressor().fit(X[::2], target[::2]).predict(X[1::2])
        for target in (y, wild)
    )
    # Least squares would raise the average prediction by 0.2.
    assert abs(np.mean(moved - clean)) < 0.05


def test_a_feature_can_be_added_and_is_given_its_reason(flat_market):
    X, y, _ = flat_market
    added = FunctionTransformer(
        lambda X: X.assign(room_size=X["feature__area"] / X["feature__bedrooms"])
    )
    blend = BlendRegressor(make_pipeline(TreeFeatureEncoder(), added), few_trees())
    model = LogTargetRegressor(blend).fit(X[::3], np.exp(y[::3]))
    assert explain_prices(model, X[:20])["room_size"].any()


def test_the_trees_can_correct_another_model(flat_market):
    X, y, _ = flat_market
    baseline = GAMRegressor({"property_id": "drop"}, n_splines=5)
    blend = BlendRegressor(booster=few_trees(), baseline=baseline).fit(X[::2], y[::2])
    assert blend.score(X[1::2], y[1::2]) > blend.baseline_.score(X[1::2], y[1::2])
    assert_allclose(
        blend.predict_contributions(X[:5]).total(), blend.predict(X[:5]), rtol=1e-6
    )


def test_a_part_of_the_wrong_kind_is_explained(flat_market):
    X, y, _ = flat_market
    with pytest.raises(TypeError, match="give it to BlendRegressor as baseline"):
        TreeFeatureEncoder(Ridge()).fit(X, y)
    with pytest.raises(ValueError, match="Otherwise, give a baseline"):
        BlendRegressor(FunctionTransformer()).fit(X, y)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_rounding_does_not_steer_a_nearly_exact_fit():
    gaps = []
    for seed in range(9):
        random = np.random.default_rng(seed)
        X, y = random.uniform(size=(15, 30)), random.integers(3, size=15)
        weights = random.integers(5, size=15)
        repeated = AdditiveRegressor().fit(X.repeat(weights, 0), y.repeat(weights))
        weighted = AdditiveRegressor().fit(X, y, weights)
        gaps.append(np.abs(weighted.predict(X) - repeated.predict(X)).max())
    assert np.median(gaps) < 1e-9


@pytest.mark.parametrize(
    ("n_sales", "given", "n_trees"),
    [(300, "auto", 500), (5000, "auto", 200), (300, 7, 7)],
)
def test_the_number_of_trees_suits_the_table(n_sales, given, n_trees):
    X = np.random.default_rng(0).normal(size=(n_sales, 2))
    model = HuberBoostingRegressor(given).fit(X, X[:, 0])
    assert model.booster_.num_boosted_rounds() == n_trees
