"""Share a table's features between a GAM and a sparse model."""

import numpy as np
import pandas as pd

from skhousing._utils.columns import to_floats
from skhousing._utils.stats import (
    analyze_variance,
    unit_weight,
    weighted_quantile,
    weighted_std,
)
from skhousing.linear_model._terms import SparseTerm
from skhousing.schema import Schema, levels

# A GAM's time grows with the cube of its coefficients. Within these limits it is under
# a second, and beyond them the sparse model is quicker.
_MAX_LEVELS, _MAX_COEFFICIENTS = 100, 1200
_COEFFICIENTS_OF_A_CURVE = 20
_N_BINS = 5  # into which a number is cut, to see whether it matters
# A curve can follow whole numbers that have fewer values than this, in any order.
_MIN_CODES = 8
_MIN_SALES = 5  # for each code, on average
# Codes are given levels if these explain what the curve left, beyond chance and by
# enough to matter.
_SIGNIFICANCE, _MIN_EXPLAINED = 1e-3, 0.03
_CLIP = (0.01, 0.99)


class WideColumns:
    """Decide which features are too wide for a GAM, and make sparse terms of them.

    These are the categories with many levels and, in a table of hundreds of columns,
    all but the features that say most about the price.

    Parameters
    ----------
    table : pandas.DataFrame
        The sales, from :meth:`Schema.read`.
    schema : Schema
        Their schema.
    y : ndarray of shape (n_samples,)
        Their log prices.
    weights : ndarray of shape (n_samples,)
        Their weights, all positive.
    keep : list of str, default=()
        Features that stay in the GAM.

    Attributes
    ----------
    narrow : Schema
        The schema for the GAM, in which the wide columns are unused.
    factors : list of str
        The columns that get an effect for each level. The address is not among them.
    weak : list of str
        In a table of hundreds of columns, those that do not clearly go with the price.
    """

    def __init__(
        self,
        table: pd.DataFrame,
        schema: Schema,
        y: np.ndarray,
        weights: np.ndarray,
        keep: tuple[str, ...] = (),
    ) -> None:
        categories = schema.categorical_features
        counts = {name: table[name].nunique() for name in schema.features}
        wide = [name for name in categories if counts.pop(name) > _MAX_LEVELS]
        sizes = {
            n: min(count + 2, _COEFFICIENTS_OF_A_CURVE) for n, count in counts.items()
        }
        sizes |= {n: table[n].nunique() + 1 for n in categories if n not in wide}
        self.weak: list[str] = []
        if sum(sizes.values()) > _MAX_COEFFICIENTS:
            free = [name for name in sizes if name not in keep]
            clear = _rank_clear_effects(table[free], categories, y, weights)
            totals = np.cumsum([sizes[name] for name in clear])
            self.weak = sorted(set(free) - set(clear))
            wide += (
                self.weak + clear[np.searchsorted(totals, _MAX_COEFFICIENTS, "right") :]
            )

        self.narrow, self._kinds = schema.ignore(wide), schema.kinds
        wide = [name for name in wide if schema.columns[name].role == "feature"]
        self.factors = [name for name in wide if name in categories]
        self._scales = {}
        for name in (name for name in wide if name not in categories):
            values = to_floats(table[name], self._kinds[name])
            if (known := ~np.isnan(values)).any():
                low, high = weighted_quantile(values[known], weights[known], _CLIP)
                clipped = values[known].clip(low, high)
                mean = np.average(clipped, weights=weights[known])
                spread = weighted_std(clipped, weights[known])
                self._scales[name] = low, high, mean, spread or 1.0
        self._keep = keep

    def add_codes(
        self, table: pd.DataFrame, residuals: np.ndarray, weights: np.ndarray
    ) -> None:
        """Give levels also to whole numbers that act as codes, such as an area's.

        Parameters
        ----------
        table : pandas.DataFrame
            The sales.
        residuals : ndarray of shape (n_samples,)
            What a GAM's curves left unexplained.
        weights : ndarray of shape (n_samples,)
            The sales' weights.
        """
        for name in self.narrow.features:
            if self._kinds[name] != "number" or name in self._keep:
                continue
            values = to_floats(table[name], "number")
            codes, distinct = pd.factorize(values, use_na_sentinel=False)
            repeats = weights.sum() / unit_weight(weights) > _MIN_SALES * len(distinct)
            if repeats and len(distinct) >= _MIN_CODES and not (distinct % 1 > 0).any():
                p_value, explained = analyze_variance(codes, residuals, weights)
                if p_value < _SIGNIFICANCE and explained > _MIN_EXPLAINED:
                    self.factors.append(name)

    def terms(self, table: pd.DataFrame) -> dict[str, SparseTerm]:
        """Make the terms of some rows.

        Parameters
        ----------
        table : pandas.DataFrame
            From :meth:`Schema.read`.

        Returns
        -------
        terms : dict of {str: SparseTerm}
            One for each wide column, whose name is also its output's.
        """
        terms = {
            name: SparseTerm.of(levels.hash_levels(table[name]), name)
            for name in self.factors
        }
        for name, (low, high, mean, spread) in self._scales.items():
            values = to_floats(table[name], self._kinds[name]).clip(low, high)
            terms[name] = SparseTerm.of_numbers(
                (values - mean) / spread, name, "slopes"
            )
        return terms


def _rank_clear_effects(
    table: pd.DataFrame, categories: list[str], y: np.ndarray, weights: np.ndarray
) -> list[str]:
    """List the columns that go with the price beyond chance, the closest first."""
    explained = {}
    for name, column in table.items():
        if name not in categories:
            column = np.ceil(_N_BINS * column.rank(pct=True))
        codes = pd.factorize(column, use_na_sentinel=False)[0]
        p_value, share = analyze_variance(codes, y, weights)
        # About one column of noise gets through, however many there are.
        if p_value < 1 / table.shape[1]:
            explained[name] = share
    return sorted(explained, key=lambda name: -explained[name])
