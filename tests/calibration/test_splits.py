import numpy as np
import pandas as pd
import pytest

from skhousing.calibration._splits import default_splits
from skhousing.schema import infer_schema


@pytest.mark.parametrize(
    ("n_sales", "is_dated", "n_splits", "share"),
    [
        (3000, True, 3, 1 / 6),
        (3000, False, 5, 1 / 5),
        (9000, True, 1, 1 / 3),
        (9000, False, 1, 1 / 3),
        (24_000, True, 1, 1 / 4),
        (60_000, True, 1, 1 / 6),
    ],
)
def test_many_sales_are_refitted_only_once(n_sales, is_dated, n_splits, share):
    random = np.random.default_rng(0)
    table = pd.DataFrame({"area": random.uniform(50, 200, n_sales)})
    if is_dated:
        table["sold"] = pd.date_range("2020-01-01", "2024-01-01", periods=n_sales)
    splits = default_splits(table, None, infer_schema(table), None, 0)
    assert len(splits) == n_splits
    for train, test in splits:
        assert len(test) / n_sales == pytest.approx(share, abs=0.01)
        assert (train.max() < test.min()) == is_dated
