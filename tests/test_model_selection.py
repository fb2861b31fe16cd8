import numpy as np
import pandas as pd
import pytest
from scipy.spatial import KDTree
from sklearn.linear_model import LassoCV

from skhousing import SaleDateSplit, SpatialBlockKFold


@pytest.mark.parametrize("seed", range(10))
def test_a_date_never_straddles(seed):
    random = np.random.default_rng(seed)
    hours = random.geometric(0.01, 200)
    sold = pd.Series(pd.Timestamp("2020-01-01") + pd.to_timedelta(hours, "h"))
    sold[::50] = pd.NaT
    splits, day = (
        list(SaleDateSplit(4).split(sold.to_frame("sold"))),
        sold.dt.floor("D"),
    )
    assert len(splits) == 4
    for train, test in splits:
        assert len(test)
        assert set(train) == set(np.flatnonzero(day < day[test].min()))
    assert len(splits[-1][0]) + len(splits[-1][1]) == sold.count()


def test_sizes_and_gap(town):
    X = town[0]
    for train, test in SaleDateSplit(2, test_size=0.1, gap=30).split(X):
        assert abs(len(test) - 300) < 6
        assert 30 < (X["sale_date"][test].min() - X["sale_date"][train].max()).days < 36


def test_a_bare_array_needs_a_position_or_groups():
    X = np.column_stack([np.arange(40) // 4, np.arange(40) % 3])
    assert (
        LassoCV(cv=SaleDateSplit(3, date_column=0)).fit(X, X[:, 1]).mse_path_.shape[1]
        == 3
    )
    assert len(list(SaleDateSplit(3).split(X, groups=X[:, 0]))) == 3
    with pytest.raises(ValueError, match="found no dates.*give positions"):
        next(SaleDateSplit().split(X))
    with pytest.raises(ValueError, match="4 different dates, but there are 3"):
        next(SaleDateSplit(3, date_column=1).split(X))


def test_spatial_folds_partition_the_map(town):
    X = town[0].copy()
    X.loc[:9, "latitude"] = np.nan
    tests = [test for _, test in SpatialBlockKFold().split(X)]
    assert sorted(np.concatenate(tests)) == list(range(len(X)))
    assert max(map(len, tests)) < 1.2 * min(map(len, tests))

    points = X[["latitude", "longitude"]].fillna(0).to_numpy()

    def typical_gap(test):
        return np.median(KDTree(np.delete(points, test, axis=0)).query(points[test])[0])

    assert typical_gap(tests[0]) > 2 * typical_gap(np.arange(0, len(X), 5))


def test_too_few_blocks(town):
    with pytest.raises(ValueError, match="1 block.*Lower block_size"):
        next(SpatialBlockKFold(block_size=1e6).split(town[0]))
