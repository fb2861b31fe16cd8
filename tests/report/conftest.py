import pandas as pd
import pytest

from skhousing.datasets import make_register
from skhousing.report import fit_market, prepare_sales


@pytest.fixture(scope="session")
def ledger():
    """Give 300 made-up sales with ids, addresses and text. One is a gift."""
    X, y = make_register(300, random_state=0)
    parcels = pd.Series(pd.factorize(X["address"])[0]).map("{:06}".format)
    bedrooms = 1 + parcels.astype(int) % 4
    table = X.assign(
        parcel=parcels, bedrooms=bedrooms, price=(y * 1.2**bedrooms).round(-2)
    )
    table.loc[3, "price"] = 1
    table.attrs["units"] = {"price": "€"}
    return table


@pytest.fixture(scope="module")
def market(ledger, few_trees):
    return fit_market(prepare_sales(ledger))
