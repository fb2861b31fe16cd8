from collections import defaultdict

import numpy as np
import pytest

from skhousing._utils.keys import count_distinct, find_keys


@pytest.mark.parametrize("n_rows", [0, 1, 2000])
def test_keys_are_counted_and_found_as_sets_would(n_rows):
    random = np.random.default_rng(n_rows)
    hashes = random.integers(2**64, size=50, dtype=np.uint64)
    hashes[0] = 0
    keys, members = random.choice(hashes[:40], (2, n_rows))
    sets = defaultdict(set)
    for key, member in zip(keys[keys != 0], members[keys != 0], strict=True):
        sets[key].add(member)

    counts = count_distinct(keys, members)
    positions = {key: at for at, key in enumerate(sorted(sets))}
    found = find_keys(counts.keys, hashes)
    assert found.tolist() == [positions.get(key, -1) for key in hashes]
    assert counts[hashes].tolist() == [len(sets[key]) for key in hashes]
