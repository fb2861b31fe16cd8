"""
Valuing one home, from start to finish
======================================

A value, its range, the reasons for it, and the sales that support it.
"""

import matplotlib.pyplot as plt

from skhousing import HousePriceRegressor, PriceIntervalRegressor
from skhousing.datasets import load_ames
from skhousing.inspection import find_comparables
from skhousing.metrics import ratio_study
from skhousing.plotting import (
    ComparablesDisplay,
    ErrorMapDisplay,
    PriceIndexDisplay,
    ReasonsDisplay,
)

X, y = load_ames(return_X_y=True)
X = X[
    [
        *["sale_date", "latitude", "longitude", "Neighborhood", "GrLivArea", "LotArea"],
        *[
            "TotalBsmtSF",
            "OverallQual",
            "OverallCond",
            "YearBuilt",
            "FullBath",
            "GarageCars",
        ],
    ]
]
earlier = X["sale_date"] < "2010-01-01"
sales, prices = X[earlier], y[earlier]

# %%
# More space, quality or bathrooms should never lower a value.
rising = dict.fromkeys(["GrLivArea", "OverallQual", "FullBath"], 1)
model = PriceIntervalRegressor(HousePriceRegressor(monotonic_cst=rising))
model.fit(sales, prices)

# %%
# How much, and is the asking price fair?
# ---------------------------------------
home = X.loc[[4]]
print(model.value(home, asking_price=[235_000]).round(-2).T)
print(f"It sold for {y[4]:,.0f}.")

# %%
# Why?
# ----
_ = ReasonsDisplay.from_estimator(model, home, currency="$")

# %%
# Which sales support it?
# -----------------------
print(find_comparables(model, home, sales, prices).round().astype(int).to_string())
_ = ComparablesDisplay.from_estimator(model, home, sales, prices, currency="$")

# %%
# What is the market doing?
# -------------------------
_ = PriceIndexDisplay.from_estimator(model)

# %%
# How did the model do on all the later sales?
# --------------------------------------------
values = model.value(X[~earlier])
print(
    f"{y[~earlier].between(values['low'], values['high']).mean():.0%} sold within range"
)
print(
    ratio_study(y[~earlier], values["value"])[
        ["median_ratio", "cod", "prd", "prb"]
    ].round(3)
)
ErrorMapDisplay.from_estimator(model, X[~earlier], y[~earlier])
plt.show()
