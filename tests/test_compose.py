import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeRegressor

from skhousing import (
    GAMRegressor,
    LogTargetRegressor,
    NormalEquationRegressor,
    PriceRangeEncoder,
)


def test_matches_scikit_learn_and_passes_frames_through(town):
    X, y, _ = town
    inner = make_pipeline(make_column_transformer(("passthrough", ["area"])), Ridge())
    peer = TransformedTargetRegressor(inner, func=np.log, inverse_func=np.exp)
    assert_allclose(
        LogTargetRegressor(inner).fit(X, y).predict(X), peer.fit(X, y).predict(X)
    )


def test_median_by_default_and_mean_on_request():
    X = np.ones((20_000, 1))
    y = np.exp(12 + 0.4 * np.random.default_rng(0).normal(size=len(X)))
    for estimate, truth in [("median", np.exp(12)), ("mean", np.exp(12.08))]:
        model = LogTargetRegressor(DummyRegressor(), estimate).fit(X, y)
        assert_allclose(model.predict(X[:1]), truth, rtol=0.01)


def test_the_correction_comes_from_held_out_rows():
    random = np.random.default_rng(0)
    X, y = random.uniform(size=(4000, 1)), np.exp(random.normal(12, 0.3, 4000))
    # A full tree has no training error. Held out, its error has twice the variance.
    model = LogTargetRegressor(DecisionTreeRegressor(), "mean").fit(X, y)
    assert_allclose(model.correction_, np.exp(0.3**2), rtol=0.02)


def test_non_positive_prices_are_counted_and_located():
    with pytest.raises(ValueError, match=r"2 rows \(positions 1, 3\).*non-positive"):
        LogTargetRegressor().fit(np.eye(4), [5, 0, 7, -1])


def test_prices_as_text_are_named():
    with pytest.raises(ValueError, match=r"'POA' in 1 row \(position 1\)"):
        LogTargetRegressor().fit(np.eye(2), pd.Series([5, "POA"]))


def test_a_grid_search_reaches_into_the_pipeline(town):
    X, y, _ = town
    model = LogTargetRegressor(
        make_pipeline(PriceRangeEncoder(["district"]), GAMRegressor())
    )
    grid = {"regressor__pricerangeencoder__n_ranges": [3, 5]}
    assert GridSearchCV(model, grid, cv=2).fit(X[::3], y[::3]).best_score_ > 0.3


def test_a_mistyped_area_gets_a_finite_price_whose_reasons_add_up():
    X = pd.DataFrame({"area": np.linspace(50, 200, 30), "rooms": np.arange(30) % 4})
    y = 1e5 * np.exp(X["area"] / 100 + X["rooms"] / 20)
    homes = pd.DataFrame({"area": [999_999, -999_999, 100], "rooms": 2})
    for model in LogTargetRegressor(), LogTargetRegressor(NormalEquationRegressor()):
        values = model.fit(X, y).predict(homes)
        assert_allclose(values, [10 * y.max(), y.min() / 10, 1e5 * np.exp(1.1)])
    assert_allclose(model.predict_contributions(homes).total(), values)
