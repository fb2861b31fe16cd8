import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
import skops.io
from numpy.testing import assert_allclose, assert_array_equal

from skhousing import (
    HousePriceRegressor,
    MarketIndexRegressor,
    PriceIntervalRegressor,
    ThinEvidenceRegressor,
)
from skhousing.inspection import explain_prices, find_comparables
from skhousing.metrics import root_mean_squared_log_ratio as rmsle

PLACE = ["latitude", "longitude", "district"]


def quick(**params):
    return HousePriceRegressor(n_estimators=60, learning_rate=0.15, **params)


def only(homes, columns):
    return homes[["sale_date", *columns]].reindex(columns=homes.columns)


def widths(values):
    return np.log(values["high"] / values["low"])


@pytest.fixture(scope="module")
def ranged(town):
    return PriceIntervalRegressor(quick()).fit(town[0][:2400], town[1][:2400])


@pytest.fixture(scope="module")
def ranged_register(register):
    return PriceIntervalRegressor(quick()).fit(register[0][:2400], register[1][:2400])


def check_against_a_refit(model, X, y, homes, prices, known):
    values = model.value(only(homes, known))
    columns = ["sale_date", *known]
    refit = quick().fit(X[columns], y).predict(homes[columns])
    assert rmsle(prices, values["value"]) < 1.1 * rmsle(prices, refit)
    assert (
        abs(np.median(values["value"] / prices) / np.median(refit / prices) - 1) < 0.05
    )
    assert 0.85 < prices.between(values["low"], values["high"]).mean() < 0.96


@pytest.mark.parametrize(
    "known",
    [
        PLACE,
        [*PLACE, "area"],
        ["district", "bedrooms"],
        ["property_type", "area", "bedrooms", "bathrooms", "year_built"],
        [*PLACE, "property_type", "bedrooms", "bathrooms", "year_built"],
    ],
    ids=" ".join,
)
def test_few_facts_give_what_a_refit_would(town, ranged, known):
    X, y, _ = town
    check_against_a_refit(ranged, X[:2400], y[:2400], X[2400:], y[2400:], known)


@pytest.mark.parametrize(
    "known",
    [
        ["postcode", "floor_area"],
        ["property_type", "floor_area", "description"],
        ["address", "postcode", "property_type", "floor_area"],
    ],
    ids=" ".join,
)
def test_so_do_few_facts_of_a_register(register, ranged_register, known):
    X, y, _ = register
    check_against_a_refit(
        ranged_register, X[:2400], y[:2400], X[2400:], y[2400:], known
    )


def test_so_do_few_facts_in_king_county(shared):
    king = pd.read_parquet(shared / "markets/king.parquet")[::3]
    y, train = king.pop("price"), king.pop("split") == "train"
    model = PriceIntervalRegressor(quick(), cv=1).fit(king[train], y[train])
    sales = king[train], y[train], king[~train], y[~train]
    check_against_a_refit(
        model, *sales, ["zipcode", "bedrooms", "bathrooms", "sqft_living"]
    )
    check_against_a_refit(model, *sales, list(king.columns[2:].drop(PLACE[:2])))


def test_complete_homes_get_the_regressors_own_prediction(town):
    X, y, _ = town
    model = ThinEvidenceRegressor().fit(X[:2400], np.log(y[:2400]))
    homes = X[2400:].assign(area=X["area"].mask(X.index % 2 == 0))
    assert_allclose(model.predict(homes)[1::2], model.regressor_.predict(homes)[1::2])


def test_a_blank_that_matters_is_named_and_gets_no_reason(town, ranged):
    homes = town[0][2400:2500].assign(area=np.nan)
    assert ranged.value(homes)["caution"].str.contains("area is not known").all()
    reasons = explain_prices(ranged, homes)
    assert (reasons["area"] == 0).all()
    # Bedrooms have no effect of their own, but now stand in for the area.
    assert reasons["bedrooms"].corr(homes["bedrooms"]) > 0.8
    assert (
        "bedrooms"
        not in ranged.value(town[0][-1:].assign(bedrooms=None))["caution"].item()
    )
    assert (explain_prices(ranged, only(homes, ["bedrooms"]))["location"] == 0).all()


def test_the_range_of_any_regressor_allows_for_a_blank(town):
    X, y, _ = town
    model = PriceIntervalRegressor(MarketIndexRegressor()).fit(X[:2400], y[:2400])
    values = model.value(X[2400:].assign(area=np.nan))
    assert 0.85 < y[2400:].between(values["low"], values["high"]).mean() < 0.96
    assert values["caution"].str.contains("area is not known").all()


@pytest.mark.parametrize("container", [pd.DataFrame, pl.from_pandas])
def test_an_absent_column_is_a_blank_one_and_is_reported(town, ranged, container):
    X, y, _ = town
    blank = X[-20:].assign(area=np.nan, bedrooms=np.nan)
    homes = container(blank.drop(columns=["area", "bedrooms"]))
    for ask in [
        lambda homes: ranged.value(homes)[["value", "low", "high"]],
        lambda homes: explain_prices(ranged, homes),
        lambda homes: find_comparables(ranged, homes, X[:2400], y[:2400]),
    ]:
        with pytest.warns(
            UserWarning, match=r"lack the columns \['area', 'bedrooms'\]"
        ):
            assert_allclose(ask(homes), ask(blank))
    with pytest.raises(ValueError, match="none of the sales' columns"):
        ranged.value(container(pd.DataFrame({"size": [90]})))


def test_comparables_are_matched_on_what_is_known(town, ranged):
    X, y, _ = town
    homes = only(X[-40:], ["property_type", "bathrooms"]).assign(
        property_type="detached"
    )
    found = find_comparables(ranged, homes, X[:2400], y[:2400])
    sold = X.iloc[found["sale"]]
    assert (sold["property_type"] == "detached").all()
    # Taken for the median, a blank area would choose only homes of that size.
    assert np.log(sold["area"]).std() > 0.15
    # Bedrooms have no effect of their own, but tell the area.
    homes = only(X[-40:], ["bedrooms"])
    found = find_comparables(ranged, homes, X[:2400], y[:2400])
    gaps = (
        X["bedrooms"].to_numpy()[found["sale"]] - homes["bedrooms"].iloc[found["home"]]
    )
    assert gaps.abs().mean() < 0.5


def test_a_house_without_its_units_is_not_taken_for_a_flat(town):
    X, y, _ = town
    is_flat = X["property_type"] == "flat"
    X = X.assign(units=np.where(is_flat, np.nan, 1 + (X.index % 20 == 0)))
    y = y.mask(is_flat, y / 2)
    model = quick().fit(X[:2400], y[:2400])
    houses = X[2400:][~is_flat[2400:]].assign(units=np.nan)
    assert abs(np.median(model.predict(houses) / y[houses.index]) - 1) < 0.04
    flats = X[2400:][is_flat[2400:]]
    assert abs(np.median(model.predict(flats) / y[flats.index]) - 1) < 0.04
    found = find_comparables(model, houses[:50], X[:2400], y[:2400])
    assert is_flat[found["sale"]].mean() < 0.02


def test_a_home_that_sold_before_has_told_its_facts(town, ranged):
    resales = town[0][:200].drop_duplicates("property_id").assign(sale_date=pd.NaT)
    blank = resales.assign(area=np.nan)
    assert_allclose(ranged.predict(blank), ranged.predict(resales))
    # The same ids, given to other homes, tell nothing.
    others = town[0][-len(blank) :].assign(area=np.nan)
    renumbered = others.assign(property_id=blank["property_id"].to_numpy())
    assert rmsle(ranged.predict(others), ranged.predict(renumbered)) < 0.1


