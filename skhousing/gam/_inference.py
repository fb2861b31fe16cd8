"""A GAM's table of tests, and how well it fits its own rows."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import r2_score

from skhousing._utils.stats import unit_weight
from skhousing._utils.validation import check_weights, refuse_other_rows
from skhousing.gam._estimates import Estimates
from skhousing.gam._family import Family
from skhousing.gam._significance import Statistic

# The deviance of a fit's own rows is within these shares of the one that it recorded,
# and of the null deviance. Stopping early, and binning, leave that much.
_SAME_DEVIANCE, _BINNING = 0.01, 1e-3
_ROUNDING = 1e-12  # in the deviance of a constant


def tabulate_terms(fit: Estimates) -> pd.DataFrame:
    """Give each term's test by name. A column's gaps are tested with its curve."""
    combined: dict[str, Statistic] = {}
    for term, found in zip(fit.design.terms, fit.statistics, strict=True):
        earlier = combined.get(term.name)
        combined[term.name] = found if earlier is None else earlier + found
    rows = [(one.rank, *one.f_test()) for one in combined.values()]
    return pd.DataFrame(rows, list(combined), ["ref_df", "F", "p_value"], dtype=float)


def goodness_of_fit(
    fit: Estimates,
    family: Family,
    y: np.ndarray,
    linear: np.ndarray,
    weights: np.ndarray | None,
) -> dict[str, Any]:
    """Return R², adjusted R², AIC and the number of rows, which must be the fit's."""
    weights = check_weights(weights, len(y))
    weights = weights / unit_weight(weights)
    means = family.mean_of(linear)
    deviance = family.deviance(y, means, weights)
    allowed = _SAME_DEVIANCE * fit.deviance + _BINNING * fit.null_deviance
    is_as_many = np.isclose(weights.sum(), fit.n_observations)
    if not (
        is_as_many and np.isclose(deviance, fit.deviance, atol=allowed + _ROUNDING)
    ):
        refuse_other_rows()
    r2 = float(r2_score(y, means, sample_weight=weights))
    adjustment = (fit.n_rows - 1) / max(fit.n_rows - fit.total_edf, 1)
    return {
        "r2": r2,
        "adjusted_r2": 1 - (1 - r2) * adjustment,
        "aic": 2 * (fit.total_edf - fit.log_likelihood),
        "n_samples": len(y),
    }
