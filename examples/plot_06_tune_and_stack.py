"""
Tuning and stacking
===================

The estimators go into GridSearchCV and StackingRegressor like any others.
"""

import matplotlib.pyplot as plt
from sklearn.ensemble import StackingRegressor
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline

from skhousing import GAMRegressor, LogTargetRegressor, PriceRangeEncoder, SaleDateSplit
from skhousing.datasets import load_ames
from skhousing.evaluation import standard_models
from skhousing.metrics import get_scorer
from skhousing.plotting import ModelComparisonDisplay

X, y = load_ames(return_X_y=True)
earlier = X["sale_date"] < "2009-07-01"

# %%
# Tune on later sales within the training rows, by the median error.
encoder = PriceRangeEncoder(["Neighborhood", "MSZoning", "OverallQual"])
search = GridSearchCV(
    LogTargetRegressor(make_pipeline(encoder, GAMRegressor())),
    {
        "regressor__pricerangeencoder__n_ranges": [3, 5],
        "regressor__gamregressor__n_splines": [6, 12],
    },
    scoring=get_scorer("median_absolute_percentage_error"),
    cv=SaleDateSplit(2),
).fit(X[earlier], y[earlier])
print(search.best_params_)

# %%
# A stack needs a prediction for every training row, so it cannot take a split by date.
members = [("gam", search.best_estimator_)]
members += [(name, standard_models()[name]) for name in ["lasso", "xgboost"]]
stack = StackingRegressor(
    members,
    LinearRegression(fit_intercept=False, positive=True),
    cv=KFold(3, shuffle=True, random_state=0),
).fit(X[earlier], y[earlier])

fitted = {**stack.named_estimators_, "stack": stack}
estimates = {name: model.predict(X[~earlier]) for name, model in fitted.items()}
ModelComparisonDisplay.from_predictions(
    y[~earlier], estimates, metric="mae", currency="$"
)
plt.show()
