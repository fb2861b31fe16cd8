"""Checks that every estimator in the package must pass."""

import inspect
import pickle
import pkgutil
from importlib import import_module

import numpy as np
import pandas as pd
import polars as pl
import pytest
import skops.io
from numpy.testing import assert_allclose
from sklearn import config_context
from sklearn.base import BaseEstimator, clone
from sklearn.linear_model import Ridge
from sklearn.utils import estimator_checks as checks

import skhousing
from skhousing import (
    AdditiveRegressor,
    AddressEncoder,
    BlendRegressor,
    CategoricalDropper,
    CorrelatedFeatureMerger,
    DescriptionEncoder,
    GAMRegressor,
    HousePriceRegressor,
    HuberBoostingRegressor,
    LogTargetRegressor,
    LogTargetTransformer,
    MarketIndexRegressor,
    NormalEquationRegressor,
    PriceIntervalRegressor,
    PriceRangeEncoder,
    RandomEffectsRegressor,
    SalesHistoryEncoder,
    VerticalEquityRegressor,
)
from skhousing.datasets import make_house_sales, make_register
from skhousing.schema import infer_schema

pytestmark = pytest.mark.filterwarnings(r"ignore:\w+Encoder found no")


def find_estimators():
    found = []
    for module in pkgutil.iter_modules(skhousing.__path__):
        if not module.name.startswith("_"):
            public = import_module(f"skhousing.{module.name}")
            found += [getattr(public, name) for name in public.__all__]
    classes = set(filter(inspect.isclass, found))
    estimators = (c for c in classes if issubclass(c, BaseEstimator))
    return sorted((c for c in estimators if not inspect.isabstract(c)), key=repr)


# The checks fit hundreds of times. Only the number of trees differs from the defaults.
N_TREES = 60


def small(kind, **params):
    size = {
        HousePriceRegressor: {"n_estimators": N_TREES},
        HuberBoostingRegressor: {"n_estimators": N_TREES},
        BlendRegressor: {"booster": HuberBoostingRegressor(N_TREES)},
        PriceIntervalRegressor: {
            "regressor": HousePriceRegressor(n_estimators=N_TREES)
        },
        VerticalEquityRegressor: {
            "estimator": HousePriceRegressor(n_estimators=N_TREES)
        },
    }
    return kind(**size.get(kind, {}), **params)


def with_roles(estimator, **roles):
    if isinstance(estimator, PriceIntervalRegressor | VerticalEquityRegressor):
        # These fit many times. The regressor is checked with these roles by itself.
        return type(estimator)(MarketIndexRegressor(), cv=1, **roles)
    return small(type(estimator), **roles)


ESTIMATORS = [small(kind) for kind in find_estimators()]
WITH_ROLES = [e for e in ESTIMATORS if "date_column" in e.get_params(deep=False)]
WITH_SPARSE_MODEL = [AdditiveRegressor, HousePriceRegressor]
BY_POSITION = [
    CategoricalDropper(categorical_features=[0]),
    CorrelatedFeatureMerger(groups={"sum": [0, 1]}),
    GAMRegressor(monotonic_cst={0: 1}),
    GAMRegressor(categorical_features=[1]),
    PriceRangeEncoder(columns=[0]),
    MarketIndexRegressor(Ridge(), date_column=0),
    PriceIntervalRegressor(LogTargetRegressor(), date_column=0),
    VerticalEquityRegressor(LogTargetRegressor(), date_column=0),
    *(with_roles(e, date_column=0) for e in WITH_ROLES),
    *(with_roles(e, coordinate_columns=[0, 1]) for e in WITH_ROLES),
    small(HousePriceRegressor, id_column=0),
    SalesHistoryEncoder(id_column=0, date_column=1),
    *(
        small(kind, address_columns=[0])
        for kind in [AddressEncoder, *WITH_SPARSE_MODEL]
    ),
    *(
        small(kind, text_columns=[0])
        for kind in [DescriptionEncoder, *WITH_SPARSE_MODEL]
    ),
]
META_REGRESSORS = [
    LogTargetRegressor,
    MarketIndexRegressor,
    PriceIntervalRegressor,
    VerticalEquityRegressor,
]
# Boosters sample rows, as scikit-learn's forests do.
RESAMPLING = HuberBoostingRegressor, BlendRegressor, HousePriceRegressor


def waivers(estimator):
    inner = getattr(estimator, "regressor", getattr(estimator, "estimator", estimator))
    if isinstance(inner, RESAMPLING):
        return {"check_sample_weight_equivalence_on_dense_data": "rows are resampled"}
    return {}


# The checks' random numbers, read as dates and prices, can look like dirty sales.
@pytest.mark.filterwarnings("ignore::skhousing.schema.ScreeningWarning")
@checks.parametrize_with_checks(
    ESTIMATORS + BY_POSITION, expected_failed_checks=waivers
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    "estimator", [e for e in ESTIMATORS if e not in WITH_ROLES], ids=repr
)
def test_column_names_must_be_those_of_fit(estimator):
    checks.check_dataframe_column_names_consistency(type(estimator).__name__, estimator)


@pytest.mark.parametrize("container", [pd.DataFrame, pl.from_pandas])
@pytest.mark.parametrize("estimator", WITH_ROLES, ids=repr)
def test_estimators_with_roles_match_frames_by_name(estimator, container):
    X, y = sales_for(estimator)
    fitted = clone(estimator).fit(container(X), y)
    assert list(fitted.feature_names_in_) == list(X)
    shuffled = container(X[X.columns[::-1]].assign(notes="new roof"))
    assert_allclose(output(fitted, shuffled), output(fitted, container(X)))
    with pytest.raises(ValueError, match=r"lacks the columns \['area'\]"):
        output(fitted, container(X.drop(columns="area")))


