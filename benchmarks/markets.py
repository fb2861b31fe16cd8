"""HousePriceRegressor beside its peers, and without each of its parts."""

import numpy as np
import pandas as pd
from catboost import CatBoostRegressor
from common import MARKETS, geometric_mean, load_market, markets_parser, show, timed
from xgboost import XGBRegressor

from skhousing import HousePriceRegressor
from skhousing.metrics import (
    median_absolute_percentage_error,
    median_sales_ratio,
    root_mean_squared_log_ratio,
)

WITHOUT = {
    "the market index": {"date_column": None},
    "nearby sales": {"n_neighbors": 0},
    "the home's own earlier sales": {"id_column": None},
    "boosting": {"booster": False},
    "the corrected additive model": {"additive_share": 0.0},
    "the second booster": {"additive_share": 1.0},
}


def ours(X, y, homes, **params):
    if "id_column" in params:
        X, homes = (t.drop(columns="property_id", errors="ignore") for t in (X, homes))
    return HousePriceRegressor(**params).fit(X, y).predict(homes)


def peer(name, X, y, homes):
    """Fit log price with the date as a number and without the id."""
    table = pd.concat([X, homes]).drop(columns="property_id", errors="ignore")
    trend = np.zeros(len(table))
    if "sale_date" in table:
        days = table["sale_date"] = (table["sale_date"] - X["sale_date"].min()).dt.days
        if name == "catboost_trend":
            trend = np.polyfit(days[: len(X)], np.log(y), 1)[0] * days.to_numpy()
    text = list(table.select_dtypes(exclude="number"))
    for column in text:
        table[column] = pd.Categorical(pd.factorize(table[column])[0] + 1)
    if name == "xgboost":
        model = XGBRegressor(enable_categorical=True)
    else:
        model = CatBoostRegressor(
            cat_features=text, verbose=0, allow_writing_files=False
        )
    model.fit(table[: len(X)], np.log(y) - trend[: len(X)])
    return np.exp(model.predict(table[len(X) :]) + trend[len(X) :])


def measure(prices, seconds, estimates):
    return {
        "rmsle": root_mean_squared_log_ratio(prices, estimates),
        "mdape": 100 * median_absolute_percentage_error(prices, estimates),
        "median_ratio": median_sales_ratio(prices, estimates),
        "seconds": seconds,
    }


def compare(folder):
    recorded = pd.read_csv(folder / "peers.tsv", sep="\t", index_col=["market", "peer"])
    rows = {}
    for market in MARKETS:
        X, y, homes, prices = load_market(folder, market)
        rows[market, "skhousing"] = measure(prices, *timed(ours, X, y, homes))
        for name in ["xgboost", "catboost", *["catboost_trend"] * ("sale_date" in X)]:
            rows[market, name] = measure(prices, *timed(peer, name, X, y, homes))
        rows[market, "flaml_60s (recorded)"] = recorded.loc[
            market, "flaml_60s"
        ].to_dict()
    table = pd.DataFrame(rows).T.rename_axis(["market", "model"])
    show(table, 4)

    errors, own = ["rmsle", "mdape"], table.xs("skhousing", level="model")
    peers = pd.concat([table.drop("skhousing", level="model"), recorded])
    ratios = own[errors] / peers.groupby(level=0)[errors].min().loc[MARKETS]
    ratios.loc["geometric mean"] = geometric_mean(ratios)
    print("Our error over the best peer's, whether run here or recorded:")
    show(ratios)

    X, y, homes, _ = load_market(folder, "king")
    one = timed(HousePriceRegressor().fit(X, y).predict, homes[:1], repeats=20)[0]
    pace = own["seconds"]["king"] / table["seconds"]["king", "catboost"]
    print(
        f"King takes {pace:.2f} of CatBoost's time, and one home {1000 * one:.0f} ms."
    )


def leave_out_parts(folder):
    errors = {}
    for market in MARKETS:
        X, y, homes, prices = load_market(folder, market)
        errors[market] = {
            part: root_mean_squared_log_ratio(prices, ours(X, y, homes, **params))
            for part, params in ({"nothing": {}} | WITHOUT).items()
        }
    table = pd.DataFrame(errors)
    table = table[1:] / table.iloc[0]
    print("RMSLE without each part, over that of the whole model:")
    show(table.assign(mean=geometric_mean(table.T)))


parser = markets_parser(__doc__)
parser.add_argument("--parts", action="store_true", help="leave out each part instead")
arguments = parser.parse_args()
(leave_out_parts if arguments.parts else compare)(arguments.folder)
