"""The least-squares estimator."""

from numbers import Real
from typing import Any, NoReturn, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, check_scalar, validate_data

from skhousing._utils.columns import stored_kind, to_numbers
from skhousing._utils.frames import TableLike, as_table, input_names, is_frame
from skhousing._utils.validation import (
    check_fraction,
    check_option,
    check_target,
    check_weights,
    describe_rows,
    refuse_other_rows,
)
from skhousing.base import Contributions, Partitions
from skhousing.linear_model._inference import (
    Regression,
    choose_cov_type,
    label_clusters,
)
from skhousing.linear_model._solve import Solution
from skhousing.linear_model._summary import Summary, share_threads, summarize


class NormalEquationRegressor(MultiOutputMixin, RegressorMixin, BaseEstimator):
    """Least squares by the normal equation, at any scale or rank.

    The Gram matrix is summed in blocks, scaled, and factored by Cholesky. Where that
    would lose digits, the answer is refined on the residuals or the rows are factored
    by QR. Dependent columns get the minimum-norm answer. X is not copied.

    Parameters
    ----------
    fit_intercept : bool, default=True
        Whether to fit an intercept. It is never penalised.
    alpha : float, default=0.0
        Ridge penalty, as in :class:`~sklearn.linear_model.Ridge`.

    Attributes
    ----------
    coef_ : ndarray of shape (n_features,) or (n_targets, n_features)
        The coefficients.
    intercept_ : float or ndarray of shape (n_targets,)
        The intercept.
    rank_ : int
        The rank of X, centred if there is an intercept.
    condition_number_ : float
        The largest singular value over the smallest of the ``rank_`` that count,
        with each column of that X scaled to unit length.
    n_features_in_ : int
        Number of columns seen during ``fit``.
    feature_names_in_ : ndarray of shape (`n_features_in_`,)
        Their names, when X is a frame with text column names.

    See Also
    --------
    sklearn.linear_model.LinearRegression : Least squares by SVD, on a copy of X.
    skhousing.inspection.summarize : Its standard errors.
    GAMRegressor : Curves in place of lines, on a table with text and gaps.

    References
    ----------
    Björck, Å. (1996). Numerical Methods for Least Squares Problems, chapter 2. SIAM.

    Examples
    --------
    >>> from skhousing import NormalEquationRegressor
    >>> X = [[1e5, 0], [2e6, 1], [5e6, 0], [3e6, 1]]
    >>> model = NormalEquationRegressor().fit(X, [1e3, 5e4, 5e4, 6e4])
    >>> [round(coef, 2) for coef in model.coef_.tolist()]
    [0.01, 30000.0]
    """

    def __init__(self, fit_intercept: bool = True, alpha: float = 0.0) -> None:
        self.fit_intercept = fit_intercept
        self.alpha = alpha

    def fit(
        self, X: TableLike, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Fit the model.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            Numbers, with no gaps.
        y : array-like of shape (n_samples,) or (n_samples, n_targets)
            The targets.
        sample_weight : array-like of shape (n_samples,), default=None
            A weight of 2 counts a row twice.

        Returns
        -------
        self : object
            The fitted estimator.
        """
        X, y, weights = self._check_rows(X, y, sample_weight, reset=True)
        return self._set_solution(self._solve(X, y, weights))

    def _solve(self, X: Any, y: np.ndarray, weights: np.ndarray | None) -> Solution:
        with share_threads(X) as n_threads:
            solution = Solution(self._summarize(X, y, weights, n_threads), self.alpha)
        solution.refine(X, y, weights, self.fit_intercept)
        return solution

    def partial_fit(
        self, X: TableLike, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Add rows, and solve for all the rows seen so far.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            Numbers, with no gaps.
        y : array-like of shape (n_samples,) or (n_samples, n_targets)
            The targets.
        sample_weight : array-like of shape (n_samples,), default=None
            A weight of 2 counts a row twice.

        Returns
        -------
        self : object
            The fitted estimator.
        """
        first = not hasattr(self, "coef_")
        summary = self._summarize(*self._check_rows(X, y, sample_weight, reset=first))
        if not first and len(summary.means) != len(self._summary.means):
            raise ValueError("y must have as many targets as in the earlier batches.")
        return self._fit_summary(summary if first else self._summary + summary)

    def fit_partitions(self, partitions: Partitions) -> Self:
        """Fit on rows that are held in pieces, in one pass over them.

        Parameters
        ----------
        partitions : Partitions
            The rows. See :func:`skhousing.distributed.fit_partitions`.

        Returns
        -------
        self : object
            The fitted estimator.
        """
        X, y, _ = partitions.head
        self._check_rows(X, y, None, reset=True)
        return self._fit_summary(partitions.sum(self._summarize_partition))

    def _summarize_partition(self, X: TableLike, y: Any, sample_weight: Any) -> Summary:
        return self._summarize(*self._check_rows(X, y, sample_weight, reset=False))

    def _check_rows(
        self, X: TableLike, y: Any, sample_weight: ArrayLike | None, reset: bool
    ) -> tuple[Any, np.ndarray, np.ndarray | None]:
        check_option(self.fit_intercept, "fit_intercept", [True, False])
        check_scalar(self.alpha, "alpha", Real, min_val=0)
        X = self._check_X(X, reset)
        single = y is None or np.asarray(y).ndim < 2
        targets = [y] if single else np.asarray(y).T
        y = np.column_stack([check_target(target, X.shape[0]) for target in targets])
        if reset:
            self._single_target = single
        if sample_weight is None:
            return X, y, None
        return X, y, check_weights(sample_weight, len(y))

    def _check_X(self, X: TableLike, reset: bool) -> Any:
        if is_frame(X):
            table = as_table(X)
            validate_data(self, X, reset=reset, skip_check_array=True)
            if others := [c for c in table if stored_kind(table[c]) != "number"]:
                raise ValueError(
                    f"Columns {others} do not hold numbers. Encode them, or drop "
                    "categories with CategoricalDropper."
                )
            if (table.dtypes == np.float64).all():
                return table.to_numpy()
            return np.array([to_numbers(column) for _, column in table.items()]).T
        # Gaps show in the results, so looking for them first would waste a pass.
        return validate_data(
            self, X, reset=reset, accept_sparse="csr", ensure_all_finite=False
        )

    def _summarize(
        self, X: Any, y: np.ndarray, weights: np.ndarray | None, n_threads: int = 1
    ) -> Summary:
        try:
            return summarize(X, y, weights, bool(self.fit_intercept), n_threads)
        except FloatingPointError:
            self._refuse_gaps(X)

    def _refuse_gaps(self, X: Any) -> NoReturn:
        for position, name in enumerate(input_names(self)):
            column = X[:, [position]]
            gaps = ~np.isfinite(column.toarray() if sparse.issparse(X) else column)
            if gaps.any():
                raise ValueError(
                    f"Column {name!r} contains NaN or infinity in "
                    f"{describe_rows(gaps)}. Fill the gaps with SimpleImputer, or use "
                    "GAMRegressor, which takes them."
                ) from None
        raise ValueError("The values are too large to square. Rescale them.") from None

    def _fit_summary(self, summary: Summary) -> Self:
        return self._set_solution(Solution(summary, self.alpha))

    def _set_solution(self, solution: Solution) -> Self:
        self._summary = solution.summary
        self.coef_, self.intercept_ = solution.coef.T, solution.intercept
        if self._single_target:
            self.coef_, self.intercept_ = self.coef_[0], self.intercept_[0]
        self.rank_ = solution.rank
        self.condition_number_ = float(solution.condition)
        return self

    def predict(self, X: TableLike) -> np.ndarray:
        """Predict the targets.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            Numbers, with no gaps.

        Returns
        -------
        y : ndarray of shape (n_samples,) or (n_samples, n_targets)
            The predictions.
        """
        check_is_fitted(self, "coef_")
        X = self._check_X(X, reset=False)
        with np.errstate(invalid="ignore"):
            predicted = X @ self.coef_.T + self.intercept_
        if not np.isfinite(predicted).all():
            self._refuse_gaps(X)
        return predicted

    def predict_contributions(self, X: TableLike, **kwargs: Any) -> Contributions:
        """Split the predictions of a single target by column.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            Numbers, with no gaps.
        **kwargs : dict
            Ignored.

        Returns
        -------
        contributions : Contributions
            Each coefficient times its column's distance from the training mean.
        """
        check_is_fitted(self, "coef_")
        X, means = self._check_X(X, reset=False), self._summary.means[:-1]
        X, coef = X.toarray() if sparse.issparse(X) else X, np.ravel(self.coef_)
        values = pd.DataFrame((X - means) * coef, columns=input_names(self))
        return Contributions(self.intercept_ + means @ coef, values)

    def tabulate_effects(
        self,
        X: TableLike,
        y: ArrayLike,
        *,
        cov_type: str = "auto",
        groups: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        confidence_level: float = 0.95,
    ) -> pd.DataFrame:
        """Give the coefficients with their standard errors.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The rows that it was fitted on.
        y : array-like of shape (n_samples,)
            Their target.
        cov_type, groups, sample_weight, confidence_level
            As for :func:`~skhousing.inspection.summarize`.

        Returns
        -------
        effects : DataFrame
            As from that function.
        """
        check_is_fitted(self, "coef_")
        check_fraction(confidence_level, "confidence_level")
        cov_type = choose_cov_type(cov_type, groups)
        if self.alpha > 0:
            raise ValueError(
                "A ridge penalty biases the coefficients, so their tests would be "
                "wrong. Fit with alpha=0."
            )
        X, y, weights = self._check_rows(X, y, sample_weight, reset=False)
        if y.shape[1] > 1 or np.size(self.intercept_) > 1:
            raise ValueError("Standard errors need one target. Fit a model for each.")
        if len(y) != self._summary.n_samples:
            refuse_other_rows()
        used = np.ones(len(y), dtype=bool) if weights is None else weights > 0
        clusters = None if groups is None else label_clusters(groups, used)
        if weights is not None and not used.all():
            X, y, weights = X[used], y[used], weights[used]
        regression = Regression(
            self._solve(X, y, weights),
            X,
            y[:, 0],
            check_weights(weights, len(y)),
            bool(self.fit_intercept),
        )
        if not regression.agrees_with(np.ravel(X @ self.coef_.T + self.intercept_)):
            refuse_other_rows()
        table = regression.tabulate(cov_type, clusters, confidence_level)
        table.index = pd.Index(["intercept", *input_names(self)])
        table = table.iloc[0 if self.fit_intercept else 1 :]
        table.attrs = regression.goodness_of_fit() | {"cov_type": cov_type}
        return table

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags
