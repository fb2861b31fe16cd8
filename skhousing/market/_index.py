"""A quality-adjusted price index, from the sales of each period."""

from typing import Any

import numpy as np
import pandas as pd

from skhousing._utils.columns import column_kinds
from skhousing._utils.levels import factorize
from skhousing._utils.places import read_coordinates
from skhousing._utils.roles import Roles, role_columns
from skhousing._utils.stats import pull_in, weighted_quantile
from skhousing.gam import GAMRegressor
from skhousing.gam._robust import starting_weights
from skhousing.market._forecast import smooth_levels

_MAX_PERIODS = 240
_HORIZON = 20  # years; the index is flat beyond


class PriceIndex:
    """The log price level on a grid of times, zero at the last sale."""

    def __init__(
        self, years: np.ndarray, levels: np.ndarray, weights: np.ndarray, seasonal: bool
    ) -> None:
        """Smooth each sale's quality-adjusted log price into an index."""
        self.first, self.last = float(years.min()), float(years.max())
        span = self.last - self.first
        width = 1 / 24 if span < 2 else 1 / 12
        while True:
            ages, period = np.unique(
                np.round((years - self.last) / width), return_inverse=True
            )
            if len(ages) <= _MAX_PERIODS:
                break
            width *= 2
        self.counts = np.bincount(period, weights)
        self.times = np.bincount(period, weights * years) / self.counts
        observed = np.bincount(period, weights * levels) / self.counts

        # Each period's mean costs a degree of freedom; neighbours stand in if all do.
        n_sales = max(weights.sum(), len(weights))
        within = np.average((levels - observed[period]) ** 2, weights=weights) * n_sales
        between = np.mean(np.diff(observed) ** 2) / 2 if len(ages) > 1 else 0.0
        variance = (within + between) / (n_sales - len(ages) + 1)
        variances = variance * weights.sum() / n_sales / self.counts

        step = max(width / 2, span / 2000)
        steps = np.arange(-np.ceil(span / step), _HORIZON / step)
        self.grid = np.maximum(self.last + step * steps, self.first)
        origin = np.average(observed, weights=self.counts)
        self.levels, self.errors = smooth_levels(
            self.times - self.first,
            observed - origin,
            variances,
            self.grid - self.first,
            seasonal=seasonal and span > 1.5,
        )
        latest = self.at(self.last)
        self.levels -= latest
        self.observed = observed - origin - latest
        self.average = float(np.average(self.at(years), weights=weights))

    def at(self, years: Any) -> np.ndarray:
        """Return the log level at each time."""
        return np.interp(years, self.grid, self.levels)

    def error_at(self, years: Any) -> np.ndarray:
        """Return the standard error of the log level at each time."""
        return np.interp(years, self.grid, self.errors)


def adjust_for_quality(
    table: pd.DataFrame,
    roles: Roles,
    categorical_features: list[str],
    years: np.ndarray,
    log_prices: np.ndarray,
    weights: np.ndarray,
) -> np.ndarray:
    """Take each home's features and place out of its log price, leaving the market."""
    kinds = column_kinds(table, categorical_features)
    features = [
        name
        for name in table
        if name not in role_columns(roles)
        and not _follows_date(table[name], years, log_prices)
    ]
    columns = [years, *(table[name].array for name in features)]
    factors = [i for i, name in enumerate(features, 1) if kinds[name] == "category"]
    if roles["coordinate_columns"]:
        places = read_coordinates(
            table, roles["coordinate_columns"], roles["coordinate_units"]
        )
        columns += [*places.T, _grid_cells(places, weights)]
        factors.append(len(columns) - 1)
    X = pd.DataFrame(dict(enumerate(columns)), copy=False)

    gam = GAMRegressor(categorical_features=factors, n_splines=10)
    gam.fit(X, log_prices, starting_weights(gam, X, log_prices, weights))
    trend = gam._terms_of(pd.DataFrame({"x0": years}))["x0"]
    return trend + pull_in(log_prices - gam.predict(X), weights, 2.0)


def _follows_date(column: pd.Series, years: np.ndarray, prices: np.ndarray) -> bool:
    """Tell a column such as the year of sale, which would take the index's place."""
    sample = slice(20_000)
    dates, values = pd.factorize(years[sample])[0], factorize(column.iloc[sample])[0]
    value_of = np.empty(dates.max() + 1, dtype=int)
    value_of[dates] = values
    if (value_of[dates] != values).any():
        return False
    # Where few different sales share a date, any column would seem to.
    return len(np.unique(dates + 1j * prices[sample])) > 1.5 * len(value_of)


def _grid_cells(places: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return each row's cell, in a grid with about 20 sales in each."""
    known = ~np.isnan(places[:, 0])
    if not known.any():
        return np.zeros(len(places))
    size = int(min(30, np.sqrt(weights[known].sum() / 20)))
    shares = np.linspace(0, 1, size + 1)[1:-1]
    north, east = (
        np.searchsorted(weighted_quantile(axis[known], weights[known], shares), axis)
        for axis in places.T
    )
    return np.where(known, north * size + east, -1)
