import numpy as np
import pytest

from skhousing._utils.memo import parse_each_once, share_parsing
from skhousing.schema._address_fields import _split_all_numbers, _split_numbers


def test_each_text_is_parsed_once_until_the_outermost_block_ends():
    asked = []

    def parse(texts, suffix):
        asked.extend(texts)
        return [text + suffix for text in texts]

    with share_parsing():
        with share_parsing():
            assert parse_each_once(parse, ["a", "b"], "!") == ["a!", "b!"]
        assert parse_each_once(parse, ["c", "a"], "!") == ["c!", "a!"]
        assert parse_each_once(parse, ["a"], "?") == ["a?"]
    parse_each_once(parse, ["b"], "!")
    assert asked == ["a", "b", "c", "a", "b"]


@pytest.mark.parametrize("has_houses", [True, False])
def test_addresses_split_together_as_they_do_alone(has_houses):
    random = np.random.default_rng(0)
    words = ["flat", "apt", "no", "3", "12a", "1234567", "b", "oak", "road"]
    texts = [" ".join(random.choice(words, random.integers(6))) for _ in range(3000)]
    expected = [_split_numbers(text, has_houses) for text in texts]
    assert _split_all_numbers(texts, has_houses) == expected
