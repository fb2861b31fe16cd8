"""Ranges beside MAPIE's, comparables beside the nearest sales, and their cost."""

import numpy as np
import pandas as pd
from common import CLEAN, REGISTERS, load_market, markets_parser, show, timed
from mapie.regression import SplitConformalRegressor
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.model_selection import train_test_split
from sklearn.neighbors import BallTree

from skhousing import HousePriceRegressor, PriceIntervalRegressor
from skhousing.inspection import explain_prices, find_comparables
from skhousing.metrics import median_absolute_percentage_error as mdape


class OnLogs(RegressorMixin, BaseEstimator):
    """Our model on log price, where MAPIE's equal widths suit it best."""

    def fit(self, X, y):
        """Fit on log prices."""
        self.model_ = HousePriceRegressor().fit(X, np.exp(y))
        self.n_features_in_ = X.shape[1]
        return self

    def predict(self, X):
        """Predict log prices."""
        return np.log(self.model_.predict(X))


def mapie_ranges(X, y, homes):
    """Calibrate on the latest fifth where there are dates, else on a random one."""
    dated = "sale_date" in X
    order = (
        X["sale_date"].argsort(kind="stable").to_numpy() if dated else np.arange(len(X))
    )
    train, held = train_test_split(
        order, test_size=0.2, shuffle=not dated, random_state=0
    )
    model = OnLogs().fit(X.iloc[train], np.log(y[train]))
    conformal = SplitConformalRegressor(model, confidence_level=0.9, prefit=True)
    conformal.conformalize(X.iloc[held], np.log(y[held]))
    return np.exp(conformal.predict_interval(homes)[1][:, :, 0])


def inside(ranges, prices):
    return (ranges[:, 0] <= prices) & (prices <= ranges[:, 1])


def interval_score(ranges, prices):
    """Return the width of 90% ranges plus 20 times any miss, on log price."""
    (low, high), logs = np.log(ranges).T, np.log(prices)
    return np.mean(high - low + 20 * np.abs(logs - logs.clip(low, high)))


def error_of_nearest_five(X, y, homes, prices):
    degrees = "latitude" in X
    columns = ["latitude", "longitude"] if degrees else ["northing", "easting"]
    if columns[0] not in X:
        return np.nan
    X, y = X[placed := X[columns].notna().all(axis=1)], y[placed]
    homes, prices = homes[placed := homes[columns].notna().all(axis=1)], prices[placed]
    sold, asked = (
        np.radians(t[columns]) if degrees else t[columns] for t in (X, homes)
    )
    tree = BallTree(sold, metric="haversine" if degrees else "euclidean")
    return mdape(prices, np.median(y[tree.query(asked, 5)[1]], axis=1))


def defend(model, homes, X, y):
    return (
        model.value(homes),
        explain_prices(model, homes),
        find_comparables(model, homes, X, y),
    )


folder = markets_parser(__doc__).parse_args().folder
ranges, comparables = {}, {}
for market in CLEAN + REGISTERS:
    X, y, homes, prices = load_market(folder, market)
    fitting, model = timed(PriceIntervalRegressor().fit, X, y)
    row = {
        f"{level:.0%}": inside(model.predict_interval(homes, level), prices).mean()
        for level in (0.5, 0.8, 0.9)
    }
    ours, theirs = model.predict_interval(homes), mapie_ranges(X, y, homes)
    fifths = pd.qcut(model.predict(homes), 5, labels=False)
    ranges[market] = row | {
        "worst fifth": pd.Series(inside(ours, prices)).groupby(fifths).mean().min(),
        "MAPIE 90%": inside(theirs, prices).mean(),
        "score over MAPIE's": interval_score(ours, prices)
        / interval_score(theirs, prices),
    }
    adjusted = (
        find_comparables(model, homes, X, y).groupby("home")["adjusted_price"].median()
    )
    comparables[market] = {
        "comparables": mdape(prices, adjusted),
        "five nearest": error_of_nearest_five(X, y, homes, prices),
    }
    if market == "king":
        defending = timed(defend, model, homes[:1000], X, y)[0]
        bare = timed(HousePriceRegressor().fit, X, y)[0]
        print(
            f"Range, reasons and comparables for 1,000 king homes take {defending:.1f} "
            f"s: {defending / fitting:.2f} of the fit with ranges, "
            f"{defending / bare:.2f} of one without.\n"
        )

table = pd.DataFrame(ranges).T
show(pd.concat([table, table.mean().to_frame("mean").T]))
table = pd.DataFrame(comparables).T
print("MdAPE of the median of five:")
show(table.assign(ratio=table["comparables"] / table["five nearest"]))
