import tracemalloc

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import KFold, cross_val_score

from skhousing import GAMRegressor, LogTargetRegressor
from skhousing.datasets import load_ames


def test_terms_are_chosen_by_column_and_sum_to_the_prediction(town):
    X, y, effects = town
    X = X.assign(pool=X["area"] > 150, county="one", address=X.index.astype(str))
    gam = GAMRegressor({"property_id": "drop", "bathrooms": "linear"}).fit(X, np.log(y))
    assert not {"property_id", "county", "address"} & set(gam.terms_)
    kinds = [
        gam.terms_[name]
        for name in ["area", "sale_date", "district", "pool", "bathrooms"]
    ]
    assert kinds == ["spline", "spline", "factor", "linear", "linear"]
    terms = gam.predict_terms(X)
    assert_allclose(terms.sum(axis=1) + gam.intercept_, gam.predict(X))
    for name in ["area", "year_built", "property_type"]:
        assert (terms[name] - effects[name] + effects[name].mean()).abs().mean() < 0.015
    assert gam.edf_["bedrooms"] < 2 < gam.edf_["year_built"]


def test_codes_as_a_factor_also_once_they_turn_float():
    X = pd.DataFrame({"code": [20, 30, 60, 190] * 10})
    gam = clone(GAMRegressor({"code": "factor"})).fit(X, [1, 2, 3, 4] * 10)
    batch = pd.DataFrame({"code": [20.0, 30.0, 60.0, 190.0, np.nan, 7.0]})
    assert_allclose(gam.predict(batch), [1, 2, 3, 4, 2.5, 2.5], atol=1e-3)


def test_a_column_constant_in_training_has_no_effect():
    X = pd.DataFrame({"a": np.linspace(0, 1, 50), "b": 5})
    gam = GAMRegressor().fit(X, 11 + X["a"])
    assert_allclose(gam.predict(X.assign(b=500)), gam.predict(X))


def test_a_huge_area_is_valued_like_the_largest_seen(town):
    X, y, _ = town
    model, largest = LogTargetRegressor(GAMRegressor()).fit(X, y), X.nlargest(1, "area")
    assert_allclose(
        model.predict(largest.assign(area=10 * largest["area"])), model.predict(largest)
    )


def test_a_gap_has_an_effect_of_its_own():
    X = pd.DataFrame({"a": np.tile([1, 2, 3, np.nan], 30)})
    assert_allclose(
        GAMRegressor().fit(X, X["a"].fillna(9)).predict(X[:4]), [1, 2, 3, 9], atol=1e-2
    )


def test_thousands_of_levels_are_shrunk_as_theory_says():
    random = np.random.default_rng(0)
    truth, level = random.normal(size=4000), random.integers(4000, size=12_000)
    y = pd.Series(truth[level] + random.normal(size=len(level)))
    X = pd.DataFrame({"street": level.astype(str)})
    groups = y.groupby(level)
    best = groups.transform("sum") / (groups.transform("size") + 1)
    assert np.abs(GAMRegressor().fit(X, y).predict(X) - best).mean() < 0.03


def test_a_skewed_column_is_resolved_where_its_rows_are():
    random = np.random.default_rng(0)
    lot = random.lognormal(9, 1.5, (3000, 1))
    truth = np.sin(np.log(lot[:, 0]))
    gam = GAMRegressor().fit(lot, truth + random.normal(0, 0.2, 3000))
    assert np.sqrt(np.mean((gam.predict(lot) - truth) ** 2)) < 0.03


def test_more_coefficients_than_rows():
    random = np.random.default_rng(0)
    X = random.uniform(size=(240, 10))
    y = 3 * X[:, 0] + random.normal(0, 0.2, 240)
    assert GAMRegressor().fit(X[:40], y[:40]).score(X[40:], y[40:]) > 0.85


