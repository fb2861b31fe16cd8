import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from skhousing.schema import Gazetteer, infer_schema
from skhousing.schema.numerals import fold, remove_money


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (
            ["75 years 06 months", "61 years", "90 years 01 month"],
            [75.5, 61, 90 + 1 / 12],
        ),
        (["13 TO 15", "01 TO 03", "4-6"], [14, 2, 5]),
        (["1,250", "950", "12,000.5"], [1250, 950, 12000.5]),
        (["1,250 sq ft", "980 SQFT", "0.5 acres"], [1250, 980, 21780]),
        (["85,5 m²", "1.200 m2", "ca. 60 qm"], [85.5, 1200, 60]),
        (["$1,250", "$300", "n/a"], [1250, 300, np.nan]),
        (["66.5平米", "１２０平米", None], [66.5, 120, np.nan]),
        (["1st floor", "2nd floor", "11th floor"], [1, 2, 11]),
        (["3 beds", "1 bed", "5+ beds"], [3, 1, 5]),
        (["128 + 10 m²", "90 м²", "70.5m2（壁芯）"], [128, 90, 70.5]),
        (["900 sqft", "100 Sq. Yards", "1,100 sqft"], [900, 900, 1100]),
        (["85", "90 m²", "120"], [85, 90, 120]),
    ],
)
@pytest.mark.filterwarnings("ignore:Column 'fact' holds numbers")
def test_numbers_inside_text_are_numbers(cells, numbers):
    table = pd.DataFrame({"fact": cells * 4})
    schema = infer_schema(table)
    assert_allclose(schema.read(table)["fact"][:3], numbers)
    assert schema.read(pd.DataFrame({"fact": [7.0]}))["fact"].item() == 7


@pytest.mark.parametrize(
    "cells",
    [
        ["12A", "7", "9B"],
        ["Zone 1", "Zone 2", "Zone 3"],
        ["1Story", "2Story", "1.5Fin"],
        ["3 ROOM", "4 ROOM"] * 30 + ["EXECUTIVE"],
        ["123-4567", "234-5678", "345-6789"],
    ],
)
def test_labels_with_digits_stay_categories(cells):
    assert infer_schema(pd.DataFrame({"fact": cells * 4})).kinds == {"fact": "category"}


def test_bare_areas_never_take_a_unit_that_does_not_fit_them():
    cells = [*map(str, range(900, 1500, 10)), "100 sqm"]
    table = pd.DataFrame({"total_sqft": cells, "size": cells})
    with pytest.warns(UserWarning, match="Column 'size'.*'100 sqm'"):
        read = infer_schema(table).read(table)
    assert_allclose(read.iloc[[0, -1]], [[900, 900], [1076.39, np.nan]], rtol=1e-5)


@pytest.mark.parametrize(
    "cells",
    [
        ["01-2023", "10-2023"],
        ["2023Q1", "2023-q4"],
        ["Q1 2023", "4Q2023"],
        ["1st quarter 2023", "4th Quarter 2023"],
    ],
)
def test_months_and_quarters_are_dates(cells):
    table = pd.DataFrame({"period": cells * 2})
    dates = infer_schema(table).read(table)["period"][:2]
    assert list(dates) == [pd.Timestamp("2023-01-01"), pd.Timestamp("2023-10-01")]


def test_a_number_that_starts_again_in_each_town_is_no_id(register):
    X = register[0]
    serial = 10_000 + X.groupby(X["postcode"].str[:2]).cumcount()
    assert infer_schema(X.assign(serial_number=serial)).id_column is None


def test_a_quantity_in_another_kind_of_unit_is_an_error():
    schema = infer_schema(pd.DataFrame({"size": ["80 m²", "95 m²"]}))
    with pytest.raises(ValueError, match="Column 'size' must hold numbers.*'3 beds'"):
        schema.read(pd.DataFrame({"size": ["3 beds"]}))


@pytest.mark.parametrize(
    "amount",
    [
        "$450,000",
        "€ 450.000",
        "450 000 kr",
        "£1.2m",
        "450K",
        "EUR 450000",
        "45 lakh",
        "85万",
        "0.19-0.21 million",
        "18 to 22 lakh",
    ],
)
def test_money_is_removed_with_its_words(amount):
    assert remove_money(fold(f"only {amount} with 85 m2")) == "only . with 85 m2"


def test_roles_are_found_by_values_under_any_name(register):
    X = register[0].drop(columns="postcode")
    X["town"] = X["address"].str.split(", ").str[-1]
    X = X.rename(
        columns={"address": "osoite", "description": "kuvaus", "town": "kunta"}
    )
    schema = infer_schema(X)
    assert (schema.address_columns, schema.text_columns) == (
        ["osoite", "kunta"],
        ["kuvaus"],
    )


