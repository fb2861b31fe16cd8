"""Take each home's features and place out of its price, leaving the market."""

import numpy as np
import pandas as pd

from skhousing._utils.stats import (
    huber_weights,
    weighted_quantile,
    weighted_std,
    winsorize,
)
from skhousing.gam import GAMRegressor, discount_outliers
from skhousing.linear_model import ShrunkenEffects, SparseTerm, WideColumns
from skhousing.market._local import LocalMarkets
from skhousing.schema import Gazetteer, Schema, quantities

# The curves need only be roughly right, as their errors average out within a period.
_N_SPLINES = 10
# Clipped this hard, a period's mean is nearly as robust as its median, and less noisy.
_CLIP_SD = 2.0
_SALES_PER_CELL = 20
_MAX_CELLS_ACROSS = 30
_TREND, _CELL = "(time of sale)", "(cell of the map)"


def adjust_for_quality(
    table: pd.DataFrame,
    schema: Schema,
    log_prices: np.ndarray,
    weights: np.ndarray,
    local: bool,
) -> tuple[np.ndarray, LocalMarkets]:
    """Return each sale's log price less its features, its place and its local market.

    The local markets, which are fitted along the way, come second.
    """
    table, years = table.reset_index(drop=True), schema.years(table)
    # A column such as the year of sale would take the index's place.
    schema = schema.ignore(
        [
            n
            for n in schema.features
            if quantities.follows_date(table[n], years, log_prices)
        ]
    )
    wide = WideColumns(table, schema, log_prices, weights)
    curves, residuals = _fit_curves(table, wide.narrow, log_prices, weights)
    trend = curves.pop(_TREND).to_numpy()

    gazetteer = Gazetteer(schema)
    addresses = gazetteer.fit_locate(table, weights)
    importances = {n: weighted_std(c.to_numpy(), weights) for n, c in curves.items()}
    importances |= dict.fromkeys(wide.factors, 0.0)
    markets = LocalMarkets(table, schema, gazetteer, weights, importances)
    groupings = markets.groupings(table, addresses.areas)
    clipped = winsorize(residuals, weights, _CLIP_SD)
    movements = markets.terms(groupings, years, clipped, weights) if local else {}
    wide.add_codes(table, clipped, weights)
    if not (movements or addresses.areas or wide.terms(table[:1])):
        markets.summarize(table, groupings, weights)
        return trend + clipped, markets

    places = {name: area.keys for name, area in groupings.items()}
    quality = wide.terms(table) | {
        f"{name} (level)": SparseTerm.of(keys, "place")
        for name, keys in (places | {"(street)": addresses.street}).items()
    }
    # The curves were fitted without these terms, and may be too steep or too flat.
    quality["(curves)"] = SparseTerm.of_numbers(curves.to_numpy(), "curves")
    months = np.floor(12 * (years - years.min())).astype(np.uint64) + np.uint64(1)
    terms = quality | movements | {"(month)": SparseTerm.of(months)}
    rows = np.arange(len(table))
    robust = huber_weights(residuals, weights, _CLIP_SD)
    effects = ShrunkenEffects().fit(terms, residuals, robust, rows)
    residuals = residuals - sum(effects.predict(quality, rows).values())
    residuals -= markets.keep(effects, groupings, years, weights)
    markets.summarize(table, groupings, weights)
    return trend + winsorize(residuals, weights, _CLIP_SD), markets


def _fit_curves(
    table: pd.DataFrame, schema: Schema, log_prices: np.ndarray, weights: np.ndarray
) -> tuple[pd.DataFrame, np.ndarray]:
    """Return the terms and the residuals of a GAM that discounts outliers."""
    columns = {_TREND: schema.years(table)}
    columns |= {name: table[name].array for name in schema.features}
    factors = schema.categorical_features
    if schema.coordinate_columns:
        coordinates = schema.coordinates(table)
        columns |= dict(zip(schema.coordinate_columns, coordinates.T, strict=True))
        columns[_CELL] = _grid_cells(coordinates, weights)
        factors.append(_CELL)
    X = pd.DataFrame(columns, copy=False)
    gam = GAMRegressor(categorical_features=factors, n_splines=_N_SPLINES)
    weights = discount_outliers(gam, X, log_prices, weights)
    terms = gam.fit(X, log_prices, weights).predict_terms(X)
    return terms, log_prices - gam.intercept_ - terms.sum(axis=1).to_numpy()


def _grid_cells(coordinates: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return each row's cell in a grid over the map, or -1 if it has no place."""
    known = ~np.isnan(coordinates[:, 0])
    if not known.any():
        return np.zeros(len(coordinates))
    size = int(min(_MAX_CELLS_ACROSS, np.sqrt(weights[known].sum() / _SALES_PER_CELL)))
    shares = np.linspace(0, 1, size + 1)[1:-1]
    north, east = (
        np.searchsorted(weighted_quantile(axis[known], weights[known], shares), axis)
        for axis in coordinates.T
    )
    return np.where(known, north * size + east, -1)
