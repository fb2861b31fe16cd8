"""
Boston: a neural network
========================

Two layers of 128 and 64 units beside least squares and a tree, explained by SHAP.
scikit-learn's network does as well as the study's, so Keras is not needed. Column
``B`` is loaded only to match the study; see :func:`~skhousing.datasets.load_boston`.
"""

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import shap
from sklearn.metrics import mean_absolute_error, mean_squared_error
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPRegressor
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeRegressor

from skhousing import NormalEquationRegressor
from skhousing.datasets import load_boston
from skhousing.plotting import OverviewDisplay

X, y = load_boston(include_b=True, return_X_y=True)
_ = OverviewDisplay.from_data(X, y, kind="box")

# %%
_ = OverviewDisplay.from_data(X, y, kind="scatter")

# %%
# Training, an epoch at a time
# ----------------------------
# The validation curve is of the test rows. It is only watched: nothing is chosen by it.
X_train, X_test, y_train, y_test = train_test_split(
    X, y, test_size=0.3, random_state=123
)
scaler = StandardScaler().fit(X_train)
X_train, X_test = scaler.transform(X_train), scaler.transform(X_test)

network = MLPRegressor(
    hidden_layer_sizes=(128, 64), batch_size=32, random_state=np.random.RandomState(0)
)
curves = []
for _ in range(100):
    network.partial_fit(X_train, y_train)
    curves.append(
        [
            mean_squared_error(y_train, network.predict(X_train)),
            mean_squared_error(y_test, network.predict(X_test)),
        ]
    )
print(sum(part.size for part in network.coefs_ + network.intercepts_), "parameters")
curves = pd.DataFrame(curves, range(1, 101), ["Training", "Validation"])
_ = curves.plot(
    logy=True, style=["-", "--"], xlabel="Epoch", ylabel="Mean squared error"
)

# %%
# The tree's errors depend on its seed, which the study does not give.
models = {
    "Network": network,
    "Tree": DecisionTreeRegressor(random_state=0).fit(X_train, y_train),
    "Least squares": NormalEquationRegressor().fit(X_train, y_train),
}
table = {
    "MSE": [mean_squared_error(y_test, m.predict(X_test)) for m in models.values()],
    "study's MSE": [17.43, 17.83, 28.41],
    "MAE": [mean_absolute_error(y_test, m.predict(X_test)) for m in models.values()],
    "study's MAE": [2.67, 2.76, 3.69],
}
print(pd.DataFrame(table, index=models).round(2))

# %%
# What the network uses
# ---------------------
# The study ranks LSTAT and RM first. Here they share the first four places with DIS
# and RAD, in an order that changes with the network's seed.
background = shap.maskers.Independent(X_train, len(X_train))
explainer = shap.PermutationExplainer(
    network.predict, background, feature_names=list(X), seed=0
)
plt.figure(layout="constrained")
shap.plots.beeswarm(explainer(X_test, max_evals=54, silent=True), show=False)
plt.show()
