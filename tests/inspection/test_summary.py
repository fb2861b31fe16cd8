import re
import tracemalloc

import numpy as np
import pandas as pd
import polars as pl
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn.compose import TransformedTargetRegressor, make_column_transformer
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    OneHotEncoder,
    StandardScaler,
    TargetEncoder,
)

from skhousing import GAMRegressor, LogTargetRegressor, NormalEquationRegressor
from skhousing.inspection import summarize

COV_TYPES = ["nonrobust", "HC1", "HC3", "cluster"]
FIGURES = ["coef", "std_error", "t", "p_value", "low", "high"]
NIST = ["Filip", "Longley", "NoInt1", "NoInt2", "Norris", "Pontius"]
NIST += [f"Wampler{number}" for number in range(1, 6)]


def problem(n_samples=300, seed=0):
    random = np.random.default_rng(seed)
    X = random.normal(3, 1, (n_samples, 4)) * [1, 100, 0.01, 1]
    groups = random.integers(25, size=n_samples)
    noise = X[:, 0] * random.normal(size=n_samples) + random.normal(size=25)[groups]
    return X, X @ [1, 0.002, 0, -1] + noise, random.uniform(0.1, 3, n_samples), groups


def statsmodels_fit(X, y, weights, cov_type, groups):
    model = sm.WLS(y, X, 1.0 if weights is None else weights)
    options = {"groups": groups} if cov_type == "cluster" else None
    return model.fit(cov_type=cov_type, cov_kwds=options, use_t=True)


def summarize_fit(X, y, cov_type="auto", groups=None, weights=None, **params):
    model = NormalEquationRegressor(**params).fit(X, y, weights)
    return summarize(model, X, y, cov_type, groups, weights)


@pytest.fixture(scope="module")
def sales():
    random = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "area": random.uniform(50, 200, 400),
            "sea__view": random.integers(2, size=400),
            "town": random.choice(["Ayr", "Bath", "Cork"], 400),
        },
        index=np.arange(400)[::-1],
    )
    log_prices = 11 + 0.005 * X["area"] + np.log(1.25) * (X["town"] == "Cork")
    return X, np.exp(log_prices + random.normal(0, 0.02, 400)).to_numpy()


@pytest.mark.parametrize("cov_type", COV_TYPES)
@pytest.mark.parametrize("is_weighted", [False, True])
@pytest.mark.parametrize("fit_intercept", [True, False])
@pytest.mark.parametrize("container", [np.asarray, sparse.csr_array, pd.DataFrame])
def test_matches_statsmodels(cov_type, is_weighted, fit_intercept, container):
    X, y, weights, groups = problem()
    weights = weights if is_weighted else None
    groups = groups if cov_type == "cluster" else None
    ours = summarize_fit(
        container(X), y, cov_type, groups, weights, fit_intercept=fit_intercept
    )
    design = sm.add_constant(X) if fit_intercept else X
    peer = statsmodels_fit(design, y, weights, cov_type, groups)
    expected = peer.params, peer.bse, peer.tvalues, peer.pvalues, peer.conf_int()
    assert_allclose(ours[FIGURES], np.column_stack(expected), rtol=1e-9)
    assert ours.attrs == {
        "r2": pytest.approx(peer.rsquared),
        "adjusted_r2": pytest.approx(peer.rsquared_adj),
        "aic": pytest.approx(peer.aic),
        "n_samples": 300,
        "cov_type": cov_type,
    }


@pytest.mark.parametrize("name", NIST)
def test_nist_certified_errors(shared, name):
    text = (shared / "nist" / f"{name}.dat").read_text()
    rows = re.findall(r"^ +B\d+ +(\S+) +(\S+)", text, re.MULTILINE)
    coef, errors = np.array(rows, dtype=float).T
    y, *columns = np.loadtxt(text.splitlines()[60:]).T
    intercept = not name.startswith("NoInt")
    if len(columns) == 1:
        columns = [columns[0] ** k for k in range(1, len(coef) + 1 - intercept)]
    X = np.column_stack(columns)
    ours = summarize_fit(X, y, "nonrobust", fit_intercept=intercept)
    # Two of the sets are fitted exactly, and their certified errors are 0.
    assert_allclose(ours["std_error"], errors, rtol=1e-6, atol=1e-9 * (errors[0] == 0))
    r2 = float(re.search(r"R-Squared +(\S+)", text)[1])
    assert ours.attrs["r2"] == pytest.approx(r2, rel=1e-6)


def test_the_default_is_robust():
    X, y, _, groups = problem()
    assert summarize_fit(X, y).equals(summarize_fit(X, y, "HC3"))
    clustered = summarize_fit(X, y, "cluster", groups)
    assert summarize_fit(X, y, groups=groups).equals(clustered)


