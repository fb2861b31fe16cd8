"""read_sales beside pandas.read_csv, and how reading with screening grows."""

from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from common import show, timed

from skhousing.datasets import make_house_sales
from skhousing.io import read_sales, screen_sales

REPEATS = 5


def make_files(n_rows):
    """Yield each file's name, table and encoding."""
    X, y = make_house_sales(n_rows, 0)
    plain = X.round({"latitude": 6, "longitude": 6}).assign(price=y.round(-2))
    register = plain.assign(
        sale_date=plain["sale_date"].dt.strftime("%d/%m/%Y"),
        address=plain["property_id"].astype(str) + " Sample Road, Dún Sampla",
        price=plain["price"].map("€{:,.2f}".format),
    )
    yield "plain", plain, "utf-8"
    yield "every digit", X.assign(price=y), "utf-8"
    yield "a register's", register, "cp1252"


def read_with_pandas(path, encoding):
    return pd.read_csv(path, encoding=encoding)


def read_and_screen(path):
    return screen_sales(read_sales(path), "price")


rows = {}
with TemporaryDirectory() as folder:
    path = Path(folder, "sales.csv")
    for name, table, encoding in make_files(100_000):
        table.to_csv(path, index=False, encoding=encoding)
        rows[name] = {"screened 100k": timed(read_and_screen, path, repeats=3)[0]}
    for name, table, encoding in make_files(1_000_000):
        table.to_csv(path, index=False, encoding=encoding)
        rows[name] |= {
            "read_sales": timed(read_sales, path, repeats=REPEATS)[0],
            "read_csv": timed(read_with_pandas, path, encoding, repeats=REPEATS)[0],
            "screened 1m": timed(read_and_screen, path, repeats=3)[0],
        }
table = pd.DataFrame(rows).T
table["ratio"] = table["read_sales"] / table["read_csv"]
table["growth"] = table["screened 1m"] / table["screened 100k"]
show(table, 2)
