import numpy as np
import pandas as pd
import pytest

from skhousing.io import read_sales
from skhousing.report import prepare_sales


@pytest.fixture
def table(town):
    return town[0][:300].assign(**{"Sale Price (€)": town[1][:300]})


def test_roles_are_found_and_misleading_columns_left_out(table):
    extra = {
        "row": range(300),
        "county": "one",
        "owner": [f"Owner{n} Ltd" for n in range(300)],
    }
    sales = prepare_sales(
        table.assign(listed=table["sale_date"], price_per_m2=1.5, **extra)
    )
    assert sales.choices() == {
        "Price": "Sale Price (€)",
        "Date": "sale_date",
        "Location": "latitude and longitude (degrees)",
        "Id": "property_id",
        "Area": "district",
    }
    assert set(sales.left_out) == {"price_per_m2", *extra}
    assert not set(sales.left_out) & set(sales.X)


def test_every_choice_can_be_overridden(table):
    table.loc[0, "Sale Price (€)"] = 5
    sales = prepare_sales(
        table.assign(row=range(300)),
        date_column=None,
        coordinate_columns=None,
        address_columns=None,
        area_column="PROPERTY TYPE",
        drop=["Bedrooms"],
        keep=["row"],
        screen=False,
    )
    assert (sales.left_out, len(sales.y), sales.area_column) == (
        {"bedrooms": "as asked"},
        300,
        "property_type",
    )
    assert sales.choices()["Date"] == sales.choices()["Location"] == "none"


def test_two_prices_need_a_choice(table):
    with pytest.raises(ValueError, match="could each be the price.*price_column"):
        prepare_sales(table.assign(sold_price=table["area"]))


def test_homes_are_matched_whatever_their_case_and_order(table):
    sales = prepare_sales(table)
    homes = table[table.columns[::-1]].rename(columns=str.upper)
    homes["PROPERTY_TYPE"] = homes["PROPERTY_TYPE"].str.upper()
    pd.testing.assert_frame_equal(
        sales.align(homes).loc[sales.X.index], sales.X, check_dtype=False
    )


def test_homes_are_converted_to_the_units_of_the_sales(table):
    homes = table.copy()
    table.attrs, homes.attrs = {"units": {"area": "m²"}}, {"units": {"area": "ft²"}}
    sales = prepare_sales(table)
    assert np.allclose(sales.align(homes)["area"], table["area"] * 0.3048**2)
    homes.attrs = {"units": {"area": "€"}}
    with pytest.raises(ValueError, match="'area' is in € for the homes and in m²"):
        sales.align(homes)


def test_the_studies_files(shared):
    ames = prepare_sales(read_sales(shared / "studies" / "ames_train.csv"))
    assert ames.choices()["Date"] == "YrSold and MoSold"
    homes = ames.align(
        read_sales(shared / "studies" / "ames_test.csv", kinds=ames.kinds())
    )
    assert homes[ames.roles["date_column"]][0] == np.datetime64("2010-06-15")
    wexford = prepare_sales(read_sales(shared / "studies" / "wexford.csv"))
    assert set(wexford.left_out) == {"Index", "county", "model"}


@pytest.mark.parametrize(
    ("asked", "paid"),
    [
        ("Asking price", "Sold for"),
        ("List price", "Last sold price"),
        ("List Price", "Property Sale Price"),
        ("Log Sale Price", "SALE_PRC"),
    ],
)
def test_the_price_paid_is_chosen_and_the_other_left_out(town, asked, paid):
    X, y = town[0][:100], town[1][:100]
    sales = prepare_sales(X.assign(**{asked: y * np.linspace(1, 1.3, 100), paid: y}))
    assert (sales.price_column, list(sales.left_out)) == (paid, [asked])


def test_roles_under_other_names(table):
    sold = table.pop("sale_date")
    table = table.rename(columns={"latitude": "Lattitude", "longitude": "X6 longitude"})
    table = table.assign(Year=sold.dt.year, Month=sold.dt.month, date_added=sold)
    choices = prepare_sales(table.rename(columns={"property_id": "Agent ID"})).choices()
    assert choices["Location"].startswith("Lattitude and X6 longitude")
    assert (choices["Date"], choices["Id"]) == ("Year and Month", "none")


def test_a_postcode_that_lost_its_zero_is_matched(table):
    sales = prepare_sales(table.assign(zip=["02139", "02140"] * 150))
    assert sales.align(table[:1].assign(zip=2139))["zip"].item() == "02139"
