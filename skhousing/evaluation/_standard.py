"""Ready-made models that take a raw table."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.compose import ColumnTransformer, TransformedTargetRegressor
from sklearn.impute import SimpleImputer
from sklearn.linear_model import ElasticNet, Lasso, Ridge
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    MinMaxScaler,
    OneHotEncoder,
    StandardScaler,
)
from sklearn.tree import DecisionTreeRegressor

from skhousing._utils.columns import stored_kind, to_floats
from skhousing._utils.frames import TableLike, check_table
from skhousing.compose import LogTargetRegressor
from skhousing.gam import GAMRegressor
from skhousing.linear_model import NormalEquationRegressor
from skhousing.schema import check_role_names, infer_schema
from skhousing.schema.levels import level_names
from skhousing.valuation import HousePriceRegressor

# The time of a GAM grows with the cube of its levels, so the rarest are pooled.
_MAX_LEVELS, _OTHER = 200, "(other)"


def standard_models(random_state: Any = 0, **roles: Any) -> dict[str, BaseEstimator]:
    """Return unfitted models that each take a raw table and prices.

    All fit log price, and ignore the id, row numbers and free text. For those that need
    numbers, gaps are filled with medians, values are held within the range seen and
    standardised, and categories are one-hot encoded with rare levels pooled. The final
    step of each pipeline is ``model``, so a penalty is tuned as
    ``regressor__model__alpha``.

    Parameters
    ----------
    random_state : int, RandomState instance or None, default=0
        Seeds the models that draw samples.
    **roles : dict
        ``date_column`` and the other column roles of
        :class:`~skhousing.HousePriceRegressor`.

    Returns
    -------
    models : dict of {str: estimator}
        ``normal_equation``, ``ridge``, ``lasso``, ``elastic_net``, ``gam``,
        ``decision_tree``, ``neural_network``, ``xgboost`` and ``house_price``.

    Examples
    --------
    >>> from skhousing.datasets import load_windsor
    >>> from skhousing.evaluation import standard_models
    >>> X, y = load_windsor(return_X_y=True)
    >>> round(standard_models()["ridge"].fit(X, y).score(X, y), 1)
    0.7
    """
    from xgboost import XGBRegressor

    check_role_names(roles)
    network = MLPRegressor(
        hidden_layer_sizes=(128, 64),
        alpha=3.0,
        early_stopping=True,
        max_iter=500,
        random_state=random_state,
    )
    regressors = {
        "normal_equation": NormalEquationRegressor(),
        "ridge": Ridge(alpha=10.0),
        "lasso": Lasso(alpha=5e-4, max_iter=10_000, precompute=True),
        "elastic_net": ElasticNet(alpha=1e-3, max_iter=10_000, precompute=True),
        "gam": GAMRegressor(),
        "decision_tree": DecisionTreeRegressor(
            min_samples_leaf=10, random_state=random_state
        ),
        "neural_network": TransformedTargetRegressor(
            network, transformer=StandardScaler()
        ),
        "xgboost": XGBRegressor(
            n_estimators=800,
            learning_rate=0.03,
            max_depth=4,
            subsample=0.7,
            colsample_bytree=0.3,
            max_bin=128,
            random_state=random_state,
        ),
    }
    models = {}
    for name, regressor in regressors.items():
        steps = [("table", _TableReader(roles))]
        if not isinstance(regressor, GAMRegressor):
            steps.append(("encode", _encoder()))
        models[name] = LogTargetRegressor(Pipeline([*steps, ("model", regressor)]))
    return models | {
        "house_price": HousePriceRegressor(random_state=random_state, **roles)
    }


def _encoder() -> ColumnTransformer:
    numbers = make_pipeline(
        FunctionTransformer(_as_numbers),
        SimpleImputer(strategy="median", keep_empty_features=True, add_indicator=True),
        MinMaxScaler(clip=True),
        StandardScaler(),
    )
    one_hot = OneHotEncoder(
        handle_unknown="infrequent_if_exist",
        min_frequency=5,
        max_categories=100,
        sparse_output=False,
    )
    return ColumnTransformer(
        [
            ("numbers", numbers, _number_columns),
            ("categories", one_hot, _category_columns),
        ]
    )


class _TableReader(TransformerMixin, BaseEstimator):
    """Give each column the dtype of its kind, and drop those that are no features."""

    def __init__(self, roles: dict[str, Any]) -> None:
        self.roles = roles

    def fit(self, X: TableLike, y: Any = None) -> Self:
        """Decide the columns' kinds and roles."""
        self.schema_ = infer_schema(check_table(self, X, reset=True), **self.roles)
        cells, self._common_levels = self.schema_.cells(X), {}
        for name in self.schema_.categorical_features:
            counts = pd.Series(level_names(cells[name])).value_counts()
            self._common_levels[name] = list(counts.index[:_MAX_LEVELS])
        return self

    def transform(self, X: TableLike) -> pd.DataFrame:
        """Read X."""
        cells, schema = check_table(self, X, reset=False), self.schema_
        table = schema.read(cells).drop(
            columns=[*schema.with_role("id"), *schema.non_features]
        )
        for name, common in self._common_levels.items():
            levels = pd.Series(level_names(table[name]))
            table[name] = levels.where(levels.isin(common), _OTHER)
        return table


def _category_columns(table: pd.DataFrame) -> list[str]:
    return [name for name in table if stored_kind(table[name]) == "category"]


def _number_columns(table: pd.DataFrame) -> list[str]:
    return [name for name in table if stored_kind(table[name]) != "category"]


def _as_numbers(table: pd.DataFrame) -> np.ndarray:
    return np.column_stack([to_floats(c, stored_kind(c)) for _, c in table.items()])
