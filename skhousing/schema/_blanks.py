"""Which blanks mean that a home has none, and which that the fact is not known."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from skhousing._utils.columns import to_floats
from skhousing.schema import levels
from skhousing.schema._schema import Schema

# Shares of the like sales that have the blank too. Above the first, any model has
# learned what it means. Below the second, none has.
_COMMON, _RARE = 0.4, 0.02
# A blank is a level only if the sales have it this many times as often as the home
# leaves out facts that they all give.
_TIMES_LIKELIER = 4
_N_BINS, _MAX_LEVELS = 10, 100
# A column tells which sales have a blank if it explains this share of its variance.
_MIN_EXPLAINED = 0.05
_MAX_GUIDES = 40  # columns tried, so that a wide table takes no longer
_FEW_ROWS = 50  # for which a pass over the cells is quicker than one for each column
_PRIOR_SALES = 2  # at the overall rate, added to each group


def find_blanks(table: pd.DataFrame, schema: Schema) -> pd.DataFrame:
    """Mark the empty cells among the columns that describe a home.

    Parameters
    ----------
    table : pandas.DataFrame
        From :meth:`Schema.read`.
    schema : Schema
        Its schema.

    Returns
    -------
    blanks : DataFrame of bool
        With the schema's ``fact_columns``.
    """
    columns = schema.fact_columns
    if len(table) <= _FEW_ROWS:
        cells = table.to_numpy(object)[:, table.columns.get_indexer(columns)]
        is_spaces = [isinstance(cell, str) and not cell.strip() for cell in cells.flat]
        marks = pd.isna(cells) | np.array(is_spaces, dtype=bool).reshape(cells.shape)
        return pd.DataFrame(marks, columns=columns)
    found = {name: _is_blank(table[name]) for name in columns}
    return pd.DataFrame(found, range(len(table)), dtype=bool)


def _is_blank(column: pd.Series) -> np.ndarray:
    is_text = column.dtype.kind in "OU"
    return levels.is_empty(column) if is_text else column.isna().to_numpy()


class Blanks:
    """Learn which sales leave a column blank, to tell what a home's blank means.

    A blank is a level where like sales have it too, as those without a pool may have
    no pool quality. Otherwise the fact is unknown. Like sales are those that agree with
    the home in the column that best tells which sales have the blank.

    Parameters
    ----------
    sales : pandas.DataFrame
        From :meth:`Schema.read`.
    schema : Schema
        Their schema.
    ignored : collection of str, default=()
        Columns whose values must not decide what another's blank means.

    Examples
    --------
    >>> import pandas as pd
    >>> from skhousing.schema import Blanks, infer_schema
    >>> sales = pd.DataFrame({"kind": ["flat", "house"] * 50, "lot": [None, 400] * 50})
    >>> homes = pd.DataFrame({"kind": ["flat", "house"], "lot": float("nan")})
    >>> Blanks(sales, infer_schema(sales)).find_unknown(homes)["lot"].tolist()
    [False, True]
    """

    def __init__(
        self, sales: pd.DataFrame, schema: Schema, ignored: Collection[str] = ()
    ) -> None:
        self.schema = schema
        blanks = find_blanks(sales, schema)
        self.rates = blanks.mean().to_dict()
        self._bins: dict[str, np.ndarray] = {}
        self._guides: dict[str, list[tuple[str, np.ndarray]]] = {}
        if not (gappy := [name for name, rate in self.rates.items() if 0 < rate < 1]):
            return
        names = [n for n in schema.date_columns + schema.features if n not in ignored]
        self._bins = {name: self._learn_bins(sales[name]) for name in names}
        # Columns with few values are the likeliest to be a kind of home.
        names = sorted(names, key=lambda name: len(self._bins[name]))[:_MAX_GUIDES]
        codes = {name: self._encode(sales[name]) for name in names}
        for name in gappy:
            others = {other: codes[other] for other in codes if other != name}
            self._guides[name] = self._rank_guides(blanks[name].to_numpy(), others)

    def _learn_bins(self, column: pd.Series) -> np.ndarray:
        """Return a category's commonest levels, or the edges of a number's bins."""
        if (kind := self.schema.columns[str(column.name)].kind) == "category":
            counts = levels.count_levels(column, np.ones(len(column)))
            counts.pop(levels.MISSING, None)
            commonest = sorted(counts, key=lambda level: (-counts[level], level))
            return np.array(commonest[:_MAX_LEVELS], dtype=object)
        values = to_floats(column, kind)
        if not len(values := values[~np.isnan(values)]):
            return values
        shares = np.linspace(0, 1, _N_BINS + 1)[:-1]
        return np.unique(np.quantile(values, shares, method="lower"))

    def _encode(self, column: pd.Series) -> np.ndarray:
        """Return each row's level or bin, from 1, or 0 where it has none."""
        bins = self._bins[str(column.name)]
        if (kind := self.schema.columns[str(column.name)].kind) == "category":
            return (levels.encode_levels(column, bins) + 1) % (len(bins) + 1)
        values = to_floats(column, kind)
        # The lowest value, which is often a zero for "none", has a bin to itself.
        return np.where(np.isnan(values), 0, 1 + np.searchsorted(bins, values))

    def _rank_guides(
        self, blank: np.ndarray, codes: dict[str, np.ndarray]
    ) -> list[tuple[str, np.ndarray]]:
        """List the columns that tell who has a blank, with the rate in each group."""
        overall, found = blank.mean(), []
        for name, groups in codes.items():
            n_groups = len(self._bins[name]) + 2
            sizes = np.bincount(groups, minlength=n_groups)
            counts = np.bincount(groups, blank, minlength=n_groups)
            rates = (counts + _PRIOR_SALES * overall) / (sizes + _PRIOR_SALES)
            between = sizes[1:] @ (rates[1:] - overall) ** 2 / blank.var()
            # Each group explains about one sale's worth by chance.
            explained = (between - np.count_nonzero(sizes)) / len(blank)
            if explained > _MIN_EXPLAINED:
                rates[(sizes == 0) | (np.arange(n_groups) == 0)] = np.nan
                found.append((explained, name, rates))
        return [(name, rates) for _, name, rates in sorted(found, reverse=True)]

    def find_unknown(
        self, homes: pd.DataFrame, informative: Collection[str] = ()
    ) -> pd.DataFrame:
        """Mark the facts that are not known of some homes.

        Parameters
        ----------
        homes : pandas.DataFrame
            From :meth:`Schema.read`.
        informative : collection of str, default=()
            Columns whose blanks are known to go with a different price. In these, and
            in those that 40% of all the sales leave blank, a blank is a level if 2% of
            the like sales have it. Elsewhere it takes 40% of them.

        Returns
        -------
        unknown : DataFrame of bool
            With the schema's ``fact_columns``.
        """
        blanks = find_blanks(homes, self.schema)
        gappy = list(blanks.columns[blanks.to_numpy().any(axis=0)])
        guides = {guide for name in gappy for guide, _ in self._guides.get(name, [])}
        codes = {guide: self._encode(homes[guide]) for guide in guides}
        rates = np.empty((len(homes), len(gappy)))
        for position, name in enumerate(gappy):
            rates[:, position] = self.rates[name]
            # The best guide that the home has comes last, and so decides.
            for guide, by_group in self._guides.get(name, [])[::-1]:
                found = by_group[codes[guide]]
                rates[:, position] = np.where(
                    np.isnan(found), rates[:, position], found
                )
        marks = blanks[gappy].to_numpy(bool)
        left_out = (marks & (rates < _RARE)).sum(axis=1, keepdims=True) / len(
            self.rates
        )
        learned = {*informative, *(n for n in gappy if self.rates[n] >= _COMMON)}
        needed = [_RARE if name in learned else _COMMON for name in gappy]
        is_level = (rates >= needed) & (rates > _TIMES_LIKELIER * left_out)
        # A column that no sale has tells nothing, so nothing is lost with it.
        is_level |= rates == 1
        unknown = blanks.to_numpy(bool, copy=True)
        unknown[:, blanks.columns.get_indexer(gappy)] &= ~is_level
        return pd.DataFrame(unknown, columns=blanks.columns)
