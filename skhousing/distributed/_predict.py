"""Value homes a partition at a time."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from skhousing._utils.frames import check_new_names, find_column
from skhousing._utils.optional import import_extra
from skhousing._utils.validation import check_fraction
from skhousing.base import has_intervals, highest_level, predict_with_interval
from skhousing.distributed._graph import check_frame, share
from skhousing.distributed._markets import MarketModels
from skhousing.schema import fitted_schema
from skhousing.schema.levels import group_rows, level_names


def predict_partitions(model: Any, ddf: Any, *, confidence_level: float = 0.9) -> Any:
    """Value homes lazily. The model goes to each worker once.

    Parameters
    ----------
    model : estimator or MarketModels
        A fitted regressor, or the result of :func:`fit_markets`. A home whose market
        has no model gets NaN. So do the ranges of a market with too few sales for
        them, which a warning names.
    ddf : dask.dataframe.DataFrame
        The homes. Columns that the model was not fitted on are carried along.
    confidence_level : float, default=0.9
        The level of the ranges, for a model that has them.

    Returns
    -------
    values : dask.dataframe.DataFrame
        The homes' columns and ``value``, with ``low`` and ``high`` where the model
        has ranges. Nothing is computed until it is asked for, as by ``to_parquet``.

    Examples
    --------
    >>> import dask.dataframe as dd
    >>> from skhousing import NormalEquationRegressor
    >>> from skhousing.distributed import fit_partitions, predict_partitions
    >>> ddf = dd.from_dict({"area": [50, 80, 90], "price": [110, 170, 190]}, 2)
    >>> model = fit_partitions(NormalEquationRegressor(), ddf, "price")
    >>> predict_partitions(model, ddf).compute()["value"].round().tolist()
    [110.0, 170.0, 190.0]
    """
    check_fraction(confidence_level, "confidence_level")
    names, members = check_frame(ddf), [model]
    if isinstance(model, MarketModels):
        find_column(model.by, names, "by")
        members = list(model.models.values())
    for member in members:
        check_is_fitted(member)
        _features(member, names)
    ranged = any(map(has_intervals, members))
    added = ["value", "low", "high"] if ranged else ["value"]
    check_new_names(added, names)
    if isinstance(model, MarketModels):
        _warn_of_thin_markets(model, confidence_level)
    empty = import_extra("dask.dataframe.utils", "dask").make_meta(ddf)
    meta = empty.assign(**dict.fromkeys(added, np.float64(0)))
    return ddf.map_partitions(
        _value_partition, share(model), added, confidence_level, meta=meta
    )


def _has_ranges(model: Any, confidence_level: float) -> bool:
    return has_intervals(model) and confidence_level <= highest_level(model)


def _warn_of_thin_markets(markets: MarketModels, confidence_level: float) -> None:
    thin = [
        market
        for market, model in markets.models.items()
        if has_intervals(model) and not _has_ranges(model, confidence_level)
    ]
    if thin:
        warnings.warn(
            f"The markets {thin} have too few sales for confidence_level="
            f"{confidence_level}, so their ranges are NaN.",
            UserWarning,
            stacklevel=3,
        )


def _features(model: Any, names: list[str]) -> list[str]:
    """Return the model's columns. Homes may lack a date and an id."""
    wanted = list(getattr(model, "feature_names_in_", names))
    schema = fitted_schema(model)
    optional = [] if schema is None else schema.optional_columns
    if absent := [name for name in wanted if name not in [*names, *optional]]:
        raise ValueError(
            f"ddf lacks the columns {absent}, which the model was fitted on."
        )
    return [name for name in wanted if name in names]


def _value_partition(
    homes: pd.DataFrame, model: Any, added: list[str], confidence_level: float
) -> pd.DataFrame:
    groups = [(model, np.arange(len(homes)))]
    if isinstance(model, MarketModels):
        markets = level_names(pd.Series(list(model.models), dtype=object))
        known = dict(zip(markets, model.models.values(), strict=True))
        groups = [
            (known.get(m), rows) for m, rows in group_rows(homes[model.by], len(homes))
        ]
    values = np.full((len(homes), len(added)), np.nan)
    for member, rows in groups:
        if member is not None and len(rows):
            X = homes[_features(member, list(homes))].iloc[rows]
            if _has_ranges(member, confidence_level) or (
                has_intervals(member) and member is model
            ):
                values[rows] = predict_with_interval(member, X, confidence_level)
            else:
                values[rows, 0] = np.ravel(member.predict(X))
    return homes.assign(**dict(zip(added, values.T, strict=True)))
