"""The figures of the five published studies."""

import numpy as np
import pandas as pd
import pytest
import shap
from sklearn.linear_model import ElasticNet, Lasso, Ridge
from sklearn.metrics import mean_absolute_error, mean_squared_error, r2_score
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from skhousing import (
    CategoricalDropper,
    CorrelatedFeatureMerger,
    NormalEquationRegressor,
    PriceRangeEncoder,
)
from skhousing.datasets import load_boston, load_wexford_sample, load_windsor


def boston_split(test_size, seed):
    X, y = load_boston(include_b=True, return_X_y=True)
    return train_test_split(X, y, test_size=test_size, random_state=seed)


def test_boston_correlations():
    table = load_boston().frame.corr().round(2)
    assert [table["RM"]["MEDV"], table["LSTAT"]["MEDV"], table["RAD"]["TAX"]] == [
        0.7,
        -0.74,
        0.91,
    ]


@pytest.mark.parametrize(
    ("model", "columns", "expected"),
    [
        (NormalEquationRegressor(), ["RM", "LSTAT"], (32.540196, 0.663125)),
        (NormalEquationRegressor(alpha=2), None, (24.419468, 0.747196)),
        (Ridge(alpha=2), None, (24.419468, 0.747196)),
        (Lasso(alpha=0.3), None, (25.765485, 0.733261)),
        (ElasticNet(alpha=0.1, l1_ratio=0.5), None, (25.435943, 0.736673)),
    ],
)
def test_boston_linear(model, columns, expected):
    X_train, X_test, y_train, y_test = boston_split(0.2, 100)
    columns = columns or X_train.columns
    predicted = model.fit(X_train[columns], y_train).predict(X_test[columns])
    found = mean_squared_error(y_test, predicted), r2_score(y_test, predicted)
    assert found == pytest.approx(expected, abs=5e-7)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_boston_network():
    X_train, X_test, y_train, y_test = boston_split(0.3, 123)
    names, scaler = X_train.columns, StandardScaler().fit(X_train)
    X_train, X_test = scaler.transform(X_train), scaler.transform(X_test)
    line = NormalEquationRegressor().fit(X_train, y_train).predict(X_test)
    assert mean_squared_error(y_test, line) == pytest.approx(
        28.40585481050824, rel=1e-12
    )
    assert mean_absolute_error(y_test, line) == pytest.approx(
        3.69136267711626, rel=1e-12
    )

    errors, background = [], shap.maskers.Independent(X_train)
    for seed in range(5):
        network = MLPRegressor(
            hidden_layer_sizes=(128, 64), batch_size=32, max_iter=100, random_state=seed
        ).fit(X_train, y_train)
        errors.append(mean_squared_error(y_test, network.predict(X_test)))
        explainer = shap.PermutationExplainer(network.predict, background, seed=seed)
        importances = np.abs(explainer(X_test, max_evals=54).values).mean(axis=0)
        # The study ranks LSTAT and RM first. The order of these four is the seed's.
        assert set(names[importances.argsort()[-4:]]) == {"LSTAT", "RM", "DIS", "RAD"}
    assert sum(part.size for part in network.coefs_ + network.intercepts_) == 10_113
    assert np.mean(errors) == pytest.approx(17.43, abs=1)


def test_windsor():
    X, y = load_windsor(return_X_y=True)
    model = NormalEquationRegressor().fit(X, y)
    coef = pd.Series(model.coef_, X.columns).round(4)
    assert round(model.intercept_, 4) == -4038.3504
    assert (coef["lotsize"], coef["bathrms"]) == (3.5463, 14335.5585)
    assert round(mean_squared_error(y, model.predict(X)) ** 0.5, 2) == 15_252.76
    assert round(model.score(X, y), 6) == 0.673124


@pytest.fixture
def irish():
    return make_pipeline(
        CategoricalDropper(),
        CorrelatedFeatureMerger(groups={"bed_bath": ["beds", "bathrooms"]}),
        NormalEquationRegressor(),
    ).fit(*load_wexford_sample(return_X_y=True))


def test_wexford(irish):
    line = irish[-1]
    assert round(line.intercept_, 2) == -1370486.99
    assert dict(zip(line.feature_names_in_, line.coef_.round(2), strict=True)) == {
        "longitude": 31968.02,
        "latitude": 30252.61,
        "bed_bath": -11611.89,
        "surface_area": 2470.62,
    }
    predicted = line.predict(load_wexford_sample(subset="test").data).round().tolist()
    assert predicted == [73799, 503241, 322658, 256891, 496575, 435736, 206945]


def test_wexford_on_the_whole_file(shared, irish):
    homes = pd.read_csv(shared / "studies" / "wexford.csv").rename(
        columns={"area": "districtarea"}
    )
    homes = homes.dropna(subset=["price", "surface_area"])
    assert len(homes) == 386
    assert round(homes["price"].corr(homes["model"]) ** 2, 4) == 0.6487
    assert round(r2_score(homes["price"], homes["model"]), 3) == 0.103
    assert (
        round(irish.score(homes[irish.feature_names_in_], homes["price"]), 3) == 0.459
    )


def test_the_ames_test_file_has_37_unseen_rows(shared):
    train, test = (
        pd.read_csv(shared / "studies" / f"ames_{n}.csv") for n in ("train", "test")
    )
    encoder = PriceRangeEncoder(["Neighborhood", "MSZoning", "OverallQual"])
    assert encoder.fit(train[test.columns], train["SalePrice"]).unseen(test).sum() == 37
