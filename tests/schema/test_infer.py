import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest

from skhousing.schema import infer_schema

PLACE = ["latitude", "longitude"]


@pytest.fixture
def X(town):
    return town[0][::2].reset_index(drop=True)


def role_of(X, name, **roles):
    info = infer_schema(X, **roles).columns[name]
    return info.role if info.role != "feature" else info.kind


def test_the_decisions_can_be_printed_and_tabulated(X):
    schema = infer_schema(X)
    table = schema.to_frame()
    assert list(table.index) == list(X)
    assert table.loc["property_id"].tolist() == [
        "category",
        "id",
        "it repeats together with the features",
    ]
    lines = str(schema).splitlines()[1:]
    assert all(map(str.endswith, lines, table["reason"]))


@pytest.mark.parametrize("seed", range(3))
def test_the_order_of_rows_and_columns_and_the_container_change_nothing(X, seed):
    shuffled = X.sample(frac=1, random_state=seed).sample(
        frac=1, axis=1, random_state=seed
    )
    assert infer_schema(pl.from_pandas(shuffled)).columns == infer_schema(X).columns


def test_roles_are_found_without_any_names(X):
    position = {f"x{i}": name for i, name in enumerate(X)}
    schema = infer_schema(X.to_numpy())
    assert position[schema.date_column] == "sale_date"
    assert [position[name] for name in schema.coordinate_columns] == PLACE


@pytest.mark.parametrize("name", ["closing_date", "deed", "Beurkundung", "成交日期"])
@pytest.mark.parametrize(
    "spelling",
    [
        "%Y-%m-%d",
        "%Y-%m-%dT%H:%M:%SZ",
        "%d.%m.%Y",
        "%m/%d/%Y",
        "%d %b %Y",
        "%Y年%m月%d日",
    ],
)
def test_text_that_reads_as_dates_is_the_date_under_any_name(X, name, spelling):
    dates = X.pop("sale_date")
    X[name] = dates.dt.strftime(spelling)
    schema = infer_schema(X)
    assert schema.date_column == name
    assert (schema.read(X)[name] == dates).all()


def test_the_date_of_sale_beats_older_dates_whatever_they_are_called(X):
    age = pd.to_timedelta(np.random.default_rng(0).integers(30_000, size=len(X)), "D")
    X = X.rename(columns={"sale_date": "b"}).assign(a=X["sale_date"] - age)
    assert infer_schema(X).date_column == "b"


def test_two_likely_dates_are_an_error_that_names_the_parameter(X):
    X = X.rename(columns={"sale_date": "a"}).assign(b=X["sale_date"])
    with pytest.raises(ValueError, match=r"\['a', 'b'\] could each.*date_column"):
        infer_schema(X)
    assert role_of(X, "a", date_column="b") == "date"
    assert infer_schema(X, date_column="b").date_column == "b"


def test_dates_that_read_both_ways_are_an_error(X):
    X["sale_date"] = X["sale_date"].dt.strftime("03/%m/%Y")
    with pytest.raises(ValueError, match="'sale_date'.*day"):
        infer_schema(X).read(X)


def test_a_year_and_a_month_make_a_date(X):
    dates = X.pop("sale_date").dt
    X = X.assign(MoSold=dates.month, YrSold=dates.year, date=dates.day)
    schema = infer_schema(X)
    assert schema.date_column == ["YrSold", "MoSold"]
    assert (schema.dates(X).dt.to_period("M") == dates.to_period("M")).all()


@pytest.mark.parametrize(
    "names",
    [
        ["Property Latitude", "Property Longitude"],
        ["passthrough__latitude", "passthrough__longitude"],
        ["suburb_lat", "suburb_lng"],
        ["Breitengrad", "Längengrad"],
        ["纬度", "经度"],
    ],
)
def test_coordinates_are_found_under_any_name(X, names):
    renamed = X.rename(columns=dict(zip(PLACE, names, strict=True)))
    assert infer_schema(renamed).coordinate_columns == names


def test_values_tell_which_coordinate_is_the_latitude(X):
    X = X.drop(columns=PLACE).assign(a=X["longitude"] - 115, b=X["latitude"] - 5)
    assert infer_schema(X).coordinate_columns == ["b", "a"]


@pytest.mark.parametrize("seed", range(5))
def test_measurements_are_given_no_role(seed):
    random = np.random.default_rng(seed)
    n_rows = [40, 200, 1000, 5000, 20_000][seed]
    X = pd.DataFrame(
        {
            "a": random.lognormal(4.5, 0.4, n_rows),
            "b": random.lognormal(7.4, 0.4, n_rows).round(),
            "c": random.lognormal(10, 0.8, n_rows).round(),
            "d": random.integers(1900, 2024, n_rows),
            "e": random.normal(size=n_rows),
            "f": random.uniform(size=n_rows),
            "g": random.normal(12, 0.5, n_rows),
            "h": random.poisson(3, n_rows),
            "i": random.integers(500, 4000, n_rows),
        }
    )
    table = infer_schema(X).to_frame()
    assert set(table["role"] + " " + table["kind"]) == {"feature number"}


@pytest.mark.parametrize("name", ["APN", "County Parcel ID", "Flurstück", "地番"])
@pytest.mark.parametrize("spelling", [lambda n: 4_100_000 + 7 * n, "12-{:05}-A".format])
def test_what_repeats_with_the_features_is_the_id_under_any_name(X, name, spelling):
    X[name] = pd.factorize(X.pop("property_id"), sort=True)[0]
    X[name] = X[name].map(spelling)
    assert infer_schema(X).id_column == name


def test_the_id_of_the_home_beats_that_of_the_sale(X):
    X = X.rename(columns={"property_id": "key"}).assign(id=range(len(X)))
    assert (role_of(X, "key"), role_of(X, "id")) == ("id", "unused")


