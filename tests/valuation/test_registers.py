import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from skhousing import HousePriceRegressor, PriceIntervalRegressor, TreeFeatureEncoder
from skhousing.inspection import explain_phrases, explain_prices, find_comparables
from skhousing.metrics import root_mean_squared_log_ratio as rmsle


def quick(**params):
    return HousePriceRegressor(n_estimators=100, learning_rate=0.1, **params)


def test_later_sales_are_valued_near_the_truth(register, register_valuer):
    X, _, effects = register
    truth = np.exp(effects.sum(axis=1))[2500:]
    # The boosters' seed moves the error between 0.056 and 0.060.
    assert rmsle(truth, register_valuer.predict(X[2500:])) < 0.065


def test_reasons_credit_the_location_and_the_description(register, register_valuer):
    homes, effects = register[0][2500:], register[2][2500:]
    reasons = explain_prices(register_valuer, homes)
    assert list(reasons)[1:] == [
        "property_type",
        "floor_area",
        "description",
        "location",
        "market",
    ]
    prices, typical = reasons.sum(axis=1), reasons["typical_price"]
    logs = reasons.mul(np.log(prices / typical) / (prices - typical), axis=0)
    for name in ["floor_area", "description"]:
        assert logs[name].corr(effects[name]) > 0.95
    assert logs["location"].corr(effects["location"] + effects["market"]) > 0.95
    home = homes[:1].assign(description="Bright rooms, in need of renovation")
    assert explain_phrases(register_valuer, home)["effect"].max() < 0


def test_a_home_may_lack_its_description_but_not_its_address(register, register_valuer):
    homes = register[0][-50:]
    blank = register_valuer.predict(homes.assign(description=None))
    assert_allclose(register_valuer.predict(homes.drop(columns="description")), blank)
    assert np.median(blank / register_valuer.predict(homes)) == pytest.approx(
        1, abs=0.03
    )
    with pytest.raises(ValueError, match="lacks the columns"):
        register_valuer.predict(homes.drop(columns="address"))


def test_comparables_are_other_homes_in_the_street(register, register_valuer):
    X, y, _ = register
    found = find_comparables(register_valuer, X[2500:], X[:2500], y[:2500])
    homes = X["address"].to_numpy()[2500 + found["home"]]
    sales = X["address"].to_numpy()[found["sale"]]
    assert (homes != sales).all()
    assert all(
        a.split(" ", 1)[1] == b.split(" ", 1)[1]
        for a, b in zip(homes, sales, strict=True)
    )


def test_comparables_of_a_flat_are_in_its_building(register):
    X, y, _ = register
    street = X["address"].str.split(" ", n=1).str[1]
    building = (1 + np.arange(len(X)) % 2 * 40).astype(str) + (" " + street)
    X = X.assign(address=[f"Flat {n}, {one}" for n, one in enumerate(building)])
    model = HousePriceRegressor(booster=False).fit(X[:2900], y[:2900])
    found = find_comparables(model, X[2900:], X[:2900], y[:2900], n_comparables=2)
    assert (
        building[2900 + found["home"]].to_numpy() == building[found["sale"]].to_numpy()
    ).all()


def test_ranges_hold_and_an_unknown_address_gets_a_caution(register):
    X, y, _ = register
    model = PriceIntervalRegressor(quick()).fit(X[:2500], y[:2500])
    values = model.value(X[2500:])
    assert 0.85 < y[2500:].between(values["low"], values["high"]).mean() < 0.96
    lost = model.value(X[2500:].assign(address="1 Sunken Way, Atlantis", postcode=None))
    assert lost["caution"].str.contains("no sale near this address").all()
    assert (lost["high"] / lost["low"]).median() > 1.3 * (
        values["high"] / values["low"]
    ).median()


def test_unseen_postcodes_get_the_levels_of_their_sectors_and_districts():
    random = np.random.default_rng(0)
    district, sector = random.integers(1, 13, 3000), random.integers(1, 5, 3000)
    units = ["".join(random.choice(list("ABDEFG"), 2)) for _ in range(3000)]
    X = pd.DataFrame(
        {
            "postcode": [
                f"M{d} {s}{u}" for d, s, u in zip(district, sector, units, strict=True)
            ]
        }
    )
    X["area"] = random.uniform(60, 160, 3000)
    y = (
        2000
        * X["area"]
        * np.exp(0.08 * district + 0.05 * sector + random.normal(0, 0.05, 3000))
    )
    homes = pd.DataFrame(
        {"postcode": ["M12 4ZZ", "m1 1zz", "M12 9ZZ", "M19ZZ"], "area": 100}
    )
    expected = [0.96 + 0.2, 0.08 + 0.05, 0.96 + 0.125, 0.08 + 0.125]
    assert_allclose(
        np.log(quick().fit(X, y).predict(homes) / 200_000), expected, atol=0.06
    )