def test_a_smooth_can_differ_by_level():
    random = np.random.default_rng(0)
    X = pd.DataFrame({"x": random.uniform(size=600), "side": ["a", "b"] * 300})
    y = np.where(X["side"] == "a", 1, -1) * np.sin(5 * X["x"]) + random.normal(
        0, 0.1, 600
    )
    assert GAMRegressor().fit(X, y).score(X, y) < 0.2
    assert GAMRegressor(interactions=[("x", "side")]).fit(X, y).score(X, y) > 0.97


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize(
    "params", [{}, {"interactions": [(0, 1)]}, {"distribution": "gamma"}]
)
def test_monotone_constraints_hold_exactly(seed, sign, params):
    random = np.random.default_rng(seed)
    X = random.uniform(size=(300, 2))
    y = np.exp(
        sign * X[:, 0]
        + 0.4 * np.sin(12 * X[:, 0]) * X[:, 1]
        + random.normal(0, 0.1, 300)
    )
    gam = GAMRegressor(monotonic_cst={0: sign}, **params).fit(X, y)
    line = gam.predict(np.column_stack([np.linspace(-1, 2, 900), np.full(900, 0.9)]))
    assert (sign * np.diff(line)).min() >= -1e-14
    assert sign * (line[-1] - line[0]) > 0.3


def test_bands_cover_a_known_curve():
    covered = []
    for seed in range(100):
        random = np.random.default_rng(seed)
        x = random.uniform(size=300)
        gam = GAMRegressor().fit(x[:, None], np.sin(6 * x) + random.normal(0, 0.4, 300))
        curve = gam.term_curve(0)
        truth = np.sin(6 * curve["x0"]) - np.sin(6 * x).mean()
        covered.append(truth.between(curve["low"], curve["high"]).mean())
    assert 0.93 < np.mean(covered) < 0.98


@pytest.mark.parametrize("distribution", ["poisson", "binomial", "inv_gauss", "gamma"])
def test_other_distributions_recover_the_mean(distribution):
    random = np.random.default_rng(0)
    X = random.uniform(size=(6000, 1))
    mean = 0.5 + 0.3 * np.sin(5 * X[:, 0])
    y = {
        "poisson": random.poisson(mean),
        "binomial": random.binomial(1, mean),
        "inv_gauss": random.wald(mean, 5),
        "gamma": random.gamma(5, mean / 5),
    }[distribution]
    assert (
        np.abs(
            GAMRegressor(distribution=distribution).fit(X, y).predict(X) - mean
        ).mean()
        < 0.025
    )


def test_non_convergence_is_a_warning(town):
    with pytest.warns(ConvergenceWarning, match="max_iter=1"):
        GAMRegressor(distribution="gamma", max_iter=1).fit(*town[:2])


def test_the_basis_is_never_held_whole():
    X = np.random.default_rng(0).uniform(size=(200_000, 5))
    tracemalloc.start()
    GAMRegressor().fit(X, X[:, 0]).predict(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 0.2 * X.nbytes * 20


def test_accuracy_on_all_of_ames():
    X, y = load_ames(return_X_y=True)
    cv, scoring = KFold(5, shuffle=True, random_state=0), "neg_root_mean_squared_error"
    assert (
        -cross_val_score(GAMRegressor(), X, np.log(y), cv=cv, scoring=scoring).mean()
        < 0.125
    )


@pytest.mark.parametrize(
    ("params", "message"),
    [
        ({"terms": {"district": "spline"}}, "'district' is categorical"),
        ({"monotonic_cst": {"district": 1}}, "cannot be monotone"),
        ({"interactions": [("area",)]}, "pairs of different columns"),
        ({"terms": {"aera": "linear"}}, "Did you mean 'area'"),
        ({"link": "probit"}, "link must be one of"),
    ],
)
def test_bad_parameters(town, params, message):
    with pytest.raises(ValueError, match=message):
        GAMRegressor(**params).fit(*town[:2])


@pytest.mark.parametrize("params", [{}, {"lam": 0.6}, {"distribution": "poisson"}])
def test_small_weights_are_relative(params):
    random = np.random.default_rng(0)
    X = random.uniform(size=(400, 1))
    y = random.poisson(np.exp(2 + np.sin(6 * X[:, 0])))
    plain = GAMRegressor(**params).fit(X, y)
    scaled = GAMRegressor(**params).fit(X, y, np.full(400, 1 / 400))
    assert_allclose(scaled.scale_, plain.scale_)
    assert_allclose(scaled.confidence_interval(X), plain.confidence_interval(X))
    assert_allclose(scaled.gam_.distribution.scale, plain.gam_.distribution.scale)
