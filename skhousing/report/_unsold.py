"""Value homes as if they had not sold.

A model remembers a sale in its trees and its neighbourhood, and not only in the home's
history. So a sold home is valued by a model that was fitted without it. The sales are
cut into folds that do not depend on the homes asked about, so that a home has the same
value alone as on the whole roll.
"""

import warnings

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from sklearn.base import clone

from skhousing._utils.progress import Progress
from skhousing.calibration import PriceIntervalRegressor
from skhousing.report._market import Market
from skhousing.report._prepared import PreparedSales
from skhousing.schema import RowKeys, find_own_sales

# Each fold costs a fit, and leaves out this share of the evidence about other homes.
_N_FOLDS = 5


def fit_without_own_sales(
    market: Market, own_sales: pd.DataFrame, n_homes: int, progress: Progress
) -> tuple[list[PriceIntervalRegressor], np.ndarray]:
    """Return models, and for each home the position of one that has not seen it."""
    sales, models, chosen = market.sales, [market.model], np.zeros(n_homes, dtype=int)
    if own_sales.empty:
        warnings.warn(
            "No home was found among the sales, by its id, address, coordinates or "
            "facts, so there are no own sales to ignore.",
            UserWarning,
            stacklevel=3,
        )
        return models, chosen
    folds = _fold_by_home(sales)
    surest = own_sales.drop_duplicates("home")
    groups = list(surest["home"].groupby(folds[surest["sale"]]))
    for fold, homes in progress.count("Refitting without own sales", groups):
        chosen[homes] = len(models)
        others = folds != fold
        models.append(clone(market.model).fit(sales.X[others], sales.y[others]))
    return models, chosen


def _fold_by_home(sales: PreparedSales) -> np.ndarray:
    """Give each sale a fold, in which are all the sales of its home."""
    table, n_sales = sales.schema.read(sales.X), len(sales.y)
    pairs = find_own_sales(table, table, sales.schema)
    links = sparse.coo_array(
        (np.ones(len(pairs)), (pairs["home"], pairs["sale"])), shape=(n_sales, n_sales)
    )
    homes = connected_components(links, directed=False)[1]
    # The order of a hash is as good as random, and is not the order of the file.
    order = np.argsort(RowKeys.of(table, sales.schema).rows, kind="stable")
    folds = np.empty(n_sales, dtype=int)
    folds[order] = pd.factorize(homes[order])[0] % _N_FOLDS
    return folds
