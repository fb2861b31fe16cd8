import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.compose import TransformedTargetRegressor
from sklearn.linear_model import LinearRegression

from skhousing import LogTargetTransformer


@pytest.mark.parametrize("offset", [0, 1, 250.0])
def test_the_inverse_is_exact(offset):
    X = np.random.default_rng(0).lognormal(8, 3, (200, 2))
    log = LogTargetTransformer(offset).fit(X)
    assert_allclose(log.transform(X), np.log(X + offset), rtol=1e-12)
    assert_allclose(log.inverse_transform(log.transform(X)), X, rtol=1e-11)


def test_as_a_target_transformer():
    X = np.arange(5.0)[:, None]
    model = TransformedTargetRegressor(
        LinearRegression(), transformer=LogTargetTransformer()
    )
    assert_allclose(model.fit(X, np.expm1(X[:, 0])).predict([[6]]), np.expm1(6))


def test_a_strict_log_names_the_zeros():
    X = pd.DataFrame({"town": ["a", "b"], "lot": [5, 0]})
    with pytest.raises(ValueError, match=r"'lot' is zero in 1 row \(position 1\)"):
        LogTargetTransformer(0, columns=["lot"]).fit(X)
