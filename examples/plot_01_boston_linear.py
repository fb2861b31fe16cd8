"""
Boston: linear and regularised models
=====================================

Least squares on two features, then Ridge, Lasso and ElasticNet on all thirteen. The
study uses column ``B``, which is computed from a town's racial make-up. It is loaded
here only to match the study's figures: do not value homes with it.
"""

import matplotlib.pyplot as plt
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.linear_model import ElasticNet, Lasso, Ridge
from sklearn.metrics import PredictionErrorDisplay, mean_squared_error
from sklearn.model_selection import LearningCurveDisplay, ShuffleSplit, train_test_split
from sklearn.pipeline import make_pipeline

from skhousing import NormalEquationRegressor
from skhousing.datasets import load_boston
from skhousing.plotting import CorrelationDisplay, OverviewDisplay, ResidualDisplay

X, y = load_boston(include_b=True, return_X_y=True)
_ = OverviewDisplay.from_data(X, y)

# %%
# The study finds 0.70 for RM and −0.74 for LSTAT with the price, and 0.91 between
# RAD and TAX.
_ = CorrelationDisplay.from_data(X, y)

# %%
# Four models on an 80/20 split
# -----------------------------
X_train, X_test, y_train, y_test = train_test_split(
    X, y, test_size=0.2, random_state=100
)
two_columns = make_column_transformer(("passthrough", ["RM", "LSTAT"]))
models = {
    "Least squares": make_pipeline(two_columns, NormalEquationRegressor()),
    "Ridge": Ridge(alpha=2),
    "Lasso": Lasso(alpha=0.3),
    "ElasticNet": ElasticNet(alpha=0.1, l1_ratio=0.5),
}
for model in models.values():
    model.fit(X_train, y_train)
table = {
    "MSE": [mean_squared_error(y_test, m.predict(X_test)) for m in models.values()],
    "study's MSE": [32.540196, 24.419468, 25.765485, 25.435943],
    "R²": [model.score(X_test, y_test) for model in models.values()],
    "study's R²": [0.663125, 0.747196, 0.733261, 0.736673],
}
print(pd.DataFrame(table, index=models))

# %%
# Residuals, actual against predicted, and learning curves
# --------------------------------------------------------
_, axes = plt.subplots(4, 3, figsize=(12, 13), layout="constrained")
for (name, model), (left, middle, right) in zip(models.items(), axes, strict=True):
    ResidualDisplay.from_estimator(model, X_test, y_test, ax=left)
    PredictionErrorDisplay.from_estimator(
        model, X_test, y_test, kind="actual_vs_predicted", ax=middle
    )
    LearningCurveDisplay.from_estimator(
        model, X, y, cv=ShuffleSplit(10, random_state=0), score_name="R²", ax=right
    )
    middle.set_title(name)
plt.show()
