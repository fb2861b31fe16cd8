"""Made-up twins of published registers. expected.json has each one's right reading."""

import json
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from skhousing import LogTargetRegressor
from skhousing.io import ReadingWarning, read_sales
from skhousing.report import prepare_sales

FILES = Path(__file__).parent / "files" / "registers"
EXPECTED = json.loads((FILES / "expected.json").read_text(encoding="utf-8"))
# Nothing in these says which column is the price, or it is in a calendar of its own.
ERRORS = {
    "korea_cp949.csv": "Name it with price_column",
    "swedish_names.csv": "Name it with price_column",
    "roc_dates.csv": "'交易年月日'.*Write them as 2024-01-31.*date_column=None",
    "coordinates_with_thousands_marks.csv": "'Latitude' is beyond ±90 degrees",
    "mixed_currency_codes.csv": "'price' mixes the currencies",
}


def days(column):
    return column.dt.strftime("%Y-%m-%d").tolist()


def check_numbers(table, columns):
    for name in columns:
        assert table[name].dtype.kind in "if"
        if isinstance(columns, dict):
            assert_allclose(table[name], columns[name], atol=0.006)


def check(key, expected, table, sales):
    """Compare one entry of expected.json with what was read and prepared."""
    roles = sales.roles
    match key:
        case "rows":
            assert len(table) == expected
        case "rows_kept":
            assert len(sales.y) == expected
        case "rows_that_must_not_be_kept":
            assert sales.screened.index.tolist() == expected
        case "reason":
            assert set(sales.screened["reason"]) == {expected}
        case "kept_kind":
            assert set(table["kind"][sales.X.index]) == {expected}
        case "price_column" | "area_column":
            assert getattr(sales, key) == expected
        case "date_column" | "id_column" | "coordinate_columns":
            assert roles[key] == expected
        case "left_out_must_include":
            assert set(expected) <= set(sales.left_out)
        case "left_out_reason_must_not_be":
            assert expected not in sales.left_out.values()
        case "kept_columns":
            assert set(expected) <= set(sales.X)
        case "latitude" | "longitude":
            place = dict(
                zip(("latitude", "longitude"), roles["coordinate_columns"], strict=True)
            )
            assert_allclose(sales.X[place[key]], expected)
        case "text_columns":
            assert all(isinstance(table[name][0], str) for name in expected)
        case "number_columns" | "true_values":
            check_numbers(table, expected)
        case "unit":
            assert list(sales.units.values()) == [expected]
        case "prices":
            assert sales.y.tolist() == expected
        case "quarters":
            quarters = sales.X[roles["date_column"]].dt.to_period("Q")
            assert quarters.astype(str).tolist() == expected
        case "first_date":
            assert days(sales.X[roles["date_column"]])[0] == expected
        case "district":
            assert sorted(table["district"].unique()) == sorted(expected)
        case "must_warn_about":
            assert any(expected in note for note in sales.notes)
        case "predict_floor_area":
            model = LogTargetRegressor().fit(sales.X, sales.y)
            assert np.isfinite(model.predict(pd.DataFrame({"floor_area": [expected]})))
        case _:
            assert key in ("fault", "or", "row_numbering", "prediction")


@pytest.mark.parametrize("name", sorted(EXPECTED.keys() - ERRORS.keys()))
def test_it_reads_as_expected(name):
    with warnings.catch_warnings(record=True, action="always") as caught:
        table = read_sales(FILES / name)
    warned = [one.category for one in caught]
    assert warned == [ReadingWarning] * ("must_warn_about" in EXPECTED[name])
    sales = prepare_sales(table)
    for key, expected in EXPECTED[name].items():
        check(key, expected, table, sales)


@pytest.mark.parametrize("name", ERRORS)
def test_the_error_names_the_column_or_the_mend(name):
    with pytest.raises(ValueError, match=ERRORS[name]):
        prepare_sales(read_sales(FILES / name))


def test_a_swedish_asking_price_is_left_out_once_the_price_is_named():
    table = read_sales(FILES / "swedish_names.csv")
    assert list(prepare_sales(table, price_column="Slutpris").left_out) == [
        "Utgångspris"
    ]


def test_the_korean_register_once_its_columns_are_named():
    table, expected = read_sales(FILES / "korea_cp949.csv"), EXPECTED["korea_cp949.csv"]
    price = expected["price_column"]
    assert table.attrs["encoding"] == expected["encoding"]
    assert table[price].tolist() == expected["prices"]
    assert days(table["등기일자"]) == expected["등기일자"]
    with pytest.raises(ValueError, match="'계약년월', '등기일자'.*date_column"):
        prepare_sales(table, price_column=price)
    sales = prepare_sales(table, price_column=price, date_column="계약년월")
    assert days(sales.X["계약년월"]) == [f"{day[:8]}01" for day in expected["dates"]]


@pytest.mark.parametrize(
    "name",
    [
        "ames",
        "california",
        "coachella",
        "ireland",
        "king",
        "lucas",
        "manchester",
        "milwaukee",
        "singapore",
        "wexford",
    ],
)
def test_a_real_market_keeps_its_sales(shared, tmp_path, name):
    table = pd.read_parquet(shared / "markets" / f"{name}.parquet")
    table.drop(columns="split").to_csv(tmp_path / "sales.csv", index=False)
    sales = prepare_sales(read_sales(tmp_path / "sales.csv"))
    assert len(sales.screened) < 0.01 * len(table)
    assert set(sales.left_out.values()) <= {"it is the same in every row"}
    assert not sales.notes
    if name == "singapore":
        assert set(sales.screened["reason"]) == {"duplicate"}


def test_the_ames_study_loses_no_sale(shared):
    assert prepare_sales(
        read_sales(shared / "studies" / "ames_train.csv")
    ).screened.empty
