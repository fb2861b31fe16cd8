"""Vertical equity on the test rows of real markets, and what it costs in error.

python benchmarks/equity.py FOLDER
"""

import pandas as pd
from common import CLEAN, REGISTERS, load_market, markets_parser, show

from skhousing import VerticalEquityRegressor, metrics

MIN_SALES = 1000


def measure(prices, values, plain):
    errors = [metrics.root_mean_squared_log_ratio(prices, v) for v in (values, plain)]
    return {
        "prb": metrics.price_related_bias(prices, values),
        "vei": metrics.vertical_equity_indicator(prices, values),
        "rmsle +%": 100 * (errors[0] / errors[1] - 1),
    }


def main():
    folder, rows = markets_parser(__doc__).parse_args().folder, {}
    for name in CLEAN + REGISTERS:
        X, y, homes, prices = load_market(folder, name)
        if len(y) + len(prices) <= MIN_SALES:
            continue
        model = VerticalEquityRegressor().fit(X, y)
        plain = model.estimator_.predict(homes)
        rows[name, "without"] = measure(prices, plain, plain)
        rows[name, "default"] = measure(prices, model.predict(homes), plain)
        if abs(rows[name, "default"]["prb"]) > metrics.USUAL_RANGES["prb"][1]:
            model.set_params(max_error_increase=None).fit(X, y)
            rows[name, "no limit"] = measure(prices, model.predict(homes), plain)
    show(pd.DataFrame(rows).T)


if __name__ == "__main__":
    main()
