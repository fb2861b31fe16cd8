import pickle

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy import stats

from skhousing import GAMRegressor
from skhousing.inspection import summarize


def summarize_fit(X, y, weights=None, **params):
    return summarize(
        GAMRegressor(**params).fit(X, y, weights), X, y, sample_weight=weights
    )


@pytest.fixture(scope="module")
def weak_effects():
    random = np.random.RandomState(0)  # Its stream is the same in every NumPy.
    X = pd.DataFrame(random.uniform(size=(400, 3)), columns=list("abc"))
    X["pool"] = random.randint(2, size=400)
    X["town"] = random.choice(list("uvwxyz"), 400, p=[0.4, 0.3, 0.1, 0.1, 0.05, 0.05])
    signal = 0.2 * np.sin(6 * X["a"]) + 0.3 * X["b"] + 0.4 * (X["town"] == "w")
    return X, signal + random.normal(size=400)


def test_matches_mgcv_at_the_same_smoothing(weak_effects):
    # From mgcv 1.9-4: gam() with bs="ps" on our knots, bs="re" for the town, these as
    # sp, and scalePenalty=FALSE.
    lam = {"a": 5.0, "b": 50.0, "c": 2.0, "pool": 0.0, "town": 20.0}
    ours = summarize_fit(*weak_effects, n_splines=10, lam=lam)
    assert_allclose(ours["edf"], [3.857994, 2.416897, 4.578524, 1, 3.423495], rtol=1e-6)
    assert_allclose(ours["ref_df"][:3], [4.605686, 2.938288, 5.384191], rtol=1e-6)
    assert_allclose(ours["F"][:4], [3.371228, 1.151002, 4.813114, 3.212386], rtol=0.01)
    p_values = [0.0072378, 0.3301137, 0.0002048, 0.0738705, 0.1497546]
    assert_allclose(np.log(ours["p_value"]), np.log(p_values), rtol=0.02)
    assert ours.attrs["adjusted_r2"] == pytest.approx(0.0927093861)
    # mgcv counts the variance as one more parameter.
    assert ours.attrs["aic"] + 2 == pytest.approx(1132.3342426)


@pytest.mark.parametrize("n_levels", [5, 100])
@pytest.mark.parametrize("lam", ["auto", 0.0])
def test_a_balanced_factor_has_the_f_test_of_anova(n_levels, lam):
    random = np.random.default_rng(0)
    codes = np.repeat(np.arange(n_levels), 40)
    y = 0.1 * random.normal(size=n_levels)[codes] + random.normal(size=len(codes))
    X = pd.DataFrame({"street": pd.Categorical(codes)})
    ours = summarize_fit(X, y, lam=lam).loc["street"]
    assert ours["ref_df"] == pytest.approx(n_levels - 1, rel=1e-3)
    peer = stats.f_oneway(*y.reshape(n_levels, -1))
    assert ours["F"] == pytest.approx(peer.statistic, rel=0.02)


def test_noise_passes_about_one_time_in_twenty_and_real_terms_are_found():
    random, found = np.random.default_rng(0), []
    for _ in range(150):
        X = pd.DataFrame(random.uniform(size=(300, 5)), columns=["real", *"abcd"])
        X["b"], X["c"] = X["b"] > 0.5, np.exp(4 * X["c"])
        X["d"] = X["d"].mask(random.uniform(size=300) < 0.2)
        X[["town", "e", "f"]] = random.choice(list("uvwxyz"), (300, 3))
        y = np.sin(6 * X["real"]) + (X["town"] == "u") + random.normal(size=300)
        found.append(summarize_fit(X, y, n_splines=10)["p_value"] < 0.05)
    rates = pd.DataFrame(found).mean()
    assert rates[["real", "town"]].min() > 0.97
    assert 0.02 < rates[list("abcdef")].mean() < 0.08


