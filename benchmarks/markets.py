"""HousePriceRegressor beside its peers, on five clean markets and five registers."""

from concurrent.futures import ProcessPoolExecutor
from itertools import repeat

import numpy as np
import pandas as pd
from catboost import CatBoostRegressor
from common import (
    CLEAN,
    REGISTERS,
    geometric_mean,
    load_market,
    markets_parser,
    peak_gigabytes,
    show,
    timed,
)

from skhousing import HousePriceRegressor, PriceIntervalRegressor
from skhousing.metrics import (
    median_absolute_percentage_error,
    median_sales_ratio,
    root_mean_squared_log_ratio,
)

ERRORS = ["rmsle", "mdape"]


def run_catboost(X, y, homes, prices, ids, descriptions=()):
    """Fit log price without the id. Text is a category unless it is a description."""
    table = pd.concat([X, homes]).drop(columns=ids)
    if "sale_date" in table:
        table["sale_date"] = (table["sale_date"] - X["sale_date"].min()).dt.days
    texts = list(table.select_dtypes(exclude="number"))
    table[texts] = table[texts].astype(object).fillna("").astype(str)
    model = CatBoostRegressor(
        cat_features=[name for name in texts if name not in descriptions],
        text_features=descriptions or None,
        verbose=0,
        allow_writing_files=False,
    )
    seconds = timed(model.fit, table[: len(X)], np.log(y))[0]
    return score(prices, np.exp(model.predict(table[len(X) :]))) | {"seconds": seconds}


def score(prices, estimates):
    return {
        "rmsle": root_mean_squared_log_ratio(prices, estimates),
        "mdape": 100 * median_absolute_percentage_error(prices, estimates),
        "median_ratio": median_sales_ratio(prices, estimates),
    }


def run(folder, market):
    """Return our figures and default CatBoost's."""
    X, y, homes, prices = load_market(folder, market)
    seconds, model = timed(HousePriceRegressor().fit, X, y)
    ours = {
        "seconds": seconds,
        "gigabytes": peak_gigabytes(),
        # The first home with a blank makes the model learn to impute, once.
        "valuing": timed(model.predict, X)[0],
        "valuing_again": timed(model.predict, X)[0],
        "ms_for_one_home": 1000 * timed(model.predict, homes[:1], repeats=20)[0],
        "refitting": timed(HousePriceRegressor().fit, X, y)[0],
        "with_ranges": timed(PriceIntervalRegressor().fit, X, y)[0],
    }
    ours |= score(prices, model.predict(homes))

    ids, descriptions = (model.schema_.with_role(role) for role in ("id", "text"))
    if descriptions:
        print(f"CatBoost on {market}, with {descriptions} as text features:")
        show(pd.Series(run_catboost(X, y, homes, prices, ids, descriptions)), 4)
    return ours, run_catboost(X, y, homes, prices, ids)


def compare(folder, markets):
    # A process for each market, so that its peak memory is its own.
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        results = zip(*pool.map(run, repeat(folder), markets), strict=True)
    ours, catboost = (pd.DataFrame(rows, markets) for rows in results)
    show(pd.concat({"skhousing": ours, "catboost": catboost}, axis=1), 4)

    recorded = pd.read_csv(folder / "peers.tsv", sep="\t", index_col="market")
    best = pd.concat([recorded, catboost]).groupby(level=0)[ERRORS].min()
    ratios = ours[ERRORS] / best.loc[markets]
    ratios.loc["geometric mean"] = geometric_mean(ratios)
    print("Our error over the best peer's:")
    show(ratios)
    times = ours[["seconds", "valuing", "valuing_again"]].div(
        catboost["seconds"], axis=0
    )
    return times.assign(with_ranges=ours["with_ranges"] / ours["refitting"])


if __name__ == "__main__":
    folder = markets_parser(__doc__).parse_args().folder
    times = pd.concat([compare(folder, REGISTERS), compare(folder, CLEAN)])
    times.loc["geometric mean"] = geometric_mean(times)
    print(
        "Fitting, and valuing as many homes as there were sales, over CatBoost's fit;\n"
        "and fitting with ranges, over fitting without:"
    )
    show(times.rename(columns={"seconds": "fitting"}))
