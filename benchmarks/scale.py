"""The valuation model on ever more sales, each number in a process of its own."""

import argparse
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from string import ascii_uppercase

import numpy as np
import pandas as pd
from common import peak_gigabytes, show, timed

from skhousing import HousePriceRegressor, PriceIntervalRegressor
from skhousing.datasets import make_house_sales, make_register
from skhousing.inspection import find_comparables
from skhousing.metrics import root_mean_squared_log_ratio

N_HOMES = 100_000
REGION_SALES = 20_000  # in about 1,000 streets; make_register has no more street names


def with_coordinates(n_sales):
    homes, prices = make_house_sales(N_HOMES, 1)
    return *make_house_sales(n_sales, 0), homes.drop(columns="property_id"), prices


def with_addresses(n_sales):
    """Join regions with their own towns and postcodes, so that the streets multiply."""
    regions, n_regions = [], max(n_sales // REGION_SALES, 1)
    letters = map("".join, product(ascii_uppercase, repeat=2))
    for seed in range(n_regions):
        X, y = make_register((n_sales + N_HOMES // 10) // n_regions, seed)
        areas = X["postcode"].str[:2]
        areas = areas.map({old: next(letters) for old in sorted(set(areas))})
        X["address"] += areas.str.lower()
        X["postcode"] = areas + X["postcode"].str[2:]
        regions.append(X.assign(price=y))
    table = pd.concat(regions).sample(frac=1, random_state=0, ignore_index=True)
    prices = table.pop("price")
    return table[:n_sales], prices[:n_sales], table[n_sales:], prices[n_sales:]


def run(make_sales, n_sales, with_ranges):
    X, y, homes, prices = make_sales(n_sales)
    row = {}
    row["fit, s"], model = timed(HousePriceRegressor().fit, X, y)
    row["peak after the fit, GB"] = peak_gigabytes()
    row[f"predict {len(homes):,}, s"], values = timed(model.predict, homes)
    row["rmsle (the noise is 0.1)"] = root_mean_squared_log_ratio(prices, values)
    if not with_ranges:
        return row
    row["comparables for 10,000, s"] = timed(
        find_comparables, model, homes[::10], X, y
    )[0]
    del model
    row["fit with ranges, s"], model = timed(PriceIntervalRegressor().fit, X, y)
    row["ranges for 100,000, s"], ranges = timed(model.predict_interval, homes)
    row["coverage"] = np.mean(prices.between(*ranges.T))
    return row | {"peak, GB": peak_gigabytes()}


def compare(make_sales, sizes, with_ranges=False):
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        rows = {n: pool.submit(run, make_sales, n, with_ranges).result() for n in sizes}
    table = pd.DataFrame(rows).rename_axis(columns=make_sales.__name__)
    if len(sizes) > 1:
        table["ratio"] = table[sizes[1]] / table[sizes[0]]
    show(table, 4)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--sales", type=int, help="only fit this many, with coordinates"
    )
    if n_sales := parser.parse_args().sales:
        compare(with_coordinates, [n_sales])
    else:
        compare(with_coordinates, [100_000, 1_000_000], with_ranges=True)
        compare(with_addresses, [100_000, 1_000_000])
