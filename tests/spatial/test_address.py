import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline

from skhousing import (
    AddressEncoder,
    CategoricalDropper,
    DescriptionEncoder,
    LogTargetRegressor,
    MarketIndexRegressor,
)
from skhousing.inspection import explain_prices


@pytest.fixture(scope="module")
def streets(register):
    X, _, effects = register
    noise = np.random.default_rng(0).normal(0, 0.1, len(X))
    return X[["address"]], effects["location"] + noise, effects["location"]


def effect(encoder, X):
    return encoder.transform(X)[["address_area", "address_street"]].sum(axis=1)


def error(found, truth):
    return np.std(found.to_numpy() - truth.to_numpy())


def in_columns(X):
    parts = X["address"].str.extract(r"(\d+) (.*), (.*)")
    return parts.set_axis(["house_number", "street", "town"], axis=1)


def in_chinese(X):
    parts = in_columns(X)
    street, town = (pd.factorize(parts[name])[0] for name in ("street", "town"))
    names = [
        f"{chr(0x5300 + t)}山市{chr(0x4F00 + s)}安路"
        for s, t in zip(street, town, strict=True)
    ]
    return pd.DataFrame({"地址": names + parts["house_number"] + "号"})


@pytest.mark.parametrize("layout", [pd.DataFrame.copy, in_columns, in_chinese])
def test_known_street_effects_are_recovered(streets, layout):
    X, y, truth = layout(streets[0]), *streets[1:]
    encoder = AddressEncoder().fit(X[:2500], y[:2500])
    # The mean of a street's 17 sales is off by 0.1 / sqrt(17) = 0.024.
    assert error(effect(encoder, X[2500:]), truth[2500:]) < 0.03


@pytest.mark.parametrize(
    "respell",
    [
        lambda cells: cells.str.upper().str.replace(",", ""),
        lambda cells: cells.str.split().str[::-1].str.join(" "),
        lambda cells: cells.replace(
            {
                "Road": "Rd.",
                "Street": "St",
                "Avenue": "Ave",
                "Lane": "Ln",
                "Drive": "Dr",
            },
            regex=True,
        ),
    ],
)
def test_case_order_and_abbreviations_do_not_matter(streets, respell):
    X, y, _ = streets
    encoder = AddressEncoder().fit(X[:2500], y[:2500])
    homes = X[2500:][~X["address"][2500:].isin(X["address"][:2500])]
    assert_allclose(effect(encoder, homes.apply(respell)), effect(encoder, homes))


def test_an_unseen_address_falls_back_to_the_finest_known_area(streets):
    X, y, truth = streets
    homes = [
        "1 New Close, Ashby",
        "1 New Close, Brackley",
        "1 New Close, Atlantis",
        None,
    ]
    found = effect(AddressEncoder().fit(X, y), pd.DataFrame({"address": homes}))
    towns = (truth - truth.mean()).groupby(in_columns(X)["town"]).mean()
    assert_allclose(found, [towns["Ashby"], towns["Brackley"], 0, 0], atol=0.06)


@pytest.mark.parametrize("columns", [["address", "postcode"], ["postcode"]])
@pytest.mark.parametrize("n_copies", [1, 2])
def test_noise_is_not_encoded(register, columns, n_copies):
    X = register[0][columns]
    y = np.random.default_rng(0).normal(12, 0.3, len(X))
    X, y = pd.concat([X] * n_copies), np.tile(y, n_copies)
    encoded = AddressEncoder().fit_transform(X, y)
    assert np.abs(np.corrcoef(encoded.T, y)[-1, :-1]).max() < 0.07


def test_a_sale_does_not_see_its_own_price(streets):
    X, y, _ = streets
    changed = y.copy()
    changed[7] += 0.5
    before, after = (
        AddressEncoder().fit_transform(X, one).sum(axis=1) for one in (y, changed)
    )
    neighbors = (
        in_columns(X).groupby(["street", "town"]).ngroup().pipe(lambda g: g == g[7])
    )
    assert abs(after[7] - before[7]) < 0.1 * (after - before)[neighbors].median()


def test_the_encoders_serve_any_model_and_reasons_credit_their_columns(register):
    X, y, _ = register
    X = X.assign(floor_area=X["floor_area"].str[:-3].astype(float))
    steps = AddressEncoder(), DescriptionEncoder(), CategoricalDropper(), Ridge()
    model = MarketIndexRegressor(LogTargetRegressor(make_pipeline(*steps)))
    assert model.fit(X[:2500], y[:2500]).score(X[2500:], y[2500:]) > 0.8
    spreads = explain_prices(model, X[2500:2550], background=X[:50]).std()
    assert spreads["location"] > spreads["description"] > 0


def test_a_table_without_an_address_gets_a_warning():
    with pytest.warns(UserWarning, match="Name the columns with address_columns"):
        encoded = AddressEncoder().fit_transform(np.eye(3), [1, 2, 3])
    assert not encoded[:, 3:].any()
