"""
Many markets on a Dask cluster
==============================

One GAM on all the partitions, one valuation model for each market, and values from
Parquet to Parquet. The cluster here is two threads of this process; give ``Client``
a scheduler's address to use many machines.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import dask.dataframe as dd
import matplotlib.pyplot as plt
from dask.distributed import Client

from skhousing import GAMRegressor, HousePriceRegressor, LogTargetRegressor
from skhousing.datasets import make_house_sales
from skhousing.distributed import fit_markets, fit_partitions, predict_partitions
from skhousing.plotting import GAMCurvesDisplay

client = Client(
    processes=False,
    n_workers=2,
    threads_per_worker=1,
    protocol="tcp",
    host="127.0.0.1",
    dashboard_address=None,
)
folder = TemporaryDirectory()
sales_path, values_path = Path(folder.name, "sales"), Path(folder.name, "values")
sales_path.mkdir()
for seed, (town, level) in enumerate({"North": 0.8, "South": 1.0, "West": 1.5}.items()):
    X, y = make_house_sales(2000, random_state=seed)
    X.assign(town=town, price=level * y).to_parquet(sales_path / f"{town}.parquet")
sales = dd.read_parquet(sales_path)

# %%
# One model, from the sums of each partition
# ------------------------------------------
gam = fit_partitions(
    LogTargetRegressor(GAMRegressor({"property_id": "drop"})), sales, "price"
)
_ = GAMCurvesDisplay.from_estimator(
    gam, ["town", "area", "sale_date"], label="Effect on log price"
)

# %%
# One model for each market
# -------------------------
markets = fit_markets(HousePriceRegressor(n_jobs=1), sales, "price", by="town")
print("Fitted:", list(markets.models), "Failed:", markets.failures)

predict_partitions(markets, sales.drop(columns="price")).to_parquet(values_path)
print(dd.read_parquet(values_path).groupby("town")["value"].mean().compute().round(-3))

client.close()
folder.cleanup()
plt.show()
