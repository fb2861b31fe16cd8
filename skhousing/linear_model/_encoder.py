"""What the encoders that are made of shrunken effects have in common."""

from abc import ABC, abstractmethod
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags

from skhousing._utils.frames import (
    RawTableMixin,
    TableLike,
    check_new_names,
    input_names,
    like_input,
)
from skhousing._utils.stats import winsorize
from skhousing._utils.validation import check_target, check_weights
from skhousing.base import Contributions
from skhousing.linear_model._terms import ShrunkenEffects, SparseTerm
from skhousing.schema import RowKeys, Schema, align_homes, fit_schema

_CLIP_SD = 4.0  # so that a mistaken price cannot spoil a street or a phrase


class BaseEffectsEncoder(RawTableMixin, TransformerMixin, BaseEstimator, ABC):
    """Replace some columns by their shrunken effects, never learned from a row itself.

    A subclass takes the column roles as parameters, and says which terms to fit and
    which columns to give.
    """

    #: The role of the columns that the outputs replace.
    role: str
    schema_: Schema

    @abstractmethod
    def learn_terms(self, table: pd.DataFrame, weights: np.ndarray) -> dict[str, str]:
        """Learn the terms from the sales, and name each output's source column."""

    @abstractmethod
    def describe(
        self, table: pd.DataFrame
    ) -> tuple[dict[str, SparseTerm], np.ndarray, dict[str, np.ndarray]]:
        """Return some rows' terms, their homes' keys, and outputs that need no y."""

    def fit(
        self, X: TableLike, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Learn the effects.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features)
            The sales.
        y : array-like of shape (n_samples,)
            Their log prices, prices, or a model's residuals.
        sample_weight : array-like of shape (n_samples,), default=None
            A weight of 2 counts a row twice.

        Returns
        -------
        self : object
            The fitted transformer.
        """
        self._fit(X, y, sample_weight)
        return self

    def _fit(
        self, X: TableLike, y: ArrayLike, sample_weight: ArrayLike | None
    ) -> dict[str, np.ndarray]:
        table = fit_schema(self, X, sample_weight)
        y = check_target(y, len(table))
        weights = check_weights(sample_weight, len(table))
        self._sources = self.learn_terms(table[weights > 0], weights[weights > 0])
        terms, homes, outputs = self.describe(table)
        self.effects_ = ShrunkenEffects()
        rows = RowKeys.of(table, self.schema_).rows
        target = winsorize(y, weights, _CLIP_SD)
        return outputs | self.effects_.cross_fit(terms, target, weights, homes, rows)

    def fit_transform(
        self, X: TableLike, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> TableLike:
        """Learn the effects, and encode each sale by those learned from other homes.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features)
            The sales.
        y : array-like of shape (n_samples,)
            Their log prices, prices, or a model's residuals.
        sample_weight : array-like of shape (n_samples,), default=None
            A weight of 2 counts a row twice.

        Returns
        -------
        X_new : ndarray or DataFrame of shape (n_samples, n_outputs)
            As from :meth:`transform`.
        """
        outputs = self._fit(X, y, sample_weight)
        return self._replace(self.schema_.align(X), outputs)

    def transform(self, X: TableLike) -> TableLike:
        """Encode homes.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features)
            The homes.

        Returns
        -------
        X_new : ndarray or DataFrame of shape (n_samples, n_outputs)
            The other columns and then the new ones, in X's kind of container.
        """
        X = align_homes(self, X)
        table = self.schema_.read(X)
        terms, _, outputs = self.describe(table)
        rows = RowKeys.of(table, self.schema_).rows
        return self._replace(X, outputs | self.effects_.predict(terms, rows))

    def _kept(self) -> list[str]:
        replaced = self.schema_.with_role(self.role)
        return [name for name in self.schema_.columns if name not in replaced]

    def _replace(self, X: TableLike, outputs: dict[str, np.ndarray]) -> TableLike:
        cells = self.schema_.cells(X)
        check_new_names(list(self._sources), self._kept())
        new = {name: outputs.get(name, np.zeros(len(cells))) for name in self._sources}
        return like_input(X, cells, self._kept(), new)

    def trace_contributions(
        self, X: TableLike, contributions: Contributions
    ) -> Contributions:
        """Credit the effects of the outputs to the columns that they come from.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features)
            The homes.
        contributions : Contributions
            By output column.

        Returns
        -------
        contributions : Contributions
            By column of X.
        """
        return contributions.rename(self._sources)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Name the output columns.

        Parameters
        ----------
        input_features : array-like of str, default=None
            Names of the input columns.

        Returns
        -------
        feature_names_out : ndarray of str
            The names of the other columns, and then those of the new ones.
        """
        given = input_names(self, input_features)
        renamed = dict(zip(self.schema_.columns, given, strict=True))
        kept = [renamed[name] for name in self._kept()]
        return np.array([*kept, *self._sources], dtype=object)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags
