"""Local kriging: how much each neighbouring sale says about a home.

Two sales covary by a sum of parts: nearness at four ranges, nearness and likeness,
nearness in place and time, local slopes, being the same property, and noise. The size
of each part is fitted by predicting sales from their neighbours.
"""

from dataclasses import dataclass, fields
from typing import Self

import numpy as np
from scipy.optimize import minimize

_LONGEST_RANGE = 20.0  # in typical neighbourhood radii; each next is a quarter of it
_LIKENESS_DECAY = 0.7
_MEMORY = 1.5  # years
_TAIL_FREEDOM = 5.0  # of the Student's t that errors are taken to follow
_PRIOR_SD = 2.5
_MIN_NOISE = 0.005  # of the total variance, which keeps single precision safe


@dataclass
class Sites:
    """What the covariance knows of each sale. Unused fields have no columns."""

    points: np.ndarray
    traits: np.ndarray
    years: np.ndarray
    properties: np.ndarray
    keys: np.ndarray

    def __getitem__(self, rows: np.ndarray | slice) -> "Sites":
        return Sites(*(getattr(self, field.name)[rows] for field in fields(self)))

    def with_neighbours(self, neighbours: Self) -> "Sites":
        """Put each row in front of its own neighbours."""
        pairs = (
            (getattr(self, f.name), getattr(neighbours, f.name)) for f in fields(self)
        )
        return Sites(*(np.concatenate([a[:, None], b], axis=1) for a, b in pairs))


def _distances(vectors: np.ndarray) -> np.ndarray:
    """Return the distances within each stack of vectors."""
    vectors = (vectors - vectors[:, 1:2]).astype(np.float32)
    lengths = np.einsum("ijk,ijk->ij", vectors, vectors)[..., None]
    ones = np.ones_like(lengths)
    left = np.concatenate([-2 * vectors, lengths, ones], axis=2)
    right = np.concatenate([vectors, ones, lengths], axis=2)
    squares = left @ np.ascontiguousarray(right.transpose(0, 2, 1))
    return np.sqrt(np.abs(squares, out=squares), out=squares)


def _parts(sites: Sites, radius: float) -> list[np.ndarray]:
    """Return each part's correlations, of shape (rows, 1 + k, 1 + k)."""
    # The floor keeps the shorter ranges clear of slow subnormal numbers.
    distances = np.minimum(_distances(sites.points / (_LONGEST_RANGE * radius)), 15)
    near = [np.exp(-np.minimum(4**step * distances, 30)) for step in range(4)]
    parts = near.copy()
    if sites.traits.size:
        alike = np.exp(-np.minimum(_LIKENESS_DECAY * _distances(sites.traits), 30))
        parts += [alike * part for part in near[1:]]
        quality = sites.traits.sum(axis=2, keepdims=True).astype(np.float32)
        parts.append(quality * quality.transpose(0, 2, 1) * near[1])
    if sites.years.size:
        years = ((sites.years - sites.years[:, 1:2]) / _MEMORY).astype(np.float32)
        recent = np.exp(-np.minimum(np.abs(years - years.transpose(0, 2, 1)), 30))
        parts += [recent * near[1], recent * near[3]]
    if sites.properties.size:
        parts.append(sites.properties == sites.properties.transpose(0, 2, 1))
    return parts


def _solve(
    parts: list[np.ndarray] | np.ndarray,
    sizes: np.ndarray,
    counts: np.ndarray,
    extra: np.ndarray | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """Return the solutions for each row, and the variance of its prediction.

    ``counts`` are the neighbours' weights, and 0 leaves a neighbour out. The last
    size is the noise. The first solution is the kriging weights.
    """
    total = np.zeros(parts[0].shape, dtype=np.float32)
    for part, size in zip(parts, sizes[:-1].astype(np.float32), strict=True):
        total += size * part
    noise = sizes[-1] + _MIN_NOISE * sizes.sum()
    used = counts > 0
    among, toward = total[:, 1:, 1:].astype(float), total[:, 1:, 0] * used
    rows, absent = np.nonzero(~used)
    among[rows, absent], among[rows, :, absent] = 0, 0
    diagonal = np.einsum("ijj->ij", among)
    diagonal += noise / np.where(used, counts, 1) + 1e-3 * diagonal
    right = toward[..., None] if extra is None else np.stack([toward, extra * used], 2)
    solutions = np.linalg.solve(among, right)
    explained = (solutions[..., 0] * toward).sum(axis=1)
    return solutions, np.maximum(total[:, 0, 0] - explained, 0) + noise


def krige(
    sites: Sites, counts: np.ndarray, radius: float, sizes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the weights of each row's neighbours, and the variance that is left."""
    solutions, variances = _solve(_parts(sites, radius), sizes, counts)
    return solutions[..., 0], variances


def fit_sizes(
    sites: Sites,
    counts: np.ndarray,
    radius: float,
    values: np.ndarray,
    weights: np.ndarray,
) -> np.ndarray:
    """Fit the parts' sizes. ``values`` are each row's own, then its neighbours'."""
    parts = np.array(_parts(sites, radius), dtype=np.float32)
    start = np.log([0.05] * len(parts) + [0.4])
    own, others = values[:, 0], values[:, 1:]
    noises = np.column_stack([np.ones(len(own)), 1 / np.where(counts > 0, counts, 1)])

    def loss(log_sizes: np.ndarray) -> tuple[float, np.ndarray]:
        sizes = np.exp(log_sizes)
        solutions, variances = _solve(parts, sizes, counts, others)
        errors = own - (solutions[..., 0] * others).sum(axis=1)
        excess = errors**2 / variances / _TAIL_FREEDOM
        losses = np.log(variances) + (_TAIL_FREEDOM + 1) * np.log1p(excess)

        # With u = [1, -weights] and a = [0, inv(K) values], a part P moves the
        # prediction by u'Pa and the variance by u'Pu.
        pull = (_TAIL_FREEDOM + 1) / (1 + excess)
        by_prediction = -2 * weights * pull * errors / variances / _TAIL_FREEDOM
        by_variance = weights * (1 - pull * excess) / variances
        u = np.insert(-solutions[..., 0], 0, 1, axis=1)
        a = np.insert(solutions[..., 1], 0, 0, axis=1)
        v = by_prediction[:, None] * a + by_variance[:, None] * u
        outer = u.astype(np.float32)[:, :, None] * v.astype(np.float32)[:, None]
        by_noise = (u * v * noises).sum()
        gradient = np.append(parts.reshape(len(parts), -1) @ outer.ravel(), by_noise)
        gradient = sizes * (gradient + _MIN_NOISE * by_noise)

        deviation = (log_sizes - start) / _PRIOR_SD
        value = weights @ losses + deviation @ deviation
        return value / weights.sum(), (
            gradient + 2 * deviation / _PRIOR_SD
        ) / weights.sum()

    bounds = [(-9, 3)] * len(start)
    options = {"maxiter": 20, "ftol": 1e-4}
    result = minimize(loss, start, jac=True, bounds=bounds, options=options)
    return np.exp(result.x)
