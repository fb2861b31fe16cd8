"""One model for each market."""

import warnings
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, clone
from sklearn.utils.validation import check_scalar

from skhousing._utils.frames import find_column
from skhousing._utils.optional import import_extra
from skhousing.distributed._graph import check_frame, share
from skhousing.schema.levels import encode_levels, level_names

_MARKET, _ORDER = "__market__", "__order__"


@dataclass
class MarketModels:
    """What :func:`fit_markets` fitted. :func:`predict_partitions` takes it as a model.

    Attributes
    ----------
    by : str
        The column that names each row's market.
    models : dict
        The fitted estimator of each market. A missing market is None.
    failures : dict
        Why each other market has no model.
    """

    by: str
    models: dict[Any, BaseEstimator]
    failures: dict[Any, str]


def fit_markets(
    estimator: BaseEstimator, ddf: Any, target: str, by: str, *, min_sales: int = 30
) -> MarketModels:
    """Fit a copy of an estimator for each market, in parallel.

    Each market must fit in one worker's memory. One that is too small, or whose fit
    fails, is reported and does not lose the others.

    Parameters
    ----------
    estimator : estimator
        Any regressor of prices.
    ddf : dask.dataframe.DataFrame
        The features, the prices and the market.
    target : str
        The column of prices.
    by : str
        The column that names the market. It is not a feature.
    min_sales : int, default=30
        The fewest sales that a market needs.

    Returns
    -------
    markets : MarketModels
        With ``models`` and ``failures``, each a dict by market.

    Warns
    -----
    UserWarning
        If any market has no model.

    Examples
    --------
    >>> import dask.dataframe as dd
    >>> from skhousing import GAMRegressor
    >>> from skhousing.datasets import make_house_sales
    >>> from skhousing.distributed import fit_markets
    >>> X, y = make_house_sales(400, random_state=0)
    >>> ddf = dd.from_pandas(X.assign(price=y), npartitions=2)
    >>> list(fit_markets(GAMRegressor(), ddf, "price", by="property_type").models)
    ['detached', 'flat', 'semi-detached', 'terraced']
    """
    names, dask = check_frame(ddf), import_extra("dask", "dask")
    target, by = find_column(target, names, "target"), find_column(by, names, "by")
    check_scalar(min_sales, "min_sales", Integral, min_val=1)
    found = ddf[by].drop_duplicates().compute()
    markets = dict(
        sorted(
            zip(level_names(found), found.tolist(), strict=True),
            key=lambda pair: pair[0],
        )
    )
    if not markets:
        raise ValueError("ddf has no rows.")

    levels = np.array(list(markets), dtype=object)
    numbered = ddf.map_partitions(
        _number_rows, by, levels, meta={**ddf.dtypes, _MARKET: "int32", _ORDER: "int64"}
    )
    gathered = numbered.set_index(_MARKET, divisions=list(range(len(levels) + 1)))
    node = share(estimator)
    results = dask.compute(
        *(
            dask.delayed(_fit)(node, sales, target, by, min_sales)
            for sales in gathered.to_delayed()
        )
    )
    fitted = MarketModels(by, {}, {})
    for market, result in zip(markets.values(), results, strict=True):
        outcomes: dict[Any, Any] = (
            fitted.failures if isinstance(result, str) else fitted.models
        )
        outcomes[None if pd.isna(market) else market] = result
    if fitted.failures:
        market, reason = next(iter(fitted.failures.items()))
        warnings.warn(
            f"{len(fitted.failures)} of {len(markets)} markets have no model, such as "
            f"{market!r}: {reason} See the result's failures.",
            UserWarning,
            stacklevel=2,
        )
    return fitted


def _number_rows(
    partition: pd.DataFrame, by: str, levels: np.ndarray, partition_info: Any = None
) -> pd.DataFrame:
    order = (partition_info["number"] << 32) + np.arange(len(partition), dtype=np.int64)
    return partition.assign(
        **{_MARKET: encode_levels(partition[by], levels), _ORDER: order}
    )


def _fit(
    estimator: BaseEstimator, sales: pd.DataFrame, target: str, by: str, min_sales: int
) -> BaseEstimator | str:
    if len(sales) < min_sales:
        return f"It has {len(sales)} sales, and min_sales is {min_sales}."
    # A shuffle delivers rows in any order, and boosters sample them by position.
    sales = sales.sort_values(_ORDER, ignore_index=True)
    try:
        return clone(estimator).fit(
            sales.drop(columns=[target, by, _ORDER]), sales[target]
        )
    except Exception as error:
        return f"{type(error).__name__}: {error}"
