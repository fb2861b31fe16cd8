"""Everything that takes a table sees it as the schema does."""

import io
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.compose import ColumnTransformer
from sklearn.pipeline import make_pipeline

from skhousing import (
    HousePriceRegressor,
    PriceIntervalRegressor,
    SaleDateSplit,
    SpatialBlockKFold,
)
from skhousing.io import read_sales
from skhousing.report import prepare_sales
from skhousing.schema import _infer, infer_schema

FILES = Path(__file__).parents[1] / "io" / "files"
# What each file needs to be told, as its name or its language does not say.
READING = {
    "ambiguous_dates.csv": {"dayfirst": True},
    "no_header.csv": {"names": ["id", "price", "date", "postcode", "type"]},
    "korea_cp949.csv": {"encoding": "cp949"},
}
PRICES = {
    "korea_cp949.csv": "거래금액(만원)",
    "swedish_names.csv": "Slutpris",
    "unit_price_as_text.csv": "total",
}


def small(**params):
    return HousePriceRegressor(n_estimators=30, learning_rate=0.2, **params)


@pytest.fixture(scope="module")
def split(town):
    X, y, _ = town
    return X[:2400:2], y[:2400:2], X[2400:]


@pytest.fixture(scope="module")
def expected(split):
    X, y, homes = split
    return small().fit(X, y).predict(homes)


@pytest.mark.parametrize("name", ["closing_date", "deed_date", "acte"])
def test_text_dates_give_the_same_values_and_splits(split, expected, name):
    X, y, homes = split

    def respell(table):
        dates = table["sale_date"].dt.strftime("%Y-%m-%d")
        return table.drop(columns="sale_date").assign(**{name: dates})

    assert_allclose(small().fit(respell(X), y).predict(respell(homes)), expected)
    for found, clean in zip(*map(SaleDateSplit().split, [respell(X), X]), strict=True):
        assert_array_equal(found[1], clean[1])


def test_other_names_give_the_same_values_and_the_roles_of_the_command(split, expected):
    names = {
        "property_id": "APN",
        "latitude": "Property Latitude",
        "longitude": "Property Longitude",
    }
    X, y, homes = split[0].rename(columns=names), split[1], split[2]
    model = small().fit(X, y)
    assert_allclose(model.predict(homes.rename(columns=names)), expected)
    assert model.column_roles_ == prepare_sales(X.assign(price=y)).roles
    for found, clean in zip(
        *map(SpatialBlockKFold().split, [X, split[0]]), strict=True
    ):
        assert_array_equal(found[1], clean[1])


def test_roles_survive_the_prefixes_of_a_column_transformer(split, expected):
    X, y, homes = split
    prefix = ColumnTransformer([("passthrough", "passthrough", list(X))])
    model = make_pipeline(prefix.set_output(transform="pandas"), small()).fit(X, y)
    roles = model[-1].schema_.to_frame()["role"]
    assert roles.tolist() == infer_schema(X).to_frame()["role"].tolist()
    assert np.median(np.abs(model.predict(homes) / expected - 1)) < 0.03


def test_one_unknown_area_in_a_csv_is_one_gap(split):
    X, y, homes = split
    # pandas 2 does not read back every digit of a coordinate.
    X = X.round({"latitude": 6, "longitude": 6})
    X = X.assign(area=X["area"].round().mask(X.index == 10))
    text = X.to_csv(index=False, na_rep="unknown")
    with pytest.warns(UserWarning, match="'area' holds numbers") as caught:
        model = small().fit(pd.read_csv(io.StringIO(text)), y)
    assert len(caught) == 1
    assert_allclose(model.predict(homes), small().fit(X, y).predict(homes))
    little, large = (model.predict(homes.assign(area=area)) for area in (100, 250))
    assert np.median(large / little) > 1.4


@pytest.mark.parametrize("name", ["listing_id", "rad"])
def test_a_counter_in_order_of_price_changes_no_value(split, name):
    X, y, homes = split
    order = np.argsort(y.to_numpy())
    X, y = X.iloc[order], y.iloc[order]
    model = small().fit(X.assign(**{name: range(len(X))}), y)
    values = model.predict(homes.assign(**{name: range(len(homes))}))
    assert_allclose(values, small().fit(X, y).predict(homes))
    assert_array_equal(values, model.predict(homes))


def test_the_roles_are_guessed_once_for_all_parts_and_folds(split, monkeypatch):
    calls, find_roles = [], _infer._find_roles

    def record(table, columns, parameters, *args):
        calls.extend(parameters)
        return find_roles(table, columns, parameters, *args)

    monkeypatch.setattr(_infer, "_find_roles", record)
    PriceIntervalRegressor(make_pipeline(small())).fit(*split[:2])
    assert calls == [
        "date_column",
        "coordinate_columns",
        "id_column",
        "address",
        "text",
    ]


def test_a_schema_can_be_given(split):
    X, y, _ = split
    schema = infer_schema(X, coordinate_columns=None, categorical_features=["bedrooms"])
    model = HousePriceRegressor(booster=False, schema=schema).fit(X, y)
    assert (model.nearby_, model.gam_.terms_["bedrooms"]) == (None, "factor")


def roles_or_error(choose):
    try:
        return choose()
    except ValueError as error:
        return str(error)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    "path",
    [
        path
        for path in sorted(FILES.rglob("*.*"))
        if path.suffix != ".json" and path.stem != "mixed_currency_codes"
    ],
    ids=lambda path: path.name,
)
def test_the_model_and_the_command_choose_the_same_roles(path):
    table = read_sales(path, **READING.get(path.name, {}))
    price = infer_schema(
        table,
        price_column=PRICES.get(path.name, "auto"),
        date_column=None,
        coordinate_columns=None,
    ).price_column
    # Roles do not depend on the prices, some of which are not read as numbers.
    X, y = table.drop(columns=price), np.linspace(2e5, 3e5, len(table))
    model = HousePriceRegressor(booster=False)
    assert roles_or_error(lambda: model.fit(X, y).column_roles_) == roles_or_error(
        lambda: prepare_sales(X.assign(**{price: y}), price_column=price).roles
    )
