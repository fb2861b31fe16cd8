import itertools
import os
import threading
from contextlib import contextmanager
from decimal import Decimal

import dask
import dask.dataframe as dd
import joblib
import numpy as np
import pandas as pd
import pytest
from dask.distributed import Client, LocalCluster, get_task_stream
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV

from skhousing import (
    GAMRegressor,
    HousePriceRegressor,
    LogTargetRegressor,
    MarketIndexRegressor,
    NormalEquationRegressor,
    PriceIntervalRegressor,
)
from skhousing.distributed import fit_markets, fit_partitions, predict_partitions

NUMBERS = ["area", "bedrooms", "year_built", "latitude"]


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with (
        # It would drop a worker's copy of a model on a timer, to be fetched again.
        dask.config.set({"distributed.scheduler.active-memory-manager.start": False}),
        LocalCluster(n_workers=2, processes=True, **options) as cluster,
        Client(cluster) as client,
    ):
        yield client


@contextmanager
def workers_run(client, task, times):
    """Count the tasks that workers finish. Which worker gets one is up to Dask."""
    with get_task_stream(client) as stream:
        yield
    keys = {str(record["key"]) for record in stream.data}
    assert sum(task in key for key in keys) >= times


@pytest.fixture(scope="module")
def sales(town):
    sales = town[0].drop(columns="property_id").assign(price=town[1])
    sales.loc[2900:, "district"] = "only in the last partition"
    sales.loc[2950:, "bathrooms"] = np.nan
    return sales.assign(weight=np.arange(len(sales)) % 3)


def partitioned(table):
    """Eight partitions, of which the first and one other are empty."""
    edges = [0, 0, 500, 1000, 1000, 1500, 2000, 2500, len(table)]
    parts = [table[a:b] for a, b in itertools.pairwise(edges)]
    return dd.from_map(lambda i: parts[i], range(8), meta=table[:0])


@pytest.mark.parametrize(
    "model",
    [NormalEquationRegressor(), LogTargetRegressor(NormalEquationRegressor(alpha=2))],
)
def test_least_squares_matches_one_machine(client, sales, model):
    with workers_run(client, "summarize", times=8):
        fitted = fit_partitions(
            model,
            partitioned(sales[[*NUMBERS, "price", "weight"]]),
            "price",
            sample_weight="weight",
        )
    local = clone(model).fit(sales[NUMBERS], sales["price"], sales["weight"])
    assert_allclose(
        fitted.predict(sales[NUMBERS]), local.predict(sales[NUMBERS]), rtol=1e-8
    )
    assert fitted.feature_names_in_.tolist() == NUMBERS


@pytest.mark.parametrize("distribution", ["normal", "gamma"])
def test_a_gam_matches_one_machine(client, sales, distribution):
    X, y = sales.drop(columns=["price", "weight"]), np.log(sales["price"])
    local = GAMRegressor(distribution=distribution, n_splines=8).fit(X, y)
    with workers_run(client, "summarize", times=8):
        fitted = fit_partitions(
            clone(local).set_params(knots=local.knots_), partitioned(X.assign(y=y)), "y"
        )
    assert_allclose(fitted.predict(X), local.predict(X), rtol=0, atol=1e-6)


def test_other_estimators_are_refused(sales):
    with pytest.raises(TypeError, match="not Ridge"):
        fit_partitions(LogTargetRegressor(Ridge()), partitioned(sales), "price")
    with pytest.raises(TypeError, match="must be a Dask DataFrame"):
        fit_partitions(GAMRegressor(), sales, "price")


def test_markets_that_fail_do_not_lose_the_others(client, sales):
    sales = sales.drop(columns="weight")
    sales.loc[:4, "property_type"] = "castle"
    sales.loc[sales.index[sales["property_type"] == "flat"][0], "price"] = 0
    model = HousePriceRegressor(n_estimators=10)
    with (
        workers_run(client, "_fit", times=5),
        pytest.warns(UserWarning, match="2 of 5 markets"),
    ):
        markets = fit_markets(model, partitioned(sales), "price", by="property_type")
    assert "5 sales" in markets.failures["castle"]
    assert "must be positive" in markets.failures["flat"]

    values = predict_partitions(markets, partitioned(sales)).compute()["value"]
    terraced = sales[sales["property_type"] == "terraced"]
    X = terraced.drop(columns=["price", "property_type"])
    assert_allclose(
        values[X.index], model.fit(X, terraced["price"]).predict(X), rtol=1e-6
    )
    assert (
        values.isna().tolist()
        == sales["property_type"].isin(["castle", "flat"]).tolist()
    )


def test_markets_are_fitted_at_the_same_time(sales):
    meeting = threading.Barrier(2, timeout=60)

    class WaitsForAnother(Ridge):
        def fit(self, X, y):
            meeting.wait()
            return self

    ddf = dd.from_pandas(sales.assign(town=sales.index % 2), npartitions=3)
    with dask.config.set(
        {"scheduler": "threads", "num_workers": 2, "dataframe.shuffle.method": "tasks"}
    ):
        markets = fit_markets(WaitsForAnother(), ddf, "price", by="town")
    assert list(markets.models) == [0, 1]


