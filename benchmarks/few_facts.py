"""Homes with only some facts, beside a model that was fitted on only those columns."""

import numpy as np
import pandas as pd
from common import CLEAN, REGISTERS, load_market, markets_parser, show, timed

from skhousing import HousePriceRegressor, PriceIntervalRegressor
from skhousing.metrics import median_sales_ratio, root_mean_squared_log_ratio

# For each market: the features that name a place, one named area, the size (or else the
# kind of home), and the column to leave blank.
COLUMNS = {
    "ames": (
        ["Neighborhood"],
        "Neighborhood",
        ["GrLivArea", "BedroomAbvGr"],
        "OverallQual",
    ),
    "king": (["zipcode"], "zipcode", ["sqft_living", "bedrooms", "bathrooms"], "grade"),
    "lucas": ([], None, ["TLA", "beds"], "TLA"),
    "california": (
        ["ocean_proximity"],
        "ocean_proximity",
        ["total_rooms", "households"],
        "median_income",
    ),
    "wexford": (
        ["districtarea", "county"],
        "districtarea",
        ["surface_area", "beds"],
        "surface_area",
    ),
    "ireland": ([], "county", ["bedrooms"], "property_type"),
    "milwaukee": ([], "Nbhd", ["FinishedSqft", "Bdrms"], "FinishedSqft"),
    "manchester": ([], "postcode", ["property_type"], "property_type"),
    "singapore": ([], "town", ["floor_area_sqm"], "floor_area_sqm"),
    "coachella": (["city", "zip_code"], "zip_code", ["sqft", "beds"], "description"),
}


def known_columns(market, schema):
    """Name the sets of columns to try. Each has the date, and only the last the id."""
    districts, area, size, blank = COLUMNS[market]
    date, place = schema.date_columns, schema.place_columns + districts
    sets = {
        "place only": date + place,
        "place and size": date + place + size,
        "area name and size": [*date, area, *size],
        "no place": date + [name for name in schema.fact_columns if name not in place],
        "one column blank": [name for name in schema.columns if name != blank],
    }
    return {name: columns for name, columns in sets.items() if None not in columns}


def time_blanks(model, homes):
    at_random = np.random.default_rng(0).uniform(size=homes.shape) < 0.2
    complete, same, varied = (
        timed(model.predict, X, repeats=2)[0]
        for X in (homes, homes.assign(latitude=np.nan), homes.mask(at_random))
    )
    print(
        f"Over the time for {len(homes):,} complete king homes, those without "
        f"coordinates take {same / complete:.0f} times as long, and those with a fifth "
        f"of their cells blank {varied / complete:.0f} times ({varied:.0f} s).\n"
    )


parser = markets_parser(__doc__)
parser.add_argument("markets", nargs="*", default=CLEAN + REGISTERS)
arguments, rows = parser.parse_args(), {}
for market in arguments.markets:
    X, y, homes, prices = load_market(arguments.folder, market)
    model = PriceIntervalRegressor().fit(X, y)
    for name, known in known_columns(market, model.schema_).items():
        blanked = homes[known].reindex(columns=X.columns)
        values, low, high = model.predict_with_interval(blanked).T
        refit = HousePriceRegressor().fit(X[known], y).predict(homes[known])
        error, level = (
            np.array([metric(prices, values), metric(prices, refit)])
            for metric in (root_mean_squared_log_ratio, median_sales_ratio)
        )
        rows[market, name] = {
            "RMSLE": error[0],
            "over refit's": error[0] / error[1],
            "median ratio": level[0],
            "median ratio over refit's": level[0] / level[1],
            "90% range covers": np.mean((low <= prices) & (prices <= high)),
        }
    if market == "king":
        time_blanks(model, homes[:1000])
show(pd.DataFrame(rows).T)