def test_roles_can_be_named_or_turned_off(register):
    X = register[0]
    schema = infer_schema(X, address_columns="postcode", text_columns=None)
    assert (schema.address_columns, schema.text_columns) == (["postcode"], None)
    assert infer_schema(X, schema=schema, address_columns=None).address_columns is None
    with pytest.raises(ValueError, match="only one role"):
        infer_schema(X, address_columns="address", text_columns="address")


def test_districts_are_the_address_only_without_coordinates(town):
    assert infer_schema(town[0]).address_columns is None
    unplaced = town[0].drop(columns=["latitude", "longitude"])
    assert infer_schema(unplaced).address_columns == ["district"]


def test_people_paving_and_views_are_no_address(register):
    X = register[0][["sale_date", "floor_area"]].assign(
        owner_address=register[0]["address"],
        Street=np.resize(["Pave", "Grvl"], 3000),
        city_view=np.resize(["yes", "no"], 3000),
    )
    assert infer_schema(X).address_columns is None


STREETS = ["Oak Road", "Oak Avenue", "Elm Street", "Ash Lane", "Fir Drive", "Yew Road"]


def locate(sales, homes):
    sales, homes = (pd.DataFrame({"address": cells}) for cells in (sales, homes))
    gazetteer = Gazetteer(infer_schema(sales))
    gazetteer.fit_locate(sales)
    return gazetteer.locate(homes)


@pytest.mark.parametrize(
    "spelling",
    [
        "12 OAK ROAD BRAY",
        "Bray; Oak Road 12",
        "12 Oak Rd., Bráy",
        " 12  oak-road,bray ",
    ],
)
def test_spellings_of_one_address_are_one_home(spelling):
    sales = [
        f"{n} {s}, {t}" for n in (3, 12) for s in STREETS for t in ("Bray", "Gorey")
    ]
    others = ["12 Oak Avenue, Bray", "12 Oak Road, Gorey", "3 Oak Road, Bray"]
    homes = locate(sales, [spelling, "12 Oak Road, Bray", *others]).home
    assert (homes[1:] == homes[0]).tolist() == [True, False, False, False]


@pytest.mark.parametrize(
    "layout",
    [
        "Flat {flat}, {house} {street}, Leeds LS{n} 2AB",
        "{house} {street} Unit {flat}, Austin 7870{n}",
        "{flat}/{house} {street}, Sydney 200{n}",
        "{street} {house}/{flat}, 1011{n} Berlin",
    ],
)
def test_flats_share_their_building_in_any_layout(layout):
    parts = pd.MultiIndex.from_product([range(6), [7, 112], [1, 2, 30]]).to_list()
    cells = [
        layout.format(n=n, street=STREETS[n], house=h, flat=f) for n, h, f in parts
    ]
    found = locate(cells, cells)
    assert found.number.tolist() == [house for _, house, _ in parts]
    counts = [len(set(keys)) for keys in (found.street, found.building, found.home)]
    assert counts == [6, 12, 36]


def test_a_number_in_a_name_tells_streets_apart():
    cells = [f"{house} Ang Mo Kio Ave {n}" for n in range(1, 9) for house in (310, 420)]
    assert len(set(locate(cells, cells).street)) == 8


def locate_both(sales, homes):
    sales = pd.DataFrame(sales)
    gazetteer = Gazetteer(infer_schema(sales))
    return gazetteer.fit_locate(sales), gazetteer.locate(pd.DataFrame(homes))


def test_a_blank_area_is_filled_in_only_as_far_as_the_rest_tells_it():
    streets = ["Oak Road", "Elm Road", "High Street", "High Street"] * 3
    sales = {
        "address": [f"{n + 1} {street}" for n, street in enumerate(streets)],
        "town": ["Bray", "Bray", "Bray", "Trim"] * 3,
        "postcode": ["41011", "41012", "41023", "77001"] * 3,
    }
    homes = {
        "address": ["50 Oak Rd", "50 High Street", "1 New Lane", "2 High Street"],
        "town": [None, None, "BRAY ", "Navan"],
        "postcode": [None, "77001-1234", None, "55001"],
    }
    sold, asked = locate_both(sales, homes)
    assert list(asked.cells["town"]) == ["Bray", "Trim", "Bray", "Navan"]
    assert list(asked.cells["postcode"]) == ["41011", "77001", "4101x", "55001"]
    assert list(asked.street[:2]) == list(sold.street[[0, 3]])
    assert not np.isin(asked.street[2:], sold.street).any()


def test_a_road_is_no_ridge():
    sold, _ = locate_both(*[{"address": ["5 Oak Rd", "5 Oak Ridge", "5 Oak Road"]}] * 2)
    assert sold.home[0] == sold.home[2] != sold.home[1]


def test_a_home_stays_one_home_with_each_new_agent():
    sales = {"address": ["7 Oak Road"] * 3 + ["1 Elm Road"], "agent": list("ABCA")}
    assert len(set(locate_both(sales, sales)[0].home)) == 2
