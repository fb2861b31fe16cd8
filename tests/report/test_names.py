import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from skhousing.report import prepare_sales, value_homes
from skhousing.report._names import find_homes, label_roll
from skhousing.schema import infer_schema, label_homes

HOMES = pd.DataFrame(
    {
        "parcel": ["007", "12-A", "13", None, None],
        "address": ["1 Oak Road, Bray", "2 Elm Way", "2 Elm Way", "9 Ash Rd", None],
    }
)
LABELS = label_homes(
    HOMES, infer_schema(HOMES, id_column="parcel", address_columns="address")
)


@pytest.mark.parametrize(
    ("columns", "label"),
    [
        ({"saon": "FLAT 2", "paon": 11.0, "street": "Oak  Road"}, "FLAT 2 11 Oak Road"),
        ({"block": "339", "street": "Ave 7", "address": "339 Ave 7"}, "339 Ave 7"),
        ({"town": "Bray", "address": "1 Oak Road, Bray"}, "1 Oak Road, Bray"),
        ({"town": "Bray", "postcode": "A98", "street": "Oak Road"}, "Oak Road (A98)"),
        ({"paon": "4", "street": None, "town": "Bray"}, "4 Bray"),
        ({"address": " ", "town": "Bray"}, "sale 8 (Bray)"),
    ],
)
def test_an_address_in_parts_is_written_once(columns, label):
    table = pd.DataFrame([columns])
    schema = infer_schema(table, address_columns=list(table), id_column=None)
    assert label_homes(table, schema, "sale", [7])["label"].item() == label
    assert label_homes(table[:0], schema).empty


@pytest.mark.parametrize(
    ("wanted", "rows"),
    [
        ([7, "007", "1 oak road", "1 OAK ROAD BRAY"], [0]),
        (["9 Ash Rd.", "12-a", "2 Elm Way (13)", "row 5"], [3, 1, 2, 4]),
    ],
)
def test_a_home_is_found_as_people_type_it(wanted, rows):
    assert find_homes(LABELS, wanted).tolist() == rows


@pytest.mark.parametrize(
    ("wanted", "message"),
    [
        ("2 Elm Way", "2 homes go by '2 Elm Way', in rows 2, 3.*select='row 2'"),
        ("1 Oak", "No home goes by '1 Oak'.*such as '007'"),
        (" ", "No home goes by"),
    ],
)
def test_no_home_or_several_is_an_error(wanted, message):
    with pytest.raises(ValueError, match=message):
        find_homes(LABELS, [wanted])


def test_an_exact_id_comes_before_those_that_look_like_it():
    labels = LABELS.assign(id=["007", "7", "A/1", "A-1", ""])
    assert find_homes(labels, ["7", "A-1"]).tolist() == [1, 3]
    with pytest.raises(ValueError, match="select names no home"):
        find_homes(labels, [])


def test_homes_go_by_their_own_names_where_the_sales_have_none(town):
    X = town[0][["area", "bedrooms"]]
    sales = prepare_sales(X[:30].assign(price=town[1]))
    homes = X[:2].assign(
        assessed=["597561", "410986"],
        agent_id=[1, 2],
        parcel_id=["A-1", "A-2"],
        owner_address=["5 Far Street", "6 Far Street"],
        address=["1 Oak Road, Bray", "2 Elm Way, Bray"],
    )
    labels = label_roll(homes, sales.align(homes), sales)["label"]
    assert labels.tolist() == ["1 Oak Road, Bray (A-1)", "2 Elm Way, Bray (A-2)"]
    homes = homes.drop(columns=["parcel_id", "address"])
    assert label_roll(homes, sales.align(homes), sales)["label"][0] == "row 1"


def test_chosen_homes_and_blocks_give_the_rows_of_the_whole_roll(
    market, ledger, monkeypatch
):
    homes = ledger.drop_duplicates("parcel")[-40:].reset_index(drop=True)
    whole = value_homes(market, homes, asking_price="price")
    chosen = value_homes(
        market, homes, select=homes["parcel"][[30, 2]], asking_price="price"
    )
    expected = whole.table(homes).iloc[[30, 2]].reset_index(drop=True)
    assert_frame_equal(chosen.table(homes), expected)

    monkeypatch.setattr("skhousing.report._value._BLOCK_HOMES", 1)
    in_blocks = value_homes(market, homes, asking_price="price")
    assert_frame_equal(in_blocks.table(), whole.table())
    assert_frame_equal(in_blocks.phrases, whole.phrases)
