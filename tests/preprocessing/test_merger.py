from itertools import combinations, permutations

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from skhousing import CorrelatedFeatureMerger


def test_named_groups_are_summed_and_others_pass_through():
    X = pd.DataFrame(
        {"beds": [2, 4], "town": ["a", "b"], "baths": [1, None]}, index=[5, 3]
    )
    merged = CorrelatedFeatureMerger({"bed_bath": ["beds", "baths"]}).fit_transform(X)
    pd.testing.assert_frame_equal(merged, X[["town"]].assign(bed_bath=[3, np.nan]))


def test_groups_do_not_chain_or_depend_on_names_and_order():
    a, c = np.random.default_rng(0).normal(size=(2, 500))
    columns, found = [a, a + c, c], set()
    for order in permutations(range(3)):
        for names in permutations("xyz"):
            X = pd.DataFrame({names[i]: columns[i] for i in order})
            (group,) = CorrelatedFeatureMerger(threshold=0.6).fit(X).groups_.values()
            found.add(frozenset(map(names.index, group)))
    assert found in ({frozenset({0, 1})}, {frozenset({1, 2})})


@pytest.mark.parametrize("seed", range(5))
def test_every_pair_in_a_group_passes(seed):
    random = np.random.default_rng(seed)
    X = pd.DataFrame(
        random.normal(size=(300, 3)) @ random.normal(size=(3, 12))
    ).add_prefix("c")
    groups = CorrelatedFeatureMerger(threshold=0.7).fit(X).groups_
    pairs = [pair for group in groups.values() for pair in combinations(group, 2)]
    assert min(abs(X[a].corr(X[b])) for a, b in pairs) >= 0.7


def test_units_and_signs_do_not_matter():
    size = np.random.default_rng(0).normal(size=100)
    X = pd.DataFrame({"feet": 1e4 * size, "rooms": size + 5, "crowding": -3 * size})
    merged = CorrelatedFeatureMerger().fit_transform(X)
    assert_allclose(merged["feet+rooms+crowding"], (size - size.mean()) / size.std())


def test_text_cannot_be_merged():
    with pytest.raises(ValueError, match="Column 'town' must hold numbers"):
        CorrelatedFeatureMerger({"x": ["town"]}).fit(pd.DataFrame({"town": ["a"]}))
