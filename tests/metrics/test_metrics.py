from functools import partial

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, KFold

from skhousing import LogTargetRegressor, metrics
from skhousing.metrics import ratio_study

P = np.array([100, 150, 200, 250, 300, 400, 500, 650, 800, 1200]) * 1000.0
E = np.array([118, 160, 190, 265, 291, 420, 470, 640, 730, 1050]) * 1000.0
SQUARED_ERROR, SPREAD = 29_630, 1_067_250  # sums of squares, of thousands
REFERENCES = [
    (metrics.median_sales_ratio, 0.9773076923),
    (metrics.coefficient_of_dispersion, 7.0989111898),
    (metrics.price_related_differential, 1.0486607830),
    (metrics.price_related_bias, -0.0690696027),
    (metrics.modified_kakwani_index, 0.9195508383),
    (metrics.median_absolute_percentage_error, 0.06),
    (metrics.share_within, 0.8),
    (metrics.root_mean_squared_log_ratio, np.linalg.norm(np.log(E / P)) / 10**0.5),
    (metrics.normalized_root_mean_squared_error, (SQUARED_ERROR / 10) ** 0.5 / 1100),
    (
        partial(metrics.adjusted_r2_score, n_features=2),
        1 - SQUARED_ERROR / SPREAD * 9 / 7,
    ),
]


@pytest.mark.parametrize(("metric", "expected"), REFERENCES)
@pytest.mark.parametrize("unit", [1, 1e-6, 137.5])
def test_reference_values_in_any_order_index_and_unit(metric, expected, unit):
    order = np.random.default_rng(0).permutation(10)
    found = metric(pd.Series(unit * P[order], index=order), pd.Series(unit * E[order]))
    assert_allclose(found, expected, atol=1e-10)


@pytest.mark.parametrize("metric", [*(metric for metric, _ in REFERENCES), ratio_study])
def test_bad_input(metric):
    with pytest.raises(
        ValueError, match=r"y_true is zero or negative in 1 row \(position 0"
    ):
        metric(P - P[0], E)
    with pytest.raises(ValueError, match="y_pred contains NaN"):
        metric(P, np.append(E[:9], np.nan))
    with pytest.raises(ValueError, match="9 values for 10 rows"):
        metric(P, E[:9])


def test_tied_prices_do_not_make_mki_depend_on_order():
    mki = metrics.modified_kakwani_index
    assert_allclose(mki([1, 1, 2], [1, 3, 2.5]), mki([1, 1, 2], [3, 1, 2.5]))


@pytest.mark.parametrize("name", metrics.get_scorer_names())
def test_each_scorer_picks_the_better_model(name):
    random = np.random.default_rng(0)
    X = random.exponential(size=(300, 1))
    y = np.exp(12 + X[:, 0] + random.normal(0, 0.02, 300))
    search = GridSearchCV(
        LogTargetRegressor(Ridge()),
        {"regressor__alpha": [1e3, 1e-3]},
        scoring=metrics.get_scorer(getattr(metrics, name)),
        cv=KFold(2),
    )
    assert search.fit(X, y).best_params_ == {"regressor__alpha": 1e-3}


def test_ratio_study_matches_the_references():
    study = ratio_study(P, E).loc["overall"]
    names = ["median_ratio", "cod", "prd", "prb", "mki"]
    assert_allclose(study[names].astype(float), [value for _, value in REFERENCES[:5]])
    assert_allclose(
        [study["prb_low"], study["prb_high"]], [-0.111219, -0.026920], atol=1e-6
    )
    assert [study[f"{name}_in_range"] for name in names] == [
        True,
        True,
        False,
        False,
        False,
    ]
    pd.testing.assert_frame_equal(ratio_study(P[::-1], E[::-1]), ratio_study(P, E))


def test_ratio_study_by_group_with_trimming():
    by = pd.Series(["a"] * 9 + [None, "a"], index=range(11, 0, -1))
    study = ratio_study(np.append(P, 1e5), np.append(E, 9e5), by, trim=True)
    assert study["n_sales"].to_dict() == {"overall": 10, "(missing)": 1, "a": 9}
    assert study["n_trimmed"].tolist() == [1, 0, 1]
    assert_allclose(study.loc["overall", "cod"], 7.0989111898)
    assert study.loc["(missing)", ["cod_in_range", "prb"]].isna().all()


def test_ratio_study_intervals_cover_the_truth():
    random = np.random.default_rng(0)
    prices = random.lognormal(12, 0.4, 6000)
    study = ratio_study(
        prices,
        prices * random.uniform(0.8, 1.2, 6000),
        np.arange(6000) % 60,
        n_resamples=100,
    )
    for name, truth in [("median_ratio", 1), ("cod", 10), ("prd", 1), ("mki", 1)]:
        assert (
            (study[f"{name}_low"] < truth) & (truth < study[f"{name}_high"])
        ).mean() > 0.85


@pytest.mark.filterwarnings("ignore:The scoring .* does not support sample_weight")
def test_every_scorer_serves_in_a_weighted_search_with_several_metrics():
    scoring = {name: metrics.get_scorer(name) for name in metrics.get_scorer_names()}
    X, y = np.tile(E, 2)[:, None], np.tile(P, 2)
    weights, rows = np.arange(1.0, 21), np.arange(20)
    search = GridSearchCV(
        Ridge(), {"alpha": [1]}, scoring=scoring, refit=False, cv=[(rows, rows)]
    ).fit(X, y, sample_weight=weights)
    assert np.isfinite([search.cv_results_[f"mean_test_{n}"] for n in scoring]).all()
    values = Ridge().fit(X, y, weights).predict(X)
    assert_allclose(
        search.cv_results_["mean_test_adjusted_r2_score"],
        metrics.adjusted_r2_score(y, values, 1),
    )


@pytest.mark.parametrize("size", [5, 10])
def test_small_groups_get_a_true_interval_or_none(size):
    random = np.random.default_rng(0)
    prices = random.lognormal(12, 0.4, 200 * size)
    values = prices * (1 + random.laplace(0, 0.08, len(prices)))
    study = ratio_study(prices, values, np.arange(len(prices)) % 200, n_resamples=20)[
        1:
    ]
    assert 0.91 < ((study["cod_low"] < 8) & (study["cod_high"] > 8)).mean() < 0.995
    assert study[["prd_low", "mki_high"]].isna().all(axis=None)
