"""Complete a home several times over, with the facts of like sales."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from skhousing._utils.keys import count_distinct, find_keys
from skhousing._utils.stats import winsorize
from skhousing.evidence._design import FactDesign, Rows, areas_of
from skhousing.evidence._donors import DonorSearch, Homes, LikeSales
from skhousing.evidence._own_sales import OwnSales
from skhousing.evidence._sales import StoredSales, plain_cells
from skhousing.evidence._stand_ins import LinearSurrogate, StandIns
from skhousing.schema import (
    COPY_YEARS,
    Blanks,
    Gazetteer,
    RowKeys,
    find_blanks,
    last_sale_year,
    levels,
)

_CLIP_SD = 3.0
# The kinds of home that sell change over the years, so a sale this old counts half.
_HALF_WEIGHT_YEARS = 2.0
# A home gets more donors as its unknown facts vary more, beside the noise of a price.
_MIN_DONORS, _MAX_DONORS, _DONORS_PER_NOISE = 3, 12, 20
# The like sales correct the regression's mean, and then the likest of them do. A step
# is halved where its square is this many times its sampling variance.
_N_LIKE, _N_LIKEST, _CAUTION = 40, 8, 3.0
_NEW_KIND = 0.15  # the chance that a home only seems to be like its like sales
_LOG_VARIANCE_ERROR = 0.3  # of the variance among the like sales, by chance
# The share of the unknown facts' variance that is left once the home's own sale has
# given them, as homes are altered between sales.
_ALTERED = 0.15
# In standard deviations, on average. Known facts that differ more are another home's.
_MAX_ALTERATION = 0.3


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
        The effect on log price of the facts that each has borrowed. An address comes
        with the date of its sale.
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


class ImputationModel:
    """All that is learned from the sales, once some home needs it."""

    def __init__(
        self,
        stored: StoredSales,
        blanks: Blanks,
        directions: Mapping[str, int],
        gazetteer: Gazetteer | None,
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
        ages = np.nan_to_num(last_sale_year(self.keys.years) - self.keys.years)
        recency = 1 / (1 + ages.clip(min=0) / _HALF_WEIGHT_YEARS)
        weights = stored.weights[order] * recency / recency.mean()
        y = winsorize(stored.y[order], weights, _CLIP_SD)
        y -= np.average(y, weights=weights)

        self.gazetteer = Gazetteer(self.free_schema, like=gazetteer)
        addresses = self.gazetteer.fit_locate(table, weights)
        areas, points = areas_of(table, addresses), self.keys.points
        self.sales = sales = Rows(
            table, areas, addresses.home, points, np.arange(len(y))
        )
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
        spreads = spreads.reindex(schema.fact_columns, fill_value=0.0)
        spreads[schema.place_columns] = spreads[schema.place_columns].max()
        return spreads

    def find_unknown(self, table: pd.DataFrame) -> pd.DataFrame:
        """Mark the unknown facts, but for areas that the rest of an address tells."""
        unknown = self.blanks.find_unknown(table, self.informative)
        parts = self.schema.with_role("address")
        if (partial := unknown[parts].any(axis=1) & ~unknown[parts].all(axis=1)).any():
            told = self._tell_areas(table).reindex(columns=parts, fill_value=False)
            unknown.loc[partial & (told | ~unknown[parts]).all(axis=1), parts] = False
        return unknown

    def _tell_areas(self, table: pd.DataFrame) -> pd.DataFrame:
        """Mark the columns of areas in which all the sales around a home agree."""
        given = areas_of(table, self.gazetteer.locate(table, fill=False))
        told = {}
        for name, filled in self.gazetteer.locate(table).cells.items():
            cells = levels.hash_levels(self.sales.table[name])
            agree = [
                count_distinct(self.sales.areas[area], cells)[keys] == 1
                for area, keys in given.items()
            ]
            is_seen = np.isin(levels.hash_levels(pd.Series(filled)), cells)
            told[name] = np.any(agree, axis=0) & is_seen & (filled != "")
        return pd.DataFrame(told, range(len(table)))

    def _locate(self, table: pd.DataFrame) -> tuple[dict[str, np.ndarray], np.ndarray]:
        """Return some homes' areas, and the keys of their whole addresses."""
        addresses = self.gazetteer.locate(table)
        filled = areas_of(table, addresses)
        # From a town alone, a guess at the postcode would hide the town's other sales.
        given = areas_of(table, self.gazetteer.locate(table, fill=False))
        is_vague = np.isnan(addresses.number)
        areas = {name: np.where(is_vague, given[name], filled[name]) for name in given}
        return areas, addresses.home

    def _read(self, table: pd.DataFrame) -> tuple[Rows, np.ndarray]:
        """Locate some homes, and find each one's latest other sale."""
        keys = RowKeys.of(table, self.free_schema)
        own = find_keys(self.keys.rows, keys.rows)
        homes = Rows(table, *self._locate(table), keys.points, own)
        latest = self.own_sales.find(homes)
        years_apart = np.abs(keys.years - self.keys.years[latest])
        is_other = (years_apart > COPY_YEARS) & (own < 0)
        own = np.where((own < 0) & ~is_other, latest, own)
        return replace(homes, own=own), np.where(is_other, latest, -1)

    def _known_blocks(self, homes: Rows, unknown: pd.DataFrame) -> np.ndarray:
        whole = ~unknown[self.schema.with_role("address")].to_numpy().any(axis=1)
        known = np.ones((len(whole), len(self.design.blocks)), dtype=bool)
        for position, block in enumerate(self.design.blocks):
            if block.area is not None:
                seen = self.design.has_sales(block.area, homes.areas[block.area])
                known[:, position] = whole | seen
            elif block.column in unknown:
                known[:, position] = ~unknown[block.column]
        return known

    def joint_spreads(self, table: pd.DataFrame, unknown: pd.DataFrame) -> np.ndarray:
        """Return the spread among all the sales of each home's unknown effects."""
        known = self._known_blocks(self._read(table)[0], unknown)
        patterns, which = np.unique(known, axis=0, return_inverse=True)
        spreads = np.array([self.surrogate.spread(~one) for one in patterns])
        return spreads[which.ravel()]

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
        resales = np.where(
            has_facts & self._agree(compared, resales, known), resales, -1
        )

        donors = np.full((len(table), _MAX_DONORS), -1)
        borrowed, coefs = np.zeros(donors.shape), np.zeros(matrix.shape)
        expected, variances = np.zeros((2, len(table)))
        patterns = np.packbits(np.hstack([known, lacking]), axis=1)
        groups = np.unique(patterns, axis=0, return_inverse=True)[1].ravel()
        for members in pd.Series(groups).groupby(groups).indices.values():
            stand_ins = self.surrogate.condition(known[members[0]])
            coefs[members] = stand_ins.expected
            like = self.donors.match(compared[members], stand_ins, lacking[members[0]])
            expected[members], variances[members] = self._correct(stand_ins, like)
            chosen = like.choose(
                self._count_donors(stand_ins), self.surrogate.residuals
            )
            donors[members, : chosen.shape[1]] = chosen
            borrowed[members, : chosen.shape[1]] = self._apply(stand_ins.effect, chosen)
            variances[members[resales[members] >= 0]] = _ALTERED * stand_ins.variance

        # A home that was sold before has told its own facts.
        resold = resales >= 0
        donors[resold], donors[resold, 0] = -1, resales[resold]
        borrowed[resold], coefs[resold], expected[resold] = 0, 0, 0
        terms = self._by_column(matrix * coefs)
        rows, ranks = np.nonzero(donors >= 0)
        donors, borrowed = donors[rows, ranks], borrowed[rows, ranks]
        copies, taken = (one.iloc[rows] for one in (table, unknown))
        backdated = self._need_donors_date(copies, taken, donors) & ~resold[rows]
        if backdated.any():
            dates = self.schema.date_columns
            taken = taken.assign(**dict.fromkeys(dates, backdated))
            date = next(b.place for b in self.design.blocks if b.column == dates[0])
            changes = self.design.matrix[donors, date] - matrix[rows, date]
            borrowed += backdated * (changes @ self.surrogate.coef[date])
        return Imputations(
            self._fill(copies, taken, donors),
            rows,
            borrowed,
            expected + terms.sum(axis=1).to_numpy(),
            terms,
            variances,
        )

    def _need_donors_date(
        self, copies: pd.DataFrame, taken: pd.DataFrame, donors: np.ndarray
    ) -> np.ndarray:
        """Mark the copies that take the address of an earlier sale.

        At the home's date, that sale would pass for its own. Each copy would then be a
        quick resale, and those are mostly of homes that were done up.
        """
        takes_address = taken[self.schema.with_role("address")].to_numpy().any(axis=1)
        years = np.nan_to_num(self.schema.years(copies), nan=np.inf)
        is_earlier = self.keys.years[donors] < years
        return takes_address & (self.sales.homes[donors] != 0) & is_earlier

    def _agree(self, homes: Homes, sales: np.ndarray, known: np.ndarray) -> np.ndarray:
        """Mark the homes whose known facts are much as a sale gave them."""
        blocks, constrained = self.design.blocks, self.surrogate.directions
        facts = [i for i in self.surrogate.facts if blocks[i].column not in constrained]
        gaps = np.abs(homes.scores - self.donors.sales.scores[sales])[:, facts]
        compared = known[:, facts]
        return (gaps * compared).sum(axis=1) <= _MAX_ALTERATION * compared.sum(axis=1)

    def _count_donors(self, stand_ins: StandIns) -> int:
        share = stand_ins.variance / max(self.surrogate.noise, 1e-12)
        return int(np.clip(_DONORS_PER_NOISE * share, _MIN_DONORS, _MAX_DONORS))

    def _apply(self, coef: np.ndarray, sales: np.ndarray) -> np.ndarray:
        """Multiply some sales' design by coefficients, each sale only once."""
        distinct, at = np.unique(sales, return_inverse=True)
        return (self.design.matrix[distinct] @ coef)[at.reshape(sales.shape)]

    def _correct(
        self, stand_ins: StandIns, like: LikeSales
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return what like sales add to the regression's mean, and their variance."""
        residuals = self._apply(stand_ins.effect - stand_ins.expected, like.sales)
        overall = max(stand_ins.variance, 1e-12)

        def describe(values: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
            group = like.likest(count)
            sizes = group.sum(axis=1)
            means = (values * group).sum(axis=1) / sizes
            squares = ((values - means[:, None]) ** 2 * group).sum(axis=1)
            variances = (squares + overall) / sizes
            return _shrink(means, variances / sizes), variances / overall

        shift, spread = describe(residuals, _N_LIKE)
        finer, finer_spread = describe(residuals - shift[:, None], _N_LIKEST)
        # Unless the likest agree more than the rest, they are no more like.
        shift += finer * (1 - finer_spread).clip(min=0)
        variances = overall * np.exp(_shrink(np.log(spread), _LOG_VARIANCE_ERROR**2))
        # The home may yet be of a new kind, as in a block that has just come to market.
        variances += _NEW_KIND * (overall + shift**2 - variances)
        return (1 - _NEW_KIND) * shift, variances

    def _by_column(self, products: np.ndarray) -> pd.DataFrame:
        terms: dict[str, np.ndarray] = {}
        for block in self.design.blocks:
            term = products[:, block.place].sum(axis=1)
            terms[block.column] = terms.get(block.column, 0) + term
        return pd.DataFrame(terms, index=range(len(products)))

    def _fill(
        self, copies: pd.DataFrame, taken: pd.DataFrame, donors: np.ndarray
    ) -> pd.DataFrame:
        """Give each copy its donor's cells, where ``taken`` marks them."""
        copies = copies.reset_index(drop=True)
        for name in taken.columns[taken.any()]:
            theirs = self.sales.table[name].to_numpy()[donors]
            ours = plain_cells(copies[name], self.schema.columns[name].kind)
            copies[name] = np.where(taken[name].to_numpy(), theirs, ours)
        return copies


def _shrink(estimates: np.ndarray, variances: np.ndarray | float) -> np.ndarray:
    """Shrink estimates towards zero, the more so the less they stand out from noise."""
    return estimates**3 / (estimates**2 + _CAUTION * variances)
