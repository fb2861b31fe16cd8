"""
The valuation model, rebuilt from its parts
===========================================

:class:`~skhousing.HousePriceRegressor` only composes public estimators. This example
builds it by hand, gets the same values, and then swaps one part.
"""

import matplotlib.pyplot as plt
import numpy as np
from sklearn.base import clone
from sklearn.ensemble import HistGradientBoostingRegressor

from skhousing import (
    AdditiveRegressor,
    BlendRegressor,
    HedonicPriceIndex,
    HousePriceRegressor,
    HuberBoostingRegressor,
    LogTargetRegressor,
    MarketIndexRegressor,
    ThinEvidenceRegressor,
    TreeFeatureEncoder,
)
from skhousing.datasets import make_house_sales
from skhousing.metrics import root_mean_squared_log_ratio
from skhousing.plotting import ReasonsDisplay
from skhousing.schema import infer_schema

X, y = make_house_sales(3000, random_state=0)
earlier = X["sale_date"] < "2023-01-01"
sales, prices, homes, later_prices = X[earlier], y[earlier], X[~earlier], y[~earlier]

# %%
# What each column is
# -------------------
# Every part reads the table by this one answer, which the outermost part hands down.
print(infer_schema(sales))

# %%
# The parts, from the inside out
# ------------------------------
# The additive model gives each feature a curve, and adds the location. Boosted trees
# refine it. Both work on log prices, from which the index has taken the market.
# ``ThinEvidenceRegressor`` steps in only for homes with blanks, or far from any sale.
additive = AdditiveRegressor()
blend = BlendRegressor(TreeFeatureEncoder(additive), HuberBoostingRegressor())
rebuilt = MarketIndexRegressor(
    LogTargetRegressor(ThinEvidenceRegressor(blend)),
    index_estimator=HedonicPriceIndex(),
)

values = rebuilt.fit(sales, prices).predict(homes)
expected = HousePriceRegressor().fit(sales, prices).predict(homes)
print("The same values:", np.array_equal(values, expected))

# %%
# Swapping a part
# ---------------
# Any regressor that takes NaN can be the booster. These sales are made up, with noise
# of 0.1, so no model can have an RMSLE much below that.
booster = HistGradientBoostingRegressor(max_depth=4, random_state=0)
swapped = clone(rebuilt).set_params(regressor__regressor__regressor__booster=booster)
swapped.fit(sales, prices)
for name, model in [("Rebuilt", rebuilt), ("Swapped", swapped)]:
    error = root_mean_squared_log_ratio(later_prices, model.predict(homes))
    print(f"{name}: RMSLE {error:.3f}")

# %%
# Reasons, ranges and comparables know a model only through the protocols of
# ``skhousing.base``, so they work for the new one too.
ReasonsDisplay.from_estimator(swapped, homes[:1])
plt.show()