def test_clusters_may_span_blocks_and_the_rows_are_not_copied():
    random = np.random.default_rng(0)
    X, groups = random.normal(size=(100_000, 30)), random.integers(9, size=100_000)
    groups[::2] = np.arange(50_000)
    y = X[:, 0] + random.normal(size=len(X))
    model = NormalEquationRegressor().fit(X, y)
    tracemalloc.start()
    ours = summarize(model, X, y, groups=groups)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    peer = statsmodels_fit(sm.add_constant(X), y, None, "cluster", groups)
    assert_allclose(ours["std_error"], peer.bse, rtol=1e-9)
    assert peak < X.nbytes / 2


@pytest.mark.parametrize("cov_type", COV_TYPES)
def test_coefficients_that_cannot_be_told_apart_are_marked(cov_type):
    X, y, _, groups = problem()
    dummies = np.eye(3)[np.arange(300) % 3]
    full = np.column_stack([X, 2 * X[:, 0], dummies, np.zeros(300)])
    groups = groups if cov_type == "cluster" else None
    ours = summarize_fit(full, y, cov_type, groups)
    assert ours.index[ours["identified"]].tolist() == ["x1", "x2", "x3"]
    assert ours.loc[~ours["identified"], FIGURES[1:]].isna().all(axis=None)
    reduced = statsmodels_fit(np.column_stack([X, dummies]), y, None, cov_type, groups)
    assert_allclose(ours["std_error"].dropna(), reduced.bse[1:4], rtol=1e-8)


@pytest.mark.parametrize(
    ("make_column", "is_identified"),
    [
        (lambda X: X[:, 0] + X[:, 1], True),
        (lambda X: np.zeros(len(X)), True),
        (lambda X: X[:, 0] + 1, False),
        (lambda X: np.full(len(X), 5.0), False),
    ],
)
def test_the_intercept_is_marked_only_if_a_dependency_moves_it(
    make_column, is_identified
):
    X, y, _, _ = problem()
    ours = summarize_fit(np.column_stack([X, make_column(X)]), y)
    assert ours.loc["intercept", "identified"] == is_identified


def test_a_level_with_one_sale_has_the_error_of_one_sale():
    X, y, _, _ = problem()
    ours = summarize_fit(np.column_stack([X, np.arange(300) == 0]), y)
    without = statsmodels_fit(sm.add_constant(X[1:]), y[1:], None, "HC3", None)
    assert_allclose(ours["std_error"][:-1], without.bse, rtol=1e-8)
    assert ours["std_error"].iloc[-1] == pytest.approx(np.sqrt(without.scale), rel=0.05)


def test_effects_that_are_the_clusters_get_no_error_of_zero():
    _, y, _, groups = problem()
    ours = summarize_fit(np.eye(25)[groups], y, groups=groups, fit_intercept=False)
    assert ours["std_error"].isna().all()
    peer = sm.OLS(y, np.eye(25)[groups]).fit()
    assert ours.attrs["r2"] == pytest.approx(peer.rsquared)


def test_errors_that_the_residuals_cannot_show_are_marked():
    X, y, _, groups = problem()
    with_dummies = np.column_stack([X - X.mean(axis=0), np.eye(25)[groups][:, 1:]])
    ours = summarize_fit(with_dummies, y, groups=groups)
    assert ours.index[ours["identified"]].tolist() == ["x0", "x1", "x2", "x3"]
    peer = statsmodels_fit(sm.add_constant(with_dummies), y, None, "cluster", groups)
    assert_allclose(ours["std_error"].dropna(), peer.bse[1:5], rtol=1e-8)

    one_sale = summarize_fit(np.column_stack([X, np.arange(300) == 0]), y, "HC1")
    assert one_sale["identified"].tolist() == [True] * 5 + [False]


def test_an_exact_fit_has_no_tests():
    X = problem()[0]
    assert summarize_fit(X, 2 * X[:, 0] + 1)["p_value"].isna().all()


def test_any_log_of_the_price_gives_percentages():
    X, y = problem()[0], np.exp(problem()[1] / 10)
    log = FunctionTransformer(np.log, np.exp)
    model = TransformedTargetRegressor(NormalEquationRegressor(), transformer=log)
    ours = summarize(model.fit(X, y), X, y)[1:]
    assert_allclose(ours["percent"], 100 * np.expm1(ours["coef"]))


def test_rows_without_weight_are_dropped_and_the_scale_of_weights_is_free():
    X, y, weights, groups = problem()
    kept = groups > 2
    ours = summarize_fit(X, y, groups=groups, weights=1e-4 * weights * kept)
    plain = summarize_fit(X[kept], y[kept], "cluster", groups[kept], weights[kept])
    assert_allclose(ours[FIGURES], plain[FIGURES])
    assert ours.attrs == pytest.approx(plain.attrs)


def test_a_model_fitted_in_batches():
    X, y, _, _ = problem()
    model = NormalEquationRegressor().partial_fit(X[:99], y[:99])
    ours = summarize(model.partial_fit(X[99:], y[99:]), X, y)
    assert_allclose(ours[FIGURES], summarize_fit(X, y)[FIGURES])


