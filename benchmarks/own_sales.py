"""The error on sold homes, with their own sales and without, beside held-out homes.

python benchmarks/own_sales.py FOLDER

A random tenth of the homes is kept out of the fit. Each sale is valued at its date.
"""

import numpy as np
import pandas as pd
from common import markets_parser, show

from skhousing.metrics import root_mean_squared_log_ratio
from skhousing.report import fit_market, prepare_sales, value_homes
from skhousing.schema import find_own_sales

MARKETS = ["ames", "king", "milwaukee", "manchester", "coachella"]
HELD_OUT, MAX_HOMES = 0.1, 5000


def split_homes(table):
    """Return the sales to fit on, a sample of them, and those of the other homes."""
    sales = prepare_sales(table)
    table, read = table.iloc[sales.X.index], sales.schema.read(sales.X)
    pairs = find_own_sales(read, read, sales.schema)
    homes = pairs.groupby("home")["sale"].min().reindex(range(len(read)), fill_value=0)
    is_held_out = (np.random.default_rng(0).random(len(read)) < HELD_OUT)[homes]
    fitted = table[~is_held_out]
    sample = fitted.sample(min(len(fitted), MAX_HOMES), random_state=0)
    return fitted, sample, table[is_held_out]


def measure(market, homes, ignore):
    values = value_homes(
        market, homes, own_dates=True, ignore_own_sales=ignore, n_comparables=1
    ).values
    prices = homes["price"].to_numpy(float)
    return {
        "rmsle": root_mean_squared_log_ratio(prices, values["value"]),
        "mdape": np.median(np.abs(values["value"] / prices - 1)),
        "coverage": ((values["low"] <= prices) & (prices <= values["high"])).mean(),
    }


def main():
    folder, rows = markets_parser(__doc__).parse_args().folder, {}
    for name in MARKETS:
        table = pd.read_parquet(folder / f"{name}.parquet").drop(columns="split")
        fitted, sold, held_out = split_homes(table)
        market = fit_market(prepare_sales(fitted))
        rows[name, "sold"] = measure(market, sold, ignore=False)
        rows[name, "sold, own sales ignored"] = measure(market, sold, ignore=True)
        rows[name, "held out"] = measure(market, held_out, ignore=False)
    show(pd.DataFrame(rows).T)


if __name__ == "__main__":
    main()
