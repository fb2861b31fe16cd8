"""Boosted trees: XGBoost under a Huber loss, or the user's own."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, clone

from skhousing._utils.meta import weight_params
from skhousing._utils.optional import import_extra
from skhousing._utils.threads import count_threads


class HuberBooster:
    """XGBoost on a target in units of the noise, where errors past 2.5 count less."""

    def __init__(self, n_estimators: int, n_jobs: int | None, **params: Any) -> None:
        self.n_estimators, self.n_jobs, self.params = n_estimators, n_jobs, params

    def fit(
        self,
        X: np.ndarray,
        y: np.ndarray,
        weights: np.ndarray,
        directions: Sequence[int],
    ) -> "HuberBooster":
        """Fit the trees."""
        import xgboost

        target, n_threads = y.astype(np.float32), count_threads(self.n_jobs)
        weights = weights.astype(np.float32)

        def huber(predicted: np.ndarray, _: Any) -> tuple[np.ndarray, np.ndarray]:
            errors = predicted - target
            # Until the bulk is fitted, large errors are signal, not outliers.
            limit = 1.5 + 1.25 * np.abs(errors).mean()
            return weights * errors.clip(-limit, limit), weights

        params: dict[str, Any] = {
            "base_score": 0.0,
            "colsample_bynode": 0.3,
            "gamma": 2.0,
            "max_bin": 128,
            "min_child_weight": 3,
            "nthread": n_threads,
            "reg_lambda": 3.0,
            "subsample": 0.7,
        }
        if any(directions):
            params["monotone_constraints"] = tuple(directions)
        rows = xgboost.QuantileDMatrix(X, max_bin=params["max_bin"], nthread=n_threads)
        trees = xgboost.train(params | self.params, rows, self.n_estimators, obj=huber)
        # A copy leaves the caches of training behind.
        self.trees = trees.copy()
        # Zero follows OpenMP's limit in whichever process predicts.
        self.trees.set_param({"nthread": 0 if self.n_jobs is None else n_threads})
        return self

    def get_booster(self) -> Any:
        """Return the trees, as XGBoost's own estimators do."""
        return self.trees

    def predict(self, X: np.ndarray) -> np.ndarray:
        """Predict the target."""
        return self.trees.inplace_predict(X)


def fit_booster(
    booster: BaseEstimator | HuberBooster,
    X: np.ndarray,
    y: np.ndarray,
    weights: np.ndarray,
    directions: Sequence[int],
) -> Any:
    """Fit a copy of either kind of booster, under the monotone constraints."""
    booster = clone(booster, safe=False)
    if isinstance(booster, HuberBooster):
        return booster.fit(X, y, weights, directions)
    if any(directions):
        known = {"monotonic_cst", "monotone_constraints"} & booster.get_params().keys()
        if not known:
            raise ValueError(
                f"monotonic_cst cannot hold with {type(booster).__name__} as the "
                "booster. Use one that has a monotonic_cst or monotone_constraints."
            )
        booster.set_params(**{known.pop(): tuple(directions)})
    # Some boosters refuse an input that has no values at all.
    X[:, np.isnan(X).all(axis=0)] = 0
    params = {} if (weights == 1).all() else weight_params(booster, weights)
    return booster.fit(X, y, **params)


def contributions(booster: Any, X: np.ndarray) -> np.ndarray:
    """Return each input's Shapley value, and last the baseline."""
    if hasattr(booster, "get_booster"):
        import xgboost

        used = (0, getattr(booster, "best_iteration", -1) + 1)
        values = booster.get_booster().predict(
            xgboost.DMatrix(X), pred_contribs=True, iteration_range=used
        )
        return values.astype(float)
    explainer = import_extra("shap", "diagnostics").TreeExplainer(booster)
    values = explainer.shap_values(X, check_additivity=False)
    return np.column_stack([values, booster.predict(X) - values.sum(axis=1)])