@pytest.mark.parametrize("output", ["default", "pandas"])
@pytest.mark.parametrize("log", ["inside", "outside", "scikit-learn's", "in a search"])
def test_sees_through_wrappers_to_the_users_names(sales, output, log):
    X, y = sales
    towns = OneHotEncoder(drop="first", sparse_output=False)
    encoder = make_column_transformer((towns, ["town"]), remainder="passthrough")
    encoder.set_output(transform=output)
    linear = make_pipeline(encoder, NormalEquationRegressor())
    model = {
        "inside": make_pipeline(encoder, LogTargetRegressor(linear[-1])),
        "outside": LogTargetRegressor(linear),
        "scikit-learn's": TransformedTargetRegressor(
            linear, func=np.log, inverse_func=np.exp
        ),
        "in a search": GridSearchCV(LogTargetRegressor(linear), {}, cv=2),
    }[log]
    ours = summarize(model.fit(X, y), X, y)
    names = ["intercept", "town_Bath", "town_Cork", "area", "sea__view"]
    assert ours.index.tolist() == names
    assert_allclose(ours["percent"], [np.nan, 0, 25, 0.5, 0], atol=0.5)


def test_polars_and_groups_by_name(sales):
    X, y = sales
    numbers = make_column_transformer((StandardScaler(), ["area"]))
    model = make_pipeline(numbers, NormalEquationRegressor())
    expected = summarize(model.fit(X, y), X, y, groups=X["town"])
    frame = pl.DataFrame(X.to_dict("list"))
    ours = summarize(model.fit(frame, y), frame, y, groups="town")
    pd.testing.assert_frame_equal(ours, expected)
    assert "percent" not in ours


def test_a_gam_behind_a_step_that_drops_the_names(sales):
    X, y = sales[0][["area", "sea__view"]], sales[1]
    gam = GAMRegressor(interactions=[(0, 1)])
    model = LogTargetRegressor(make_pipeline(StandardScaler(), gam)).fit(X, y)
    ours = summarize(model, X, y)
    assert ours.index.tolist() == ["area", "sea__view", "area:sea__view"]
    explained = 1 - np.log(model.predict(X) / y).var() / np.log(y).var()
    assert ours.attrs["r2"] == pytest.approx(explained)


@pytest.mark.parametrize("model", [NormalEquationRegressor(), GAMRegressor()])
def test_other_rows_are_refused(model):
    X, y, weights, _ = problem()
    model.fit(X, y, weights)
    for arguments in (X, y), (X, -y, "auto", None, weights), (X[:200], y[:200]):
        with pytest.raises(ValueError, match="not fitted on these rows"):
            summarize(model, *arguments)
    with pytest.raises(ValueError, match="not fitted on these rows"):
        summarize(model.fit(X, y), np.vstack([X, X]), np.tile(y, 2))


def test_columns_encoded_by_their_prices_are_refused(sales):
    X, y = sales[0][["town"]], sales[1]
    model = make_pipeline(TargetEncoder(), NormalEquationRegressor()).fit(X, y)
    with pytest.raises(ValueError, match="one-hot encode them"):
        summarize(model, X, y)


@pytest.mark.parametrize(
    ("model", "options", "message"),
    [
        (NormalEquationRegressor(), {"cov_type": "hc3"}, "cov_type must be one of"),
        (NormalEquationRegressor(), {"cov_type": "cluster"}, "needs groups"),
        (NormalEquationRegressor(), {"cov_type": "HC1", "groups": "x0"}, "no groups"),
        (NormalEquationRegressor(), {"groups": [1, 2]}, "a group for each row"),
        (NormalEquationRegressor(), {"groups": [1] * 300}, "two groups or more"),
        (NormalEquationRegressor(), {"groups": [1, None] * 150}, "blank in 150 rows"),
        (NormalEquationRegressor(), {"groups": "town"}, "not a column"),
        (NormalEquationRegressor(), {"confidence_level": 95}, "between 0 and 1"),
        (NormalEquationRegressor(alpha=1), {}, "alpha=0"),
        (GAMRegressor(), {"cov_type": "HC3"}, "but 'nonrobust'"),
        (Ridge(), {}, "Ridge has no standard errors"),
    ],
)
def test_bad_arguments(model, options, message):
    X, y, _, _ = problem()
    with pytest.raises((ValueError, TypeError), match=message):
        summarize(model.fit(X, y), X, y, **options)


def test_models_that_can_have_no_errors():
    X, y, _, _ = problem()
    with pytest.raises(NotFittedError):
        summarize(NormalEquationRegressor(), X, y)
    with pytest.raises(ValueError, match="one target"):
        summarize_fit(X, np.column_stack([y, y]))
    with pytest.raises(ValueError, match="5 rows leave nothing"):
        summarize_fit(X[:5], y[:5])
