"""Fit more Parquet data than the workers have memory for, on one worker and on two."""

from pathlib import Path
from tempfile import TemporaryDirectory

import dask.dataframe as dd
import pandas as pd
from common import show, timed
from dask.distributed import Client, LocalCluster

from skhousing import GAMRegressor, LogTargetRegressor, NormalEquationRegressor
from skhousing.datasets import make_house_sales
from skhousing.distributed import fit_partitions

WORKER_BYTES = 700e6
PARTITION_ROWS = 250_000
NUMBERS = ["latitude", "longitude", "area", "bedrooms", "bathrooms", "year_built"]


def write_sales(folder):
    """Write until the numbers alone take twice the memory of two workers."""
    n_partitions = int(4 * WORKER_BYTES / (8 * (len(NUMBERS) + 1) * PARTITION_ROWS)) + 1
    n_bytes = 0
    for seed in range(n_partitions):
        X, y = make_house_sales(PARTITION_ROWS, seed)
        sales = X.drop(columns="property_id").assign(price=y)
        sales.to_parquet(Path(folder, f"{seed}.parquet"))
        n_bytes += sales.memory_usage(deep=True).sum()
    print(
        f"{n_partitions * PARTITION_ROWS:,} sales take {n_bytes / 1e9:.1f} GB in "
        f"memory; each worker may use {WORKER_BYTES / 1e9} GB."
    )


def fit_both(folder, n_workers):
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    sales = dd.read_parquet(folder)
    jobs = {
        "least squares": (NormalEquationRegressor(), sales[[*NUMBERS, "price"]]),
        "GAM": (GAMRegressor(), sales),
    }
    with (
        LocalCluster(
            n_workers=n_workers, memory_limit=WORKER_BYTES, **options
        ) as cluster,
        Client(cluster),
    ):
        return {
            name: timed(fit_partitions, LogTargetRegressor(model), ddf, "price")[0]
            for name, (model, ddf) in jobs.items()
        }


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        write_sales(folder)
        table = pd.DataFrame({f"{n} worker(s), s": fit_both(folder, n) for n in (1, 2)})
    show(table.assign(**{"speed-up": table.iloc[:, 0] / table.iloc[:, 1]}), 2)
