"""
Windsor: what is air conditioning worth?
========================================

A hedonic model explains a price by the home's features. This one follows Anglin and
Gençay (1996), on their 546 sales in Windsor, Ontario.
"""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

from skhousing import GAMRegressor, LogTargetRegressor, NormalEquationRegressor
from skhousing.datasets import load_windsor
from skhousing.inspection import summarize
from skhousing.plotting import GAMCurvesDisplay

X, y = load_windsor(return_X_y=True)

# %%
# The table of effects
# --------------------
# On log price, a coefficient is nearly a percentage, and ``percent`` is the exact one.
# The lot's size is in logs too, so its coefficient is an elasticity: a lot that is 1%
# larger adds about 0.3% to the price.
logged = X.assign(lotsize=np.log(X["lotsize"])).rename(columns={"lotsize": "log lot"})
linear = LogTargetRegressor(NormalEquationRegressor()).fit(logged, y)
effects = summarize(linear, logged, y)
print(effects.drop(columns="identified").round(3).to_string())

# %%
# Air conditioning goes with an 18% higher price, among homes that are otherwise alike
# in these columns. That is not what installing it would return, as such homes may be
# better in ways that the table does not record. A bedroom adds little once the lot,
# the storeys and the bathrooms are known.
shown = effects.drop(["intercept", "log lot"]).sort_values("percent")
ends = 100 * np.expm1(shown[["low", "high"]])
_, ax = plt.subplots(layout="constrained")
ax.hlines(shown.index, ends["low"], ends["high"])
ax.plot(shown["percent"], shown.index, "o")
ax.axvline(0, color="grey", linewidth=1)
ax.set(xlabel="Change in price for one more, in %, with its 95% interval")
plt.show()

# %%
# Do the errors depend on the assumptions?
# ----------------------------------------
# The default, HC3, lets the errors' sizes differ from home to home. With a column of
# streets or districts, give it as ``groups``, as neighbours' errors go together.
errors = {
    cov_type: summarize(linear, logged, y, cov_type)["std_error"]
    for cov_type in ["nonrobust", "HC1", "HC3"]
}
print(pd.DataFrame(errors).round(4))

# %%
# Are straight lines enough?
# --------------------------
# A GAM lets each effect bend. An ``edf`` near 1 is a straight line, and the p-value
# tests whether the term matters at all.
curved = LogTargetRegressor(GAMRegressor()).fit(X, y)
terms = summarize(curved, X, y)
print(terms.round(3))

# %%
# The lower AIC is the better. The GAM is a little ahead. It finds by itself the
# logarithm that the linear model was given, and that a third garage place adds nothing.
print(pd.DataFrame({"linear": effects.attrs, "GAM": terms.attrs}).T)
GAMCurvesDisplay.from_estimator(curved)
plt.show()
