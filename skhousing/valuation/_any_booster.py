"""Fit and explain whichever regressor serves as a blend's booster."""

from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.base import BaseEstimator

from skhousing._utils.frames import column_names
from skhousing._utils.meta import optional_weights
from skhousing._utils.optional import import_extra
from skhousing._utils.threads import count_threads, limit_blas_threads
from skhousing.base import (
    Contributions,
    SupportsContributions,
    predict_contributions,
    supports,
)
from skhousing.schema import ColumnInfo, Schema, hand_down
from skhousing.valuation._booster import HuberBoostingRegressor


def _configure(booster: BaseEstimator, directions: list[int]) -> BaseEstimator:
    """Clone a booster for a matrix of numbers, with a direction for each column."""
    number = ColumnInfo("number", "it is a feature of the trees")
    schema = Schema({f"x{position}": number for position in range(len(directions))})
    booster = hand_down(schema, booster)
    if isinstance(booster, HuberBoostingRegressor):
        booster.set_params(standardize=False)
    if not any(directions):
        return booster
    # LightGBM and CatBoost accept parameters that get_params does not list.
    params = booster.get_params(deep=False)
    name = "monotonic_cst" if "monotonic_cst" in params else "monotone_constraints"
    # XGBoost takes no list, and CatBoost no tuple.
    value = tuple(directions) if hasattr(booster, "get_booster") else directions
    try:
        return booster.set_params(**{name: value})
    except ValueError as error:
        raise ValueError(
            f"monotonic_cst cannot hold with {type(booster).__name__} as the booster. "
            "Use one that has a monotonic_cst or monotone_constraints."
        ) from error


def fit_boosters(
    booster: BaseEstimator,
    matrix: np.ndarray,
    targets: list[np.ndarray],
    weights: np.ndarray,
    directions: list[int],
) -> list[BaseEstimator]:
    """Fit a clone of a booster to each target, monotone in the given directions.

    XGBoost makes poor use of several threads on a table of sales, so ours are fitted at
    the same time, each on its share. Another library's threads cannot be shared out.
    """
    params = optional_weights(booster, weights)
    jobs = [(_configure(booster, directions), y) for y in targets]
    n_threads = count_threads(None)
    shares_threads = isinstance(booster, HuberBoostingRegressor) and not booster.n_jobs
    if not shares_threads or n_threads < len(targets):
        return [one.fit(matrix, y, **params) for one, y in jobs]
    # count_threads follows this limit.
    with limit_blas_threads(n_threads // len(targets)):
        return Parallel(len(targets), require="sharedmem")(
            delayed(one.fit)(matrix, y, **params) for one, y in jobs
        )


def explain_booster(
    booster: Any, matrix: np.ndarray, background: np.ndarray
) -> Contributions:
    """Split a booster's predictions by column: exactly, if it is ours or of trees."""
    if supports(booster, SupportsContributions):
        return predict_contributions(booster, matrix, background=background)
    if hasattr(booster, "get_booster"):
        import xgboost

        used = (0, getattr(booster, "best_iteration", -1) + 1)
        found = booster.get_booster().predict(
            xgboost.DMatrix(matrix), pred_contribs=True, iteration_range=used
        )
        base_value, values = found[:, -1], found[:, :-1]
    else:
        shap = import_extra("shap", "diagnostics")
        try:
            explainer = shap.TreeExplainer(booster)
        except ValueError:  # It is not made of trees that shap can read.
            return predict_contributions(booster, matrix, background=background)
        values = explainer.shap_values(matrix, check_additivity=False)
        base_value = np.ravel(explainer.expected_value)[0]
    return Contributions(base_value, pd.DataFrame(values, columns=column_names(matrix)))
