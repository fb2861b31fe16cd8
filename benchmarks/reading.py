"""read_sales beside pandas.read_csv, on a million rows."""

from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
from common import show, timed

from skhousing.datasets import make_house_sales
from skhousing.io import read_sales

X, y = make_house_sales(1_000_000, 0)
plain = X.round({"latitude": 6, "longitude": 6}).assign(price=y.round(-2))
register = plain.assign(
    sale_date=plain["sale_date"].dt.strftime("%d/%m/%Y"),
    address=plain["property_id"].astype(str) + " Sample Road, Dún Sampla",
    price=plain["price"].map("€{:,.2f}".format),
)
rows = {}
with TemporaryDirectory() as folder:
    path = Path(folder, "sales.csv")
    for name, table, encoding in [
        ("plain", plain, "utf-8"),
        ("every digit", X.assign(price=y), "utf-8"),
        ("a register's", register, "cp1252"),
    ]:
        table.to_csv(path, index=False, encoding=encoding)
        rows[name] = {
            "read_sales": timed(read_sales, path, repeats=3)[0],
            "read_csv": timed(
                lambda e=encoding: pd.read_csv(path, encoding=e), repeats=3
            )[0],
        }
table = pd.DataFrame(rows).T
show(table.assign(ratio=table["read_sales"] / table["read_csv"]), 2)
