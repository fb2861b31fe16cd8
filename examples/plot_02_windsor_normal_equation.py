"""
Windsor: the normal equation
============================

Least squares on 546 sales, checked against statsmodels.
"""

from timeit import timeit

import matplotlib.pyplot as plt
import pandas as pd
import statsmodels.api as sm
from sklearn.metrics import root_mean_squared_error
from sklearn.model_selection import train_test_split

from skhousing import NormalEquationRegressor
from skhousing.datasets import load_windsor, make_house_sales
from skhousing.inspection import check_assumptions
from skhousing.metrics import adjusted_r2_score, normalized_root_mean_squared_error
from skhousing.plotting import ResidualDisplay

X, y = load_windsor(return_X_y=True)

# %%
# The study's 80/20 split has no seed, so its figures cannot be matched exactly. They
# lie within the spread of such splits. Its NRMSE divides by the range of all 546
# prices, and ours by that of the test prices.
scores = []
for seed in range(100):
    X_train, X_test, y_train, y_test = train_test_split(
        X, y, test_size=0.2, random_state=seed
    )
    predicted = NormalEquationRegressor().fit(X_train, y_train).predict(X_test)
    rmse = root_mean_squared_error(y_test, predicted)
    scores.append(
        [
            rmse,
            rmse / (y.max() - y.min()),
            normalized_root_mean_squared_error(y_test, predicted),
        ]
    )
table = pd.DataFrame(
    scores, columns=["RMSE", "the study's NRMSE", "our NRMSE"]
).quantile([0.1, 0.5, 0.9])
table.loc["study"] = [16_402, 0.0994, None]
print(table.round(4))

# %%
# All the sales, beside statsmodels
# ---------------------------------
model = NormalEquationRegressor().fit(X, y)
peer = sm.OLS(y, sm.add_constant(X)).fit()
predicted = model.predict(X)
ours = [
    model.intercept_,
    *model.coef_,
    model.score(X, y),
    adjusted_r2_score(y, predicted, X.shape[1]),
]
theirs = [*peer.params, peer.rsquared, peer.rsquared_adj]
rows = ["intercept", *X, "R²", "adjusted R²"]
print(pd.DataFrame({"ours": ours, "statsmodels": theirs}, rows).round(4))
print(f"RMSE {root_mean_squared_error(y, predicted):,.2f}")

# %%
# On 546 rows either takes about a millisecond. The cost shows on more.
many, prices = make_house_sales(300_000, random_state=0)
many = many.select_dtypes("number").astype(float)
ours = timeit(lambda: NormalEquationRegressor().fit(many, prices), number=3)
theirs = timeit(lambda: sm.OLS(prices, sm.add_constant(many)).fit(), number=3)
print(f"On 300,000 rows, statsmodels takes {theirs / ours:.0f} times as long.")

# %%
# The errors grow with the price, which is heteroscedasticity.
print(check_assumptions(model, X, y).loc["constant_variance", "reading"])
ResidualDisplay.from_estimator(model, X, y, currency="$")
plt.show()
