"""Local kriging: a weighted average of nearby sales, with the best linear weights.

The covariance of two sales is a sum of kernels: nearness at four ranges, nearness with
likeness, nearness in place and time, a local slope on quality, being the same property,
and noise. Each kernel's variance is fitted by predicting sales from their neighbours.
"""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from functools import reduce
from operator import iadd
from typing import Self

import numpy as np
from scipy.optimize import minimize

from skhousing.spatial._cholesky import solve_stacked, upper_triangle

# The ranges, in typical distances to the last neighbour, run from a district down to
# the house next door. Each is a quarter of the one before, so its correlations are the
# fourth powers of that one's.
_LONGEST_RANGE, _N_RANGES = 20.0, 4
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
# Added to each correlation, as its fourth power would be slow if it were subnormal.
_MIN_CORRELATION = np.float32(1e-9)


@dataclass
class Sites:
    """What the kernels compare, for each sale. An unused field has no columns."""

    points: np.ndarray
    likeness: np.ndarray
    years: np.ndarray
    ids: np.ndarray

    def __getitem__(self, rows: np.ndarray) -> "Sites":
        return Sites(*(getattr(self, one.name).take(rows, 0) for one in fields(self)))

    def with_neighbors(self, neighbors: Self) -> "Sites":
        """Put each row in front of its own neighbours."""
        pairs = (
            (getattr(self, f.name), getattr(neighbors, f.name)) for f in fields(self)
        )
        return Sites(*(np.concatenate([a[:, None], b], axis=1) for a, b in pairs))


def _pair_up(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the values of the first and of the second sale in each pair."""
    first, second = upper_triangle(values.shape[1])
    values = np.ascontiguousarray(values.T)
    return values[first], values[second]


def _gaps(values: np.ndarray) -> np.ndarray:
    """Return the difference within each pair, in single precision."""
    first, second = _pair_up((values - values[:, 1:2]).astype(np.float32))
    return np.subtract(first, second, out=first)


def _unlikeness(scores: np.ndarray) -> np.ndarray:
    """Return the distance within each pair. Products are quicker for many columns."""
    scores = scores - scores[:, 1:2]
    products = scores @ np.ascontiguousarray(scores.transpose(0, 2, 1))
    squares = np.add(*_pair_up(np.einsum("ijj->ij", products)))
    squares -= 2 * products.transpose(1, 2, 0)[upper_triangle(scores.shape[1])]
    return np.sqrt(np.abs(squares, out=squares), out=squares)


def _decay(distances: np.ndarray, rate: float) -> np.ndarray:
    correlations = distances * np.float32(-rate)
    np.exp(correlations, out=correlations)
    correlations += _MIN_CORRELATION
    return correlations


def _kernels(sites: Sites, radius: float) -> Iterator[np.ndarray]:
    """Yield each kernel's correlations, with a row for each pair of sales."""
    squares = reduce(iadd, (_gaps(axis.T) ** 2 for axis in sites.points.T))
    near = [_decay(np.sqrt(squares), 1 / (_LONGEST_RANGE * radius))]
    while len(near) < _N_RANGES:
        near.append((near[-1] ** 2) ** 2 + _MIN_CORRELATION)
    yield from near
    if sites.likeness.size:
        alike = _decay(_unlikeness(sites.likeness), _LIKENESS_DECAY)
        yield from (alike * kernel for kernel in near[1:])
        quality = np.einsum("ijk->ij", sites.likeness)
        yield np.multiply(*_pair_up(quality)) * near[1]
    if sites.years.size:
        recent = _decay(np.abs(_gaps(sites.years[..., 0])), 1 / _MEMORY)
        yield from (recent * near[1], recent * near[3])
    if sites.ids.size:
        # Half of a hash is enough among a few sales, and is quicker.
        yield np.equal(*_pair_up(sites.ids[..., 0].astype(np.uint32)))


def _solve(
    covariances: np.ndarray,
    variances: np.ndarray,
    counts: np.ndarray,
    extra: np.ndarray | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """Solve each row's kriging equations, and return the variance of its error too.

    ``counts`` are the neighbours' sample weights, and 0 leaves one out. The last
    of ``variances`` is the noise. The first solution is the kriging weights, and any
    second is for the right-hand side ``extra``.
    """
    own, toward, among = np.split(covariances, [1, 1 + counts.shape[1]])
    noise = variances[-1] + _MIN_NOISE * variances.sum()
    first, second = upper_triangle(counts.shape[1])
    # A neighbour with infinite noise gets a weight of exactly zero.
    with np.errstate(divide="ignore"):
        diagonal = noise / counts.T + _JITTER * among[first == second]
    right = toward[:, None] if extra is None else np.stack([toward, extra.T], axis=1)
    solutions = solve_stacked(among, diagonal, right)
    explained = sum(solutions[:, 0] * toward)
    error_variances = np.maximum(own[0] - explained, 0) + noise
    return solutions.transpose(2, 0, 1), error_variances


def krige(
    sites: Sites, counts: np.ndarray, radius: float, variances: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the weights of each row's neighbours, and the variance that is left."""
    shares = zip(variances[:-1], _kernels(sites, radius), strict=True)
    covariances = reduce(iadd, (np.float32(share) * one for share, one in shares))
    solutions, error_variances = _solve(covariances, variances, counts)
    return solutions[..., 0], error_variances


def fit_variances(
    sites: Sites,
    counts: np.ndarray,
    radius: float,
    values: np.ndarray,
    weights: np.ndarray,
) -> np.ndarray:
    """Fit the kernels' variances. ``values`` has each sale, then its neighbours."""
    kernels = np.array(list(_kernels(sites, radius)), dtype=np.float32)
    by_kernel = kernels.reshape(len(kernels), -1)
    first, second = upper_triangle(values.shape[1])
    start = np.log([_START_KERNEL] * len(kernels) + [_START_NOISE])
    own, others = values[:, 0], values[:, 1:]
    noises = np.column_stack([np.ones(len(own)), 1 / np.where(counts > 0, counts, 1)])

    def loss(log_variances: np.ndarray) -> tuple[float, np.ndarray]:
        variances = np.exp(log_variances)
        covariances = variances[:-1].astype(np.float32) @ by_kernel
        solutions, error_variances = _solve(
            covariances.reshape(kernels[0].shape), variances, counts, others
        )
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
        (u_first, u_second), (v_first, v_second) = (
            _pair_up(one.astype(np.float32)) for one in (u, v)
        )
        by_pair = u_first * v_second + u_second * v_first
        by_pair[first == second] /= 2
        by_noise = (u * v * noises).sum()
        gradient = np.append(by_kernel @ by_pair.ravel(), by_noise)
        gradient = variances * (gradient + _MIN_NOISE * by_noise)

        deviation = (log_variances - start) / _PRIOR_SD
        value = weights @ losses + deviation @ deviation
        gradient += 2 * deviation / _PRIOR_SD
        return value / weights.sum(), gradient / weights.sum()

    bounds = [_LOG_VARIANCE_BOUNDS] * len(start)
    result = minimize(loss, start, jac=True, bounds=bounds, options=_SEARCH)
    return np.exp(result.x)
