"""Local kriging: a weighted average of nearby sales, with the best linear weights.

The covariance of two sales is a sum of kernels: nearness at four ranges, nearness with
likeness, nearness in place and time, a local slope on quality, being the same property,
and noise. Each kernel's variance is fitted by predicting sales from their neighbours.
"""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np
from scipy.optimize import minimize

# The ranges, in typical distances to the last neighbour, run from a district down to
# the house next door. Each is a quarter of the one before.
_LONGEST_RANGE, _N_RANGES, _RANGE_RATIO = 20.0, 4, 4
# Correlation halves for each standard deviation of difference in the features.
_LIKENESS_DECAY = 0.7
_MEMORY = 1.5  # years over which a local movement of prices fades
# Errors are taken to follow Student's t, so that outliers do not set the variances.
_DEGREES_OF_FREEDOM = 5.0
# The search starts from these shares of the variance, which also centre a weak normal
# prior on their logs.
_START_KERNEL, _START_NOISE, _PRIOR_SD = 0.05, 0.4, 2.5
_LOG_VARIANCE_BOUNDS = (-9, 3)
_SEARCH = {"maxiter": 20, "ftol": 1e-4}  # the weights need only rough variances
# Floors on the noise, as shares of all the variances and of each sale's own, that keep
# the covariances positive definite in single precision.
_MIN_NOISE, _JITTER = 0.005, 1e-3
# Correlations are floored at exp(-30), because subnormal numbers are slow.
_MAX_EXPONENT = 30


@dataclass
class Sites:
    """What the kernels compare, for each sale. An unused field has no columns."""

    points: np.ndarray
    likeness: np.ndarray
    years: np.ndarray
    ids: np.ndarray

    def __getitem__(self, rows: np.ndarray | slice) -> "Sites":
        return Sites(*(getattr(self, field.name)[rows] for field in fields(self)))

    def with_neighbors(self, neighbors: Self) -> "Sites":
        """Put each row in front of its own neighbours."""
        pairs = (
            (getattr(self, f.name), getattr(neighbors, f.name)) for f in fields(self)
        )
        return Sites(*(np.concatenate([a[:, None], b], axis=1) for a, b in pairs))


def _distances(vectors: np.ndarray) -> np.ndarray:
    """Return the distances between all pairs in each stack of vectors."""
    vectors = (vectors - vectors[:, 1:2]).astype(np.float32)
    lengths = np.einsum("ijk,ijk->ij", vectors, vectors)[..., None]
    ones = np.ones_like(lengths)
    left = np.concatenate([-2 * vectors, lengths, ones], axis=2)
    right = np.concatenate([vectors, ones, lengths], axis=2)
    squares = left @ np.ascontiguousarray(right.transpose(0, 2, 1))
    return np.sqrt(np.abs(squares, out=squares), out=squares)


def _decay(exponents: np.ndarray) -> np.ndarray:
    return np.exp(-np.minimum(exponents, _MAX_EXPONENT))


def _kernels(sites: Sites, radius: float) -> list[np.ndarray]:
    """Return each kernel's correlations, of shape (rows, 1 + k, 1 + k)."""
    distances = _distances(sites.points / (_LONGEST_RANGE * radius))
    near = [_decay(_RANGE_RATIO**step * distances) for step in range(_N_RANGES)]
    kernels = near.copy()
    if sites.likeness.size:
        alike = _decay(_LIKENESS_DECAY * _distances(sites.likeness))
        kernels += [alike * kernel for kernel in near[1:]]
        quality = sites.likeness.sum(axis=2, keepdims=True).astype(np.float32)
        kernels.append(quality * quality.transpose(0, 2, 1) * near[1])
    if sites.years.size:
        years = ((sites.years - sites.years[:, 1:2]) / _MEMORY).astype(np.float32)
        recent = _decay(np.abs(years - years.transpose(0, 2, 1)))
        kernels += [recent * near[1], recent * near[3]]
    if sites.ids.size:
        kernels.append(sites.ids == sites.ids.transpose(0, 2, 1))
    return kernels