def test_an_address_serves_rows_whose_coordinates_are_blank(town):
    X, y, _ = town
    squares = (X[["latitude", "longitude"]] * [80, 50]).round().astype(int).abs()
    X = X.drop(columns="district").assign(
        address=[
            f"{1 + n % 90} Road {a}x{b}, Town"
            for n, (a, b) in enumerate(squares.to_numpy())
        ]
    )
    model, homes = quick().fit(X[:2400], y[:2400]), X[2400:]
    blank = homes.assign(latitude=np.nan, longitude=np.nan)
    assert rmsle(y[2400:], model.predict(blank)) < 1.1 * rmsle(
        y[2400:], model.predict(homes)
    )


def test_several_numbers_in_one_cell_serve_as_well_as_columns(town, valuer):
    X, y, _ = town
    facts = [
        f"{a * 10.76:,.0f} sq ft, {b} baths"
        for a, b in X[["area", "bathrooms"]].to_numpy(int)
    ]
    written = X.drop(columns=["area", "bathrooms"]).assign(facts=facts)
    model = HousePriceRegressor().fit(written[:2400], y[:2400])
    assert rmsle(y[2400:], model.predict(written[2400:])) < 1.05 * rmsle(
        y[2400:], valuer.predict(X[2400:])
    )


def test_codes_stored_as_numbers_are_levels():
    random = np.random.default_rng(0)
    X = pd.DataFrame(
        {"zone": random.integers(150, size=3000), "area": random.uniform(60, 160, 3000)}
    )
    truth = 2000 * X["area"] * np.exp(random.normal(0, 0.3, 150)[X["zone"]])
    y = truth * np.exp(random.normal(0, 0.1, 3000))
    assert rmsle(truth[2500:], quick().fit(X[:2500], y[:2500]).predict(X[2500:])) < 0.05


@pytest.mark.parametrize("n_levels", [150, 1000])
def test_many_levels_stay_out_of_the_dense_system(n_levels):
    random = np.random.default_rng(0)
    codes = random.integers(n_levels, size=(3000, 3))
    X = "level" + pd.DataFrame(codes, columns=["a", "b", "c"]).astype(str)
    truth = np.exp(12 + random.normal(0, 0.3, n_levels)[codes[:, 0]])
    y = truth * np.exp(random.normal(0, 0.05, 3000))
    model = quick().fit(X[:2700], y[:2700])
    assert not model.gam_.terms_
    assert rmsle(truth[2700:], model.predict(X[2700:])) < 0.13


def test_hundreds_of_columns_leave_the_gam_only_those_that_matter():
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(400, 400))).add_prefix("f")
    truth = np.exp(12 + 0.3 * X["f7"] + 0.2 * X["f300"])
    model = quick().fit(X[:300], (truth * np.exp(random.normal(0, 0.1, 400)))[:300])
    assert {"f7", "f300"} <= set(model.gam_.terms_)
    assert len(model.gam_.terms_) < 10
    assert rmsle(truth[300:], model.predict(X[300:])) < 0.08


def test_no_feature_of_the_trees_sees_its_own_price(register):
    X = register[0]
    y = pd.Series(np.random.default_rng(0).normal(12, 0.3, len(X)))
    features = TreeFeatureEncoder().fit_transform(X, y)
    learned = features.filter(regex="^(effect|address|street|history)__").dropna(
        axis=1, how="all"
    )
    # In standard errors, as few homes have a history.
    assert (learned.corrwith(y).abs() * np.sqrt(learned.count())).max() < 4


def test_a_constraint_holds_on_a_register(register):
    X, y, _ = register
    model = quick(monotonic_cst={"floor_area": 1}).fit(X[:1000], y[:1000])
    values = [
        model.predict(X[900:1100].assign(floor_area=a)) for a in range(60, 220, 10)
    ]
    assert (np.diff(values, axis=0) >= -1e-6).all()


def test_a_raw_register_of_real_sales_is_fitted(shared):
    sales = pd.read_parquet(shared / "markets" / "milwaukee.parquet")[::8]
    train, X = sales["split"] == "train", sales.drop(columns=["price", "split"])
    model = quick().fit(X[train], sales["price"][train])
    assert model.column_roles_["address_columns"] == ["Address", "District", "Nbhd"]
    assert model.score(X[~train], sales["price"][~train]) > 0.7


def test_the_spelling_of_an_area_or_its_absence_changes_no_value(register):
    X, y, _ = register
    parts = X["address"].str.split(", ")
    X = X.assign(address=parts.str[0], town=parts.str[1])
    model, homes = quick().fit(X[:2500], y[:2500]), X[2500:]
    values = model.predict(homes)
    for town in [homes["town"].str.upper() + " ", None]:
        assert_allclose(model.predict(homes.assign(town=town)), values)
    blank = model.predict(homes.assign(postcode=None))
    assert rmsle(y[2500:], blank) < 1.15 * rmsle(y[2500:], values)


def test_ranges_hold_in_streets_that_had_no_sale(register):
    X, y, _ = register
    X = X.drop(columns="postcode")
    model = PriceIntervalRegressor(quick()).fit(X[:2500], y[:2500])
    towns = X["address"].str.split(", ").str[-1]
    values = model.value(X.assign(address="5 Unheard Wynd, " + towns)[2500:])
    assert 0.85 < y[2500:].between(values["low"], values["high"]).mean() < 0.99
