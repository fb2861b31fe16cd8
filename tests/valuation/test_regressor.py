import numpy as np
import pandas as pd
import pytest
from joblib import cpu_count
from lightgbm import LGBMRegressor
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.dummy import DummyRegressor
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.model_selection import GridSearchCV
from sklearn.tree import DecisionTreeRegressor
from sklearn.utils.parallel import Parallel, delayed
from threadpoolctl import ThreadpoolController
from xgboost import XGBRegressor

from skhousing import AdditiveRegressor, HousePriceRegressor, SaleDateSplit
from skhousing._utils.threads import count_threads
from skhousing.datasets import make_house_sales
from skhousing.schema import ScreeningWarning


def quick(**params):
    return HousePriceRegressor(n_estimators=60, learning_rate=0.15, **params)


def log_error(model, X, y):
    return np.sqrt(np.mean(np.log(model.predict(X) / y) ** 2))


def test_later_sales_are_valued_near_the_truth(town, valuer):
    X, _, effects = town
    errors = np.log(valuer.predict(X[2400:])) - effects[2400:].sum(axis=1)
    assert errors.std() < 0.055
    assert abs(errors.median()) < 0.05
    assert valuer.column_roles_ == {
        "date_column": "sale_date",
        "coordinate_columns": ["latitude", "longitude"],
        "coordinate_units": "degrees",
        "id_column": "property_id",
        "address_columns": None,
        "text_columns": None,
    }


def test_on_pure_noise_nothing_beats_the_median(town):
    X, y = town[0], np.random.default_rng(0).lognormal(12, 0.3, 3000)
    model = HousePriceRegressor().fit(X[:2000], y[:2000])
    baseline = np.sqrt(np.mean(np.log(np.median(y[:2000]) / y[2000:]) ** 2))
    assert 0.995 < log_error(model, X[2000:], y[2000:]) / baseline < 1.04


def test_a_prediction_does_not_depend_on_its_batch(town, valuer):
    homes = town[0][2300:2600]
    together = valuer.predict(homes)
    assert_allclose(valuer.predict(homes[::-1])[::-1], together, rtol=1e-9)
    alone = [valuer.predict(homes[i : i + 1])[0] for i in range(0, 300, 15)]
    assert_allclose(alone, together[::15], rtol=1e-9)


def test_column_order_and_threads_change_nothing(town):
    X, y = town[0][:700], town[1][:700]
    backwards = X[X.columns[::-1]]
    assert_allclose(
        quick(n_jobs=2).fit(backwards, y).predict(backwards),
        quick(n_jobs=1).fit(X, y).predict(X),
        rtol=1e-6,
    )


def test_an_id_is_not_a_feature(town):
    X, y = town[0][:600].assign(property_id=town[1][:600].rank()), town[1][:600]
    model, homes = quick().fit(X, y), town[0][600:700]
    assert_array_equal(
        model.predict(homes.assign(property_id=-1)),
        model.predict(homes.assign(property_id=1e9)),
    )


def test_a_home_is_valued_better_for_its_own_earlier_sale():
    X, y = make_house_sales(500, 0, noise=0.2)
    again = pd.concat([X, X.assign(sale_date=X["sale_date"] + pd.Timedelta(days=700))])
    prices = np.concatenate([y, 1.1 * y])
    # The noise of 0.2 belongs to the home, so only its earlier sale can reveal it.
    assert (
        log_error(quick().fit(again[:800], prices[:800]), again[800:], prices[800:])
        < 0.15
    )


def test_wild_prices_and_areas_barely_move_it(town, valuer):
    X, y, homes = town[0][:2400].copy(), town[1][:2400].copy(), town[0][2400:]
    y.iloc[5::240] *= 1000
    y.iloc[9::240] = 1
    X.loc[13::480, "area"] *= 100
    with pytest.warns(ScreeningWarning, match="a nominal price in 10 rows"):
        model = HousePriceRegressor().fit(X, y)
    changes = np.abs(np.log(model.predict(homes) / valuer.predict(homes)))
    assert np.median(changes) < 0.015
    assert changes.max() < 0.15


@pytest.mark.parametrize(
    "booster",
    [
        None,
        HistGradientBoostingRegressor(max_iter=30),
        XGBRegressor(n_estimators=30),
        LGBMRegressor(n_estimators=30, verbose=-1),
    ],
)
def test_monotone_constraints_hold_for_the_whole_model(town, booster):
    X, y = town[0][:800].drop(columns="property_id"), town[1][:800]
    directions = {"area": 1, "bedrooms": 1, "year_built": -1}
    model = quick(monotonic_cst=directions, booster=booster).fit(X, y)
    homes = pd.concat([X[:10], town[0].loc[800:809, X.columns]])
    for name, sign in directions.items():
        grid = np.linspace(X[name].min() - 2, X[name].max() + 2, 60)
        varied = homes.loc[homes.index.repeat(60)].assign(**{name: np.tile(grid, 20)})
        assert (sign * np.diff(model.predict(varied).reshape(20, 60))).min() > -1e-7


