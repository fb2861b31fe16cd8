import numpy as np
import pandas as pd
import pytest

from skhousing.schema import Blanks, infer_schema


@pytest.fixture
def sales():
    random = np.random.default_rng(0)
    kind = random.choice(["house", "flat", "plot"], 2000, p=[0.6, 0.39, 0.01])
    return pd.DataFrame(
        {
            "kind": kind,
            "lot": np.where(kind == "flat", np.nan, random.uniform(200, 900, 2000)),
            "area": np.where(kind == "plot", np.nan, random.uniform(50, 200, 2000)),
            "pool": np.where(random.uniform(size=2000) < 0.1, "heated", None),
            "rooms": random.integers(1, 6, 2000),
            "age": random.integers(0, 99, 2000),
        }
    )


def unknown_columns(sales, **home):
    schema = infer_schema(sales)
    complete = {"kind": "house", "lot": 400, "area": 90, "rooms": 3, "age": 9}
    homes = schema.read(pd.DataFrame([complete | {"pool": None} | home]))
    unknown = Blanks(schema.read(sales), schema).find_unknown(homes).iloc[0]
    return sorted(unknown.index[unknown])


@pytest.mark.parametrize(
    ("home", "expected"),
    [
        ({}, []),
        ({"lot": np.nan}, ["lot"]),
        ({"lot": np.nan, "kind": "flat"}, []),
        ({"area": np.nan}, ["area"]),
        ({"area": np.nan, "kind": "plot"}, []),
        ({"rooms": np.nan}, ["rooms"]),
        ({"kind": " "}, ["kind"]),
        # Where so much is left out, a blank says nothing of a pool either.
        (
            {"kind": None, "rooms": np.nan, "age": np.nan},
            ["age", "kind", "pool", "rooms"],
        ),
    ],
)
def test_a_blank_is_a_level_only_where_like_sales_have_it(sales, home, expected):
    assert unknown_columns(sales, **home) == expected
