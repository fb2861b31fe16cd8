"""The price range of a home's cell, cross-fitted."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, check_scalar

from skhousing._utils.columns import stored_kind
from skhousing._utils.frames import (
    RawTableMixin,
    TableLike,
    check_new_names,
    check_table,
    find_columns,
    input_names,
    like_input,
)
from skhousing._utils.meta import split_rows
from skhousing._utils.stats import grouped_median, weighted_quantile
from skhousing._utils.validation import check_option, check_target, check_weights
from skhousing.schema.levels import encode_levels, learn_levels

_OUTPUT = "PriceRange"


class PriceRangeEncoder(RawTableMixin, TransformerMixin, BaseEstimator):
    """Append ``PriceRange``: the quantile range of the median price in a home's cell.

    A cell is the homes that share their values of ``columns``. Range 0 is the
    cheapest, and the ranges hold about equal numbers of homes.

    The column is made from prices, so :meth:`fit_transform` gives each training row
    the median of *other* folds. ``fit(X, y).transform(X)`` does not, and leaks.

    Parameters
    ----------
    columns : list of str or int, default=None
        The columns that define a cell, the most important first. None means the
        text and categorical columns, or all columns if there are none.
    n_ranges : int, default=3
        Number of ranges. Equal medians are never split, so there may be fewer.
    cv : int, cross-validation generator or iterable, default=5
        The folds of :meth:`fit_transform`. A number means shuffled folds.
    random_state : int, RandomState instance or None, default=0
        Shuffles the folds.
    handle_unknown : {"coarser", "middle"}, default="coarser"
        A home in an unseen cell gets the range of a coarser cell, dropping the last
        column first and ending at the overall median, or gets the middle range.

    Attributes
    ----------
    edges_ : ndarray of shape (`n_ranges_` - 1,)
        The cell medians at which one range ends and the next begins.
    n_ranges_ : int
        Number of ranges, after tied edges have merged.
    cell_table_ : DataFrame
        Each cell's levels, ``n_homes``, ``median_price`` and ``PriceRange``.
    columns_ : list of str
        Names of the columns that define a cell.
    levels_ : list of ndarray
        The levels of each of them.
    median_ : float
        The overall median price.
    n_features_in_ : int
        Number of columns seen during ``fit``.
    feature_names_in_ : ndarray of shape (`n_features_in_`,)
        Their names, when X is a frame with text column names.

    See Also
    --------
    sklearn.preprocessing.TargetEncoder : The shrunken mean price of a single column.

    Examples
    --------
    >>> import pandas as pd
    >>> from skhousing import PriceRangeEncoder
    >>> sales = pd.DataFrame({"town": ["a", "a", "b", "b", "c", "c"]})
    >>> encoder = PriceRangeEncoder(["town"]).fit(sales, [1, 2, 8, 9, 4, 5])
    >>> encoder.transform(pd.DataFrame({"town": ["b", "new"]}))
      town  PriceRange
    0    b           2
    1  new           1
    """

    def __init__(
        self,
        columns: Any = None,
        n_ranges: int = 3,
        cv: Any = 5,
        random_state: Any = 0,
        *,
        handle_unknown: str = "coarser",
    ) -> None:
        self.columns = columns
        self.n_ranges = n_ranges
        self.cv = cv
        self.random_state = random_state
        self.handle_unknown = handle_unknown

    def fit(
        self,
        X: TableLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Learn each cell's median price and the edges of the ranges.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features)
            The sales.
        y : array-like of shape (n_samples,)
            Their prices, or log prices.
        sample_weight : array-like of shape (n_samples,), default=None
            A weight of 2 counts a row twice.
        groups : array-like of shape (n_samples,), default=None
            Ignored. Only :meth:`fit_transform` has folds.

        Returns
        -------
        self : object
            The fitted transformer.
        """
        self._fit(X, y, sample_weight)
        return self

    def _fit(
        self, X: TableLike, y: ArrayLike, sample_weight: ArrayLike | None
    ) -> tuple[pd.DataFrame, np.ndarray, np.ndarray, np.ndarray]:
        check_scalar(self.n_ranges, "n_ranges", Integral, min_val=1)
        check_option(self.handle_unknown, "handle_unknown", ["coarser", "middle"])
        table = check_table(self, X, reset=True)
        prices = check_target(y, len(table))
        weights = check_weights(sample_weight, len(table))
        names = list(table.columns)
        check_new_names([_OUTPUT], names)
        self.columns_ = (
            find_columns(self.columns, names, "columns")
            or [name for name in names if stored_kind(table[name]) == "category"]
            or names
        )
        self.levels_ = [learn_levels(table[name]) for name in self.columns_]
        codes = self._encode(table)
        self._cells = _Cells(codes, prices, weights)
        self.median_ = float(weighted_quantile(prices, weights, 0.5))
        self.edges_ = _equal_count_edges(
            self._cells.medians[-1], self._cells.counts, self.n_ranges
        )
        self.n_ranges_ = len(self.edges_) + 1
        return table, codes, prices, weights

    def fit_transform(
        self,
        X: TableLike,
        y: ArrayLike,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> TableLike:
        """Fit, and give each row the range that the other folds give its cell.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features)
            The sales.
        y : array-like of shape (n_samples,)
            Their prices, or log prices.
        sample_weight : array-like of shape (n_samples,), default=None
            A weight of 2 counts a row twice.
        groups : array-like of shape (n_samples,), default=None
            Passed to ``cv``.

        Returns
        -------
        X_new : ndarray or DataFrame of shape (n_samples, n_features + 1)
            X and ``PriceRange``, in X's kind of container.
        """
        table, codes, prices, weights = self._fit(X, y, sample_weight)
        medians, seen = np.full(len(table), np.nan), np.zeros(len(table), dtype=bool)
        folds = split_rows(self.cv, X, prices, self.random_state, groups=groups)
        for train, test in folds:
            if weights[train].any():
                cells = _Cells(codes[train], prices[train], weights[train])
                medians[test], seen[test] = cells.look_up(codes[test])
        return like_input(X, table, table.columns, self._ranges(medians, seen))

    def transform(self, X: TableLike) -> TableLike:
        """Append the range of each home's cell.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features)
            Homes that were not in the training rows.

        Returns
        -------
        X_new : ndarray or DataFrame of shape (n_samples, n_features + 1)
            X and ``PriceRange``, in X's kind of container.
        """
        table = check_table(self, X, reset=False)
        medians, seen = self._cells.look_up(self._encode(table))
        return like_input(X, table, table.columns, self._ranges(medians, seen))

    def unseen(self, X: TableLike) -> np.ndarray:
        """Mark the homes whose range is imputed.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features)
            The homes.

        Returns
        -------
        mask : ndarray of shape (n_samples,)
            True where a home's cell had no sale in :meth:`fit`.
        """
        table = check_table(self, X, reset=False)
        return ~self._cells.look_up(self._encode(table))[1]

    def _encode(self, table: pd.DataFrame) -> np.ndarray:
        pairs = zip(self.columns_, self.levels_, strict=True)
        return np.column_stack([encode_levels(table[c], known) for c, known in pairs])

    def _ranges(self, medians: np.ndarray, seen: np.ndarray) -> dict[str, np.ndarray]:
        ranges = np.searchsorted(self.edges_, np.nan_to_num(medians, nan=self.median_))
        if self.handle_unknown == "middle":
            ranges[~seen] = (self.n_ranges_ - 1) // 2
        return {_OUTPUT: ranges}

    @property
    def cell_table_(self) -> pd.DataFrame:
        """Each cell's levels, number of homes, median price and range."""
        check_is_fitted(self, "edges_")
        cells = self._cells
        columns = zip(self.columns_, self.levels_, cells.codes.T, strict=True)
        return pd.DataFrame(
            {name: levels[codes] for name, levels, codes in columns}
            | {
                "n_homes": cells.counts,
                "median_price": cells.medians[-1],
                _OUTPUT: np.searchsorted(self.edges_, cells.medians[-1]),
            }
        )

    def get_feature_names_out(
        self, input_features: Sequence[str] | None = None
    ) -> np.ndarray:
        """Name the output columns.

        Parameters
        ----------
        input_features : array-like of str, default=None
            Names of the input columns.

        Returns
        -------
        feature_names_out : ndarray of str
            The input's names and ``PriceRange``.
        """
        return np.array([*input_names(self, input_features), _OUTPUT], dtype=object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.categorical = True
        tags.target_tags.required = True
        return tags


class _Cells:
    """Median prices of the cells of the first column, the first two, and so on."""

    def __init__(
        self, codes: np.ndarray, prices: np.ndarray, weights: np.ndarray
    ) -> None:
        codes, prices, weights = (a[weights > 0] for a in (codes, prices, weights))
        self.keys, self.medians = [], []
        cell = np.zeros(len(codes), dtype=np.int64)
        for column in codes.T:
            keys, first, cell = np.unique(
                cell << 32 | column, return_index=True, return_inverse=True
            )
            self.keys.append(keys)
            self.medians.append(grouped_median(cell, prices, weights))
        self.codes, self.counts = codes[first], np.bincount(cell, weights)

    def look_up(self, codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the finest known median (or NaN), and whether it is the full cell."""
        found = np.full(len(codes), np.nan)
        seen = np.ones(len(codes), dtype=bool)
        cell = np.zeros(len(codes), dtype=np.int64)
        for column, keys, medians in zip(codes.T, self.keys, self.medians, strict=True):
            wanted = cell << 32 | column
            cell = np.minimum(np.searchsorted(keys, wanted), len(keys) - 1)
            seen &= keys[cell] == wanted
            found[seen] = medians[cell[seen]]
        return found, seen


def _equal_count_edges(
    medians: np.ndarray, counts: np.ndarray, n_ranges: int
) -> np.ndarray:
    """Cut between distinct medians, as near as possible to equal shares of homes."""
    values, inverse = np.unique(medians, return_inverse=True)
    if len(values) == 1:
        return np.empty(0)
    shares = np.cumsum(np.bincount(inverse, counts))[:-1] / counts.sum()
    targets = np.arange(1, n_ranges) / n_ranges
    cuts = np.unique(np.abs(shares - targets[:, None]).argmin(axis=1))
    return (values[cuts] + values[cuts + 1]) / 2
