import numpy as np
import pandas as pd
import polars as pl
import pytest
from lightgbm import LGBMRegressor
from numpy.testing import assert_allclose
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import LinearRegression
from xgboost import XGBRegressor

from skhousing import (
    GAMRegressor,
    HousePriceRegressor,
    HuberBoostingRegressor,
    LogTargetRegressor,
    MarketIndexRegressor,
    NormalEquationRegressor,
    PriceIntervalRegressor,
)
from skhousing.base import Contributions
from skhousing.evaluation import standard_models
from skhousing.inspection import explain_prices

MODELS = {
    "trees": HousePriceRegressor(n_estimators=20),
    "no trees": HousePriceRegressor(booster=False),
    "xgboost": HousePriceRegressor(booster=XGBRegressor(n_estimators=10)),
    "other trees": HousePriceRegressor(
        booster=HistGradientBoostingRegressor(max_iter=10)
    ),
    "lightgbm": HousePriceRegressor(booster=LGBMRegressor(n_estimators=10, verbose=-1)),
    "gam as the booster": HousePriceRegressor(booster=GAMRegressor(n_splines=5)),
    "ranges": PriceIntervalRegressor(MarketIndexRegressor(), cv=1),
    "gamma": GAMRegressor(
        distribution="gamma", interactions=[("area", "property_type")]
    ),
    "mean": LogTargetRegressor(GAMRegressor(), "mean"),
    "pipeline": MarketIndexRegressor(standard_models()["ridge"]),
}


@pytest.mark.parametrize("name", MODELS)
def test_reasons_sum_to_the_prediction_in_any_column_order(town, name):
    X, y = town[0][::6], town[1][::6]
    found = []
    for table in (X, X[X.columns[::-1]]):
        model = MODELS[name].fit(table, y)
        reasons = explain_prices(model, table[-4:])
        assert_allclose(
            reasons.sum(axis=1), model.predict(table[-4:]), rtol=0, atol=0.01
        )
        found.append(reasons.sort_index(axis=1))
    pd.testing.assert_frame_equal(*found, atol=0.5)
    assert {"typical_price", "area", "location", "market"} <= set(reasons)
    assert not {"sale_date", "latitude"} & set(reasons)


def test_the_parts_account_for_the_price_before_any_rounding_is_spread(town, valuer):
    homes = town[0][-20:]
    found = valuer.predict_contributions(homes)
    assert_allclose(found.total(), valuer.predict(homes), rtol=1e-5)


@pytest.mark.parametrize("factor", [0, 0.99])
def test_reasons_that_do_not_add_up_are_refused(town, valuer, monkeypatch, factor):
    honest = HuberBoostingRegressor.predict_contributions

    def shrunk(self, X, **kwargs):
        found = honest(self, X)
        return Contributions(found.base_value, factor * found.values)

    monkeypatch.setattr(HuberBoostingRegressor, "predict_contributions", shrunk)
    with pytest.raises(ValueError, match="do not add up to the prediction in"):
        explain_prices(valuer, town[0][-20:])


def test_known_effects_are_recovered(town, valuer):
    homes, effects = town[0][:2400:8], town[2][:2400:8]
    reasons = explain_prices(valuer, homes)
    reasons["location"] += reasons.pop("district")
    prices, typical = reasons.sum(axis=1), reasons["typical_price"]
    logs = reasons.mul(np.log(prices / typical) / (prices - typical), axis=0)
    for name in ["area", "location", "market", "property_type", "year_built"]:
        assert logs[name].corr(effects[name]) > 0.9
        assert 0.75 < np.polyfit(effects[name], logs[name], 1)[0] < 1.25
    # Bedrooms have no effect, but trees use them a little as a sign of the area.
    assert logs["bedrooms"].abs().mean() < 0.1 * logs["area"].abs().mean()
    assert typical.std() < 0.01


@pytest.mark.parametrize("container", [pd.DataFrame, pl.from_pandas, np.asarray])
def test_shap_agrees_with_the_structure_of_a_line(town, container):
    X, y = container(town[0][["area", "bedrooms", "year_built"]][:50]), town[1][:50]
    ours = explain_prices(NormalEquationRegressor().fit(X, y), X[:1])
    assert_allclose(
        explain_prices(LinearRegression().fit(X, y), X[:1], background=X),
        ours,
        atol=1e-4,
    )


def test_shap_needs_something_to_compare_with():
    with pytest.raises(ValueError, match="training sales as background"):
        explain_prices(LinearRegression().fit([[1], [2]], [1, 2]), [[1]])


def test_a_column_called_location_keeps_its_own_reason(town):
    X = town[0].rename(columns={"district": "location"})
    reasons = explain_prices(MarketIndexRegressor().fit(X, town[1]), X[:5])
    assert reasons.columns.is_unique
    assert (reasons[["location (column)", "location"]] != 0).all(axis=None)
