import pandas as pd
import polars as pl

from skhousing import CategoricalDropper


def test_drops_text_categories_and_named_codes():
    X = pd.DataFrame(
        {
            "text": ["a", None],
            "kind": pd.Categorical([1, 2]),
            "code": [20, 60],
            "beds": pd.array([2, None], dtype="Int64"),
            "pool": [True, False],
        },
        index=[4, 2],
    )
    dropper = CategoricalDropper(["code"])
    pd.testing.assert_frame_equal(dropper.fit_transform(X), X[["beds", "pool"]])
    assert dropper.dropped_columns_ == ["text", "kind", "code"]


def test_the_choice_is_made_in_fit():
    dropper = CategoricalDropper().fit(pl.DataFrame({"town": ["a"], "beds": [2]}))
    assert dropper.transform(pl.DataFrame({"town": [1.5], "beds": [3]})).columns == [
        "beds"
    ]
