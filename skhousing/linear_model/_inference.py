"""Standard errors of least squares: classical, robust and clustered."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse, stats

from skhousing._utils.validation import check_option, describe_rows
from skhousing.linear_model._solve import Solution
from skhousing.linear_model._summary import blocks
from skhousing.schema import levels

# A row with a leverage this near to 1, such as a level's only sale, is fitted exactly.
_EXACT_LEVERAGE = 1e-8
# Under this share of the classical variance, a robust one is zero but for rounding.
_NO_VARIANCE = 1e-16
# Residuals that can show less than this share of a coefficient's variance would give it
# under half of its true error. That is so of a cluster's own dummy.
_MIN_VISIBLE = 0.25
_EXACT_FIT = 1e-12  # residuals under this share of y are only rounding
# Two fits are one if no coefficient can differ by more than this share of its error.
_SAME_FIT, _ROUNDING = 0.01, 1e-7


def choose_cov_type(cov_type: str, groups: Any) -> str:
    """Resolve "auto", and check that there are groups exactly if they are needed."""
    check_option(cov_type, "cov_type", ["auto", "nonrobust", "HC1", "HC3", "cluster"])
    if cov_type == "auto":
        return "HC3" if groups is None else "cluster"
    if cov_type == "cluster" and groups is None:
        raise ValueError("cov_type='cluster' needs groups, such as each sale's street.")
    if cov_type != "cluster" and groups is not None:
        raise ValueError(f"cov_type={cov_type!r} takes no groups. Use 'cluster'.")
    return cov_type


def label_clusters(groups: Any, used: np.ndarray) -> np.ndarray:
    """Label the groups of the rows that are used, from 0."""
    if np.shape(groups) != used.shape:
        raise ValueError(
            f"groups has shape {np.shape(groups)}, expected {used.shape}: a group for "
            "each row."
        )
    names = levels.level_names(pd.Series(np.asarray(groups, dtype=object)))
    if (blank := used & (names == levels.MISSING)).any():
        raise ValueError(
            f"groups is blank in {describe_rows(blank)}. Give each row a group."
        )
    clusters, distinct = pd.factorize(names[used])
    if len(distinct) < 2:
        raise ValueError("Clustered errors need two groups or more; there is one.")
    return clusters


@dataclass
class Regression:
    """A least-squares solution with its rows, whose weights are all positive."""

    solution: Solution
    X: Any
    y: np.ndarray
    weights: np.ndarray
    has_intercept: bool

    def __post_init__(self) -> None:
        means, root = self.solution.summary.means, self.solution.inverse_root
        self.means, self.coef = means[:-1], self.solution.coef[:, 0]
        self.rank = self.solution.rank + self.has_intercept
        self.freedom = len(self.y) - self.rank
        if self.freedom < 1:
            raise ValueError(
                f"{len(self.y)} rows leave nothing to measure the errors of "
                f"{self.rank} coefficients by. Use more rows, or fewer columns."
            )
        # With the orthonormal basis U, the intercept and coefficients are this @ U'y.
        constant = self.has_intercept / np.sqrt(self.weights.sum())
        self.from_basis = np.block(
            [[constant, -self.means @ root], [np.zeros((len(root), 1)), root]]
        )
        self.unit_variances = (self.from_basis**2).sum(axis=1)  # for noise of size 1
        self.size = np.linalg.norm(np.sqrt(self.weights) * self.y)
        fitted = [self._centred(rows) @ self.coef for rows in blocks(self.X)]
        self.residuals = np.sqrt(self.weights) * (
            self.y - means[-1] - np.concatenate(fitted)
        )
        self.noise = self.residuals @ self.residuals / self.freedom

    def agrees_with(self, predictions: np.ndarray) -> bool:
        """Return whether a model's predictions for the rows are this fit's."""
        roots = np.sqrt(self.weights)
        gap = np.linalg.norm(roots * (self.y - predictions) - self.residuals)
        return bool(gap <= _SAME_FIT * np.sqrt(self.noise) + _ROUNDING * self.size)

    def _centred(self, rows: Any) -> np.ndarray:
        block = self.X[rows]
        return (block.toarray() if sparse.issparse(block) else block) - self.means

    def _basis(self, rows: Any) -> np.ndarray:
        """Return some rows of an orthonormal basis of the weighted columns."""
        slopes = self._centred(rows) @ self.from_basis[1:, 1:]
        basis = np.insert(slopes, 0, self.from_basis[0, 0], axis=1)
        return np.sqrt(self.weights[rows, None]) * basis

    def variances(self, cov_type: str, clusters: np.ndarray | None) -> np.ndarray:
        """Return the variance of the intercept, and of each coefficient."""
        if cov_type == "nonrobust":
            return self.noise * self.unit_variances
        n_samples = len(self.y)
        scores: Iterator[np.ndarray]
        if clusters is None:
            scores = (self._scores(rows, cov_type) for rows in blocks(self.X))
            correction = n_samples / self.freedom if cov_type == "HC1" else 1
        else:
            scores, n_clusters = self._cluster_scores(clusters), clusters.max() + 1
            correction = n_clusters / (n_clusters - 1) * (n_samples - 1) / self.freedom
        squares = sum(((one @ self.from_basis.T) ** 2).sum(axis=0) for one in scores)
        return correction * np.asarray(squares)

    def _scores(self, rows: Any, cov_type: str) -> np.ndarray:
        basis, residuals = self._basis(rows), self.residuals[rows]
        if cov_type == "HC3":
            free = 1 - (basis**2).sum(axis=1)
            # An exact fit's residual says nothing, so the usual noise stands in for it.
            usual = np.full(len(free), np.sqrt(self.noise))
            residuals = np.divide(residuals, free, usual, where=free > _EXACT_LEVERAGE)
        return residuals[:, None] * basis

    def _cluster_scores(self, clusters: np.ndarray) -> Iterator[np.ndarray]:
        """Yield the sums of the scores in each cluster, some clusters at a time."""
        order = np.argsort(clusters, kind="stable")
        unfinished, last = np.zeros((1, self.from_basis.shape[1])), -1
        for block in blocks(self.X):
            rows = order[block]
            labels = np.append(last, clusters[rows])
            scores = np.vstack([unfinished, self._scores(rows, "cluster")])
            sums = np.add.reduceat(scores, np.unique(labels, return_index=True)[1])
            yield sums[:-1]
            unfinished, last = sums[-1:], labels[-1]
        yield unfinished

    def _hidden_variances(self, clusters: np.ndarray | None) -> np.ndarray:
        """Return what each row's or cluster's pull on the fit hides of the variances.

        It is the bias of HC1 or clustered variances, for independent noise of size 1.
        """
        hidden = np.zeros(len(self.from_basis))
        if clusters is None:
            for basis in map(self._basis, blocks(self.X)):
                hidden += (basis**2).sum(axis=1) @ (basis @ self.from_basis.T) ** 2
            return hidden
        order = np.argsort(clusters, kind="stable")
        pulls, last = np.zeros(self.from_basis.T.shape), 0
        for block in blocks(self.X):
            basis, labels = self._basis(order[block]), clusters[order[block]]
            influence = basis @ self.from_basis.T
            starts = np.unique(labels, return_index=True)[1]
            for start, stop in pairwise([*starts, len(labels)]):
                if labels[start] != last:
                    hidden += (pulls**2).sum(axis=0)
                    pulls[:], last = 0, labels[start]
                pulls += basis[start:stop].T @ influence[start:stop]
        return hidden + (pulls**2).sum(axis=0)

    def tabulate(
        self, cov_type: str, clusters: np.ndarray | None, confidence_level: float
    ) -> pd.DataFrame:
        """Return the intercept's row, and then each coefficient's."""
        variances = self.variances(cov_type, clusters)
        is_measured = variances >= _NO_VARIANCE * self.variances("nonrobust", None)
        if cov_type in ("HC1", "cluster"):
            allowed = (1 - _MIN_VISIBLE) * self.unit_variances
            is_measured &= self._hidden_variances(clusters) < allowed
        identified = self.solution.find_identified() & is_measured
        coef = pd.Series(np.append(self.solution.intercept, self.coef))
        errors = pd.Series(np.sqrt(variances)).where(identified)
        student = stats.t(self.freedom if clusters is None else clusters.max())
        margins = student.ppf((1 + confidence_level) / 2) * errors
        is_exact = np.linalg.norm(self.residuals) <= _EXACT_FIT * self.size
        t = coef / (np.nan if is_exact else errors)
        return pd.DataFrame(
            {
                "coef": coef,
                "std_error": errors,
                "t": t,
                "p_value": 2 * student.sf(t.abs()),
                "low": coef - margins,
                "high": coef + margins,
                "identified": identified,
            }
        )

    def goodness_of_fit(self) -> dict[str, float]:
        """Return R², adjusted R², AIC and the number of rows."""
        n_samples, weights = len(self.y), self.weights
        is_centred = self.has_intercept or self._spans_a_constant()
        total = weights @ (self.y - is_centred * np.average(self.y, 0, weights)) ** 2
        squares = self.noise * self.freedom
        # An exact fit has an infinite likelihood, and a constant y has no R².
        with np.errstate(divide="ignore", invalid="ignore"):
            unexplained = squares / total
            misfit = n_samples * (np.log(2 * np.pi * squares / n_samples) + 1)
        adjustment = (n_samples - is_centred) / self.freedom
        return {
            "r2": float(1 - unexplained),
            "adjusted_r2": float(1 - adjustment * unexplained),
            "aic": float(misfit - np.log(weights).sum() + 2 * self.rank),
            "n_samples": n_samples,
        }

    def _spans_a_constant(self) -> bool:
        """Return whether the columns hold an intercept, as a set of dummies does."""
        projection = (self.weights @ self.X) @ self.from_basis[1:, 1:]
        return bool(np.isclose(projection @ projection, self.weights.sum(), 1e-10, 0))
