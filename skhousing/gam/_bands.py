"""Confidence bands, from the Bayesian covariance of the coefficients."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import sparse, stats

from skhousing._utils.columns import from_days
from skhousing._utils.validation import check_fraction
from skhousing.gam._cross_products import sparse_basis
from skhousing.gam._design import row_blocks
from skhousing.gam._estimates import Estimates
from skhousing.schema.levels import MISSING

_BLOCK = 2048  # rows; each needs a dense row as wide as the coefficients


def band(
    fit: Estimates,
    columns: Sequence[np.ndarray],
    confidence_level: float,
    only: int | None = None,
) -> np.ndarray:
    """Return the estimate, low and high of the whole model, or of one term."""
    check_fraction(confidence_level, "confidence_level")
    design, (root, level_variances) = fit.design, fit.covariance
    tail = (1 + confidence_level) / 2
    critical = stats.t.ppf(tail, fit.scale_freedom)
    place = slice(None) if only is None else list(design)[only][1]
    terms = design.terms if only is None else [design.terms[only]]
    result = np.empty((len(columns[0]), 3))
    for rows in row_blocks(len(result), _BLOCK):
        parts = [sparse_basis(terms, columns, rows)] if terms else []
        if only is None:
            parts.append(sparse.csr_array(np.ones((rows.stop - rows.start, 1))))
        basis = sparse.hstack(parts, format="csr")
        variance = ((basis @ root[place]) ** 2).sum(axis=1)
        margin = critical * np.sqrt(variance + basis.power(2) @ level_variances[place])
        estimate = basis @ fit.coef[place]
        result[rows] = np.column_stack([estimate, estimate - margin, estimate + margin])
    return result


def term_curve(
    fit: Estimates,
    name: str,
    confidence_level: float,
    n_points: int,
) -> pd.DataFrame:
    """Tabulate a term over its levels, or over even steps along its basis."""
    design = fit.design
    index = [term.name for term in design.terms].index(name)
    margins = design.terms[index].margins
    axes, labels = [], {}
    values: np.ndarray
    for margin in margins:
        if margin.position >= len(design.names):
            column, values = name, np.arange(2)
            shown = np.array(["(present)", MISSING])
        elif (column := design.names[margin.position]) in design.levels:
            shown = design.levels[column]
            values = np.arange(len(shown))
        else:
            steps = np.linspace(0, len(margin.knots) - 1, n_points)
            values = np.interp(steps, np.arange(len(margin.knots)), margin.knots)
            shown = from_days(values) if design.kinds[column] == "date" else values
        axes.append(values)
        labels[column] = shown
    curve = pd.MultiIndex.from_product(labels.values(), names=labels).to_frame(False)
    columns: list[np.ndarray] = [np.zeros(len(curve))] * (
        len(design.names) + len(design.with_gaps)
    )
    for margin, grid in zip(margins, np.meshgrid(*axes, indexing="ij"), strict=True):
        columns[margin.position] = grid.ravel()
    bounds = band(fit, columns, confidence_level, index)
    return pd.concat(
        [curve, pd.DataFrame(bounds, columns=["effect", "low", "high"])], axis=1
    )
