import numpy as np
import pandas as pd
import pygam
import pytest
from numpy.testing import assert_allclose

from skhousing import GAMRegressor


@pytest.fixture(scope="module")
def sales():
    random = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "a": random.uniform(size=500),
            "lot": random.lognormal(size=500),
            "town": random.choice(list("xyz"), 500),
            "pool": random.integers(2, size=500),
        }
    )
    signal = (
        np.sin(4 * X["a"]) * (1 + (X["town"] == "x")) + np.log(X["lot"]) + X["pool"]
    )
    X.loc[::20, "lot"] = np.nan
    return (
        X,
        np.exp(signal / 3) * random.gamma(30, 1 / 30, 500),
        random.integers(1, 4, 500),
    )


@pytest.mark.parametrize("distribution", ["normal", "gamma"])
@pytest.mark.parametrize("interactions", [None, [("a", "lot"), ("a", "town")]])
@pytest.mark.parametrize("lam", [0.6, 50.0, "auto"])
def test_the_solvers_agree(sales, distribution, interactions, lam):
    X, y, weights = sales
    params = {"distribution": distribution, "interactions": interactions, "lam": lam}
    ours, theirs = (
        GAMRegressor(n_splines=10, solver=solver, **params).fit(X, y, weights)
        for solver in ("cholesky", "pygam")
    )
    assert_allclose(ours.predict(X), theirs.predict(X), atol=1e-6)


def test_the_solvers_agree_with_fewer_rows_than_coefficients(sales):
    X, y = sales[0][:15], sales[1][:15]
    ours, theirs = (
        GAMRegressor(lam=1.0, solver=s).fit(X, y) for s in ("cholesky", "pygam")
    )
    assert_allclose(ours.predict(X), theirs.predict(X), atol=1e-6)


def test_matches_pygam_as_its_own_users_write_it():
    random = np.random.default_rng(0)
    X = random.uniform(size=(400, 2))
    y = np.sin(5 * X).sum(axis=1) + random.normal(0, 0.2, 400)
    peer, ours = pygam.LinearGAM(lam=0.6).fit(X, y), GAMRegressor(lam=0.6).fit(X, y)
    assert_allclose(ours.predict(X), peer.predict(X), atol=1e-6)
    assert_allclose(sum(ours.edf_.values()) + 1, peer.statistics_["edof"], rtol=1e-4)
    # pyGAM's own bands leave out the bias of smoothing, so they are a little narrower.
    ratios = np.diff(ours.confidence_interval(X)) / np.diff(
        peer.confidence_intervals(X)
    )
    assert 1 < ratios.min() < ratios.max() < 1.2


@pytest.mark.parametrize("distribution", ["normal", "gamma"])
def test_gam_is_a_working_pygam_model(sales, distribution):
    X, y, _ = sales
    model = GAMRegressor(interactions=[("a", "town")], distribution=distribution).fit(
        X, y
    )
    gam, encoded = model.gam_, model.encode(X)
    assert isinstance(gam, pygam.GAM)
    assert_allclose(gam.predict(encoded), model.predict(X))
    assert_allclose(gam.confidence_intervals(encoded), model.confidence_interval(X))

    curve = model.term_curve("a")
    grid = model.encode(X[:100].assign(a=curve["a"]))
    effect, band = gam.partial_dependence(0, grid, width=0.95)
    assert_allclose(
        np.column_stack([effect, band]), curve[["effect", "low", "high"]], atol=1e-9
    )
