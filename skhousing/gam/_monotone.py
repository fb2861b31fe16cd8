"""Exact monotone constraints. B-splines rise wherever their coefficients do."""

from collections.abc import Iterator

import numpy as np
from scipy.optimize import nnls

from skhousing.gam._design import Design
from skhousing.gam._equations import NormalEquations, PenalizedSolution


def _constrained(design: Design) -> Iterator[tuple[slice, tuple[int, ...], int, int]]:
    for term, place in design:
        for axis, margin in enumerate(term.margins):
            if margin.direction:
                yield place, term.shape, axis, margin.direction


def constrain(equations: NormalEquations, solution: PenalizedSolution) -> np.ndarray:
    """Return the best coefficients whose increments have the required signs."""
    constraints = list(_constrained(equations.design))
    if not constraints:
        return solution.coef
    root, _ = solution.inverse_root
    both = equations.unrotate(np.column_stack([root, solution.coef]))
    width = both.shape[1]
    increments = np.vstack(
        [
            sign
            * np.diff(both[place].reshape(*shape, -1), axis=axis).reshape(-1, width)
            for place, shape, axis, sign in constraints
        ]
    )
    # Moving by root @ z costs |z|², so this is a least-distance problem, whose dual
    # is non-negative least squares (Lawson and Hanson).
    increments /= np.linalg.norm(increments[:, :-1], axis=1, keepdims=True)
    worst = -increments[:, -1].min()
    if worst <= 0:
        return solution.coef
    increments[:, -1] /= -worst
    target = np.append(np.zeros(width - 1), 1)
    dual, _ = nnls(increments.T, target, maxiter=50 * len(increments))
    residual = dual @ increments - target
    return solution.coef - root @ (worst * residual[:-1] / residual[-1])


def remove_dips(design: Design, coef: np.ndarray) -> None:
    """Flatten, in place, what rounding or a soft constraint has left."""
    for place, shape, axis, sign in _constrained(design):
        rising = np.maximum.accumulate(sign * coef[place].reshape(shape), axis=axis)
        coef[place] = sign * rising.ravel()
