"""HousePriceRegressor without each of its parts, and with ever more levels."""

import numpy as np
import pandas as pd
from common import (
    CLEAN,
    REGISTERS,
    geometric_mean,
    load_market,
    markets_parser,
    show,
    timed,
)
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from skhousing import (
    BlendRegressor,
    HedonicPriceIndex,
    HousePriceRegressor,
    LogTargetRegressor,
    MarketIndexRegressor,
    ThinEvidenceRegressor,
    TreeFeatureEncoder,
)
from skhousing.metrics import root_mean_squared_log_ratio


def drop_history(features):
    return features.drop(columns=features.filter(like="history__").columns)


def rebuild(*steps, local=True):
    """Compose the model from its parts, with more steps before the trees."""
    blend = BlendRegressor(make_pipeline(TreeFeatureEncoder(), *steps))
    index = HedonicPriceIndex(local=local)
    log_price = LogTargetRegressor(ThinEvidenceRegressor(blend))
    return MarketIndexRegressor(log_price, index_estimator=index)


def without_each_part(X, schema):
    """Yield a model without each part that the market has the columns for."""
    if schema.address_columns:
        yield "the address", HousePriceRegressor(address_columns=None)
    if schema.with_role("text"):
        yield "the description", HousePriceRegressor(text_columns=None)
    texts = X.select_dtypes(exclude="number")
    if numbers := [name for name in texts if schema.columns[name].kind == "number"]:
        yield "numbers in text", HousePriceRegressor(categorical_features=numbers)
    if schema.date_columns:
        yield "the home's history", rebuild(FunctionTransformer(drop_history))
        yield "local markets", rebuild(local=False)
        yield "the index", HousePriceRegressor(date_column=None)
    if schema.coordinate_columns:
        yield "nearby sales", HousePriceRegressor(n_neighbors=0)
    yield "boosting", HousePriceRegressor(booster=False)
    yield "the corrected additive model", HousePriceRegressor(additive_share=0.0)
    yield "the second booster", HousePriceRegressor(additive_share=1.0)


def leave_out_parts(folder, market):
    X, y, homes, prices = load_market(folder, market)
    whole = HousePriceRegressor().fit(X, y)
    estimates = {
        part: model.fit(X, y).predict(homes)
        for part, model in without_each_part(X, whole.schema_)
    }
    if dates := whole.schema_.date_columns:
        estimates["the forecast"] = whole.predict(homes.drop(columns=dates))
    error = root_mean_squared_log_ratio(prices, whole.predict(homes))
    return {
        part: root_mean_squared_log_ratio(prices, values) / error
        for part, values in estimates.items()
    }


def time_levels(n_levels):
    """Time 3,000 sales with three columns of text that each have so many levels."""
    random = np.random.default_rng(0)
    codes = random.integers(n_levels, size=(3000, 3))
    X = pd.DataFrame(codes, columns=["agent", "builder", "model"]).map("x{}".format)
    effects = random.normal(0, 0.1, n_levels)[codes].sum(axis=1)
    y = np.exp(12 + effects + random.normal(0, 0.1, len(X)))
    return timed(HousePriceRegressor().fit, X, y, repeats=3)[0]


folder = markets_parser(__doc__).parse_args().folder
print("RMSLE without each part, over that of the whole model:")
for markets in REGISTERS, CLEAN:
    table = pd.DataFrame({name: leave_out_parts(folder, name) for name in markets})
    show(table.assign(mean=geometric_mean(table.fillna(1).T)))
print(f"1,000 levels take {time_levels(1000) / time_levels(100):.2f} of 100's time.")
