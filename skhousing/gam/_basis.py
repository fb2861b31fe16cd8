"""Terms: their basis functions and their penalties."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from math import prod

import numpy as np

# Row k holds the polynomial of the k-th uniform cubic B-spline that is not zero.
_CUBIC = np.array([[1, -3, 3, -1], [4, 0, -6, 3], [1, 3, 3, -3], [0, 0, 0, 1]]) / 6


@dataclass
class Margin:
    """Uniform B-splines on one encoded column: a factor, a line or a cubic spline.

    ``knots`` are the column's values at even steps along the basis. Beyond the first
    and last, the basis is flat.
    """

    position: int
    degree: int
    n_bases: int
    knots: np.ndarray
    direction: int = 0

    def stretch(self, values: np.ndarray, length: float) -> np.ndarray:
        """Map values onto ``[0, length]``."""
        if len(self.knots) > 2:
            steps = np.linspace(0, length, len(self.knots))
            return np.interp(values, self.knots, steps)
        low, high = self.knots
        stretched = values - low
        stretched *= length / (high - low)
        return stretched.clip(0, length, out=stretched)

    def evaluate(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return each row's first non-zero basis, and the values from there on."""
        if self.degree == 0:
            return values.astype(np.intp), np.ones((1, len(values)))
        n_segments = self.n_bases - self.degree
        stretched = self.stretch(values, n_segments)
        first = np.minimum(stretched.astype(np.intp), n_segments - 1)
        if self.degree == 1:
            return first, np.array([1 - stretched, stretched])
        powers = np.empty((4, len(values)))
        powers[0] = 1
        np.subtract(stretched, first, out=powers[1])
        np.multiply(powers[1], powers[1], out=powers[2])
        np.multiply(powers[2], powers[1], out=powers[3])
        return first, _CUBIC @ powers

    def eigenbasis(self) -> tuple[np.ndarray, np.ndarray]:
        """Diagonalise the roughness penalty, with the constant and the slope first."""
        if self.degree == 0:
            return np.zeros(self.n_bases), np.eye(self.n_bases)
        differences = np.diff(np.eye(self.n_bases), 2, axis=0)
        values, vectors = np.linalg.eigh(differences.T @ differences)
        line = np.column_stack(
            [np.ones(self.n_bases), np.linspace(-1, 1, self.n_bases)]
        )
        values[:2], vectors[:, :2] = 0, line / np.linalg.norm(line, axis=0)
        return values, vectors


class Term:
    """One margin, or the tensor product of two.

    The solver works on ``rotation.T @ coef``, where the penalty is the diagonal
    ``roughness``. A factor needs no rotation. Directions of zero roughness (slopes)
    have a penalty of their own, and the constant is left to the intercept.
    """

    def __init__(self, name: str, margins: Sequence[Margin]) -> None:
        self.name, self.margins = name, list(margins)
        self.shape = tuple(margin.n_bases for margin in margins)
        self.n_coefs = prod(self.shape)
        self.rotation: np.ndarray | None = None
        if all(margin.degree == 0 for margin in margins):
            self.roughness = np.full(self.n_coefs, float(len(margins)))
            return
        values, vectors = zip(*(margin.eigenbasis() for margin in margins), strict=True)
        start = int(all(margin.degree > 0 for margin in margins))
        self.roughness = reduce(np.add.outer, values).ravel()[start:]
        self.rotation = reduce(np.kron, vectors)[:, start:]

    @property
    def kind(self) -> str:
        """The kind of term, as users name it."""
        if len(self.margins) > 1:
            return "interaction"
        return {0: "factor", 1: "linear", 3: "spline"}[self.margins[0].degree]

    def evaluate(
        self, columns: Sequence[np.ndarray], rows: slice
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return arrays such that basis ``first + steps[k]`` is ``values[k]``."""
        margin, *others = self.margins
        first, values = margin.evaluate(columns[margin.position][rows])
        steps = np.arange(len(values))
        for margin in others:
            inner, factors = margin.evaluate(columns[margin.position][rows])
            first = first * margin.n_bases + inner
            steps = np.add.outer(steps * margin.n_bases, range(len(factors))).ravel()
            values = (values[:, None] * factors).reshape(len(steps), -1)
        return first, steps, values

    def predict(
        self, columns: Sequence[np.ndarray], rows: slice, coef: np.ndarray
    ) -> np.ndarray:
        """Return the term's value in each row."""
        first, steps, values = self.evaluate(columns, rows)
        # The bases sum to 1, so differences will do; a flat stretch is then exact.
        total = coef.take(first)
        for step, value in zip(steps[1:], values[1:], strict=True):
            total += (coef[step:] - coef[:-step]).take(first) * value
        return total

    def rotate(self, array: np.ndarray) -> np.ndarray:
        """Take rows from the basis to the solver's coordinates."""
        return array if self.rotation is None else self.rotation.T @ array

    def unrotate(self, array: np.ndarray) -> np.ndarray:
        """Take rows from the solver's coordinates to the basis."""
        return array if self.rotation is None else self.rotation @ array
