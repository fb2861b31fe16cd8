"""
Ames: PriceRange and a GAM
==========================

PriceRange is low, middle or high, by the median price of the homes that share a
neighbourhood, zoning and quality. The study uses Kaggle's two halves of the Ames
sales. Those files cannot be shipped, so the sales are halved at random here.
"""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline

from skhousing import (
    GAMRegressor,
    LogTargetRegressor,
    NormalEquationRegressor,
    PriceRangeEncoder,
)
from skhousing.datasets import load_ames
from skhousing.evaluation import compare_models, standard_models
from skhousing.inspection import check_assumptions
from skhousing.plotting import (
    GAMCurvesDisplay,
    ModelComparisonDisplay,
    OverviewDisplay,
    ResidualDisplay,
    SalesRatioDisplay,
)

X, y = load_ames(return_X_y=True)
X_train, X_test, y_train, y_test = train_test_split(X, y, test_size=0.5, random_state=0)
cell = ["Neighborhood", "MSZoning", "OverallQual"]
encoder = PriceRangeEncoder(cell, handle_unknown="middle")
train, test = encoder.fit_transform(X_train, y_train), encoder.transform(X_test)
print("Edges of the ranges:", encoder.edges_)
print(encoder.cell_table_.nlargest(3, "n_homes").to_string())

# %%
# Homes in a cell with no training sale get the middle range. The study counts 88 in
# Kaggle's test file; with missing zoning as a level, that file has 37.
print(encoder.unseen(X_test).sum(), "homes are in unseen cells here")

# %%
# PriceRange leaks unless it is cross-fitted
# ------------------------------------------
# The study says that PriceRange holds no price information, but it is made of prices.
# Shuffle the prices, so that there is nothing to learn: the naive column still
# "explains" them.
shuffled = np.log(y_train.sample(frac=1, random_state=0).to_numpy())
leaky = PriceRangeEncoder(cell)
for name, table in {
    "fit, then transform": leaky.fit(X_train, shuffled).transform(X_train),
    "fit_transform": leaky.fit_transform(X_train, shuffled),
}.items():
    print(f"{name}: correlation {np.corrcoef(table['PriceRange'], shuffled)[0, 1]:.2f}")

# %%
# The log, and the four assumptions
# ---------------------------------
_ = OverviewDisplay.from_data(np.log(y).to_frame("log(SalePrice)"), y, currency="$")

# %%
columns = [
    "OverallQual",
    "OverallCond",
    "GrLivArea",
    "LotArea",
    "YearBuilt",
    "PriceRange",
]
line = LogTargetRegressor(NormalEquationRegressor()).fit(train[columns], y_train)
print(
    check_assumptions(line, train[columns], y_train).drop(columns="reading").to_string()
)

# %%
# Quality's effect bends, and differs by range
# --------------------------------------------
pair, names = ["OverallQual", "PriceRange"], ["low", "middle", "high"]
by_range = GAMRegressor({"PriceRange": "factor"}, interactions=[pair])
by_range.fit(train[pair], y_train / 1000)
_, ax = plt.subplots(layout="constrained")
for (code, homes), style in zip(
    train.groupby("PriceRange"), ["-", "--", ":"], strict=True
):
    seen = homes[pair].drop_duplicates().sort_values("OverallQual")
    ax.plot(seen["OverallQual"], by_range.predict(seen), style, label=names[code])
    ax.fill_between(
        seen["OverallQual"], *by_range.confidence_interval(seen).T, alpha=0.2
    )
ax.set(xlabel="OverallQual", ylabel="Price, $ thousands")
_ = ax.legend(title="PriceRange")

# %%
# A GAM of log price on the six columns. A few huge houses were sold unfinished, and
# would bend the curve of area down, so it is constrained to rise.
terms = GAMRegressor({"PriceRange": "factor"}, monotonic_cst={"GrLivArea": 1})
gam = LogTargetRegressor(terms).fit(train[columns], y_train)
_ = GAMCurvesDisplay.from_estimator(gam, label="Effect on log price")

# %%
# Both models do worst on cheap homes
# -----------------------------------
ranges = pd.Categorical.from_codes(test["PriceRange"], names)
_, axes = plt.subplots(1, 2, figsize=(11, 4.5), sharey=True, layout="constrained")
for ax, (name, model) in zip(axes, {"Linear": line, "GAM": gam}.items(), strict=True):
    ResidualDisplay.from_estimator(
        model, test[columns], y_test, by=ranges, ax=ax, currency="$"
    )
    ax.set_title(name)

# %%
_ = SalesRatioDisplay.from_estimator(gam, test[columns], y_test, currency="$")

# %%
# Ridge, Lasso and XGBoost
# ------------------------
# The study ends on these, with no figures. In a pipeline, the encoder is cross-fitted
# within each fold.
models = {
    name: make_pipeline(PriceRangeEncoder(cell), standard_models()[name])
    for name in ["ridge", "lasso", "xgboost", "gam"]
}
comparison = compare_models(models, X, y)
print(comparison[["rmsle", "mdape", "split"]].round(3))
ModelComparisonDisplay(comparison).plot()
plt.show()
