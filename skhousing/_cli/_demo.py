"""The demo's grid search, across this package's estimators and others."""

import pandas as pd
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import Pipeline

from skhousing.evaluation import standard_models
from skhousing.metrics import get_scorer

_CANDIDATES = ["normal_equation", "gam", "ridge", "lasso", "elastic_net", "xgboost"]


def search_models(X: pd.DataFrame, y: pd.Series) -> str:
    """Search on shuffled folds, and describe the result."""
    models = standard_models()
    search = GridSearchCV(
        Pipeline([("model", models["ridge"])]),
        {"model": [models[name] for name in _CANDIDATES]},
        scoring=get_scorer("root_mean_squared_log_ratio"),
        cv=KFold(5, shuffle=True, random_state=0),
        refit=False,
        n_jobs=-1,
    ).fit(X, y)
    errors = pd.Series(
        -search.cv_results_["mean_test_score"], _CANDIDATES
    ).sort_values()
    return (
        f"GridSearchCV on 5 shuffled folds, by rmsle:\n{errors.round(4).to_string()}\n"
        f"The winner is {errors.index[0]}."
    )
