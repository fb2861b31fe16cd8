import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from skhousing import NormalEquationRegressor, RandomEffectsRegressor
from skhousing.linear_model._row_blocks import RowBlocks, join_columns


def random_matrix(n_rows, n_columns, density):
    cells = np.random.default_rng(n_columns).uniform(size=(n_rows, n_columns))
    return sparse.csr_array(cells * (cells < density))


def test_joining_is_hstack_in_another_order():
    parts = [random_matrix(50, width, 0.3) for width in (3, 0, 10, 1)]
    order = np.random.default_rng(0).permutation(50)
    expected = np.hstack([part.toarray() for part in parts])[order]
    assert_array_equal(join_columns(parts, order).toarray(), expected)
    assert not parts


@pytest.mark.parametrize("width", [1, 2, 3])
def test_blocks_multiply_as_the_whole_does_and_share_its_memory(width):
    X, random = random_matrix(45_000, 20, 0.5), np.random.default_rng(0)
    blocks = RowBlocks(X, n_threads=2)
    assert len(blocks.blocks) > 1
    assert all(np.shares_memory(one.X.data, X.data) for one in blocks.blocks)
    coef, values = (random.normal(size=(length, width)) for length in (20, 45_000))
    assert_allclose(blocks @ coef, X @ coef)
    assert_allclose(blocks.project(values), X.T @ values)
    assert_allclose(
        blocks.sum_pieces(lambda _, piece: piece.sum(axis=0)), X.sum(axis=0)
    )


@pytest.mark.parametrize(
    ("model", "module", "container"),
    [
        (RandomEffectsRegressor(n_iter=2), "_random_effects", sparse.csr_array),
        (NormalEquationRegressor(), "_summary", np.asarray),
    ],
)
def test_the_number_of_threads_changes_no_digit(monkeypatch, model, module, container):
    X = random_matrix(110_000, 8, 0.5).toarray()
    y = X @ np.arange(8) + np.random.default_rng(0).normal(size=len(X))
    found = []
    for count in 1, 3:
        name = f"skhousing.linear_model.{module}.count_threads"
        monkeypatch.setattr(name, lambda _, count=count: count)
        found.append(model.fit(container(X), y).coef_)
    assert_array_equal(*found)
    expected = np.linalg.lstsq(X - X.mean(axis=0), y, rcond=None)[0]
    assert_allclose(found[0], expected, atol=0.01)


def test_folds_may_be_solved_in_batches(monkeypatch):
    X, folds = random_matrix(500, 30, 0.2), np.arange(500) % 5
    y = X @ np.arange(30) + np.random.default_rng(0).normal(size=500)
    model = RandomEffectsRegressor().fit(X, y)
    together = model.held_out_coef(X, y, folds)
    monkeypatch.setattr("skhousing.linear_model._random_effects._BATCH_CELLS", 1000)
    assert_allclose(model.held_out_coef(X, y, folds), together, atol=0.2)
