"""Meta-estimators that change what a regressor is fitted on."""

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import BaseEstimator, clone
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import Tags, get_tags
from sklearn.utils.validation import check_is_fitted

from skhousing._utils.frames import TableLike, count_rows, take_rows
from skhousing._utils.meta import MetaRegressor, accept_weights, fit_rows, split_rows
from skhousing._utils.validation import check_option, check_prices, check_weights
from skhousing.base import (
    Contributions,
    Partitions,
    fit_on_partitions,
    predict_contributions,
    predict_with_uncertainty,
)

__all__ = ["LogTargetRegressor"]

# No prediction goes further than this factor beyond the prices that were seen.
_REACH = 10.0
# The first partition may hold only the cheapest sales, or only the dearest.
_REACH_FROM_HEAD = 1000.0


class LogTargetRegressor(MetaRegressor):
    """Fit a regressor on log price, and predict in currency.

    Errors in prices grow with the price, so most models do better on the log. X reaches
    the regressor untouched, so a pipeline can select columns by name.

    A straight line in logs overflows for a mistyped size. So predictions stop at a
    tenth of the lowest price seen, and at ten times the highest.

    Parameters
    ----------
    regressor : estimator, default=None
        Any regressor or pipeline. None means least squares on standardised columns.
    estimate : {"median", "mean"}, default="median"
        The exponential of a predicted log is a median price, which is lower than
        the mean. "mean" multiplies it by the average ratio of price to prediction
        on held-out rows (Duan's smearing). Use it when predictions are summed.
    cv : int, cross-validation generator or iterable, default=5
        The held-out rows for ``estimate="mean"``. A number means shuffled folds.
    random_state : int, RandomState instance or None, default=0
        Shuffles those folds.

    Attributes
    ----------
    regressor_ : estimator
        The regressor, fitted on the natural log of the price.
    correction_ : float
        The factor applied to predictions: 1 for the median.
    n_features_in_ : int
        Number of columns seen during ``fit``.
    feature_names_in_ : ndarray of shape (`n_features_in_`,)
        Their names, where the regressor records them.

    See Also
    --------
    LogTargetTransformer : The transform alone.
    sklearn.compose.TransformedTargetRegressor : The same for any transform.

    References
    ----------
    Duan, N. (1983). Smearing estimate: a nonparametric retransformation method.
    Journal of the American Statistical Association, 78(383), 605-610.

    Examples
    --------
    >>> from skhousing import LogTargetRegressor
    >>> model = LogTargetRegressor().fit([[1], [2], [3]], [100, 200, 400])
    >>> model.predict([[4]]).round()
    array([800.])
    """

    fits_log_prices = True

    def __init__(
        self,
        regressor: BaseEstimator | None = None,
        estimate: str = "median",
        *,
        cv: Any = 5,
        random_state: Any = 0,
    ) -> None:
        self.regressor = regressor
        self.estimate = estimate
        self.cv = cv
        self.random_state = random_state

    def _default_regressor(self) -> BaseEstimator:
        return make_pipeline(
            accept_weights(StandardScaler()), accept_weights(LinearRegression())
        )

    def fit(
        self,
        X: TableLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        **fit_params: Any,
    ) -> Self:
        """Fit the regressor on the log of y.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features)
            Whatever the regressor takes.
        y : array-like of shape (n_samples,)
            Positive prices.
        sample_weight : array-like of shape (n_samples,), default=None
            Passed to the regressor: in a pipeline, to each step that takes it.
        **fit_params : dict
            Passed to the regressor's ``fit``. ``groups`` goes to ``cv``.

        Returns
        -------
        self : object
            The fitted estimator.
        """
        check_option(self.estimate, "estimate", ["median", "mean"])
        if self.regressor is None and sparse.issparse(X):
            raise TypeError(
                "The default regressor needs dense X. For sparse X, give one such as "
                "NormalEquationRegressor."
            )
        log_prices = np.log(check_prices(y, count_rows(X)))
        weights = check_weights(sample_weight, len(log_prices))
        given = None if sample_weight is None else weights
        params, split_params = self._route(given, fit_params)
        regressor = self._get_regressor()
        self.regressor_ = clone(regressor).fit(X, log_prices, **params)
        self._limits = _widen(log_prices[weights > 0], _REACH)
        self.correction_ = 1.0
        if self.estimate == "mean":
            total = weight = 0.0
            folds = split_rows(
                self.cv, X, log_prices, self.random_state, **split_params
            )
            for train, test in folds:
                model = fit_rows(regressor, X, log_prices, train, params)
                predicted = np.ravel(model.predict(take_rows(X, test))).clip(
                    *self._limits
                )
                total += weights[test] @ np.exp(log_prices[test] - predicted)
                weight += weights[test].sum()
            self.correction_ = float(total / weight)
        return self

    def fit_partitions(self, partitions: Partitions) -> Self:
        """Fit on rows that are held in pieces.

        Parameters
        ----------
        partitions : Partitions
            The rows. See :func:`skhousing.distributed.fit_partitions`.

        Returns
        -------
        self : object
            The fitted estimator.
        """
        if self.estimate != "median":
            raise ValueError(
                "fit_partitions holds no rows out, so it needs estimate='median'."
            )
        regressor = clone(self._get_regressor())
        in_logs = partitions.map(_take_logs)
        self.regressor_ = fit_on_partitions(regressor, in_logs)
        self._limits = _widen(in_logs.head[1], _REACH_FROM_HEAD)
        self.correction_ = 1.0
        return self

    def predict(self, X: TableLike) -> np.ndarray:
        """Predict prices.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features)
            Whatever the regressor takes.

        Returns
        -------
        prices : ndarray of shape (n_samples,)
            In the currency of the y given to :meth:`fit`.
        """
        check_is_fitted(self)
        log_prices = np.asarray(self.regressor_.predict(X), dtype=float).ravel()
        return self._to_prices(log_prices)

    def _to_prices(self, log_prices: np.ndarray) -> np.ndarray:
        return self.correction_ * np.exp(log_prices.clip(*self._limits))

    def predict_contributions(self, X: TableLike, **kwargs: Any) -> Contributions:
        """Split the predicted prices by column.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features)
            Whatever the regressor takes.
        **kwargs : dict
            Passed to :func:`skhousing.base.predict_contributions`.

        Returns
        -------
        contributions : Contributions
            In currency.
        """
        check_is_fitted(self)
        in_logs = predict_contributions(self.regressor_, X, **kwargs)
        totals = in_logs.total()
        if (beyond := totals != totals.clip(*self._limits)).any():
            # The columns keep their proportions, and shrink to fit the limit.
            base, shares = in_logs.base_value, np.ones(len(totals))
            room = totals.clip(*self._limits) - base
            np.divide(room, totals - base, out=shares, where=beyond & (totals != base))
            in_logs = Contributions(base, in_logs.values.mul(shares, axis=0))
        return (in_logs + np.log(self.correction_)).exp()

    def predict_with_uncertainty(self, X: TableLike) -> tuple[np.ndarray, pd.DataFrame]:
        """Predict prices, with the regressor's features of its uncertainty.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features)
            Whatever the regressor takes.

        Returns
        -------
        prices : ndarray of shape (n_samples,)
            As from :meth:`predict`.
        uncertainty_features : DataFrame
            See :class:`skhousing.base.SupportsUncertainty`.
        """
        check_is_fitted(self)
        log_prices, features = predict_with_uncertainty(self.regressor_, X)
        return self._to_prices(log_prices), features

    @property
    def n_features_in_(self) -> int:
        """Number of columns seen during ``fit``."""
        return self.regressor_.n_features_in_

    @property
    def feature_names_in_(self) -> np.ndarray:
        """Names of the columns seen during ``fit``."""
        return self.regressor_.feature_names_in_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        if self.regressor is not None:
            tags.input_tags.sparse = get_tags(self.regressor).input_tags.sparse
        return tags


def _widen(log_prices: np.ndarray, factor: float) -> tuple[float, float]:
    margin = np.log(factor)
    return float(log_prices.min() - margin), float(log_prices.max() + margin)


def _take_logs(X: TableLike, y: np.ndarray, sample_weight: Any) -> tuple[Any, Any, Any]:
    return X, np.log(check_prices(y, name="the target of a partition")), sample_weight
