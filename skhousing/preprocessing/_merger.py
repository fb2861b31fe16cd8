"""Merge columns that say the same thing."""

from collections.abc import Mapping, Sequence
from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_scalar

from skhousing._utils.columns import stored_kind, to_numbers
from skhousing._utils.frames import (
    Column,
    RawTableMixin,
    TableLike,
    check_new_names,
    check_table,
    find_columns,
    input_names,
    like_input,
)
from skhousing._utils.validation import check_option

_MIN_SHARED_ROWS = 10  # fewer may correlate perfectly by chance


class CorrelatedFeatureMerger(RawTableMixin, TransformerMixin, BaseEstimator):
    """Replace each group of columns, named or found, with one column.

    The other columns pass through, and the merged ones follow them.

    Parameters
    ----------
    groups : dict of {str: list of str or int}, default=None
        The name and members of each merged column. None finds groups among the
        numeric columns, in which *every* pair passes the threshold. What is found
        does not depend on the columns' names or order.
    threshold : float, default=0.8
        The smallest absolute correlation within a found group.
    method : {"auto", "sum", "mean", "standardized"}, default="auto"
        How to merge. "standardized" averages the members' z-scores, with the sign
        of any member that runs against the others reversed, so units do not matter.
        "auto" is "sum" for named groups and "standardized" for found ones. A sum
        with a gap is a gap; the averages use the members that are present.
    correlation : {"pearson", "spearman"}, default="pearson"
        The measure of correlation, taken over the rows that have both values.

    Attributes
    ----------
    groups_ : dict of {str: list of str}
        Each merged column's members. A found group is named ``"a+b"``.
    method_ : str
        The method used.
    offsets_, scales_ : dict of {str: ndarray}
        What is subtracted from each member, and what it is then divided by.
    n_features_in_ : int
        Number of columns seen during ``fit``.
    feature_names_in_ : ndarray of shape (`n_features_in_`,)
        Their names, when X is a frame with text column names.

    Examples
    --------
    >>> import pandas as pd
    >>> from skhousing import CorrelatedFeatureMerger
    >>> X = pd.DataFrame({"beds": [2, 4], "bathrooms": [1, 2], "area": [60, 160]})
    >>> CorrelatedFeatureMerger({"bed_bath": ["beds", "bathrooms"]}).fit_transform(X)
       area  bed_bath
    0    60       3.0
    1   160       6.0
    """

    def __init__(
        self,
        groups: Mapping[str, Sequence[Column]] | None = None,
        threshold: float = 0.8,
        method: str = "auto",
        *,
        correlation: str = "pearson",
    ) -> None:
        self.groups = groups
        self.threshold = threshold
        self.method = method
        self.correlation = correlation

    def fit(self, X: TableLike, y: Any = None) -> Self:
        """Find the groups and how to merge them.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features)
            The table.
        y : None
            Ignored.

        Returns
        -------
        self : object
            The fitted transformer.
        """
        check_scalar(self.threshold, "threshold", Real, min_val=0, max_val=1)
        check_option(self.method, "method", ["auto", "sum", "mean", "standardized"])
        check_option(self.correlation, "correlation", ["pearson", "spearman"])
        table = check_table(self, X, reset=True)
        found = self.groups is None
        self.groups_ = self._find_groups(table) if found else self._name_groups(table)
        check_new_names(list(self.groups_), self._kept(table.columns))
        default = "standardized" if found else "sum"
        self.method_ = default if self.method == "auto" else self.method

        self.offsets_, self.scales_ = {}, {}
        for name, members in self.groups_.items():
            numbers = _numbers(table, members)
            offsets, scales = np.zeros(len(members)), np.ones(len(members))
            if self.method_ == "standardized":
                offsets = numbers.mean().fillna(0).to_numpy()
                spreads = numbers.std(ddof=0).to_numpy()
                scales = self._signs(numbers) * np.where(spreads > 0, spreads, np.inf)
            self.offsets_[name], self.scales_[name] = offsets, scales
        return self

    def _name_groups(self, table: pd.DataFrame) -> dict[str, list[str]]:
        if not isinstance(self.groups, Mapping) or not all(
            map(np.size, self.groups.values())
        ):
            raise ValueError(
                "groups must map each new name to its columns, such as "
                f"{{'bed_bath': ['beds', 'bathrooms']}}; got {self.groups!r}."
            )
        return {
            name: find_columns(members, list(table.columns), f"groups[{name!r}]")
            for name, members in self.groups.items()
        }

    def _find_groups(self, table: pd.DataFrame) -> dict[str, list[str]]:
        names = [name for name in table if stored_kind(table[name]) == "number"]
        if len(names) < 2:
            return {}
        numbers = _in_canonical_order(_numbers(table, names))
        shared = min(len(table), _MIN_SHARED_ROWS)
        strength = numbers.corr(self.correlation, min_periods=shared).abs().fillna(0)
        distances = squareform(np.maximum(1 - strength.to_numpy(), 0), checks=False)
        tree = linkage(distances, method="complete")
        labels = fcluster(tree, 1 - self.threshold + 1e-12, criterion="distance")
        label_of = dict(zip(numbers.columns, labels, strict=True))
        groups: dict[int, list[str]] = {}
        for name in names:
            groups.setdefault(label_of[name], []).append(name)
        return {"+".join(group): group for group in groups.values() if len(group) > 1}

    def _signs(self, numbers: pd.DataFrame) -> np.ndarray:
        """Point the members the way that most of them run."""
        correlations = _in_canonical_order(numbers).corr(self.correlation)
        signs = np.where(correlations.iloc[0][numbers.columns] < 0, -1.0, 1.0)
        return -signs if signs.sum() < 0 else signs

    def _kept(self, names: Sequence[str]) -> list[str]:
        merged = {member for members in self.groups_.values() for member in members}
        return [name for name in names if name not in merged]

    def transform(self, X: TableLike) -> TableLike:
        """Merge the groups.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features)
            The table.

        Returns
        -------
        X_new : ndarray or DataFrame
            The other columns and then the merged ones, in X's kind of container.
        """
        table = check_table(self, X, reset=False)
        merged = {}
        for name, members in self.groups_.items():
            parts = _numbers(table, members) - self.offsets_[name]
            parts /= self.scales_[name]
            if self.method_ == "sum":
                merged[name] = parts.sum(axis=1, skipna=False).to_numpy()
            else:
                merged[name] = parts.mean(axis=1).to_numpy()
        return like_input(X, table, self._kept(table.columns), merged)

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
            The other columns, and then the merged ones.
        """
        given = input_names(self, input_features)
        renamed = dict(zip(input_names(self), given, strict=True))
        kept = [renamed[name] for name in self._kept(list(renamed))]
        return np.array([*kept, *self.groups_], dtype=object)


def _numbers(table: pd.DataFrame, names: Sequence[str]) -> pd.DataFrame:
    return pd.DataFrame({name: to_numbers(table[name]) for name in names})


def _in_canonical_order(numbers: pd.DataFrame) -> pd.DataFrame:
    """Order columns by their values, so that ties never fall to names or order."""

    def key(name: str) -> tuple[float, bytes]:
        return -np.nan_to_num(numbers[name].std()), numbers[name].to_numpy().tobytes()

    return numbers[sorted(numbers, key=key)]
