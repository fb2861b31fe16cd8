"""A sparse linear model in which each block of columns has its own shrinkage."""

from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted, check_scalar, validate_data

from skhousing._utils.stats import unit_weight
from skhousing._utils.threads import count_threads, limit_blas_threads
from skhousing._utils.validation import check_target, check_weights
from skhousing.linear_model._conjugate_gradients import RidgeSystem
from skhousing.linear_model._row_blocks import RowBlocks

# A small design needs several simulated targets to average over, and is quick to solve.
# For a very large one, a single target gives the variances as closely as they matter.
_SIMULATED_ROWS, _SIMULATED_CELLS, _VERY_MANY_ROWS = 20_000, 1_000_000, 250_000
_MIN_SIMULATIONS, _MAX_SIMULATIONS = 2, 10
# A weak prior, worth half an effect, that a block has a hundredth of the noise's
# variance. It keeps a block that the rows say nothing about from drifting.
_PRIOR_EFFECTS, _PRIOR_VARIANCE = 0.5, 0.01
# While the variances still change, a rough solution will do.
_ROUGH_STEPS = 6
# Leaving out a fold moves the effects by far more than this share.
_HELD_OUT_TOLERANCE = 1e-2
# Folds are solved together while their vectors have this many entries, which is 64 MB.
_BATCH_CELLS = 8_000_000
# With less noise than this share of y's variance, the equations are ill-conditioned.
_MIN_NOISE = 1e-4


class RandomEffectsRegressor(RegressorMixin, BaseEstimator):
    """Ridge regression that learns a separate penalty for each block of columns.

    One penalty cannot suit ten counties, ten thousand streets and the words of a
    description. Here the effects in each block are draws from a normal curve, whose
    variance is estimated by REML. A level with few sales is thus shrunk as far as the
    other levels show that it should be, and a block of noise fades away. The time grows
    with the number of non-zero cells, not with the number of columns.

    Parameters
    ----------
    blocks : array-like of shape (n_features,), default=None
        A label for each column. None puts them all in one block.
    n_iter : int, default=8
        Number of updates of the variances.
    random_state : int, RandomState instance or None, default=0
        Seeds the simulated targets from which the updates are worked out.

    Attributes
    ----------
    coef_ : ndarray of shape (n_features,)
        The shrunken effects.
    intercept_ : float
        The intercept, which is not shrunk.
    variances_ : dict
        The variance of the effects in each block.
    noise_variance_ : float
        The variance of the noise.
    n_features_in_ : int
        Number of columns seen during ``fit``.
    feature_names_in_ : ndarray of shape (`n_features_in_`,)
        Their names, when X is a frame with text column names.

    See Also
    --------
    AddressEncoder : These effects for the areas of an address.
    DescriptionEncoder : These effects for the phrases of a text.

    References
    ----------
    Robinson, G. K. (1991). That BLUP is a good thing: the estimation of random effects.
    Statistical Science, 6(1), 15-32.

    Matilainen, K. et al. (2012). Employing a Monte Carlo algorithm in expectation
    maximization restricted maximum likelihood estimation of the linear mixed model.
    Journal of Animal Breeding and Genetics, 129(6), 457-468.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.preprocessing import OneHotEncoder
    >>> from skhousing import RandomEffectsRegressor
    >>> random = np.random.default_rng(0)
    >>> street, agent = random.integers(200, size=(2, 4000))
    >>> y = random.normal(0, 0.3, 200)[street] + random.normal(0, 0.1, 4000)
    >>> X = OneHotEncoder().fit_transform(np.column_stack([street, agent]))
    >>> model = RandomEffectsRegressor(["street"] * 200 + ["agent"] * 200).fit(X, y)
    >>> {block: round(v**0.5, 1) for block, v in model.variances_.items()}
    {'street': 0.3, 'agent': 0.0}
    """

    def __init__(
        self, blocks: ArrayLike | None = None, *, n_iter: int = 8, random_state: Any = 0
    ) -> None:
        self.blocks = blocks
        self.n_iter = n_iter
        self.random_state = random_state

    def fit(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Estimate the variances and the effects.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The columns, such as one-hot levels or counts of words.
        y : array-like of shape (n_samples,)
            The target.
        sample_weight : array-like of shape (n_samples,), default=None
            A weight of 2 counts a row twice. Weights that average less than 1 are
            taken as relative.

        Returns
        -------
        self : object
            The fitted estimator.
        """
        check_scalar(self.n_iter, "n_iter", Integral, min_val=1)
        design, y, weights = self._check_rows(X, y, sample_weight, reset=True)
        n_columns = design.shape[1]
        labels = np.zeros(n_columns, int) if self.blocks is None else self.blocks
        if np.shape(labels) != (n_columns,):
            raise ValueError(
                f"blocks must have a label for each of the {n_columns} columns, got "
                f"the shape {np.shape(labels)}."
            )
        block, names = pd.factorize(np.asarray(labels))
        random = check_random_state(self.random_state)
        order, weights = _merge_copies(design, y, weights, random)
        mean = np.average(y, weights=weights)
        blocks = RowBlocks(design, count_threads(None))
        with limit_blas_threads(1):
            variances, noise, coef = _estimate(
                blocks, y - mean, weights, order, block, self.n_iter, random
            )
        self.coef_, self.intercept_ = coef[:-1], float(mean + coef[-1])
        self.variances_ = dict(zip(names.tolist(), variances.tolist(), strict=True))
        self.noise_variance_ = noise
        self._penalties = noise / variances[block]
        return self

    def _check_rows(
        self, X: Any, y: Any, sample_weight: ArrayLike | None, *, reset: bool
    ) -> tuple[sparse.csr_array, np.ndarray, np.ndarray]:
        X = validate_data(self, X, reset=reset, accept_sparse="csr", dtype=np.float64)
        weights = check_weights(sample_weight, X.shape[0])
        weights = weights / unit_weight(weights[weights > 0])
        return sparse.csr_array(X), check_target(y, X.shape[0]), weights

    def held_out_coef(
        self,
        X: ArrayLike,
        y: ArrayLike,
        folds: np.ndarray,
        sample_weight: ArrayLike | None = None,
    ) -> np.ndarray:
        """Refit the effects without each fold in turn, at the fitted variances.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            As given to :meth:`fit`.
        y : array-like of shape (n_samples,)
            As given to :meth:`fit`.
        folds : ndarray of int of shape (n_samples,)
            Each row's fold, counted from 0.
        sample_weight : array-like of shape (n_samples,), default=None
            As given to :meth:`fit`.

        Returns
        -------
        coef : ndarray of shape (n_features, n_folds)
            Each column is learned from the rows of the other folds.
        """
        check_is_fitted(self)
        design, y, weights = self._check_rows(X, y, sample_weight, reset=False)
        random = check_random_state(self.random_state)
        weights = _merge_copies(design, y, weights, random, folds)[1]
        blocks, n_folds = RowBlocks(design, count_threads(None)), folds.max() + 1
        coef = np.empty((design.shape[1], n_folds))
        n_batches = min(1 + n_folds * sum(design.shape) // _BATCH_CELLS, n_folds)
        with limit_blas_threads(1):
            system = RidgeSystem(blocks, weights, self._penalties)
            for batch in np.array_split(np.arange(n_folds), n_batches):
                # From zero, as a start at coef_ would carry each fold's own prices.
                coef[:, batch] = system.solve(
                    y[:, None] - self.intercept_,
                    self._penalties,
                    kept=folds[:, None] != batch,
                    tolerance=_HELD_OUT_TOLERANCE,
                )[:-1]
        return coef

    def predict(self, X: ArrayLike) -> np.ndarray:
        """Predict the target.

        Parameters
        ----------
        X : {array-like, sparse matrix} of shape (n_samples, n_features)
            The rows.

        Returns
        -------
        y : ndarray of shape (n_samples,)
            The intercept plus the effects.
        """
        check_is_fitted(self)
        X = validate_data(self, X, reset=False, accept_sparse="csr", dtype=np.float64)
        return X @ self.coef_ + self.intercept_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


def _merge_copies(
    X: sparse.csr_array,
    y: np.ndarray,
    weights: np.ndarray,
    random: Any,
    folds: np.ndarray | int = 0,
) -> tuple[np.ndarray, np.ndarray]:
    """List the distinct rows in an order of their own, and give them all the weight."""
    keys = X @ random.uniform(size=X.shape[1]) + folds
    order = np.lexsort((y, keys))
    order = order[weights[order] > 0]
    differs = (np.diff(keys[order]) != 0) | (np.diff(y[order]) != 0)
    starts = np.flatnonzero(np.append(True, differs))
    merged = np.zeros(len(y))
    merged[order[starts]] = np.add.reduceat(weights[order], starts)
    return order[starts], merged


def _typical_squares(
    X: RowBlocks, weights: np.ndarray, block: np.ndarray
) -> np.ndarray:
    """Return what a variance of 1 in each block adds to a row that has any of it."""
    members = sparse.csr_array((np.ones(len(block)), (np.arange(len(block)), block)))

    def sum_rows(rows: slice, piece: sparse.csr_array) -> np.ndarray:
        by_block = piece.power(2) @ members
        return np.array([weights[rows] @ by_block, weights[rows] @ by_block.sign()])

    squares, counts = X.sum_pieces(sum_rows)
    return np.divide(squares, counts, np.ones(len(counts)), where=squares > 0)


def _count_draws(n_rows: int, n_cells: int) -> int:
    if n_rows > _VERY_MANY_ROWS:
        return 1
    wanted = min(_SIMULATED_ROWS / n_rows, _SIMULATED_CELLS / max(n_cells, 1))
    return int(np.clip(wanted, _MIN_SIMULATIONS, _MAX_SIMULATIONS))


def _estimate(
    X: RowBlocks,
    y: np.ndarray,
    weights: np.ndarray,
    order: np.ndarray,
    block: np.ndarray,
    n_iter: int,
    random: Any,
) -> tuple[np.ndarray, float, np.ndarray]:
    """Return the blocks' variances, that of the noise, and the coefficients.

    At the REML estimate, each block's effects have the sum of squares that they would
    have, on average, for targets drawn from the model itself. So do the residuals. Each
    update draws a few such targets, and scales the variances by the mismatch.
    """
    total = np.average(y**2, weights=weights) or 1.0
    sizes, n_rows = _typical_squares(X, weights, block), len(order)
    noise, variances = total / 2, total / 2 / len(sizes) / sizes
    system = RidgeSystem(X, weights, noise / variances[block])

    n_draws = _count_draws(n_rows, np.diff(X.X.indptr)[order].sum())
    effects = random.choice([-1.0, 1.0], (len(block), n_draws))
    errors = np.zeros((len(y), n_draws))
    errors[order] = random.choice([-1.0, 1.0], (n_rows, n_draws))
    errors[order] /= np.sqrt(weights[order, None])
    # Had they been drawn apart, merged rows would also have differed from each other.
    n_merged = weights.sum() - n_rows
    coef = None
    for _ in range(n_iter):
        drawn = (
            X @ (np.sqrt(variances)[block, None] * effects) + np.sqrt(noise) * errors
        )
        targets = np.column_stack([y, drawn])
        penalties = noise / variances[block]
        coef = system.solve(targets, penalties, start=coef, max_steps=_ROUGH_STEPS)

        squares = np.array([np.bincount(block, one[:-1] ** 2) for one in coef.T])
        n_effects = squares[1:].mean(axis=0) / variances
        prior = _PRIOR_EFFECTS * _PRIOR_VARIANCE * noise / sizes
        variances = (squares[0] + prior) / (n_effects + _PRIOR_EFFECTS)
        residuals = weights @ (targets - system.predict(coef)) ** 2
        freedom = max(residuals[1:].mean() / noise + n_merged, 1)
        noise = max(float(residuals[0] / freedom), _MIN_NOISE * total)

    assert coef is not None
    coef = system.solve(y[:, None], noise / variances[block], start=coef[:, :1])
    return variances, noise, coef[:, 0]