def _solve(
    kernels: list[np.ndarray] | np.ndarray,
    variances: np.ndarray,
    counts: np.ndarray,
    extra: np.ndarray | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """Solve each row's kriging equations, and return the variance of its error too.

    ``counts`` are the neighbours' sample weights, and 0 leaves one out. The last
    of ``variances`` is the noise. The first solution is the kriging weights, and any
    second is for the right-hand side ``extra``.
    """
    total = np.zeros(kernels[0].shape, dtype=np.float32)
    for kernel, variance in zip(kernels, variances[:-1], strict=True):
        total += np.float32(variance) * kernel
    noise = variances[-1] + _MIN_NOISE * variances.sum()
    used = counts > 0
    among, toward = total[:, 1:, 1:].astype(float), total[:, 1:, 0] * used
    rows, absent = np.nonzero(~used)
    among[rows, absent], among[rows, :, absent] = 0, 0
    diagonal = np.einsum("ijj->ij", among)
    diagonal += noise / np.where(used, counts, 1) + _JITTER * diagonal
    right = toward[..., None] if extra is None else np.stack([toward, extra * used], 2)
    solutions = np.linalg.solve(among, right)
    explained = (solutions[..., 0] * toward).sum(axis=1)
    return solutions, np.maximum(total[:, 0, 0] - explained, 0) + noise


def krige(
    sites: Sites, counts: np.ndarray, radius: float, variances: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the weights of each row's neighbours, and the variance that is left."""
    solutions, error_variances = _solve(_kernels(sites, radius), variances, counts)
    return solutions[..., 0], error_variances


def fit_variances(
    sites: Sites,
    counts: np.ndarray,
    radius: float,
    values: np.ndarray,
    weights: np.ndarray,
) -> np.ndarray:
    """Fit the kernels' variances. ``values`` has each sale, then its neighbours."""
    kernels = np.array(_kernels(sites, radius), dtype=np.float32)
    start = np.log([_START_KERNEL] * len(kernels) + [_START_NOISE])
    own, others = values[:, 0], values[:, 1:]
    noises = np.column_stack([np.ones(len(own)), 1 / np.where(counts > 0, counts, 1)])

    def loss(log_variances: np.ndarray) -> tuple[float, np.ndarray]:
        variances = np.exp(log_variances)
        solutions, error_variances = _solve(kernels, variances, counts, others)
        errors = own - (solutions[..., 0] * others).sum(axis=1)
        excess = errors**2 / error_variances / _DEGREES_OF_FREEDOM
        losses = np.log(error_variances) + (_DEGREES_OF_FREEDOM + 1) * np.log1p(excess)

        # With u = [1, -weights] and a = [0, inv(K) values], a kernel P moves the
        # prediction by u'Pa and the variance by u'Pu.
        influence = (_DEGREES_OF_FREEDOM + 1) / (1 + excess)
        by_prediction = (
            -2 * weights * influence * errors / error_variances / _DEGREES_OF_FREEDOM
        )
        by_variance = weights * (1 - influence * excess) / error_variances
        u = np.insert(-solutions[..., 0], 0, 1, axis=1)
        a = np.insert(solutions[..., 1], 0, 0, axis=1)
        v = by_prediction[:, None] * a + by_variance[:, None] * u
        outer = u.astype(np.float32)[:, :, None] * v.astype(np.float32)[:, None]
        by_noise = (u * v * noises).sum()
        gradient = np.append(
            kernels.reshape(len(kernels), -1) @ outer.ravel(), by_noise
        )
        gradient = variances * (gradient + _MIN_NOISE * by_noise)

        deviation = (log_variances - start) / _PRIOR_SD
        value = weights @ losses + deviation @ deviation
        gradient += 2 * deviation / _PRIOR_SD
        return value / weights.sum(), gradient / weights.sum()

    bounds = [_LOG_VARIANCE_BOUNDS] * len(start)
    result = minimize(loss, start, jac=True, bounds=bounds, options=_SEARCH)
    return np.exp(result.x)
