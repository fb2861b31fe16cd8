"""Take each home's features and place out of its price, leaving the market."""

import numpy as np
import pandas as pd

from skhousing._utils.stats import weighted_quantile, winsorize
from skhousing.gam import GAMRegressor, discount_outliers
from skhousing.schema import Schema, quantities

# The curves need only be roughly right, as their errors average out within a period.
_N_SPLINES = 10
# Clipped this hard, a period's mean is nearly as robust as its median, and less noisy.
_CLIP_SD = 2.0
_SALES_PER_CELL = 20
_MAX_CELLS_ACROSS = 30


def adjust_for_quality(
    table: pd.DataFrame, schema: Schema, log_prices: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """Return each sale's log price, less the effects of its features and place."""
    years = schema.years(table)
    # A column such as the year of sale would take the index's place.
    features = [
        name
        for name in schema.features
        if not quantities.follows_date(table[name], years, log_prices)
    ]
    columns = [years, *(table[name].array for name in features)]
    categories = schema.categorical_features
    factors = [i for i, name in enumerate(features, 1) if name in categories]
    if schema.coordinate_columns:
        coordinates = schema.coordinates(table)
        columns += [*coordinates.T, _grid_cells(coordinates, weights)]
        factors.append(len(columns) - 1)
    X = pd.DataFrame(dict(enumerate(columns)), copy=False)

    gam = GAMRegressor(categorical_features=factors, n_splines=_N_SPLINES)
    gam.fit(X, log_prices, discount_outliers(gam, X, log_prices, weights))
    trend = gam.predict_terms(X, columns=[0]).to_numpy().ravel()
    return trend + winsorize(log_prices - gam.predict(X), weights, _CLIP_SD)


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
