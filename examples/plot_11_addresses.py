"""
Values from addresses alone
===========================

A public register may give no more than an address, a date and a price. This example
values later sales from just that, in three made-up towns whose true effects are known.
"""

import matplotlib.pyplot as plt
import numpy as np

from skhousing import AddressEncoder, HousePriceRegressor
from skhousing.datasets import make_register
from skhousing.inspection import find_comparables
from skhousing.metrics import root_mean_squared_log_ratio
from skhousing.plotting import PriceIndexDisplay

X, y, effects = make_register(4000, random_state=0, return_effects=True)
X = X[["sale_date", "address"]]
earlier = X["sale_date"] < "2023-01-01"
sales, prices, homes = X[earlier], y[earlier], X[~earlier]
print(sales.tail(3))

# %%
# The model finds the address by itself. The error that is left is mostly the homes'
# sizes and types, which this register does not give.

model = HousePriceRegressor().fit(sales, prices)
without = HousePriceRegressor().fit(sales[["sale_date"]], prices)
for name, fitted in [("With the address", model), ("Without", without)]:
    error = root_mean_squared_log_ratio(y[~earlier], fitted.predict(homes))
    print(f"{name}: RMSLE {error:.3f}")

# %%
# The spelling does not matter, and an unseen street gets the level of its town. The
# comparables are neighbours.

home = homes[:1]
address = home["address"].item()
number, street, kind, town = address.replace(",", "").split()
for spelling in [
    address,
    f"{town} {street} {kind} {number}".upper(),
    f"1 New Way, {town}",
]:
    print(f"{spelling:34}{model.predict(home.assign(address=spelling))[0]:10,.0f}")

found = find_comparables(model, home, sales, prices, n_comparables=3)
print(sales.iloc[found["sale"]].assign(adjusted=found["adjusted_price"].round().array))

# %%
# The towns have moved apart, and each has its own index. They are the broadest word of
# the address.

PriceIndexDisplay.from_estimator(model, by="address to depth 1")
plt.show()

# %%
# :class:`~skhousing.AddressEncoder` gives the same kind of effects to any other model.
# Here it learns from prices with the market taken out, and is compared with the truth.

restated = model.market_.restate(prices, sales["sale_date"], homes=sales)
encoded = AddressEncoder().fit(sales, np.log(restated)).transform(homes)
truth = (effects["location"] + effects["market"])[~earlier]

_, ax = plt.subplots(figsize=(4.5, 4.5), layout="constrained")
ax.axline((0, 0), slope=1, color="0.6")
ax.plot(
    truth - truth.mean(), encoded.filter(like="address").sum(axis=1), ".", alpha=0.4
)
ax.set(xlabel="True effect of the place, on log price", ylabel="Encoded effect")
plt.show()
