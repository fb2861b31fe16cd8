"""What fitting a GAM finds."""

from dataclasses import dataclass

import numpy as np

from skhousing.gam._design import Design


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


def summarize_terms(design: Design, fit: Estimates) -> tuple[dict, dict, dict, dict]:
    """Give each term's kind, smoothing, degrees of freedom and importance, by name."""
    kinds: dict[str, str] = {}
    lams: dict[str, float] = {}
    edfs: dict[str, float] = {}
    importances: dict[str, float] = {}
    for (term, place), edf, lam in zip(design, fit.edf, fit.lam, strict=True):
        # The indicator of a column's gaps has that column's name, and is added to it.
        name, importance = term.name, fit.basis_means[place] @ np.abs(fit.coef[place])
        kinds.setdefault(name, term.kind)
        lams.setdefault(name, float(lam[int(term.kind == "linear")]))
        edfs[name] = edfs.get(name, 0.0) + float(edf)
        importances[name] = importances.get(name, 0.0) + float(importance)
    return kinds, lams, edfs, importances
