"""Local markets: how regions and kinds of home move against the overall index."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from skhousing._utils.geometry import find_centre, to_plane
from skhousing._utils.keys import find_keys, mix
from skhousing._utils.stats import (
    analyze_variance,
    group_means,
    unit_weight,
    weighted_quantile,
)
from skhousing.linear_model import ShrunkenEffects, SparseTerm
from skhousing.schema import Area, Gazetteer, Schema, levels

# A market needs this many sales to show any movement of its own, and a way of dividing
# the sales is tried only if this share of them are in such markets.
_MIN_SALES, _MIN_SHARE = 30, 0.3
# Shrinking alone would leave a little noise in markets that move together. So their
# prices must first differ between the thirds of the history, beyond chance.
_SIGNIFICANCE = 1e-3
_SPELLINGS = 1.5  # for each area, on average; with more, the cells have house numbers
_MAX_KINDS = 4  # of the categories, those that matter most to the price
_CELLS_ACROSS = (3, 12)  # the map's squares, at the sizes of a town and of a district
_EXTENT = (0.01, 0.99)  # the quantiles of the map, so that a stray point is off it
# A deviation bends at this many dates, which are within these limits apart, in years.
_N_BENDS, _SPACING = 6, (0.5, 2.5)
# Once the sales end, a local trend fades over some years within these limits. They are
# the more, the less the markets have bent away from their trends in the past.
_MIN_MEMORY, _MAX_MEMORY = 0.25, 8.0


@dataclass
class _Markets:
    """The markets of one grouping, with a row of coefficients for each."""

    keys: np.ndarray
    coef: np.ndarray


class LocalMarkets:
    """Each market's deviation from the overall log index.

    A sale is in several markets at once: its town, its district, its kind of home. Each
    adds a steady trend and some bends to the sale's index. They are random effects, so
    they vanish where the markets move together. They average zero over the sales, so
    that the overall index keeps its meaning.
    """

    def __init__(
        self,
        table: pd.DataFrame,
        schema: Schema,
        gazetteer: Gazetteer,
        weights: np.ndarray,
        importances: dict[str, float],
    ) -> None:
        self.schema, self.gazetteer = schema, gazetteer
        years = schema.years(table)
        self.first, self.last = years.min(), years.max()
        spacing = np.clip((self.last - self.first) / _N_BENDS, *_SPACING)
        n_steps = int(np.round((self.last - self.first) / spacing))
        self.knots = np.linspace(self.first, self.last, n_steps + 1)

        kinds = [name for name in schema.categorical_features if name in importances]
        kinds = [name for name in kinds if schema.columns[name].role == "feature"]
        self.kinds = sorted(kinds, key=lambda name: -importances[name])[:_MAX_KINDS]
        self.widths: list[float] = []
        coordinates = schema.coordinates(table)
        self.centre = find_centre(coordinates, weights)
        if (placed := ~np.isnan(coordinates[:, 0])).any():
            extent = max(
                np.ptp(weighted_quantile(axis[placed], weights[placed], _EXTENT))
                for axis in self._plane(table).T
            )
            self.widths = [extent / n for n in _CELLS_ACROSS if extent]
        self.memory = _MIN_MEMORY
        self.markets: dict[str, _Markets] = {}
        self.summaries: dict[str, tuple[list[str], np.ndarray, np.ndarray]] = {}

    def _plane(self, table: pd.DataFrame) -> np.ndarray:
        coordinates = self.schema.coordinates(table)
        return to_plane(coordinates, self.centre, self.schema.coordinate_units)

    def groupings(self, table: pd.DataFrame, areas: dict[str, Area]) -> dict[str, Area]:
        """Divide rows into markets: by address, by kind, and by squares on the map."""
        found = areas | {n: Area.of(*levels.factorize(table[n])) for n in self.kinds}
        for width in self.widths:
            squares = np.round(self._plane(table) / width)
            codes, distinct = pd.factorize(squares[:, 0] + 1j * squares[:, 1])
            labels = [_name_square(width * square) for square in distinct]
            found[f"squares of {width / 1000:.2g} km"] = Area.of(codes, [*labels, ""])
        return found

    def _basis(self, years: np.ndarray) -> np.ndarray:
        """Return the trend, and then the height of each bend."""
        within = years.clip(self.first, self.last)
        ahead = -self.memory * np.expm1(-(years - self.last).clip(min=0) / self.memory)
        trend = within + ahead - (self.first + self.last) / 2
        heights = np.eye(len(self.knots))
        return np.column_stack(
            [trend, *(np.interp(within, self.knots, h) for h in heights)]
        )

    def terms(
        self,
        groupings: dict[str, Area],
        years: np.ndarray,
        residuals: np.ndarray,
        weights: np.ndarray,
    ) -> dict[str, SparseTerm]:
        """Make the terms of the groupings whose markets are large and do move apart."""
        basis, terms, sizes_seen = self._basis(years), {}, set()
        thirds = np.searchsorted(
            weighted_quantile(years, weights, [1 / 3, 2 / 3]), years
        )
        thirds = pd.factorize(thirds)[0]  # With few dates, one may be empty.
        # What all the markets do together is for the overall index.
        residuals = residuals - group_means(thirds, residuals, weights)
        for name, area in groupings.items():
            markets = pd.factorize(area.keys)[0]
            counts = np.bincount(markets, weights)
            large = np.sort(counts[counts >= _MIN_SALES * unit_weight(weights)])
            if len(large) < 2 or large.sum() < _MIN_SHARE * weights.sum():
                continue
            # A county's column and the same county in the address are one grouping.
            if (sizes := tuple(large.round(6))) in sizes_seen:
                continue
            sizes_seen.add(sizes)
            cells = pd.factorize(3 * markets + thirds)[0]
            if analyze_variance(cells, residuals, weights, markets)[0] < _SIGNIFICANCE:
                placed = basis * (area.keys != 0)[:, None]
                trend, bends = map(SparseTerm.of_numbers, np.hsplit(placed, [1]))
                terms[f"{name} (trend)"] = trend.by_level(area.keys)
                terms[f"{name} (bends)"] = bends.by_level(area.keys)
        return terms

    def keep(
        self,
        effects: ShrunkenEffects,
        groupings: dict[str, Area],
        years: np.ndarray,
        weights: np.ndarray,
    ) -> np.ndarray:
        """Keep the fitted deviations, and return each sale's at its date."""
        bends = np.arange(1, len(self.knots) + 1)
        for name, area in groupings.items():
            if f"{name} (trend)" in effects.model.variances_:
                keys = np.unique(area.keys[area.keys != 0])[:, None]
                rows = find_keys(keys.ravel(), area.keys)
                coef = np.column_stack(
                    [
                        effects.coef(f"{name} (trend)", mix(bends[:1], keys)),
                        effects.coef(f"{name} (bends)", mix(bends, keys)),
                    ]
                )
                coef -= np.average(coef[rows], 0, weights * (rows >= 0))
                self.markets[name] = _Markets(keys.ravel(), self._straighten(coef))
        totals = self._totals(groupings, len(years))
        parts = totals * self._basis(years)
        steady = weights @ parts[:, 0] ** 2
        bent = weights @ (parts[:, 1:].sum(axis=1) - totals[:, 1:].mean(axis=1)) ** 2
        self.memory = min(_MIN_MEMORY * max(steady / (bent + 1e-12), 1), _MAX_MEMORY)
        return parts.sum(axis=1)

    def _straighten(self, coef: np.ndarray) -> np.ndarray:
        """Move any steady rise that the bends make up into the trend."""
        times = self.knots - self.knots.mean()
        slopes = coef[:, 1:] @ times / (times @ times or 1)
        return coef + np.outer(slopes, np.append(1, -times))

    def summarize(
        self, table: pd.DataFrame, groupings: dict[str, Area], weights: np.ndarray
    ) -> None:
        """Keep the mean of the sales' whole deviations in each large market."""
        totals = self._totals(groupings, len(weights))
        weighted = pd.DataFrame(np.column_stack([weights, weights[:, None] * totals]))
        for name, area in groupings.items():
            sums = weighted.groupby(_label(table, name, area)).sum()
            sums = sums.drop("", errors="ignore")
            sums = sums[sums[0] >= _MIN_SALES * unit_weight(weights)]
            if len(sums := sums.sort_values(0, ascending=False)) > 1:
                counts, coef = np.hsplit(sums.to_numpy(), [1])
                self.summaries[name] = list(sums.index), counts.ravel(), coef / counts

    def _totals(self, groupings: dict[str, Area], n_rows: int) -> np.ndarray:
        totals = np.zeros((n_rows, 1 + len(self.knots)))
        for name, markets in self.markets.items():
            rows = find_keys(markets.keys, groupings[name].keys)
            totals += markets.coef[rows] * (rows >= 0)[:, None]
        return totals

    def _since_last_sale(self, years: np.ndarray) -> np.ndarray:
        return self._basis(years) - self._basis(np.array([self.last]))

    def deviations(self, table: pd.DataFrame, *years: np.ndarray) -> list[np.ndarray]:
        """Return each row's deviation at some times, as zero at the last sale."""
        groupings = {}
        if self.markets:
            groupings = self.groupings(table, self.gazetteer.locate(table).areas)
        totals = self._totals(groupings, len(table))
        return [(totals * self._since_last_sale(one)).sum(axis=1) for one in years]

    def tabulate(self, by: str | None, years: np.ndarray) -> pd.DataFrame:
        """Give the deviation of each large market, the largest first, at some times."""
        if not self.summaries:
            raise ValueError(
                f"There are no local markets: no two areas or kinds of home had "
                f"{_MIN_SALES} sales each."
            )
        if by is None:
            by = min(self.summaries, key=self._rank)
        if by not in self.summaries:
            raise ValueError(f"by must be one of {list(self.summaries)}, got {by!r}.")
        labels, _, coef = self.summaries[by]
        columns = pd.Index(labels, name=by)
        return pd.DataFrame(self._since_last_sale(years) @ coef.T, columns=columns)

    def _rank(self, name: str) -> tuple[bool, float]:
        """Put the user's own columns first, led by the one that differs most."""
        _, counts, coef = self.summaries[name]
        spreads = (self._since_last_sale(self.knots) @ coef.T).std(axis=0)
        # Finer markets always differ more, and are harder to read.
        spread = np.average(spreads, weights=counts) / np.sqrt(len(counts))
        return name not in self.schema.columns, -spread


def _label(table: pd.DataFrame, name: str, area: Area) -> np.ndarray:
    """Name each row's market, as the user wrote it if it is the whole of a cell."""
    labels = area.labels[area.codes]
    if name not in table or table[name].nunique() > _SPELLINGS * len(set(area.labels)):
        return labels
    written = pd.Series(levels.level_names(table[name])).groupby(labels)
    return np.where(labels == "", "", written.transform("first").to_numpy(object))


def _name_square(metres: complex) -> str:
    """Say where a square's middle is, from the middle of the map."""
    north, east = metres.real / 1000, metres.imag / 1000
    return (
        f"{abs(north):.3g} km {'S' if north < 0 else 'N'}, "
        f"{abs(east):.3g} km {'W' if east < 0 else 'E'}"
    )
