"""Complete a home several times over, with the facts of like sales."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from skhousing._utils.keys import find_keys
from skhousing._utils.memo import share_parsing
from skhousing._utils.stats import winsorize
from skhousing._utils.threads import limit_blas_threads
from skhousing.evidence._design import FactDesign, Rows, areas_of
from skhousing.evidence._donors import N_LIKE, DonorSearch, OwnSales
from skhousing.evidence._sales import StoredSales, plain_cells
from skhousing.evidence._stand_ins import LinearSurrogate, StandIns
from skhousing.schema import (
    COPY_YEARS,
    Blanks,
    Gazetteer,
    RowKeys,
    Schema,
    find_blanks,
)

_CLIP_SD = 3.0
# A home gets more donors as its unknown facts vary more, beside the noise of a price.
_MIN_DONORS, _MAX_DONORS, _DONORS_PER_NOISE = 3, 12, 20
# The like sales correct the regression's mean, and then the likest of them do. A step
# is halved where its square is this many times its sampling variance.
_N_LIKEST, _CAUTION = 8, 3.0
_PRIOR_SHARE = 0.5  # of the regression's variance, added to a group's sum of squares
# The like sales also correct its variance, for which it counts as this many sales.
_REGRESSION_SALES = 30
# The share of the unknown facts' variance that is left once the home's own sale has
# given them, as homes are altered between sales.
_ALTERED = 0.15


@dataclass
class Imputations:
    """Completed copies of some homes, and how to correct their average prediction.

    Attributes
    ----------
    table : pandas.DataFrame
        The copies. Those of one home are together, the likeliest first.
    homes : ndarray of shape (n_copies,)
        The position of the home that each is a copy of.
    borrowed : ndarray of shape (n_copies,)
        The effect on log price of the facts that each has borrowed.
    expected : ndarray of shape (n_homes,)
        The mean effect of the unknown facts, given the known.
    stand_ins : DataFrame
        For each home, the part of that mean which each known column accounts for.
    variances : ndarray of shape (n_homes,)
        The variance of the effect about that mean.
    """

    table: pd.DataFrame
    homes: np.ndarray
    borrowed: np.ndarray
    expected: np.ndarray
    stand_ins: pd.DataFrame
    variances: np.ndarray


class FactImputer:
    """Find the facts that homes lack, and borrow them from like sales.

    It only keeps the sales until a home has a blank, so it costs complete homes nothing.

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
    """

    def __init__(
        self,
        table: pd.DataFrame,
        schema: Schema,
        y: np.ndarray,
        weights: np.ndarray,
        directions: Mapping[str, int] | None = None,
    ) -> None:
        self.schema, self.directions = schema, dict(directions or {})
        self._sales = StoredSales(table, schema, y, weights)

    def __getstate__(self) -> dict[str, Any]:
        return {name: vars(self)[name] for name in ("schema", "directions", "_sales")}

    @cached_property
    def _blanks(self) -> Blanks:
        return Blanks(self._sales.table(), self.schema, self.directions)

    @cached_property
    def _model(self) -> "_ImputationModel":
        with share_parsing():
            return _ImputationModel(self._sales, self._blanks, self.directions)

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
        return unknown[names] * self._model.spreads.reindex(names, fill_value=0)

    def joint_spreads(self, table: pd.DataFrame, unknown: pd.DataFrame) -> np.ndarray:
        """Return how far each home's unknown facts together move log prices."""
        spreads = np.zeros(len(table))
        if (rows := unknown.to_numpy().any(axis=1)).any():
            spreads[rows] = self._model.joint_spreads(table[rows], unknown[rows])
        return spreads


