import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics.pairwise import haversine_distances
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from skhousing import MarketIndexRegressor
from skhousing.evaluation import standard_models
from skhousing.inspection import find_comparables


def pairs(found, homes, sales):
    return (
        t.iloc[found[c]].reset_index(drop=True)
        for t, c in [(homes, "home"), (sales, "sale")]
    )


def test_comparables_are_near_alike_and_rightly_adjusted(town, valuer):
    X, y, effects = town
    homes, sales = X[2400:2600], X[:2400]
    found = find_comparables(valuer, homes, sales, y[:2400])
    home, sale = pairs(found, homes, sales)
    assert found["home"].tolist() == np.repeat(range(200), 5).tolist()
    assert_allclose(found["age"], (home["sale_date"] - sale["sale_date"]).dt.days)
    places = (np.radians(table[["latitude", "longitude"]]) for table in (home, sale))
    assert_allclose(
        found["distance"], 6_371_008.8 * np.diag(haversine_distances(*places))
    )
    assert found["distance"].median() < 1000
    assert np.abs(np.log(home["area"] / sale["area"])).median() < 0.12

    running = found.filter(regex="^price|_adjustment").cumsum(axis=1)
    assert_allclose(running.iloc[:, -1], found["adjusted_price"])
    changes = np.log(running).diff(axis=1)
    truth = np.subtract(*pairs(found, effects[2400:], effects))
    assert (changes["date_adjustment"] - truth.pop("market")).std() < 0.02
    assert (changes["location_adjustment"] - truth.pop("location")).std() < 0.05
    assert (changes["feature_adjustment"] - truth.sum(axis=1)).std() < 0.04


@pytest.mark.parametrize("absent", [[], ["property_id"], ["latitude", "longitude"]])
@pytest.mark.parametrize("model", [MarketIndexRegressor(), standard_models()["ridge"]])
def test_never_the_same_property_or_a_later_sale(town, model, absent):
    X, y = town[0], town[1]
    homes = X[X["property_id"].duplicated() | (X.index < 8)]
    sales = X.drop(columns=absent)
    found = find_comparables(model.fit(sales, y), homes.drop(columns=absent), sales, y)
    home, sale = pairs(found, homes, X)
    assert (home["property_id"] != sale["property_id"]).all()
    assert (home["sale_date"] >= sale["sale_date"]).all()
    earlier = [(X["sale_date"] <= day).sum() - 1 for day in homes["sale_date"][:8]]
    assert np.bincount(found["home"])[:8].tolist() == np.minimum(earlier, 5).tolist()


def test_limits(town, valuer):
    X, y = town[0][:2400], town[1][:2400]
    found = find_comparables(valuer, X[-50:], X, y, max_distance=900, max_age=200)
    assert 20 < len(found) < 250
    assert found["distance"].max() <= 900
    assert found["age"].max() <= 200
    none = find_comparables(valuer, X[-5:], X, y, max_distance=0)
    assert none.empty
    assert list(none) == list(found)


def test_a_home_without_a_date_or_place(town, valuer):
    X, y = town[0][:2400], town[1][:2400]
    home = town[0][-1:].assign(latitude=np.nan)
    found = find_comparables(valuer, home.drop(columns="sale_date"), X, y)
    dated = find_comparables(valuer, home.assign(sale_date=X["sale_date"].max()), X, y)
    pd.testing.assert_frame_equal(found, dated)
    assert len(found) == 5
    assert found["distance"].isna().all()


@pytest.mark.parametrize(
    "change",
    [
        lambda homes: homes.assign(property_id=None).astype({"latitude": "float32"}),
        lambda homes: homes.assign(property_id="").round({"longitude": 5}),
        lambda homes: homes.assign(
            property_id=homes["property_id"].map("{:06}".format), latitude=np.nan
        ),
    ],
)
def test_the_same_property_is_known_however_it_is_written(town, valuer, change):
    X, y = town[0], town[1]
    homes = X[X["property_id"].duplicated()]
    home, sale = pairs(find_comparables(valuer, change(homes), X, y), homes, X)
    assert (home["property_id"] != sale["property_id"]).all()


def test_roles_are_found_in_any_step_of_a_pipeline(town):
    X = town[0][:600].rename(columns={"sale_date": "closed"}).astype({"closed": str})
    model = make_pipeline(
        FunctionTransformer(), MarketIndexRegressor(date_column="closed")
    )
    found = find_comparables(model.fit(X, town[1][:600]), X[300:330], X, town[1][:600])
    assert (found["age"] >= 0).all()


def test_polars_dates_and_categories(town):
    X, y = town[0][:600], town[1][:600]
    frame = pl.from_pandas(X).cast({"sale_date": pl.Date, "district": pl.Categorical})
    ours, theirs = (
        find_comparables(MarketIndexRegressor().fit(t, y), t[-3:], t, y)
        for t in (frame, X)
    )
    pd.testing.assert_frame_equal(ours, theirs)


def test_a_misspelt_argument_is_refused(town, valuer):
    X, y, _ = town
    with pytest.raises(TypeError, match="unexpected keyword argument 'max_dist'"):
        find_comparables(valuer, X[-1:], X, y, max_dist=100)
