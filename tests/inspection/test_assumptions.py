import numpy as np
import pandas as pd
import pytest
from sklearn.pipeline import make_pipeline

from skhousing import (
    CorrelatedFeatureMerger,
    LogTargetRegressor,
    NormalEquationRegressor,
)
from skhousing.evaluation import standard_models
from skhousing.inspection import check_assumptions


def sales(fault, seed=0):
    random = np.random.default_rng(seed)
    X = pd.DataFrame(random.uniform(size=(600, 3)), columns=list("abc"))
    noise = random.normal(size=600)
    if fault == "multicollinearity":
        X["c"] = X["a"] + 0.1 * X["c"]
    if fault == "normality":
        noise = random.exponential(size=600)
    if fault == "constant_variance":
        noise *= 0.7 + 0.7 * X["a"]
    return X, 10 + X.sum(axis=1) + 0.2 * noise + (fault == "linearity") * X["b"] ** 2


def violated(model, X, y):
    table = check_assumptions(model.fit(X, y), X, y)
    return table.index[table["violated"]].tolist()


@pytest.mark.parametrize(
    "fault", ["normality", "linearity", "multicollinearity", "constant_variance"]
)
def test_each_violation_is_flagged_alone(fault):
    assert violated(NormalEquationRegressor(), *sales(fault)) == [fault]


def test_clean_data_is_flagged_no_more_than_by_chance():
    flags = [
        violated(NormalEquationRegressor(), *sales(None, seed)) for seed in range(40)
    ]
    assert flags[0] == []
    assert sum(map(len, flags)) <= 2


def test_a_log_model_is_judged_on_logs_and_without_its_dummies():
    X, y = sales(None)
    assert violated(LogTargetRegressor(), X, np.exp(y)) == []
    assert (
        violated(
            standard_models()["normal_equation"],
            X.assign(town=["x", "y"] * 300),
            np.exp(y),
        )
        == []
    )


def test_merging_mends_collinearity():
    model = make_pipeline(CorrelatedFeatureMerger(), NormalEquationRegressor())
    assert violated(model, *sales("multicollinearity")) == []
