"""A model from outside takes part through the protocols, and wrappers hide nothing."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.compose import make_column_transformer
from sklearn.frozen import FrozenEstimator
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from skhousing import (
    GAMRegressor,
    HousePriceRegressor,
    LogTargetRegressor,
    MarketIndexRegressor,
    NormalEquationRegressor,
    PriceIntervalRegressor,
    SaleDateSplit,
    plotting,
)
from skhousing.base import (
    Contributions,
    Partitions,
    find_part,
    fit_on_partitions,
    predict_contributions,
    predict_with_uncertainty,
)
from skhousing.inspection import explain_prices, find_comparables


class PricePerArea(RegressorMixin, BaseEstimator):
    """One rate for every home, with all three protocols and no base class of ours."""

    def fit(self, X, y):
        rows = X, np.asarray(y), None
        return self.fit_partitions(Partitions(rows, lambda function: function(*rows)))

    def fit_partitions(self, partitions):
        price, area = partitions.sum(lambda X, y, _: np.r_[y.sum(), X["area"].sum()])
        self.rate_ = price / area
        return self

    def predict(self, X):
        return self.rate_ * X["area"].to_numpy()

    def predict_contributions(self, X, **kwargs):
        return Contributions(100 * self.rate_, self.rate_ * (X[["area"]] - 100))

    def predict_with_uncertainty(self, X):
        return self.predict(X), pd.DataFrame({"auction": X["how"] == "auction"})


@pytest.fixture(scope="module")
def auctions():
    random = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "area": random.uniform(50, 200, 2000),
            "how": random.choice(["agent", "auction"], 2000),
        }
    )
    noise = random.normal(0, np.where(X["how"] == "auction", 0.3, 0.05))
    return X, 2000 * X["area"] * np.exp(noise)


def test_its_own_reasons_are_used(auctions):
    X, y = auctions
    model = PriceIntervalRegressor(PricePerArea()).fit(X, y)
    reasons, rate = explain_prices(model, X[:1]), y.sum() / X["area"].sum()
    assert_allclose(reasons["typical_price"], 100 * rate)
    assert_allclose(reasons["area"], (X["area"][0] - 100) * rate)


def test_its_own_uncertainty_shapes_the_ranges(auctions):
    X, y = auctions
    model = PriceIntervalRegressor(make_pipeline(PricePerArea())).fit(X, y)
    widths = pd.Series(np.diff(np.log(model.predict_interval(X)))[:, 0])
    agent, auction = widths.groupby(X["how"]).median()
    assert auction / agent == pytest.approx(0.3 / 0.05, rel=0.3)


def test_its_own_sums_are_added_over_partitions(auctions):
    X, y = auctions
    a, b = (X[:500], y[:500].to_numpy(), None), (X[500:], y[500:].to_numpy(), None)
    partitions = Partitions(a, lambda function: function(*a) + function(*b))
    double = FunctionTransformer(lambda X: X.assign(area=2 * X["area"]))
    model = fit_on_partitions(make_pipeline(double, PricePerArea()), partitions)
    assert model[-1].rate_ == pytest.approx(y.sum() / X["area"].sum() / 2)


def test_a_step_that_learns_cannot_be_fitted_on_partitions(auctions):
    rows = auctions[0][["area"]], auctions[1].to_numpy(), None
    model = make_pipeline(StandardScaler(), NormalEquationRegressor())
    with pytest.raises(TypeError, match="StandardScaler cannot learn.*FrozenEstimator"):
        fit_on_partitions(model, Partitions(rows, lambda function: function(*rows)))


@pytest.fixture(scope="module")
def sales(town):
    return town[0][::4], town[1][::4]


def small():
    return HousePriceRegressor(n_estimators=20, learning_rate=0.2)


WRAPPERS = {
    "pipeline": lambda X, y: make_pipeline("passthrough", small()).fit(X, y),
    "nested": lambda X, y: make_pipeline(
        FunctionTransformer(), make_pipeline(small())
    ).fit(X, y),
    "search": lambda X, y: GridSearchCV(
        small(), {"max_depth": [small().max_depth]}, cv=SaleDateSplit(1)
    ).fit(X, y),
    "frozen": lambda X, y: FrozenEstimator(small().fit(X, y)),
}


@pytest.mark.parametrize("wrapper", WRAPPERS)
def test_wrappers_are_seen_through(sales, wrapper):
    X, y = sales
    plain, wrapped, homes = small().fit(X, y), WRAPPERS[wrapper](X, y), X[-3:]
    for ask in [
        lambda model: explain_prices(model, homes),
        lambda model: find_comparables(model, homes, X, y),
        lambda model: predict_with_uncertainty(model, homes)[1],
        lambda model: find_part(model, GAMRegressor).term_curve("area"),
    ]:
        assert_frame_equal(ask(wrapped), ask(plain))
    assert plotting.PriceIndexDisplay.from_estimator(wrapped).ax_.lines
    assert len(plotting.GAMCurvesDisplay.from_estimator(wrapped, ["area"]).axes_) == 1


def test_steps_that_keep_their_columns_leave_the_reasons_exact(sales):
    X, y, columns = *sales, ["year_built", "area"]
    scale = make_column_transformer((StandardScaler(), columns))
    scaled = make_pipeline(scale, NormalEquationRegressor()).fit(X, y)
    plain = NormalEquationRegressor().fit(X[columns], y)
    assert_frame_equal(
        predict_contributions(scaled, X[:1]).values,
        predict_contributions(plain, X[columns][:1]).values,
    )


def test_a_part_that_is_absent_is_named(sales):
    model = LogTargetRegressor(GAMRegressor()).fit(*sales)
    with pytest.raises(TypeError, match="holds no MarketIndexRegressor"):
        find_part(model, MarketIndexRegressor)


@pytest.mark.parametrize("seed", range(3))
def test_log_contributions_become_money_in_proportion(seed):
    effects = pd.DataFrame(np.random.default_rng(seed).normal(0, 0.3, (20, 3)))
    effects.iloc[0] = [0.2, -0.2, 0]
    money = Contributions(12.0, effects).exp()
    assert_allclose(money.total(), np.exp(12 + effects.sum(axis=1)))
    assert_allclose(money.values[0] / money.values[1], effects[0] / effects[1])


class KnownIndex(BaseEstimator):
    """Ten percent a year from 100 in 2020, with no method but the two."""

    def fit(self, X, y):
        self.rate_ = 1.1
        return self

    def predict(self, X):
        years = (X["sale_date"] - pd.Timestamp("2020-01-01")).dt.days / 365.25
        return 100 * self.rate_**years


class DrawnIndex(KnownIndex):
    index_ = pd.DataFrame({"date": pd.to_datetime(["2020-01-01"]), "observed": 100})

    def price_index(self, dates, confidence_level=0.9):
        dates = pd.to_datetime(["2024-01-01"] if dates is None else dates)
        levels = self.predict(pd.DataFrame({"sale_date": dates}))
        return pd.DataFrame({"date": dates, "index": levels, "low": 0, "high": 200})


def test_an_index_needs_only_fit_and_predict_and_may_have_any_scale(sales):
    X, y = sales
    model = MarketIndexRegressor(index_estimator=KnownIndex()).fit(X, y)
    assert not hasattr(model, "restate")
    assert_allclose(explain_prices(model, X[-1:])["market"], 0, atol=1e-6)
    found = find_comparables(model, X[-2:], X, y)
    growth = 1.1 ** (found["age"] / 365.25) - 1
    assert_allclose(found["date_adjustment"], found["price"] * growth, rtol=1e-6)
    with pytest.raises(TypeError, match="no part with the protocol SupportsPriceIndex"):
        plotting.PriceIndexDisplay.from_estimator(model)


def test_an_index_from_outside_can_be_drawn(sales):
    model = MarketIndexRegressor(index_estimator=DrawnIndex()).fit(*sales)
    history = plotting.PriceIndexDisplay.from_estimator(model).history
    assert_allclose(history["index"].iloc[[0, -1]], [100, 146.41])