def test_names_are_read_as_whole_words(X):
    random = np.random.default_rng(0)
    X = X.drop(columns=["district", *PLACE]).assign(
        Electricity=random.choice(["fuse", "breaker", "mixed"], len(X)),
        days_on_mls=random.integers(1, 200, len(X)),
        Grid=random.integers(1, 9, len(X)),
    )
    assert infer_schema(X, area_column="auto").area_column is None
    assert role_of(X, "Electricity") == "category"
    assert role_of(X, "days_on_mls") == role_of(X, "Grid") == "number"


@pytest.mark.parametrize("word", ["unknown", "unbekannt", "k.A.", "不明", "?"])
@pytest.mark.parametrize("name", ["area", "Wohnfläche", "x"])
def test_one_word_among_numbers_is_a_gap(X, name, word):
    areas = X.pop("area").round()
    X[name] = areas.astype(int).astype(str).mask(X.index == 7, word)
    with pytest.warns(UserWarning, match=rf"'{name}' holds numbers.*position 7"):
        schema = infer_schema(X)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        read = schema.read(X)[name]
    pd.testing.assert_series_equal(read, areas.mask(X.index == 7), check_names=False)


def test_a_number_that_is_not_understood_later_is_an_error(X):
    schema = infer_schema(X.astype({"area": str}))
    with pytest.raises(ValueError, match=r"'area' must hold numbers.*'1,250'"):
        schema.read(X[:2].assign(area=["90", "1,250"]))


def test_a_common_word_among_numbers_keeps_a_category(X):
    X["bedrooms"] = X["bedrooms"].astype(str).mask(X.index % 5 == 0, "Studio")
    assert role_of(X, "bedrooms") == "category"


@pytest.mark.parametrize("name", ["listing_id", "Unnamed: 0", "lfd. Nr.", "序号"])
@pytest.mark.parametrize(
    "rows", [slice(None), slice(None, None, -1), "shuffled half"], ids=str
)
def test_a_counter_is_no_feature(X, name, rows):
    X[name] = 1000 + np.arange(len(X))
    X = X.sample(frac=0.5, random_state=0) if isinstance(rows, str) else X[rows]
    assert role_of(X, name) == "unused"
    assert role_of(X, name, keep=[name]) == "number"


def test_a_postcode_stored_as_a_number_is_a_category(X):
    X["zipcode"] = 98_000 + pd.factorize(X["district"])[0]
    assert role_of(X, "zipcode") == "category"


def test_roles_can_be_named_by_position_or_turned_off(X):
    schema = infer_schema(
        X, date_column=None, id_column=list(X).index("area"), coordinate_columns=None
    )
    assert (schema.date_column, schema.id_column) == (None, "area")
    assert schema.coordinate_columns is None


def test_a_named_role_overrules_a_schema_and_the_rest_is_kept(X):
    earlier = infer_schema(X, coordinate_columns=None)
    schema = infer_schema(X, schema=earlier, date_column=None)
    assert (schema.date_column, schema.coordinate_columns) == (None, None)
    assert schema.id_column == "property_id"


@pytest.mark.parametrize(
    ("roles", "message"),
    [
        ({"date_column": "Sale_Date"}, "Did you mean 'sale_date'"),
        ({"coordinate_columns": ["latitude"]}, "latitude then longitude"),
        ({"date_column": "sale_date", "id_column": "sale_date"}, "only one role"),
        ({"coordinate_units": "km"}, "must be one of"),
    ],
)
def test_mistaken_roles_are_explained(X, roles, message):
    with pytest.raises(ValueError, match=message):
        infer_schema(X, **roles)


@pytest.mark.parametrize(
    "spell",
    [
        lambda dates: 100 * dates.dt.year + dates.dt.month,
        lambda dates: (dates - pd.Timestamp("1899-12-30")).dt.days,
        lambda dates: (dates - pd.Timestamp("1970-01-01")).dt.total_seconds(),
    ],
    ids=["months", "spreadsheet days", "seconds"],
)
def test_numbers_named_as_the_date_run_evenly_in_time(X, spell):
    true_years = infer_schema(X).years(X)
    X["sale_date"] = spell(X["sale_date"])
    schema = infer_schema(X)
    assert np.corrcoef(schema.years(schema.read(X)), true_years)[0, 1] > 0.999


def test_dates_of_which_many_cannot_be_read_are_an_error(X):
    text = X["sale_date"].dt.strftime("%d %B %Y")
    X["sale_date"] = text.str.replace("March", "Maret").str.replace("May", "Mayisa")
    with pytest.raises(ValueError, match="'sale_date' has dates such as.*2024-01-31"):
        infer_schema(X)


def test_a_word_that_ends_in_date_is_no_date(X):
    X = X[["area"]].assign(mandate=np.resize(["A1", "B2", "C3"], len(X)))
    assert role_of(X, "mandate") == "category"


def test_the_sale_of_a_building_is_not_its_construction(X):
    X = X.rename(columns={"sale_date": "building_sale_date"})
    assert infer_schema(X).date_column == "building_sale_date"


def test_dates_stored_as_categories_are_the_date_unless_there_is_another(X):
    X["q"] = X["sale_date"].dt.strftime("%Y-%m").astype("category")
    assert role_of(X, "q") == "category"
    assert infer_schema(X.drop(columns="sale_date")).date_column == "q"


def test_a_counter_may_skip_but_a_sorted_quantity_is_none(X):
    random = np.random.default_rng(0)
    X["a"] = np.cumsum(random.integers(1, 900, len(X)))
    X["b"] = np.sort(random.lognormal(9, 1, len(X)).round())
    assert (role_of(X, "a"), role_of(X, "b")) == ("unused", "number")
