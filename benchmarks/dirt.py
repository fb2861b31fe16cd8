"""Sales with gifts, placeholder dates or copies among them, beside the clean sales."""

import numpy as np
import pandas as pd
from common import CLEAN, REGISTERS, load_market, markets_parser, show

from skhousing import PriceIntervalRegressor
from skhousing.metrics import root_mean_squared_log_ratio


def spoil(X, y, random):
    """Yield each kind of dirt, with the sales and prices that have it."""

    def some(share):
        return random.uniform(size=len(y)) < share

    yield "3% at $1", X, np.where(some(0.03), 1, y)
    yield "10% at $1", X, np.where(some(0.1), 1, y)
    yield "all twice", pd.concat([X, X]), np.tile(y, 2)
    if "sale_date" not in X:
        return
    dates = X["sale_date"]
    for share, date in [(0.03, "2099-12-31"), (0.1, "1900-01-01")]:
        placeholders = dates.mask(some(share), pd.Timestamp(date))
        yield f"{share:.0%} on {date}", X.assign(sale_date=placeholders), y
    copies = X.assign(sale_date=dates + pd.Timedelta(days=3))
    for name, rows in [("10%", some(0.1)), ("all", some(1))]:
        yield (
            f"{name} again, 3 days on",
            pd.concat([X, copies[rows]]),
            np.append(y, y[rows]),
        )


def score(X, y, homes, prices):
    values, low, high = (
        PriceIntervalRegressor().fit(X, y).predict_with_interval(homes).T
    )
    inside = (low <= prices) & (prices <= high)
    return root_mean_squared_log_ratio(prices, values), 100 * inside.mean()


parser = markets_parser(__doc__)
parser.add_argument("markets", nargs="*", default=CLEAN + REGISTERS)
arguments, errors, coverages = parser.parse_args(), {}, {}
for market in arguments.markets:
    X, y, *test = load_market(arguments.folder, market)
    error, coverage = score(X, y, *test)
    found = {
        name: score(*sales, *test)
        for name, *sales in spoil(X, y, np.random.default_rng(0))
    }
    errors[market] = {name: one[0] / error for name, one in found.items()}
    coverages[market] = {name: one[1] - coverage for name, one in found.items()}
print("RMSLE over that from the clean sales:")
show(pd.DataFrame(errors).T)
print("Change in the coverage of 90% ranges, in points:")
show(pd.DataFrame(coverages).T, 1)
