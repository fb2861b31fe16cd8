"""What fitting a GAM finds."""

from dataclasses import dataclass

import numpy as np


@dataclass
class Estimates:
    """A GAM's coefficients, the intercept last, with their uncertainty.

    The covariance is ``root @ root.T + diag(level_variances)``. Keeping the widest
    factor's own variances apart saves a square matrix as wide as its levels.
    """

    coef: np.ndarray
    root: np.ndarray
    level_variances: np.ndarray
    basis_means: np.ndarray  # over the training rows
    lam: np.ndarray  # each term's penalties on roughness and on slope
    edf: np.ndarray
    scale: float
    n_observations: float
    n_iter: int
