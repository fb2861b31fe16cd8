"""Look inside the wrappers around a model."""

from collections.abc import Mapping
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from skhousing._utils.frames import TableLike, as_table, check_table, is_frame
from skhousing._utils.roles import Roles, complete_homes, find_roles, model_roles
from skhousing.compose import LogTargetRegressor
from skhousing.gam import GAMRegressor
from skhousing.market import MarketIndexRegressor
from skhousing.valuation import HousePriceRegressor, PriceIntervalRegressor


def point_model(model: Any) -> Any:
    """Return what makes the predictions of a search or of a model with ranges."""
    while True:
        if isinstance(model, PriceIntervalRegressor):
            model = model.regressor_
        elif hasattr(model, "best_estimator_"):
            model = model.best_estimator_
        else:
            return model


def find_part(model: Any, kind: type) -> Any:
    """Return the fitted estimator of some class within a model."""
    check_is_fitted(model)
    part = point_model(model)
    while not isinstance(part, kind):
        if isinstance(part, HousePriceRegressor):
            part = part.gam_ if kind is GAMRegressor else part.market_
        elif isinstance(part, Pipeline):
            part = part[-1]
        elif (part := point_model(getattr(part, "regressor_", None))) is None:
            raise TypeError(f"This {type(model).__name__} holds no {kind.__name__}.")
    return part


def fits_logs(model: Any) -> bool:
    """Tell a model whose errors are ratios, not amounts."""
    logged = LogTargetRegressor | MarketIndexRegressor | HousePriceRegressor
    return isinstance(point_model(model), logged)


def read_homes(
    model: Any, X: TableLike, named: Mapping[str, Any] | None = None
) -> tuple[TableLike, pd.DataFrame, Roles]:
    """Return homes as the model takes them and as a table, with the columns' roles."""
    for fitted in (model, point_model(model)):
        if hasattr(fitted, "column_roles_"):
            X = complete_homes(fitted, X)
            table = check_table(fitted, X, reset=False)
            return X, table, fitted.column_roles_
    table = as_table(X)
    return X, table, find_roles(table, **{**model_roles(model), **(named or {})})


def predict_table(model: Any, table: pd.DataFrame, like: TableLike) -> np.ndarray:
    """Predict a table made from the user's, in the kind of container that they use."""
    if isinstance(like, pd.DataFrame):
        X = table.set_axis(like.columns, axis=1)
    elif is_frame(like):
        original = nw.from_native(like, eager_only=True)
        columns = {name: _plain(column) for name, column in table.items()}
        made = nw.from_dict(columns, backend=original.implementation)
        # Whole numbers are left alone, as a mix with another table may have gaps.
        casts = [
            nw.col(name).cast(dtype)
            for name, dtype in original.schema.items()
            if dtype in (nw.Categorical, nw.Enum, nw.Date, nw.String)
        ]
        X = made.with_columns(*casts).to_native()
    else:
        X = table.to_numpy()
    return np.ravel(model.predict(X)).astype(float)


def _plain(column: pd.Series) -> Any:
    if column.dtype.kind == "M":
        return column.to_numpy("datetime64[us]")
    if column.dtype.kind in "biuf":
        return column.to_numpy()
    return column.to_numpy(dtype=object, na_value=None).tolist()