class _ImputationModel:
    """All that is learned from the sales, once some home needs it."""

    def __init__(
        self, stored: StoredSales, blanks: Blanks, directions: Mapping[str, int]
    ) -> None:
        schema = self.schema = blanks.schema
        self.blanks = blanks
        # A change to a constrained column must not make a training sale a new home.
        self.free_schema = schema.drop(directions)
        table = stored.table()
        keys = RowKeys.of(table, self.free_schema)
        # In the order of a hash, the sales are shuffled however they came.
        order = np.lexsort((stored.y, keys.rows))
        table, self.keys = table.iloc[order].reset_index(drop=True), keys[order]
        weights = stored.weights[order]
        y = winsorize(stored.y[order], weights, _CLIP_SD)
        y -= np.average(y, weights=weights)

        self.gazetteer = Gazetteer(self.free_schema)
        addresses = self.gazetteer.fit_locate(table, weights)
        self.sales = sales = Rows(table, addresses, self.keys.points, np.arange(len(y)))
        self.design = FactDesign(sales, schema, y, weights, directions)
        self.surrogate = LinearSurrogate(self.design, y, directions)
        self.own_sales = OwnSales(sales, schema, self.keys.features)

        doubtful = blanks.find_unknown(table)
        self.informative = [
            name
            for name, rows in find_blanks(table, schema).items()
            if doubtful[name].any()
            and name not in schema.place_columns
            and self.surrogate.differs_in_price(name, rows.to_numpy())
        ]
        unknown = blanks.find_unknown(table, self.informative)
        self.donors = DonorSearch(sales, self.surrogate, unknown)
        self.spreads = self._spreads()

    def _spreads(self) -> pd.Series:
        """Return the spread of each column's effect. The place's columns share one."""
        blocks, schema = self.design.blocks, self.schema
        columns = [block.column for block in blocks]
        spreads = pd.Series(self.surrogate.spreads).groupby(columns).max()
        place = spreads.reindex(schema.place_columns, fill_value=0).max()
        return (
            spreads.reindex(schema.fact_columns)
            .fillna(dict.fromkeys(schema.place_columns, place))
            .fillna(0)
        )

    def find_unknown(self, table: pd.DataFrame) -> pd.DataFrame:
        """Mark the unknown facts, apart from areas that the rest of an address tells."""
        unknown = self.blanks.find_unknown(table, self.informative)
        parts = self.schema.with_role("address")
        if (partial := unknown[parts].any(axis=1) & ~unknown[parts].all(axis=1)).any():
            cells, told = self.gazetteer.locate(table).cells, partial.to_numpy()
            for name in parts:
                filled = pd.Series(cells.get(name, ""), table.index, dtype=object)
                is_seen = filled.isin(self.sales.addresses.cells.get(name, [])) & (
                    filled != ""
                )
                told = told & (is_seen | ~unknown[name]).to_numpy()
            unknown.loc[told, parts] = False
        return unknown

    def _read(self, table: pd.DataFrame) -> tuple[Rows, np.ndarray]:
        """Locate some homes, and find each one's latest other sale."""
        keys = RowKeys.of(table, self.free_schema)
        own = find_keys(self.keys.rows, keys.rows)
        homes = Rows(table, self.gazetteer.locate(table), keys.points, own)
        latest = self.own_sales.find(homes)
        is_other = (np.abs(keys.years - self.keys.years[latest]) > COPY_YEARS) & (
            own < 0
        )
        own = np.where((own < 0) & ~is_other, latest, own)
        return replace(homes, own=own), np.where(is_other, latest, -1)

    def _known_blocks(self, homes: Rows, unknown: pd.DataFrame) -> np.ndarray:
        areas = areas_of(homes.addresses)
        whole = ~unknown[self.schema.with_role("address")].to_numpy().any(axis=1)
        known = np.ones((len(whole), len(self.design.blocks)), dtype=bool)
        for position, block in enumerate(self.design.blocks):
            if block.area is not None:
                seen = self.design.has_sales(block.area, areas[block.area])
                known[:, position] = whole | seen
            elif block.column in unknown:
                known[:, position] = ~unknown[block.column]
        return known

    def joint_spreads(self, table: pd.DataFrame, unknown: pd.DataFrame) -> np.ndarray:
        """Return the spread among all the sales of each home's unknown effects."""
        known = self._known_blocks(self._read(table)[0], unknown)
        patterns, which = np.unique(known, axis=0, return_inverse=True)
        return np.array([self.surrogate.spread(~one) for one in patterns])[
            which.ravel()
        ]

    def impute(self, table: pd.DataFrame, unknown: pd.DataFrame) -> Imputations:
        """Complete homes, a pattern of known facts at a time."""
        table = table.assign(
            **{n: table[n].where(~unknown[n]) for n in unknown if unknown[n].any()}
        )
        homes, resales = self._read(table)
        matrix, known = self.design.transform(homes), self._known_blocks(homes, unknown)
        compared = self.donors.describe(homes, matrix, unknown)
        lacking = unknown.to_numpy()
        has_facts = ~(self.donors.unknown[resales] & lacking).any(axis=1)
        resales = np.where(has_facts, resales, -1)

        donors = np.full((len(table), _MAX_DONORS), -1)
        borrowed, coefs = np.zeros(donors.shape), np.zeros(matrix.shape)
        expected, variances = np.zeros((2, len(table)))
        patterns = np.packbits(np.hstack([known, lacking]), axis=1)
        groups = np.unique(patterns, axis=0, return_inverse=True)[1].ravel()
        for members in pd.Series(groups).groupby(groups).indices.values():
            stand_ins = self.surrogate.condition(known[members[0]])
            coefs[members] = stand_ins.expected
            like, usable = self.donors.match(
                compared[members], stand_ins, lacking[members[0]]
            )
            effects, expected[members], variances[members] = self._summarize(
                stand_ins, like, usable
            )
            count = self._count_donors(stand_ins)
            # Among very few sales, a home may have to borrow from its own.
            usable[:, 0] = True
            donors[members, :count] = np.where(usable, like, -1)[:, :count]
            borrowed[members, :count] = effects[:, :count]
            variances[members[resales[members] >= 0]] = _ALTERED * stand_ins.variance

        # A home that was sold before has told its own facts.
        resold = resales >= 0
        donors[resold], donors[resold, 0] = -1, resales[resold]
        borrowed[resold], coefs[resold], expected[resold] = 0, 0, 0
        terms = self._by_column(matrix * coefs)
        rows, ranks = np.nonzero(donors >= 0)
        return Imputations(
            self._fill(table, unknown, rows, donors[rows, ranks]),
            rows,
            borrowed[rows, ranks],
            expected + terms.sum(axis=1).to_numpy(),
            terms,
            variances,
        )

    def _count_donors(self, stand_ins: StandIns) -> int:
        share = stand_ins.variance / max(self.surrogate.noise, 1e-12)
        return int(np.clip(_DONORS_PER_NOISE * share, _MIN_DONORS, _MAX_DONORS))

    def _summarize(
        self, stand_ins: StandIns, like: np.ndarray, usable: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return like sales' effects, and their residuals' mean and variance."""
        distinct, at = np.unique(like, return_inverse=True)
        coefs = np.column_stack([stand_ins.effect, stand_ins.expected])
        effects, means = (self.design.matrix[distinct] @ coefs).T[
            :, at.reshape(like.shape)
        ]
        residuals = (effects - means) * usable
        shift = np.zeros(len(like))
        for count in N_LIKE, _N_LIKEST:
            # A James-Stein step towards the group's mean, the larger as its sales agree.
            used, gaps = usable[:, :count], residuals[:, :count] - shift[:, None]
            n_used = used.sum(axis=1).clip(min=1)
            mean = (gaps * used).sum(axis=1) / n_used
            squares = ((gaps - mean[:, None]) ** 2 * used).sum(axis=1)
            error = (squares + _PRIOR_SHARE * stand_ins.variance) / n_used**2
            shift += mean**3 / (mean**2 + _CAUTION * error + 1e-18)
        squares = ((residuals - shift[:, None]) ** 2 * usable).sum(axis=1)
        squares += _REGRESSION_SALES * stand_ins.variance
        return effects, shift, squares / (usable.sum(axis=1) + _REGRESSION_SALES)

    def _by_column(self, products: np.ndarray) -> pd.DataFrame:
        terms: dict[str, np.ndarray] = {}
        for block in self.design.blocks:
            term = products[:, block.place].sum(axis=1)
            terms[block.column] = terms.get(block.column, 0) + term
        return pd.DataFrame(terms, index=range(len(products)))

    def _fill(
        self,
        table: pd.DataFrame,
        unknown: pd.DataFrame,
        rows: np.ndarray,
        donors: np.ndarray,
    ) -> pd.DataFrame:
        copies = table.iloc[rows].reset_index(drop=True)
        for name in unknown.columns[unknown.any()]:
            theirs = self.sales.table[name].to_numpy()[donors]
            ours = plain_cells(copies[name], self.schema.columns[name].kind)
            copies[name] = np.where(unknown[name].to_numpy()[rows], theirs, ours)
        return copies