def test_a_booster_that_cannot_be_monotone_is_refused(town):
    with pytest.raises(ValueError, match="cannot hold with DummyRegressor"):
        quick(monotonic_cst={"area": 1}, booster=DummyRegressor()).fit(
            town[0][:50], town[1][:50]
        )


def test_one_level_alone_unseen_levels_and_odd_names():
    X = pd.DataFrame({"q_[1, 2)": ["Cañon", "Centro", "Norte"] * 40})
    model = HousePriceRegressor().fit(X, [100, 200, 300] * 40)
    assert_allclose(model.predict(X[2:3]), 300, rtol=0.02)
    assert 100 < model.predict(pd.DataFrame({"q_[1, 2)": ["Sur"]}))[0] < 300


@pytest.mark.parametrize(
    "absent",
    [
        [],
        ["sale_date"],
        ["latitude", "longitude"],
        ["sale_date", "latitude", "property_id"],
    ],
)
def test_thirty_rows_with_gaps_and_without_some_roles(town, absent):
    X, y = town[0].drop(columns=absent), town[1]
    X = X.mask(np.random.default_rng(0).uniform(size=X.shape) < 0.05)
    model = HousePriceRegressor().fit(X[::100], y[::100])
    assert log_error(model, X[50::10], y[50::10]) < 0.8 * np.log(y).std()


def test_arrays_take_roles_by_position(town):
    X, y = town[0][["area", "latitude", "longitude", "sale_date"]], town[1]
    array = X.assign(sale_date=X["sale_date"].dt.strftime("%Y%m%d")).to_numpy(float)
    by_position = quick(coordinate_columns=[1, 2], date_column=3).fit(
        array[:600], y[:600]
    )
    assert_allclose(
        by_position.predict(array[600:]),
        quick().fit(X[:600], y[:600]).predict(X[600:]),
        rtol=1e-6,
    )


def test_rows_of_zero_weight_are_ignored(town):
    X, y = town[0][:400], town[1][:400]
    weighted = quick().fit(X, y.where(X.index < 300, 1e9), X.index < 300)
    assert_array_equal(weighted.predict(X), quick().fit(X[:300], y[:300]).predict(X))


def test_the_booster_can_be_tuned(town):
    model = HousePriceRegressor(booster=DecisionTreeRegressor(random_state=0))
    search = GridSearchCV(model, {"booster__max_depth": [1, 6]}, cv=SaleDateSplit(1))
    assert search.fit(town[0][::2], town[1][::2]).best_params_ == {
        "booster__max_depth": 6
    }


@pytest.mark.parametrize("verbose", [False, True])
def test_it_speaks_only_when_asked(town, capsys, verbose):
    quick(verbose=verbose).fit(town[0][:50], town[1][:50])
    out, err = capsys.readouterr()
    assert (out, "Boosting" in err, bool(err)) == ("", verbose, verbose)


def test_workers_of_a_parallel_search_share_the_cores(monkeypatch):
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        monkeypatch.delenv(name, raising=False)
    counts = Parallel(2)(delayed(count_threads)(None) for _ in range(2))
    assert sum(counts) <= max(cpu_count(), 2)


def test_the_thread_variable_holds_where_the_blas_reports_no_limit(monkeypatch):
    accelerate = ThreadpoolController().select(user_api="none")
    monkeypatch.setattr("skhousing._utils.threads._blas", lambda: accelerate)
    monkeypatch.setattr("skhousing._utils.threads.cpu_count", lambda: 8)
    monkeypatch.setenv("OMP_NUM_THREADS", "3")
    assert count_threads(None) == 3


def test_text_that_was_empty_in_training_is_ignored(town):
    X, y = town[0][:100], town[1][:100]
    model = quick().fit(X.assign(note=None), y)
    assert_array_equal(
        model.predict(X.assign(note="pool")), model.predict(X.assign(note=None))
    )


@pytest.mark.parametrize(("weight", "expected"), [(1, 35), (20, 30)])
def test_many_sales_need_fewer_neighbours(town, weight, expected):
    X, y = town[0][:300], np.log(town[1][:300])
    model = AdditiveRegressor().fit(X, y, np.full(300, weight))
    assert model.nearby_.n_neighbors == expected
