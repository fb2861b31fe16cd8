"""
Wexford: six homes and the normal equation
==========================================

O'Connor (2020) drops the categorical columns, adds beds and bathrooms, and solves
the normal equation on six asking prices.
"""

import matplotlib.pyplot as plt
import pandas as pd
from sklearn.metrics import r2_score
from sklearn.pipeline import make_pipeline

from skhousing import (
    CategoricalDropper,
    CorrelatedFeatureMerger,
    NormalEquationRegressor,
)
from skhousing.datasets import load_wexford_sample

irish = make_pipeline(
    CategoricalDropper(),
    CorrelatedFeatureMerger(groups={"bed_bath": ["beds", "bathrooms"]}),
    NormalEquationRegressor(),
).fit(*load_wexford_sample(return_X_y=True))
line = irish[-1]
print("Dropped:", irish[0].dropped_columns_)
print(f"{'intercept':13}{line.intercept_:12.2f}")
for name, coef in zip(line.feature_names_in_, line.coef_, strict=True):
    print(f"{name:13}{coef:12.2f}")

# %%
# The paper's predictions differ, because it copied its coefficients wrongly: the
# intercept's sign, 10⁴ for 10⁵, and one digit. Its R² of 0.6487 on 386 homes is a
# squared correlation. The true R² there is 0.103, and the right solution's is 0.459.
homes, prices = load_wexford_sample(subset="test", return_X_y=True)
table = pd.DataFrame(
    {
        "Asked": prices,
        "The equation": line.predict(homes).round(),
        "The paper": [298463, 341318, 323295, 316749, 340678, 334607, 311716],
    }
)
print(table)
for name in ["The equation", "The paper"]:
    print(f"{name}: R² {r2_score(prices, table[name]):.2f} on these seven")

# %%
# Five coefficients from six homes is a fragile fit. The paper's aims (value a new
# listing, spot one that is mispriced, follow prices over time) are the subject of
# :ref:`sphx_glr_gallery_plot_08_value_one_home.py`.
ax = (table.set_index(homes["surface_area"]).sort_index() / 1000).plot(
    style=["ko", "^", "s"], xlabel="Area, m²", ylabel="Price, € thousands"
)
plt.show()