@pytest.mark.parametrize("monthly", [False, True])
def test_a_borrowed_address_does_not_make_a_home_a_quick_resale(monthly):
    random, n_homes, n_flips = np.random.default_rng(0), 1500, 300
    days = pd.to_timedelta(random.integers(730, size=n_homes), unit="D")
    X = pd.DataFrame(
        {
            "address": [f"{n // 3 + 1} {'ABC'[n % 3]} Street" for n in range(n_homes)],
            "sale_date": pd.Timestamp("2020-01-01") + days,
            "area": random.uniform(60, 200, n_homes).round(),
        }
    )
    flips = X.nsmallest(n_homes // 2, "sale_date").sample(n_flips, random_state=0)
    later = pd.to_timedelta(random.integers(60, 360, size=n_flips), unit="D")
    X = pd.concat([X, flips.assign(sale_date=flips["sale_date"] + later)])
    done_up = np.repeat([1, 1.6], [n_homes, n_flips])
    y = 2000 * X["area"] * done_up * random.lognormal(0, 0.05, len(X))
    if monthly:
        dates = X.pop("sale_date").dt
        X = X.assign(year_sold=dates.year, month_sold=dates.month)
    homes = X[:200].assign(address=None, area=X["area"][:200] + 0.5)
    homes = homes.drop(columns=X.columns.difference(["address", "area"]))

    values = quick().fit(X, y).predict(homes)
    # A sixth of the sales are flips, so an unknown home is worth up to 8% more.
    assert 0.97 < np.median(values / (2000 * homes["area"])) < 1.15


def test_a_sale_never_stands_in_for_itself(town):
    X = town[0][:1000].drop_duplicates("property_id")
    X = X.assign(area=X["area"].mask(X.index % 10 == 0))
    y = np.random.default_rng(0).normal(size=len(X))
    model = ThinEvidenceRegressor().fit(X, y)
    assert (
        abs(np.corrcoef(model.predict(only(X, ["property_id", *PLACE])), y)[0, 1])
        < 0.15
    )


def test_a_constraint_holds_among_blanks(town):
    X, y, _ = town
    model = quick(monotonic_cst={"area": 1, "year_built": -1}).fit(X[:800], y[:800])
    homes = X[790:830].assign(bedrooms=np.nan, bathrooms=np.nan, property_type=None)
    for name, grid in [
        ("area", range(40, 300, 40)),
        ("year_built", range(2020, 1890, -20)),
    ]:
        values = [model.predict(homes.assign(**{name: value})) for value in grid]
        assert (np.diff(np.log(values), axis=0) > -1e-6).all()


def test_a_list_may_be_blank_beside_a_home_that_lacks_something_else(town):
    X = town[0][:300].assign(tags=[["yard", "shed"], ["pool"], ["loft"]] * 100)
    model = ThinEvidenceRegressor().fit(X, np.log(town[1][:300]))
    homes = X[:2].assign(tags=[None, ["yard"]], area=[100, np.nan])
    assert_allclose(
        model.predict(homes), [*model.predict(homes[:1]), *model.predict(homes[1:])]
    )


def test_a_guess_at_the_postcode_does_not_narrow_down_a_town():
    random = np.random.default_rng(0)
    district = random.choice(4, 1200, p=[0.35, 0.15, 0.35, 0.15])
    X = pd.DataFrame(
        {
            "town": np.where(district < 2, "Ashby", "Bexley"),
            "postcode": np.array(["10110", "10220", "20110", "20220"])[district],
            "area": random.uniform(50, 150, 1200),
        }
    )
    y = 2000 * X["area"] * np.exp(district % 2 + random.normal(0, 0.05, 1200))
    model = PriceIntervalRegressor(quick(), cv=2).fit(X[:900], y[:900])
    values = model.value(X[900:].assign(postcode=None))
    assert y[900:].between(values["low"], values["high"]).mean() > 0.85


def test_a_model_that_has_imputed_can_be_saved(town, ranged):
    homes = only(town[0][-20:], ["district", "area"])
    expected = ranged.value(homes)
    saved = skops.io.dumps(ranged)
    for restored in [
        pickle.loads(pickle.dumps(ranged)),
        skops.io.loads(saved, trusted=skops.io.get_untrusted_types(data=saved)),
    ]:
        pd.testing.assert_frame_equal(restored.value(homes), expected)


def spoil(table, random):
    """Blank a random share of the cells, and put wild values in a few."""
    table = table.mask(random.uniform(size=table.shape) < random.uniform(0.02, 0.5))
    for name in table.select_dtypes("number").columns.difference(
        [*PLACE, "property_id"]
    ):
        wild = random.choice([-1, 0, 1e-9, 999_999, 1e30], len(table))
        table[name] = table[name].mask(random.uniform(size=len(table)) < 0.03, wild)
    return table


@pytest.mark.filterwarnings("ignore::skhousing.schema.ScreeningWarning")
@pytest.mark.parametrize("seed", range(4))
def test_values_are_sound_whatever_is_blank_doubled_or_wild(town, register, seed):
    random = np.random.default_rng(seed)
    X, y, _ = [town, register][seed % 2]
    rows = random.choice(2400, random.integers(60, 500))
    unit = 10.0 ** random.integers(-4, 5)
    sales, homes = spoil(X.iloc[rows], random), spoil(X[-60:], random)
    model = PriceIntervalRegressor(quick(), cv=2).fit(sales, unit * y[rows])
    values = model.value(homes, confidence_level=0.8)
    assert np.isfinite(values[["low", "value", "high"]]).all(axis=None)
    assert (values["low"] > 0).all()
    assert values["value"].between(values["low"], values["high"]).all()
    assert_allclose(explain_prices(model, homes).sum(axis=1), values["value"])
    alone = [model.predict(homes[row : row + 1])[0] for row in range(5)]
    assert_allclose(alone, values["value"][:5], rtol=1e-5)


@pytest.mark.parametrize("seed", range(2))
def test_blanking_a_fact_does_not_narrow_the_range(town, ranged, seed):
    homes = town[0][-300:].drop(columns="property_id")
    before = widths(ranged.value(homes)).mean()
    for name in np.random.default_rng(seed).permutation(ranged.schema_.fact_columns):
        homes = homes.assign(**{name: None})
        after = widths(ranged.value(homes)).mean()
        # Up to the noise of the donors.
        assert after > 0.98 * before
        before = after
    assert_array_equal(homes.count(), [300] + [0] * 8)
