import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from skhousing import GAMRegressor
from skhousing.inspection import summarize

N_ROWS = 110_000


@pytest.fixture(scope="module")
def sales():
    random = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "age": random.uniform(size=N_ROWS),
            "lot": random.lognormal(size=N_ROWS),
            "rooms": random.integers(1, 8, N_ROWS),
            "town": pd.Categorical(random.integers(5, size=N_ROWS)),
        }
    )
    signal = np.sin(6 * X["age"]) + np.log(X["lot"]) / 3 + X["rooms"] % 2
    y = signal + (X["town"] == 1) + random.normal(0, 0.3, N_ROWS)
    return X.assign(lot=X["lot"].mask(X.index % 9 == 0)), y


def both_ways(monkeypatch, model, *rows):
    binned = model.fit(*rows).predict(rows[0])
    monkeypatch.setattr("skhousing.gam._binned._MIN_ROWS", np.inf)
    return binned, model.fit(*rows).predict(rows[0])


@pytest.mark.parametrize("is_weighted", [False, True])
def test_binning_moves_a_fit_far_less_than_its_error(monkeypatch, sales, is_weighted):
    X, y = sales
    monkeypatch.setattr("skhousing.gam._binned._BLOCK_ROWS", 60_000)
    weights = 1 + np.arange(N_ROWS) % 3 if is_weighted else None
    model = GAMRegressor()
    binned, exact = both_ways(monkeypatch, model, X, y, weights)
    errors = np.ptp(model.confidence_interval(X[:2000], 0.68), axis=1) / 2
    assert 0 < np.std(binned - exact) < 0.1 * errors.mean()


def test_a_column_of_few_values_is_not_blurred(monkeypatch, sales):
    X, y = sales[0][["rooms", "town"]], sales[1]
    assert_allclose(*both_ways(monkeypatch, GAMRegressor(), X, y), atol=1e-8)


def test_a_line_on_a_skewed_column_is_not_binned(monkeypatch, sales):
    model = GAMRegressor({"lot": "linear"})
    assert_array_equal(*both_ways(monkeypatch, model, *sales))


def test_an_exact_fit_is_still_known_by_its_rows(sales):
    X = sales[0][["age"]]
    effects = summarize(GAMRegressor().fit(X, X["age"]), X, X["age"])
    assert effects.attrs["r2"] > 1 - 1e-8
