import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from skhousing import PriceRangeEncoder


def ranges(encoder, X):
    return encoder.transform(X)["PriceRange"].tolist()


def test_fit_transform_does_not_leak():
    X = pd.DataFrame({"cell": np.arange(200).astype(str), "side": ["a", "b"] * 100})
    y = np.random.default_rng(0).lognormal(12, 0.4, 200)
    encoder = PriceRangeEncoder(["side", "cell"])
    crossed = encoder.fit_transform(X, y)["PriceRange"]
    assert np.corrcoef(ranges(encoder, X), y)[0, 1] > 0.8
    assert abs(np.cov(crossed, np.log(y))[0, 1]) < 0.01


def test_fit_transform_is_repeatable(town):
    X, y, _ = town
    first, second = (PriceRangeEncoder().fit_transform(X, y) for _ in range(2))
    pd.testing.assert_frame_equal(first, second)
    pd.testing.assert_frame_equal(first.drop(columns="PriceRange"), X)


def test_whole_prices_are_not_classes_and_match_by_position():
    X = pd.DataFrame({"town": list("abcd")})
    y = pd.Series([400, 100, 300, 200], index=[9, 8, 7, 6])
    assert ranges(PriceRangeEncoder(n_ranges=4).fit(X, y), X) == [3, 0, 2, 1]


def test_tied_edges_merge():
    X, y = pd.DataFrame({"home": list("abcdefghij")}), [100] * 8 + [200, 300]
    found = ranges(PriceRangeEncoder().fit(X, y), X)
    assert found[:8] == [0] * 8
    assert min(found[8:]) > 0


def test_codes_that_turn_float_are_the_same_levels():
    encoder = PriceRangeEncoder(["code"]).fit(
        pd.DataFrame({"code": [20, 30, 60]}), [1, 2, 3]
    )
    batch = pd.DataFrame({"code": [20.0, np.nan, 60.0]})
    assert ranges(encoder, batch) == [0, 1, 2]
    assert encoder.unseen(batch).tolist() == [False, True, False]


@pytest.mark.parametrize(
    ("handle", "expected"), [("coarser", [2, 1]), ("middle", [1, 1])]
)
def test_unseen_cells(handle, expected):
    X = pd.DataFrame({"town": list("aabbcc"), "zone": list("xyxyxy")})
    encoder = PriceRangeEncoder(handle_unknown=handle).fit(X, [1, 2, 4, 5, 8, 9])
    assert (
        ranges(encoder, pd.DataFrame({"town": ["c", "new"], "zone": "z"})) == expected
    )


@pytest.mark.parametrize("seed", range(3))
def test_cells_match_a_groupby_and_ranges_are_even(seed):
    random = np.random.default_rng(seed)
    X = pd.DataFrame(
        {"a": random.choice(list("abcdefgh"), 900), "b": random.integers(9, size=900)}
    )
    y = pd.Series(random.lognormal(12, 1, 900))
    encoder = PriceRangeEncoder(["a", "b"]).fit(X, y)
    assert_array_equal(
        encoder.cell_table_["median_price"], y.groupby([X["a"], X["b"]]).median()
    )
    assert np.abs(np.bincount(ranges(encoder, X)) - 300).max() < 20


def test_a_misspelt_column_gets_a_hint(town):
    with pytest.raises(ValueError, match="Did you mean 'district'"):
        PriceRangeEncoder(["District"]).fit(*town[:2])
