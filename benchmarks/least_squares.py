"""NormalEquationRegressor beside other least squares, on 1,000,000 by 50."""

import numpy as np
import pandas as pd
import statsmodels.api as sm
from common import peak_megabytes, show, timed
from sklearn.linear_model import LinearRegression, Ridge

from skhousing import NormalEquationRegressor

random = np.random.default_rng(0)
X = random.normal(size=(1_000_000, 50))
y = X @ random.normal(size=50) + random.normal(size=len(X))
with_constant = sm.add_constant(X)

fits = {
    "NormalEquationRegressor": lambda: NormalEquationRegressor().fit(X, y),
    "X.T @ X": lambda: X.T @ X,
    "Ridge(solver='cholesky')": lambda: Ridge(solver="cholesky").fit(X, y),
    "LinearRegression": lambda: LinearRegression().fit(X, y),
    "statsmodels OLS": lambda: sm.OLS(y, with_constant).fit(),
}
table = pd.DataFrame(
    {"seconds": {name: timed(fit, repeats=3)[0] for name, fit in fits.items()}}
)
table["times ours"] = table["seconds"] / table["seconds"].iloc[0]
table["over X.T @ X"] = table["seconds"] / table.loc["X.T @ X", "seconds"]
table["MB allocated"] = [peak_megabytes(fit) for fit in fits.values()]
print(f"X takes {X.nbytes / 1e6:.0f} MB.")
show(table, 2)
