"""The valuation model on 100,000 and 1,000,000 sales, each in a process of its own."""

from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pandas as pd
from common import peak_gigabytes, show, timed

from skhousing import HousePriceRegressor, PriceIntervalRegressor
from skhousing.datasets import make_house_sales
from skhousing.inspection import find_comparables
from skhousing.metrics import root_mean_squared_log_ratio


def run(n_sales):
    X, y = make_house_sales(n_sales, 0)
    homes, prices = make_house_sales(100_000, 1)
    homes = homes.drop(columns="property_id")
    row = {}
    row["fit, s"], model = timed(HousePriceRegressor().fit, X, y)
    row["peak after the fit, GB"] = peak_gigabytes()
    row["predict 100,000, s"], values = timed(model.predict, homes)
    row["rmsle (the noise is 0.1)"] = root_mean_squared_log_ratio(prices, values)
    row["comparables for 10,000, s"] = timed(
        find_comparables, model, homes[::10], X, y
    )[0]
    del model
    row["fit with ranges, s"], model = timed(PriceIntervalRegressor().fit, X, y)
    row["ranges for 100,000, s"], ranges = timed(model.predict_interval, homes)
    row["coverage"] = np.mean(prices.between(*ranges.T))
    return row | {"peak, GB": peak_gigabytes()}


if __name__ == "__main__":
    sizes = [100_000, 1_000_000]
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        table = pd.DataFrame(dict(zip(sizes, pool.map(run, sizes), strict=True)))
    show(table.assign(ratio=table[sizes[1]] / table[sizes[0]]), 4)
