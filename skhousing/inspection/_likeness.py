"""How alike homes are, in the facts that are known of them."""

import numpy as np
import pandas as pd

from skhousing._utils.columns import to_floats
from skhousing._utils.stats import group_means
from skhousing.schema import Blanks, Schema, find_blanks, levels

_MAX_EFFECTS = 16  # the other features' effects are added up as one more
_MAX_STAND_INS = 16  # features, besides those effects
_BIN_EDGES = np.linspace(0.1, 0.9, 9)  # quantiles of a number
_MIN_SALES_PER_LEVEL = 10
_RIDGE = 1e-6  # in squared log price, so that a column of no effect predicts none


class Likeness:
    """The main effects on log price of the homes and the sales. Unknown ones are NaN.

    The known facts also stand in for the unknown. A house is then no more like a flat
    because the column that tells them apart best is blank.
    """

    def __init__(
        self,
        homes: pd.DataFrame,
        home_effects: pd.DataFrame,
        sales: pd.DataFrame,
        sale_effects: pd.DataFrame,
        schema: Schema,
    ) -> None:
        unknown = find_blanks(homes, schema)
        if unknown.to_numpy().any():
            unknown = Blanks(sales, schema).find_unknown(homes)
        marks = unknown.reindex(columns=sale_effects.columns, fill_value=False)
        self.homes, self.sales = _main(home_effects.mask(marks)), _main(sale_effects)
        self._slopes = None
        if marks.to_numpy().any():
            totals = sale_effects.sum(axis=1).to_numpy()
            of_homes, of_sales = _stand_ins(homes, sales, totals, unknown, schema)
            self._home_facts = np.hstack([self.homes, of_homes])
            self._sale_facts = np.hstack([self.sales, of_sales])
            self._slopes = self._regress(sale_effects.to_numpy(), marks.to_numpy())

    def _regress(self, effects: np.ndarray, unknown: np.ndarray) -> np.ndarray:
        """Return each home's slopes of its unknown effects' sum on its known facts."""
        facts = self._sale_facts - self._sale_facts.mean(axis=0)
        gram, moments = facts.T @ facts / len(facts), facts.T @ effects / len(facts)
        gram[np.diag_indices_from(gram)] += _RIDGE
        marks = np.hstack([~np.isnan(self._home_facts), unknown])
        patterns, which = np.unique(marks, axis=0, return_inverse=True)
        slopes = np.zeros((len(patterns), len(gram)))
        for row, pattern in zip(slopes, patterns, strict=True):
            known, lacking = np.split(pattern, [len(gram)])
            row[known] = np.linalg.solve(
                gram[known][:, known], moments[known] @ lacking
            )
        return slopes[which.ravel()]

    def distances(self, homes: np.ndarray, sales: np.ndarray) -> np.ndarray:
        """Return the distance in log price from each home to a row of sales."""
        gaps = np.nan_to_num(self.sales[sales] - self.homes[homes, None])
        squares = (gaps**2).sum(axis=2)
        if self._slopes is not None:
            gaps = np.nan_to_num(
                self._sale_facts[sales] - self._home_facts[homes, None]
            )
            squares += np.einsum("hsf,hf->hs", gaps, self._slopes[homes]) ** 2
        return np.sqrt(squares)


def _main(effects: pd.DataFrame) -> np.ndarray:
    main, minor = np.hsplit(effects.to_numpy(float), [_MAX_EFFECTS])
    return np.column_stack([main, minor.sum(axis=1)])


def _stand_ins(
    homes: pd.DataFrame,
    sales: pd.DataFrame,
    totals: np.ndarray,
    unknown: pd.DataFrame,
    schema: Schema,
) -> tuple[np.ndarray, np.ndarray]:
    """Give homes and sales the total effect that each main feature predicts alone.

    Bedrooms may have no effect of their own, and still tell the area.
    """
    of_homes, of_sales, ones = {}, {}, np.ones(len(sales))
    for name in schema.with_role("feature"):
        kind, columns = schema.columns[name].kind, (sales[name], homes[name])
        if kind == "category":
            known = levels.learn_levels(sales[name])
            sold, asked = (levels.encode_levels(one, known) for one in columns)
        else:
            values = [to_floats(one, kind) for one in columns]
            known = pd.Series(values[0]).quantile(_BIN_EDGES).to_numpy()
            sold, asked = (np.searchsorted(known, one) for one in values)
        groups, distinct = pd.factorize(sold)
        if _MIN_SALES_PER_LEVEL * len(distinct) <= len(sales):
            means = np.full(len(known) + 1, np.nan)
            means[sold] = of_sales[name] = group_means(groups, totals, ones)
            of_homes[name] = np.where(unknown[name], np.nan, means[asked])
    ranked = sorted(of_sales, key=lambda name: (-of_sales[name].std(), name))
    main = ranked[:_MAX_STAND_INS]
    return (
        pd.DataFrame(of_homes, unknown.index)[main].to_numpy(float),
        pd.DataFrame(of_sales, range(len(sales)))[main].to_numpy(float),
    )
