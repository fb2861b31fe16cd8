import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.metrics.pairwise import haversine_distances

from skhousing import NearbySalesEncoder


@pytest.fixture(scope="module")
def land(town):
    X, y, effects = town
    return (
        X,
        np.log(y) - effects.drop(columns="location").sum(axis=1),
        effects["location"],
    )


def features(table):
    return table.filter(like="nearby_")


def test_the_known_surface_is_recovered(land):
    X, y, truth = land
    found = NearbySalesEncoder().fit(X[:2400], y[:2400]).transform(X[2400:])
    assert (found["nearby_price"] - truth[2400:]).std() < 0.04


@pytest.mark.parametrize("columns", [slice(None), slice("latitude", "longitude")])
def test_a_sale_does_not_see_its_own_price(land, columns):
    X, y = land[0].loc[:599, columns].drop_duplicates(), land[1]
    y = y[X.index]
    before, after = (
        features(NearbySalesEncoder().fit_transform(X, prices))
        for prices in (y, y + 3 * (X.index == 10))
    )
    assert_allclose(after.loc[10], before.loc[10], atol=0.01)
    assert (after - before)["nearby_price"].max() > 0.2


def test_noise_gives_nothing_away_even_where_rows_repeat(land):
    X = pd.concat([land[0][:1000]] * 2)
    y = np.tile(np.random.default_rng(0).normal(size=1000), 2)
    assert (
        abs(
            np.corrcoef(NearbySalesEncoder().fit_transform(X, y)["nearby_price"], y)[
                0, 1
            ]
        )
        < 0.12
    )


@pytest.mark.parametrize("centre", [(70, 20), (-17, 179.9)])
def test_distances_are_true_near_the_pole_and_across_the_date_line(centre):
    places = centre + np.random.default_rng(0).uniform(-0.5, 0.5, (60, 2))
    places[:, 1] = (places[:, 1] + 180) % 360 - 180
    X = pd.DataFrame(places, columns=["Lat", "LON"])
    near = NearbySalesEncoder(5).fit(X[:50], np.arange(50)).neighbors(X[50:])
    truth = 6_371_008.8 * haversine_distances(
        np.radians(places[50:]), np.radians(places[:50])
    )
    assert_allclose(
        near.distances[near.counts > 0], np.sort(truth)[:, :5].ravel(), rtol=1e-6
    )


def test_feet_are_converted():
    X = pd.DataFrame({"northing": [1000.0, 2000.0], "easting": 5.0})
    found = NearbySalesEncoder(coordinate_units="ft").fit_transform(X, [1, 2])
    assert_allclose(found["nearby_distance"], 304.8)


def test_missing_null_island_and_far_homes_get_the_median(land):
    X, y = land[0].copy(), land[1]
    X.loc[:50, ["latitude", "longitude"]] = 0
    encoder = NearbySalesEncoder().fit(X, y)
    homes = X[-3:].assign(latitude=[np.nan, 0, 40], longitude=[-7, 0, -7])
    found = features(encoder.transform(homes))
    assert np.isfinite(found).all(axis=None)
    assert_allclose(found["nearby_price"], y.median(), atol=1e-3)
    assert found["nearby_distance"].iloc[2] > 1e6


def test_sales_that_share_a_point_inform_each_other():
    random = np.random.default_rng(0)
    block = random.integers(5, size=500)
    X = pd.DataFrame({"lat": 50 + block / 100, "lon": 3.0, "flat": np.arange(500)})
    found = NearbySalesEncoder().fit_transform(
        X, block % 2 + random.normal(0, 0.2, 500)
    )
    assert np.abs(found["nearby_price"] - block % 2).max() < 0.15


def test_likeness_helps(town):
    X, y, _ = town
    errors = [
        (
            NearbySalesEncoder(likeness_columns=alike).fit_transform(X, np.log(y))[
                "nearby_price"
            ]
            - np.log(y)
        ).std()
        for alike in (None, ["area"])
    ]
    assert errors[1] < 0.7 * errors[0]


def test_swapped_coordinates_are_refused():
    X = pd.DataFrame({"lon": [-122.0, -121.0], "lat": [47.0, 47.1]})
    with pytest.raises(
        ValueError, match="'lon' is beyond ±90.*latitude before longitude"
    ):
        NearbySalesEncoder(coordinate_columns=["lon", "lat"]).fit(X, [1, 2])


def test_absent_coordinates_are_warned_of():
    with pytest.warns(UserWarning, match="found no coordinates"):
        NearbySalesEncoder().fit(pd.DataFrame({"x": [1, 2], "y": [3, 4]}), [1, 2])


def test_a_sale_listed_again_under_another_id_does_not_leak(land):
    X = land[0][:600]
    X = pd.concat([X, X.assign(property_id=-X["property_id"], area=X["area"] + 1)])
    y = np.tile(np.random.default_rng(0).normal(size=600), 2)
    found = NearbySalesEncoder().fit_transform(X, y)["nearby_price"]
    assert abs(np.corrcoef(found, y)[0, 1]) < 0.15


def test_a_copy_from_another_feed_is_no_neighbour(town):
    X = town[0][:1000].drop_duplicates("property_id")
    noise = np.random.default_rng(0).normal(size=len(X))
    both = pd.concat([X, X.assign(sale_date=X["sale_date"] + pd.Timedelta(days=3))])
    nearby = NearbySalesEncoder().fit_transform(both, np.tile(noise, 2))["nearby_price"]
    assert abs(np.corrcoef(nearby, np.tile(noise, 2))[0, 1]) < 0.1
