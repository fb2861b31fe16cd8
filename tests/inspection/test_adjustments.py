import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose

from skhousing import LogTargetRegressor
from skhousing.inspection import explain_adjustments, find_comparables


@pytest.mark.parametrize("container", [pd.DataFrame, pl.from_pandas, np.asarray])
def test_lines_are_in_proportion_to_the_true_effects(container):
    random, slopes = np.random.default_rng(0), np.array([0.3, -0.1, 0.05])
    X = pd.DataFrame(random.integers(4, size=(60, 3)) / 2, columns=["a", "b", "c"])
    homes, sales = container(X[:4].eval("a = a + 0.25")), container(X)
    prices = np.exp(12 + X.to_numpy() @ slopes)
    model = LogTargetRegressor().fit(sales, prices)
    found = find_comparables(model, homes, sales, prices)
    lines = explain_adjustments(model, homes, sales, found).to_numpy()
    gaps = np.asarray(homes)[found["home"]] - X.to_numpy()[found["sale"]]
    logs = gaps * slopes
    money = found["price"].to_numpy() * np.expm1(logs.sum(axis=1)) / logs.sum(axis=1)
    assert_allclose(lines[:, :3], logs * money[:, None], atol=1e-4)
    assert_allclose(lines[:, 3], 0, atol=1e-4)


def test_the_valuation_models_lines_leave_nothing_over(town, valuer):
    X, y, _ = town
    homes, sales = X[2400:2404].assign(bedrooms=[np.nan, 2, 3, 4]), X[:2400]
    found = find_comparables(valuer, homes, sales, y[:2400], return_labels=True)[3:]
    lines = explain_adjustments(valuer, homes, sales, found)
    assert lines.index.equals(found.index)
    assert_allclose(lines.sum(axis=1), found["feature_adjustment"])
    assert_allclose(lines["(other)"], 0, atol=1)
    larger = homes["area"].iloc[found["home"]].to_numpy() - sales["area"][found["sale"]]
    assert np.corrcoef(lines["area"], larger)[0, 1] > 0.8
    assert (
        found["label"].tolist() == sales["property_id"][found["sale"]].map(str).tolist()
    )
    assert explain_adjustments(valuer, homes, sales, found[:0]).empty
