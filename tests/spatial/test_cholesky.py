import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from skhousing.spatial._cholesky import solve_stacked, upper_triangle


def systems(size, dtype):
    random = np.random.default_rng(size)
    roots = random.normal(size=(37, size, size + 3))
    matrices = roots @ roots.transpose(0, 2, 1)
    packed = matrices.transpose(1, 2, 0)[upper_triangle(size)].astype(dtype)
    diagonal, right = (
        random.uniform(1, 2, (size, 37)),
        random.normal(size=(size, 2, 37)),
    )
    return matrices, packed, diagonal, right


@pytest.mark.parametrize("size", [1, 2, 31])
def test_matches_lapack(size):
    matrices, packed, diagonal, right = systems(size, float)
    matrices += diagonal.T[:, :, None] * np.eye(size)
    expected = np.linalg.solve(matrices, right.transpose(2, 0, 1))
    found = solve_stacked(packed, diagonal, right)
    assert_allclose(found.transpose(2, 0, 1), expected, atol=1e-12)


def test_an_infinite_diagonal_leaves_an_unknown_out():
    matrices, packed, diagonal, right = systems(5, float)
    diagonal[2], kept = np.inf, [0, 1, 3, 4]
    found = solve_stacked(packed, diagonal, right)[..., 0]
    smaller = matrices[0][np.ix_(kept, kept)] + np.diag(diagonal[kept, 0])
    assert_allclose(found[kept], np.linalg.solve(smaller, right[kept, :, 0]))
    assert not found[2].any()


@pytest.mark.parametrize("batch", [slice(0, 1), slice(36, 37), slice(3, 6)])
def test_a_system_is_rounded_alike_in_any_batch(batch):
    arrays = systems(31, np.float32)[1:]
    alone = solve_stacked(*(array[..., batch] for array in arrays))
    assert_array_equal(alone, solve_stacked(*arrays)[..., batch])
