import re
import tracemalloc

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy import linalg, sparse
from sklearn.linear_model import Ridge

from skhousing import NormalEquationRegressor

NIST = ["Filip", "Longley", "NoInt1", "NoInt2", "Norris", "Pontius"]
NIST += [f"Wampler{number}" for number in range(1, 6)]


def problem(seed, n_samples=200, n_features=6):
    random = np.random.default_rng(seed)
    X = random.normal(5, 1, (n_samples, n_features)) * 10.0 ** random.integers(
        -2, 4, n_features
    )
    y = X @ (1 / X.std(axis=0)) + random.normal(size=n_samples)
    return X, y, random.uniform(0.1, 3, n_samples)


def coefficients(model):
    return np.append(model.intercept_, model.coef_)


def correct_digits(found, certified):
    return -np.log10(max(np.abs(found / certified - 1).max(), 1e-12))


@pytest.mark.parametrize("name", NIST)
def test_nist_certified_values(shared, name):
    text = (shared / "nist" / f"{name}.dat").read_text()
    certified = np.array(re.findall(r"^ +B\d+ +(\S+)", text, re.MULTILINE), dtype=float)
    y, *columns = np.loadtxt(text.splitlines()[60:]).T
    intercept = not name.startswith("NoInt")
    if len(columns) == 1:
        columns = [columns[0] ** k for k in range(1, len(certified) + 1 - intercept)]
    X = np.column_stack(columns)
    model = NormalEquationRegressor(fit_intercept=intercept).fit(X, y)
    q, r = np.linalg.qr(np.column_stack([np.ones(len(y))] * intercept + columns))
    ours = correct_digits(coefficients(model)[1 - intercept :], certified)
    assert ours >= max(
        5, correct_digits(linalg.solve_triangular(r, q.T @ y), certified) - 1
    )


def test_columns_of_very_different_sizes():
    random = np.random.default_rng(0)
    X = np.column_stack([random.uniform(1e5, 5e6, 500), random.integers(2, size=500)])
    assert_allclose(
        NormalEquationRegressor().fit(X, X @ [0.01, 30_000]).coef_, [0.01, 30_000]
    )


def test_a_full_set_of_dummies_gets_the_minimum_norm():
    for seed in range(100):
        random = np.random.default_rng(seed)
        X = np.column_stack(
            [np.eye(4)[random.integers(4, size=80)], random.normal(size=80)]
        )
        y = random.normal(size=80)
        model = NormalEquationRegressor().fit(X, y)
        expected = np.linalg.pinv(X - X.mean(axis=0), rcond=1e-10) @ y
        assert_allclose(model.coef_, expected, atol=1e-10)
        assert model.rank_ == 4


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array, pd.DataFrame])
def test_weighted_fit_matches_statsmodels(seed, container):
    X, y, weights = problem(seed)
    model = NormalEquationRegressor().fit(container(X), y, weights)
    assert_allclose(
        coefficients(model),
        sm.WLS(y, sm.add_constant(X), weights).fit().params,
        rtol=1e-7,
    )


@pytest.mark.parametrize("shape", [(200, 6), (5, 12)])
def test_ridge_with_several_targets(shape):
    X, y, _ = problem(0, *shape)
    Y = np.column_stack([y, y**2])
    ours, peer = (
        NormalEquationRegressor(alpha=3).fit(X, Y),
        Ridge(3, solver="svd").fit(X, Y),
    )
    assert_allclose(ours.predict(X + 1), peer.predict(X + 1), rtol=1e-7)


@pytest.mark.parametrize("cuts", [[1, 2, 3, 100], [199], list(range(1, 200))])
def test_partial_fit_matches_fit(cuts):
    X, y, weights = problem(1)
    model = NormalEquationRegressor()
    for rows in np.split(np.arange(200), cuts):
        model.partial_fit(X[rows], y[rows], weights[rows])
    whole = NormalEquationRegressor().fit(X, y, weights)
    assert_allclose(coefficients(model), coefficients(whole), rtol=1e-9)


def test_condition_number():
    X, y, _ = problem(2)
    X[:, 1] = X[:, 0] * (1 + 1e-6 * X[:, 1] / X[:, 1].std())
    expected = np.linalg.cond((X - X.mean(axis=0)) / X.std(axis=0))
    assert_allclose(
        NormalEquationRegressor().fit(X, y).condition_number_, expected, rtol=1e-4
    )


def test_x_is_not_copied():
    X, y, _ = problem(0, 100_000, 40)
    tracemalloc.start()
    NormalEquationRegressor().fit(X, y)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < X.nbytes / 4


@pytest.mark.parametrize(
    ("column", "message"),
    [
        ([1, np.nan], r"'a' contains NaN.*position 1"),
        (["x", "y"], "CategoricalDropper"),
    ],
)
def test_bad_columns_are_named(column, message):
    with pytest.raises(ValueError, match=message):
        NormalEquationRegressor().fit(pd.DataFrame({"a": column}), [1, 2])
