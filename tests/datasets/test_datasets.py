import numpy as np
import pandas as pd
from numpy.testing import assert_allclose

from skhousing.datasets import load_ames, load_boston, load_windsor, make_house_sales


def test_ames_matches_an_independent_copy(shared):
    ours, theirs = (
        load_ames(include_id=True).frame,
        pd.read_parquet(shared / "markets" / "ames.parquet"),
    )
    assert set(ours["PID"]) == set(theirs["property_id"])
    columns = ["sale_date", "latitude", "longitude", "OverallQual", "price"]
    ours, theirs = (
        table.rename(columns={"SalePrice": "price"})[columns].sort_values(columns)
        for table in (ours, theirs)
    )
    assert_allclose(ours[columns[1:]], theirs[columns[1:]])


def test_boston_and_windsor_match_the_studies_files(shared):
    assert_allclose(
        load_boston(include_b=True).frame,
        np.loadtxt(shared / "studies" / "boston.data"),
    )
    assert_allclose(
        load_windsor().frame, pd.read_csv(shared / "studies" / "windsor.csv")
    )


def test_boston_leaves_out_b_unless_asked():
    assert "B" not in load_boston().feature_names
    assert load_boston(include_b=True, as_frame=False).data.shape == (506, 13)


def test_made_up_prices_are_their_effects_plus_noise():
    X, y, effects = make_house_sales(5000, 1, return_effects=True)
    assert_allclose((np.log(y) - effects.sum(axis=1)).std(), 0.1, rtol=0.05)
    pd.testing.assert_frame_equal(X, make_house_sales(5000, 1)[0])
    assert X["sale_date"].is_monotonic_increasing
    assert 0.05 < X["property_id"].duplicated(keep=False).mean() < 0.15
    assert (X.groupby("property_id")["area"].nunique() == 1).all()
