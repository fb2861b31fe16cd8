import pandas as pd
import pytest

from skhousing.report import prepare_sales


@pytest.fixture(scope="module")
def table(town):
    table = town[0][::10].assign(price=town[1][::10]).reset_index(drop=True)
    table["Rooms > 10 m²"] = table["bedrooms"]
    table["zip"] = ["02139", "02140", None] * 100
    table["use"] = ["Flat", "House, large", "Shop"] * 100
    table["new"] = table["year_built"] > 1990
    table["month"] = table["sale_date"].dt.strftime("%Y%m").astype(int)
    return table


@pytest.mark.parametrize(
    ("where", "query"),
    [
        ("use=Flat", "use == 'Flat'"),
        (' USE == flat, "house,  large" ', "use != 'Shop'"),
        ("use!=Shop", "use != 'Shop'"),
        ("zip=2139", "zip == '02139'"),
        ("new=True", "new"),
        ("month>=2020", "month >= 202001"),
        ("zip=", "zip.isna()"),
        ("zip>=2140", "zip == '02140'"),
        ("Rooms > 10 m²=2,3.0", "bedrooms in [2, 3]"),
        ("Rooms > 10 m²>2", "bedrooms > 2"),
        ("price<400,000", "price < 400_000"),
        ("price>=350k", "price >= 350_000"),
        ("sale date<=2020", "sale_date < '2021-01-01'"),
        ("sale_date>2020-06", "sale_date >= '2020-07-01'"),
        ("sale_date=2019,2021", "sale_date.dt.year in [2019, 2021]"),
        ("sale_date>=25.03.2021", "sale_date >= '2021-03-25'"),
        (["use=Flat", "year_built>=1970"], "use == 'Flat' and year_built >= 1970"),
    ],
)
def test_it_keeps_what_pandas_would(table, where, query):
    expected = table.query(query, engine="python")
    sales = prepare_sales(table, where=where, screen=False)
    pd.testing.assert_index_equal(sales.X.index, expected.index, exact=False)
    assert sales.y.tolist() == expected["price"].tolist()


def test_the_rows_left_out_are_counted_by_condition(table):
    sales = prepare_sales(table, where=["use!=Shop", "zip=02139"], drop=["zip"])
    assert "Left out 100 rows: not use!=Shop." in sales.describe()
    assert "Left out 100 rows: not zip=02139." in sales.describe()
    assert sales.left_out["use"] == "it is the same in every row"


def test_rows_that_are_not_chosen_have_no_say(table):
    garages = table.assign(use="Garage", price=table["price"] / 500, latitude=999)
    sales = prepare_sales(pd.concat([garages, garages, table]), where="use!=Garage")
    assert sales.X.index.tolist() == list(range(600, 900))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "cell",
    [
        {"latitude": 999.0},
        {"longitude": -1e6},
        {"area": "12 x 3"},
        {"area": "unknown"},
        {"area": float("inf")},
        {"listed": "2021-13-45"},
    ],
    ids=str,
)
def test_a_bad_cell_in_another_row_of_a_chosen_sale_stops_nothing(table, cell):
    table = table.assign(listed=table["sale_date"].dt.strftime("%Y-%m-01"))
    garage = table[:1].assign(use="Garage", **{"area": 12.0} | cell)
    both = pd.concat([table, garage])
    sales = prepare_sales(both, where="use!=Garage", date_column="sale_date")
    expected = prepare_sales(table, date_column="sale_date")
    pd.testing.assert_frame_equal(sales.X, expected.X, check_dtype=False)


def test_a_value_that_no_row_has_is_reported(table):
    with pytest.warns(UserWarning, match="No row has 'Shops'.*Did you mean 'Shop'"):
        prepare_sales(table, where="use=Flat,Shops")


@pytest.mark.parametrize(
    ("where", "message"),
    [
        ("use", "needs a column, one of"),
        ("area=>3", "needs a column, one of"),
        ("yuse=Flat", "Did you mean 'use'"),
        ("use=Barn", "No row is left.*commonest values"),
        ("use>Flat", "takes only = and !="),
        ("price>1+1", "is not a number"),
        ("price>__import__('os').getpid()", "is not a number"),
        ("sale_date>soon", "is not a date"),
        ("sale_date>2020-13", "is not a date"),
        ("sale_date>01/02/2020", "is not a date"),
    ],
)
def test_bad_conditions(table, where, message):
    with pytest.raises(ValueError, match=message):
        prepare_sales(table, where=where)