def test_a_market_too_small_for_ranges_is_named_and_loses_only_those(client, sales):
    table = sales.drop(columns="weight")[::7].reset_index(drop=True)
    table["market"] = np.where(table.index % 14, "city", "hamlet")
    assert (table["market"] == "hamlet").sum() == 31
    ddf = dd.from_pandas(table, npartitions=2)
    ranged = PriceIntervalRegressor(MarketIndexRegressor())
    markets = fit_markets(ranged, ddf, "price", by="market")
    with pytest.warns(UserWarning, match=r"markets \['hamlet'\] have too few sales"):
        values = predict_partitions(markets, ddf).compute()
    assert values["value"].notna().all()
    assert values["low"].isna().tolist() == (values["market"] == "hamlet").tolist()


def test_values_and_ranges_from_parquet_to_parquet(client, sales, tmp_path):
    X = sales.drop(columns=["price", "weight"])
    model = PriceIntervalRegressor(MarketIndexRegressor(), cv=1).fit(X, sales["price"])
    partitioned(sales).to_parquet(tmp_path / "homes")
    with workers_run(client, "parquet", times=2):
        predict_partitions(model, dd.read_parquet(tmp_path / "homes")).to_parquet(
            tmp_path / "values"
        )
    values = pd.read_parquet(tmp_path / "values").sort_index()
    assert_allclose(
        values[["value", "low", "high"]], model.value(X)[["value", "low", "high"]]
    )
    assert_allclose(values["price"], sales["price"])


def test_the_model_goes_to_each_worker_once(client, sales):
    class Traveller(Ridge):
        def __setstate__(self, state):
            self.__dict__.update(state, copy=np.random.default_rng().uniform())

        def predict(self, X):
            return np.full(len(X), self.copy)

    model = Traveller().fit(sales[NUMBERS], sales["price"])
    copies = predict_partitions(model, dd.from_pandas(sales, npartitions=12)).compute()[
        "value"
    ]
    assert copies.nunique() <= 2


def test_a_grid_search_runs_on_the_cluster(client, sales):
    search = GridSearchCV(GAMRegressor(), {"n_splines": [5, 10, 20]}, n_jobs=-1)
    with (
        workers_run(client, "fit_and_score", times=2),
        joblib.parallel_config(backend="dask"),
    ):
        search.fit(sales[NUMBERS], sales["price"])
    assert_allclose(
        search.best_score_,
        clone(search)
        .set_params(n_jobs=1)
        .fit(sales[NUMBERS], sales["price"])
        .best_score_,
    )


def test_a_killed_worker_changes_no_result(client, sales, tmp_path):
    fuse = tmp_path / "fuse"

    def die_once(partition):
        if 2000 in partition.index and fuse.exists():
            fuse.unlink()
            os._exit(1)
        return partition

    ddf = partitioned(sales).map_partitions(die_once, meta=partitioned(sales)._meta)
    X, model = sales.drop(columns="price"), LogTargetRegressor(GAMRegressor())
    expected = fit_partitions(model, ddf, "price").predict(X)
    workers = set(client.nthreads())
    fuse.touch()
    assert_allclose(
        fit_partitions(model, ddf, "price").predict(X), expected, rtol=1e-12
    )
    assert workers - set(client.nthreads())


def test_columns_of_python_objects_are_read_as_in_memory(client, sales):
    X = sales[["area", "sale_date", "bedrooms"]]
    X = X.assign(
        area=X["area"].map(lambda area: Decimal(f"{area:.0f}")),
        sale_date=X["sale_date"].dt.date,
        bedrooms=(X["bedrooms"] > 3).astype(object).mask(X.index % 7 == 0, None),
    )
    y = np.log(sales["price"])
    local = GAMRegressor().fit(X, y)
    ddf = dd.from_pandas(X.assign(y=y), npartitions=4)
    fitted = fit_partitions(GAMRegressor(knots=local.knots_), ddf, "y")
    assert fitted.terms_ == local.terms_
    assert list(local.terms_.values()) == ["spline", "spline", "linear"]
    for model in (local, fitted):
        values = predict_partitions(model, ddf).compute()["value"]
        assert_allclose(values, local.predict(X), rtol=0, atol=1e-6)

    model, X = HousePriceRegressor(booster=False), X.assign(town="one")
    ddf = dd.from_pandas(X.assign(price=sales["price"]), npartitions=4)
    markets = fit_markets(model, ddf, "price", by="town")
    assert_allclose(
        predict_partitions(markets, ddf).compute()["value"],
        model.fit(X.drop(columns="town"), sales["price"]).predict(X),
        rtol=1e-6,
    )
