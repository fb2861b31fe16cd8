"""Keep the sales, and learn to impute from them only when a home needs it."""

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from skhousing._utils.memo import share_parsing
from skhousing._utils.threads import limit_blas_threads
from skhousing.evidence._imputation import ImputationModel, Imputations
from skhousing.evidence._sales import StoredSales
from skhousing.schema import (
    Blanks,
    Gazetteer,
    Schema,
    find_blanks,
)


class FactImputer:
    """Find the facts that homes lack, and borrow them from like sales.

    It learns nothing until some home has a blank, so it costs complete homes no time.

    Parameters
    ----------
    table : pandas.DataFrame
        The sales, from :meth:`skhousing.schema.Schema.read`.
    schema : Schema
        Their schema.
    y : ndarray of shape (n_samples,)
        Their log prices.
    weights : ndarray of shape (n_samples,)
        Their weights.
    directions : dict of {str: int}, default=None
        Columns with which the value must rise (1) or fall (-1).
    gazetteer : Gazetteer, default=None
        One that has read these sales, so that their addresses need not be learned anew.
    """

    def __init__(
        self,
        table: pd.DataFrame,
        schema: Schema,
        y: np.ndarray,
        weights: np.ndarray,
        directions: Mapping[str, int] | None = None,
        gazetteer: Gazetteer | None = None,
    ) -> None:
        self.schema, self.directions = schema, dict(directions or {})
        self._sales = StoredSales(table, schema, y, weights)
        self._gazetteer = gazetteer

    def __getstate__(self) -> dict[str, Any]:
        kept = "schema", "directions", "_sales", "_gazetteer"
        return {name: vars(self)[name] for name in kept}

    @cached_property
    def _blanks(self) -> Blanks:
        return Blanks(self._sales.table(), self.schema, self.directions)

    @cached_property
    def _model(self) -> ImputationModel:
        with share_parsing():
            return ImputationModel(
                self._sales, self._blanks, self.directions, self._gazetteer
            )

    def find_unknown(self, table: pd.DataFrame) -> pd.DataFrame:
        """Mark the blanks of some homes that stand for facts which are not known."""
        unknown = find_blanks(table, self.schema)
        if unknown.to_numpy().any():
            unknown = self._blanks.find_unknown(table)
        if unknown.to_numpy().any():
            unknown = self._model.find_unknown(table)
        return unknown

    def impute(self, table: pd.DataFrame, unknown: pd.DataFrame) -> Imputations:
        """Complete some homes, of which ``unknown`` marks the cells to replace."""
        # The matrices are small, and threads would only wait for each other.
        with limit_blas_threads(1):
            return self._model.impute(table, unknown)

    def effect_spreads(self, unknown: pd.DataFrame) -> pd.DataFrame:
        """Return how far each unknown fact moves log prices, as a standard deviation.

        Columns that every home has are left out, and a known fact has 0.
        """
        if not len(names := unknown.columns[unknown.to_numpy().any(axis=0)]):
            return unknown[[]]
        return unknown[names] * self._model.spreads[names]

    def joint_spreads(self, table: pd.DataFrame, unknown: pd.DataFrame) -> np.ndarray:
        """Return how far each home's unknown facts together move log prices."""
        spreads = np.zeros(len(table))
        if (rows := unknown.to_numpy().any(axis=1)).any():
            spreads[rows] = self._model.joint_spreads(table[rows], unknown[rows])
        return spreads
