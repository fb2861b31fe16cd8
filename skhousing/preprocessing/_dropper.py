"""Drop the columns that are not numbers."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin

from skhousing._utils.columns import stored_kind
from skhousing._utils.frames import (
    RawTableMixin,
    TableLike,
    check_table,
    find_columns,
    input_names,
    like_input,
)
from skhousing._utils.validation import is_auto


class CategoricalDropper(RawTableMixin, TransformerMixin, BaseEstimator):
    """Drop text and categorical columns, as decided in ``fit``.

    Numbers, booleans and dates stay, with their dtypes.

    Parameters
    ----------
    categorical_features : "auto" or list of str or int, default="auto"
        Further columns to drop, such as codes stored as numbers.

    Attributes
    ----------
    dropped_columns_ : list of str
        Names of the dropped columns.
    support_ : ndarray of shape (`n_features_in_`,)
        True for each column that is kept.
    n_features_in_ : int
        Number of columns seen during ``fit``.
    feature_names_in_ : ndarray of shape (`n_features_in_`,)
        Their names, when X is a frame with text column names.

    Examples
    --------
    >>> import pandas as pd
    >>> from skhousing import CategoricalDropper
    >>> X = pd.DataFrame({"town": ["Ross", "Ferns"], "zone": [20, 60], "beds": [2, 4]})
    >>> CategoricalDropper(["zone"]).fit_transform(X)
       beds
    0     2
    1     4
    """

    def __init__(self, categorical_features: Any = "auto") -> None:
        self.categorical_features = categorical_features

    def fit(self, X: TableLike, y: Any = None) -> Self:
        """Decide which columns to drop.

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
        table = check_table(self, X, reset=True)
        # By dtype alone: the columns pass on unconverted, so text would stay text.
        kinds = {name: stored_kind(column) for name, column in table.items()}
        if not is_auto(named := self.categorical_features):
            codes = find_columns(named, list(table), "categorical_features")
            kinds |= dict.fromkeys(codes, "category")
        self.support_ = np.array([kind != "category" for kind in kinds.values()])
        self.dropped_columns_ = [name for name in kinds if kinds[name] == "category"]
        if not self.support_.any():
            raise ValueError(
                f"All {len(kinds)} feature(s) are categorical, so none would be left. "
                "Convert numbers that are stored as text, or encode the categories."
            )
        return self

    def transform(self, X: TableLike) -> TableLike:
        """Drop the columns chosen in :meth:`fit`.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features)
            The table.

        Returns
        -------
        X_new : ndarray or DataFrame
            The other columns, in X's kind of container.
        """
        table = check_table(self, X, reset=False)
        return like_input(X, table, table.columns[self.support_])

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
            The names of the kept columns.
        """
        return np.array(input_names(self, input_features), dtype=object)[self.support_]
