import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from sklearn.dummy import DummyRegressor
from sklearn.model_selection import GroupKFold, KFold, cross_val_score

from skhousing import MarketIndexRegressor, PriceIntervalRegressor
from skhousing.evaluation import backtest, compare_models, standard_models


@pytest.mark.parametrize("name", standard_models())
def test_standard_models_take_a_raw_table(town, name):
    X = town[0].mask(np.random.default_rng(0).uniform(size=town[0].shape) < 0.03)
    model = standard_models()[name].fit(X[::4], town[1][::4])
    assert model.score(X[1::4], town[1][1::4]) > 0.5
    odd = X[1:2].assign(district="new", area=1e9, sale_date=pd.NaT, property_type=None)
    assert town[1].min() < model.predict(odd)[0] < 2 * town[1].max()
    assert_allclose(model.predict(pl.from_pandas(X[1:3])), model.predict(X[1:3]))


def test_compare_models_matches_cross_validation(town):
    X, y = town[0], town[1]
    models = {
        "median": DummyRegressor(strategy="median"),
        "ridge": standard_models()["ridge"],
    }
    table = compare_models(models, X, y, date_column=None)
    cv = KFold(5, shuffle=True, random_state=0)
    peer = cross_val_score(
        models["ridge"], X, y, cv=cv, scoring="neg_mean_absolute_error"
    )
    assert table.index.tolist() == ["ridge", "median"]
    assert_allclose(table.loc["ridge", "mae"], -peer.mean())
    assert set(table["split"]) == {"5 shuffled folds"}


def test_compare_models_tests_on_later_sales(town, capsys):
    table = compare_models(
        {"median": DummyRegressor(strategy="median")}, *town[:2], verbose=True
    )
    assert table["split"].item() == "later sales, 3 periods"
    assert table["median_ratio"].item() < 0.93
    assert "median (1 of 1)" in capsys.readouterr().err


def test_backtest(town):
    X, y = town[0][::-1], town[1][::-1]
    model = PriceIntervalRegressor(MarketIndexRegressor(), cv=1)
    periods, found = backtest(
        model, X, y, cv=2, confidence_level=0.8, return_predictions=True
    )
    assert periods["start"][2] > periods["end"][1]
    assert periods["n_train"][2] == periods["n_train"][1] + periods["n_test"][1]
    assert (periods["mdape"] < 0.6 * periods["naive_mdape"]).all()
    inside = found["price"].between(found["low"], found["high"])
    assert_allclose(periods["coverage"], inside.groupby(found["period"]).mean())
    assert 0.75 < inside.mean() < 0.9
    assert_allclose(found["price"], y.iloc[found["sale"]])
    assert "coverage" not in backtest(DummyRegressor(), X, y)


def test_backtest_needs_dates(town):
    with pytest.raises(ValueError, match="found no dates"):
        backtest(DummyRegressor(), town[0][["area"]], town[1])


def test_groups_reach_the_splitter(town):
    X, y, districts = town[0][["area"]], town[1], town[0]["district"]
    models, cv = {"mean": DummyRegressor()}, GroupKFold(3)
    found = compare_models(models, X, y, cv=cv, groups=districts)
    listed = compare_models(models, X, y, cv=list(cv.split(X, y, districts)))
    assert_allclose(found["rmsle"], listed["rmsle"])
