"""The log transform, with an exact inverse."""

from numbers import Real
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, check_scalar

from skhousing._utils.columns import to_numbers
from skhousing._utils.frames import (
    RawTableMixin,
    TableLike,
    as_table,
    check_table,
    find_columns,
    input_names,
    like_input,
)
from skhousing._utils.validation import describe_rows


class LogTargetTransformer(
    RawTableMixin, OneToOneFeatureMixin, TransformerMixin, BaseEstimator
):
    """Take ``log(offset + x)`` of prices or of skewed features.

    Use it as the transformer of a :class:`~sklearn.compose.TransformedTargetRegressor`
    or as a pipeline step. Gaps stay gaps.

    Parameters
    ----------
    offset : float, default=1.0
        The default is ``log1p``, which takes zeros. 0 is the strict log.
    columns : list of str or int, default=None
        The columns to transform; the others pass through. None means all.

    Attributes
    ----------
    columns_ : list of str
        Names of the transformed columns.
    n_features_in_ : int
        Number of columns seen during ``fit``.
    feature_names_in_ : ndarray of shape (`n_features_in_`,)
        Their names, when X is a frame with text column names.

    Examples
    --------
    >>> from skhousing import LogTargetTransformer
    >>> log = LogTargetTransformer()
    >>> log.inverse_transform(log.fit_transform([[0.0], [250_000.0]])).round(6)
    array([[     0.],
           [250000.]])
    """

    def __init__(self, offset: float = 1.0, *, columns: Any = None) -> None:
        self.offset = offset
        self.columns = columns

    def fit(self, X: TableLike, y: Any = None) -> Self:
        """Check that the columns have a log.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features)
            Non-negative values.
        y : None
            Ignored.

        Returns
        -------
        self : object
            The fitted transformer.
        """
        check_scalar(self.offset, "offset", Real, min_val=0)
        table = check_table(self, X, reset=True)
        names = list(table.columns)
        self.columns_ = find_columns(self.columns, names, "columns") or names
        for name in self.columns_:
            self._log(table[name])
        return self

    def _log(self, column: pd.Series) -> np.ndarray:
        values = to_numbers(column)
        if (values < 0).any():
            raise ValueError(
                f"Negative values in data have no log: column {column.name!r} has them "
                f"in {describe_rows(values < 0)}. Drop or correct those rows."
            )
        if self.offset > 0:
            return np.log1p(values / self.offset) + np.log(self.offset)
        if (values == 0).any():
            raise ValueError(
                f"Column {column.name!r} is zero in {describe_rows(values == 0)}. "
                "Drop those non-positive rows, or use offset=1."
            )
        return np.log(values)

    def _exp(self, column: pd.Series) -> np.ndarray:
        if self.offset > 0:
            return self.offset * np.expm1(to_numbers(column) - np.log(self.offset))
        return np.exp(to_numbers(column))

    def transform(self, X: TableLike) -> TableLike:
        """Take the log.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features)
            Non-negative values.

        Returns
        -------
        X_new : ndarray or DataFrame
            The logs, in X's kind of container.
        """
        table = check_table(self, X, reset=False)
        logs = {name: self._log(table[name]) for name in self.columns_}
        return like_input(X, table, table.columns, logs)

    def inverse_transform(self, X: TableLike) -> TableLike:
        """Undo :meth:`transform`.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features)
            Logs.

        Returns
        -------
        X_original : ndarray or DataFrame
            The values, in X's kind of container.
        """
        check_is_fitted(self)
        table, names = as_table(X), input_names(self)
        if set(table.columns) != set(names):
            table.columns = names
        values = {name: self._exp(table[name]) for name in self.columns_}
        return like_input(X, table, table.columns, values)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.positive_only = True
        return tags
