import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.preprocessing import OneHotEncoder

from skhousing import RandomEffectsRegressor
from skhousing.linear_model import WideColumns
from skhousing.schema import infer_schema


def crossed(n_rows, n_levels, deviations, seed=0):
    random = np.random.default_rng(seed)
    codes = random.integers(n_levels, size=(n_rows, len(deviations)))
    effects = random.normal(0, deviations, (n_levels, len(deviations)))
    y = 12 + np.take_along_axis(effects, codes, 0).sum(axis=1)
    encoder = OneHotEncoder().fit(codes)
    blocks = np.repeat(range(len(deviations)), [len(c) for c in encoder.categories_])
    return codes, encoder.transform(codes), y + random.normal(0, 0.2, n_rows), blocks


def test_variances_and_effects_agree_with_statsmodels():
    codes, X, y, _ = crossed(2000, 300, [0.3])
    ours = RandomEffectsRegressor().fit(X, y)
    theirs = sm.MixedLM(y, np.ones(len(y)), codes[:, 0]).fit(reml=True)
    assert ours.variances_[0] == pytest.approx(theirs.cov_re[0, 0], rel=0.03)
    assert ours.noise_variance_ == pytest.approx(theirs.scale, rel=0.03)
    assert_allclose(ours.predict(X), theirs.fittedvalues, atol=0.005)


def test_each_block_gets_its_own_variance():
    _, X, y, blocks = crossed(8000, 800, [0.4, 0.1, 0.0])
    found = np.sqrt(list(RandomEffectsRegressor(blocks).fit(X, y).variances_.values()))
    assert_allclose(found, [0.4, 0.1, 0.0], atol=0.04)


def test_effects_solve_the_ridge_equations_also_without_each_fold():
    _, X, y, blocks = crossed(1500, 400, [0.4, 0.1])
    model, folds = RandomEffectsRegressor(blocks).fit(X, y), np.arange(len(y)) % 3
    penalties = [model.noise_variance_ / model.variances_[block] for block in blocks]
    design = np.column_stack([X.toarray(), np.ones(len(y))])

    def solve(rows):
        gram = design[rows].T @ design[rows] + np.diag([*penalties, 0])
        return np.linalg.solve(gram, design[rows].T @ y[rows])[:-1]

    assert_allclose(model.coef_, solve(folds >= 0), atol=0.005)
    for fold, coef in enumerate(model.held_out_coef(X, y, folds).T):
        assert np.std(coef - solve(folds != fold)) < 0.005


def test_the_order_of_the_rows_does_not_matter():
    _, X, y, blocks = crossed(1500, 400, [0.4, 0.1])
    X, model = sparse.csr_array(X), RandomEffectsRegressor(blocks)
    assert_allclose(model.fit(X, y).coef_, model.fit(X[::-1], y[::-1]).coef_, atol=1e-9)


def test_blocks_must_label_every_column():
    with pytest.raises(ValueError, match="a label for each of the 3 columns"):
        RandomEffectsRegressor(["a"]).fit(np.eye(3), [1, 2, 3])


def test_whole_numbers_get_levels_only_where_they_act_as_codes():
    random = np.random.default_rng(0)
    table = pd.DataFrame(random.integers(60, size=(2000, 2)), columns=["zone", "floor"])
    residuals = random.normal(0, 0.2, 60)[table["zone"]] + random.normal(0, 0.1, 2000)
    wide = WideColumns(table, infer_schema(table), residuals, np.ones(2000))
    wide.add_codes(table, residuals, np.ones(2000))
    assert wide.factors == ["zone"]
