import numpy as np
import pandas as pd

from skhousing.schema import HomeRecognizer, RowKeys, find_duplicates, infer_schema


def keys_of(table, **roles):
    schema = infer_schema(table, **roles)
    return RowKeys.of(schema.read(table), schema)


def test_a_home_is_known_by_its_id_however_that_is_stored():
    sales = pd.DataFrame({"id": ["007", "8", "007", None], "area": [50, 60, 75, 80]})
    homes = pd.DataFrame({"id": [7.0, np.nan], "area": [90, 95]})
    same = HomeRecognizer(keys_of(sales)).is_same_home(
        keys_of(homes), np.tile(np.arange(4), (2, 1))
    )
    assert same.tolist() == [[True, False, True, False], [False] * 4]


def test_flats_that_share_a_point_are_told_apart_by_their_features():
    sales = pd.DataFrame(
        {"lat": [52.1, 52.1, 52.1, 52.2], "lon": -1.0, "area": [50, 60, 70, 80]}
    )
    homes = sales.iloc[[0, 3]].assign(area=[60, 99])
    same = HomeRecognizer(keys_of(sales)).is_same_home(
        keys_of(homes), np.tile(np.arange(4), (2, 1))
    )
    assert same.tolist() == [[False, True, False, False], [False, False, False, True]]


def test_one_sale_has_one_id_date_and_price():
    sales = pd.DataFrame(
        {
            "id": [1, 1, 1, 2],
            "date": ["2020-01-31", "2020-01-31", "2021-01-31", "2020-01-31"],
            "feed": ["a", "b", "a", "a"],
            "price": 100,
        }
    )
    schema = infer_schema(sales, price_column="price")
    duplicates = find_duplicates(schema.read(sales), schema)
    assert duplicates.tolist() == [False, True, False, False]