@pytest.mark.parametrize("other", ["b", "town"])
def test_an_interaction_is_tested_beyond_its_columns_own_terms(weak_effects, other):
    X, random = weak_effects[0], np.random.default_rng(0)
    first, second = np.sin(6 * X["a"]), X["b"] if other == "b" else X["town"] == "u"
    second = (second - second.mean()) / second.std()

    def p_values(signal):
        y = signal + random.normal(size=len(X))
        gam = {"interactions": [("a", other)], "n_splines": 10}
        return summarize_fit(X[["a", other]], y, **gam)["p_value"].to_numpy()

    additive = np.array([p_values(first + second) for _ in range(40)]) < 0.05
    assert additive[:, :2].mean() > 0.95
    assert additive[:, 2].mean() < 0.15
    assert p_values(first + second + first * second)[2] < 1e-6


def test_a_curve_that_is_the_same_in_each_town_seldom_seems_to_differ():
    random, p_values = np.random.default_rng(0), []
    for _ in range(400):
        X = pd.DataFrame(
            {"a": random.random(200), "town": random.choice([*"xyz"], 200)}
        )
        y = np.sin(5 * X["a"]) + (X["town"] == "z") + random.normal(0, 0.3, 200)
        gam = {"interactions": [("a", "town")], "n_splines": 10}
        p_values.append(summarize_fit(X, y, **gam).loc["a:town", "p_value"])
    assert 0.02 < np.mean(np.less(p_values, 0.05)) < 0.08


@pytest.mark.parametrize("factor", [1e-3, 1e3])
def test_weights_are_precisions_whatever_their_size(weak_effects, factor):
    X, y = weak_effects[0][["a", "b"]], weak_effects[1]
    weights = factor * (1 + np.arange(400) % 5)
    ours = summarize_fit(X, y, weights, terms=dict.fromkeys(X, "linear"))
    peer = sm.WLS(y, sm.add_constant(X), weights).fit()
    assert_allclose(ours["p_value"], peer.pvalues[1:], rtol=1e-5)


def test_for_the_edf_and_the_aic_a_weight_of_two_is_the_row_twice(weak_effects):
    X, y = weak_effects
    weights = 1 + np.arange(400) % 2
    rows = np.repeat(np.arange(400), weights)
    ours, repeated = summarize_fit(X, y, weights), summarize_fit(X.iloc[rows], y[rows])
    pd.testing.assert_series_equal(ours["edf"], repeated["edf"])
    assert ours.attrs["aic"] == pytest.approx(repeated.attrs["aic"])


def test_a_constraint_changes_no_test(weak_effects):
    X, y = weak_effects[0], weak_effects[1] + 20 * (weak_effects[0]["a"] - 0.5) ** 2
    bound, free = summarize_fit(X, y, monotonic_cst={"a": 1}), summarize_fit(X, y)
    assert_allclose(bound["p_value"], free["p_value"])


def test_terms_that_repeat_each_other_are_marked(weak_effects):
    X, y = weak_effects
    dummies = pd.get_dummies(X.assign(feet=10.76 * X["a"]), dtype=float)
    tested = summarize_fit(dummies, y)["p_value"].dropna()
    assert tested.index.tolist() == ["b", "c", "pool"]
    gam = GAMRegressor().fit(dummies, y)
    assert len(gam.gam_.statistics_["p_values"]) == len(gam.terms_) + 1


def test_awkward_tables_get_valid_tests(weak_effects):
    X, y = weak_effects
    for table, target in [
        (X.assign(again=X["town"]), y),
        (X[:6], y[:6]),
        (X, X["a"]),
        (X, np.ones(400)),
    ]:
        gam = GAMRegressor().fit(table, target)
        assert summarize(gam, table, target)["p_value"].between(0, 1).all()
        assert len(gam.gam_.statistics_["p_values"]) == len(gam.terms_) + 1
    assert summarize_fit(X[[]].assign(constant=1), y).empty