@pytest.mark.parametrize("estimator", WITH_ROLES, ids=repr)
def test_estimators_with_roles_choose_as_the_schema_does(estimator):
    X, y = sales_for(estimator)
    assert clone(estimator).fit(X, y).schema_ == infer_schema(X)


@pytest.mark.filterwarnings("ignore:X (has|does not have valid) feature names")
@pytest.mark.parametrize(
    "check",
    [
        checks.check_get_feature_names_out_error,
        checks.check_transformer_get_feature_names_out,
        checks.check_transformer_get_feature_names_out_pandas,
        checks.check_set_output_transform,
        checks.check_set_output_transform_pandas,
        checks.check_global_output_transform_pandas,
        checks.check_set_output_transform_polars,
        checks.check_global_set_output_transform_polars,
    ],
)
@pytest.mark.parametrize(
    "transformer", [e for e in ESTIMATORS if hasattr(e, "transform")], ids=repr
)
def test_feature_names_and_set_output(transformer, check):
    check(type(transformer).__name__, transformer)


def sales_for(estimator):
    X, y = make_house_sales(200, random_state=0)
    numeric = LogTargetRegressor | LogTargetTransformer | NormalEquationRegressor
    numeric |= RandomEffectsRegressor
    y = np.log(y) if isinstance(estimator, SalesHistoryEncoder) else y
    return (X[["area", "bedrooms"]] if isinstance(estimator, numeric) else X), y


def output(estimator, X):
    if hasattr(estimator, "predict"):
        return estimator.predict(X)
    result = estimator.transform(X)
    result = result.to_pandas() if isinstance(result, pl.DataFrame) else result
    return result.select_dtypes("number").to_numpy(float)


def through_skops(estimator):
    saved = skops.io.dumps(estimator)
    return skops.io.loads(saved, trusted=skops.io.get_untrusted_types(data=saved))


@pytest.mark.parametrize(
    "restore", [lambda e: pickle.loads(pickle.dumps(e)), through_skops]
)
@pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
def test_round_trip(estimator, restore):
    X, y = sales_for(estimator)
    fitted = clone(estimator).fit(X, y)
    restored = restore(fitted)
    assert_allclose(output(restored, X), output(fitted, X), rtol=1e-12)
    if hasattr(fitted, "value"):
        pd.testing.assert_frame_equal(restored.value(X), fitted.value(X))


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
def test_every_kind_of_frame_gives_the_same(estimator):
    X, y = sales_for(estimator)
    before = X.copy()
    expected = output(clone(estimator).fit(X, y), X)
    pd.testing.assert_frame_equal(X, before)
    text = X.select_dtypes(exclude=["number", "datetime"]).columns
    for frame in [
        pl.from_pandas(X),
        X.convert_dtypes(),
        X.convert_dtypes(dtype_backend="pyarrow"),
        X.astype(dict.fromkeys(text, "category")),
        X.set_axis([7] * len(X)),
    ]:
        fitted = clone(estimator).fit(frame, y.set_axis(y.index[::-1]))
        assert_allclose(output(fitted, frame), expected, rtol=1e-6)
        assert_allclose(output(fitted, frame[5:6]), expected[5:6], rtol=1e-6)


@pytest.mark.parametrize(
    "kind",
    [AddressEncoder, DescriptionEncoder, SalesHistoryEncoder, PriceIntervalRegressor],
)
def test_a_register_survives_saving_and_any_kind_of_frame(kind):
    X, y = make_register(300, random_state=0)
    y = y if kind is PriceIntervalRegressor else np.log(y)
    fitted = small(kind).fit(X, y)
    expected = output(fitted, X)
    assert_allclose(output(through_skops(fitted), X), expected, rtol=1e-12)
    assert_allclose(output(fitted, X[5:6]), expected[5:6], rtol=1e-6)
    for frame in [
        pl.from_pandas(X),
        X.astype({"address": "category"})[X.columns[::-1]],
    ]:
        assert_allclose(output(small(kind).fit(frame, y), frame), expected, rtol=1e-6)


@pytest.mark.parametrize("kind", META_REGRESSORS)
def test_meta_estimators_pass_weights_on(kind):
    X, y = sales_for(LogTargetRegressor())
    weights = np.where(X["area"] > 120, 9.0, 1.0)
    plain = kind(NormalEquationRegressor()).fit(X, y, sample_weight=weights).predict(X)
    with config_context(enable_metadata_routing=True):
        inner = NormalEquationRegressor().set_fit_request(sample_weight=True)
        routed = kind(inner).fit(X, y, sample_weight=weights).predict(X)
    assert_allclose(routed, plain)
    assert not np.allclose(kind(NormalEquationRegressor()).fit(X, y).predict(X), plain)


@pytest.mark.parametrize("kind", META_REGRESSORS)
def test_default_regressors_take_routed_weights(kind):
    X, y = sales_for(LogTargetRegressor())
    X, y, weights = X[:30], y[:30], np.arange(30) % 3 + 1.0
    with config_context(enable_metadata_routing=True):
        routed = kind().fit(X, y, sample_weight=weights).predict(X)
    assert_allclose(routed, kind().fit(X, y, sample_weight=weights).predict(X))


def test_every_estimator_is_importable_from_the_top():
    assert len(find_estimators()) > 10
    assert {kind.__name__ for kind in find_estimators()} <= set(skhousing.__all__)