@pytest.mark.parametrize(
    ("distribution", "family"),
    [
        ("normal", sm.families.Gaussian()),
        ("gamma", sm.families.Gamma(sm.families.links.Log())),
        ("inv_gauss", sm.families.InverseGaussian(sm.families.links.Log())),
        ("poisson", sm.families.Poisson()),
        ("binomial", sm.families.Binomial()),
    ],
)
def test_an_unpenalised_line_has_the_statistics_of_a_glm(distribution, family):
    random = np.random.default_rng(0)
    X = random.uniform(size=(500, 1))
    y = 1 + random.poisson(np.exp(0.2 * X[:, 0]))
    y = y > 2 if distribution == "binomial" else y
    gam = GAMRegressor({0: "linear"}, lam=0.0, distribution=distribution).fit(X, y)
    ours = gam.gam_.statistics_
    peer = sm.GLM(y, sm.add_constant(X), family).fit(use_t=gam.scale_ != 1)
    scale = 1.0 if gam.scale_ == 1 else peer.deviance / 500
    likelihood = family.loglike(y.astype(float), peer.fittedvalues, scale=scale)
    assert ours["loglikelihood"] == pytest.approx(likelihood)
    explained = 1 - peer.deviance / peer.null_deviance
    assert ours["pseudo_r2"]["explained_deviance"] == pytest.approx(explained, rel=1e-4)
    assert ours["p_values"][0] == pytest.approx(peer.pvalues[1], rel=1e-3)


def test_the_pygam_model_prints_our_p_values_and_no_warning(weak_effects, capsys):
    X, y = weak_effects
    model = GAMRegressor().fit(X, y)
    gam = pickle.loads(pickle.dumps(model.gam_))
    ours = summarize(model, X, y)["p_value"]
    assert_allclose(gam.statistics_["p_values"][:-1], ours)
    with np.testing.assert_no_warnings():
        gam.summary()
    printed = capsys.readouterr().out.splitlines()
    for name, p_value in ours.items():
        assert any(
            line.startswith(name) and line.endswith(f"{p_value:.2e}")
            for line in printed
        )

    # Fitted again by pyGAM, it has the same statistics, but none of pyGAM's p-values.
    before = gam.statistics_
    after = gam.fit(model.encode(X), y).statistics_
    assert before.keys() == after.keys()
    for name in "edof", "scale", "deviance", "AIC", "AICc", "GCV", "loglikelihood":
        assert before[name] == pytest.approx(after[name], rel=1e-3)
    assert np.isnan(after["p_values"]).all()
    gam.summary()
    assert "nan" in capsys.readouterr().out


@pytest.mark.parametrize("distribution", ["normal", "gamma", "inv_gauss"])
def test_the_pygam_model_draws_with_the_right_spread(weak_effects, distribution):
    X, y = weak_effects[0], 3e5 * np.exp(weak_effects[1] / 5)
    model = GAMRegressor(distribution=distribution).fit(X, y)
    np.random.seed(0)  # noqa: NPY002  pyGAM draws from the global stream.
    gam, options = model.gam_, {"n_draws": 300, "n_bootstraps": 1}
    with np.testing.assert_no_warnings():
        means = gam.sample(model.encode(X), y, quantity="mu", **options)
    bounds = np.quantile(means, [0.025, 0.975], axis=0).T
    assert_allclose(bounds, model.confidence_interval(X), rtol=0.03)
    prices = gam.sample(model.encode(X), y, **options)
    spread = (y - model.predict(X)).std()
    assert prices.std(axis=0).mean() == pytest.approx(spread, rel=0.08)


def test_the_pygam_model_draws_over_its_own_choices_of_smoothing(weak_effects):
    X, y = weak_effects[0][["a", "town"]], weak_effects[1]
    model = GAMRegressor(n_splines=6).fit(X, y)
    np.random.seed(0)  # noqa: NPY002
    means = model.gam_.sample(model.encode(X), y, quantity="mu", n_bootstraps=2)
    assert np.corrcoef(means.mean(axis=0), model.predict(X))[0, 1] > 0.8
