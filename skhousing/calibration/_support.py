"""How well the training sales support the valuation of a home."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import ndtri
from sklearn.linear_model import Ridge

from skhousing._utils.columns import to_numbers
from skhousing._utils.geometry import along_ground
from skhousing._utils.search import PointSearch
from skhousing._utils.stats import analyze_variance, group_means
from skhousing.base import BLANK_EFFECT
from skhousing.calibration._cautions import blank_effects
from skhousing.evidence import FactImputer
from skhousing.schema import Clusters, Gazetteer, Schema, last_sale_year, levels

_N_NEAREST = 10
_MIN_FREEDOM = 10  # to estimate a variance from
_PERCENTILES = np.linspace(0, 1, 101)
# In a column with more levels for each row, such as an address, a new level is usual.
_MAX_LEVELS_PER_ROW = 1 / 3
# A new area gets a caution if under this share of the sales are alone in theirs.
_RARELY_NEW = 0.02
# "Far from any sale" is 1.5 times the 99th percentile of the distance from a sale to
# its third neighbour, and at least a short walk.
_FAR_NEIGHBOR, _FAR_QUANTILE, _FAR_FACTOR, _MIN_FAR_METRES = 3, 0.99, 1.5, 250.0
_SAMPLE = 5000  # sales, from which a spread or a distance is measured
# A date gets a caution if it is beyond the sales by half of their span, within these.
_CAUTION_YEARS = (0.25, 1.0)


class TrainingSupport:
    """Where, when and at what sizes there were sales."""

    def __init__(
        self, table: pd.DataFrame, schema: Schema, log_prices: np.ndarray
    ) -> None:
        self.schema, self.quantiles, self.levels = schema, {}, {}
        self.clusters = Clusters.find(table, schema)
        self.imputer: FactImputer | None = None
        for name in schema.features:
            column, kind = table[name], schema.columns[name].kind
            if kind == "number" and column.notna().any():
                self.quantiles[name] = np.nanquantile(to_numbers(column), _PERCENTILES)
            elif (
                kind == "category"
                and schema.columns[name].role == "feature"
                and 0 < column.nunique() < _MAX_LEVELS_PER_ROW * len(table)
            ):
                self.levels[name] = levels.learn_levels(column)

        self.level_spreads = self._spreads_of_levels(table, log_prices)

        self.first_year = self.last_year = np.nan
        if not np.isnan(years := schema.years(table)).all():
            self.first_year = float(np.nanmin(years))
            self.last_year = last_sale_year(years)

        self.gazetteer = Gazetteer(schema)
        addresses = self.gazetteer.fit_locate(table)
        self.districts = {
            name: np.array(counts.index, dtype=object)
            for name, cells in addresses.cells.items()
            if ((counts := pd.Series(cells).value_counts()) == 1).sum()
            < _RARELY_NEW * len(cells)
        }
        self.along_streets = None
        positions = self.gazetteer.positions(addresses)[:, None]
        if (known := ~np.isnan(positions[:, 0])).any():
            self.along_streets = PointSearch(positions[known])
            self.street_log_prices = log_prices[known]
            self.place_errors = _spreads_of_places(addresses.path, log_prices)

        self.search = None
        points = schema.points(table)
        if (placed := ~np.isnan(points[:, 0])).any():
            self.search = PointSearch(points[placed])
            self.log_prices = log_prices[placed]
            sample = points[placed][:: 1 + len(table) // _SAMPLE]
            # The first that each sale finds is itself.
            gaps = self.search.nearest(sample, 1 + _FAR_NEIGHBOR)[0][:, -1]
            far = _FAR_FACTOR * float(np.quantile(gaps, _FAR_QUANTILE))
            self.far = max(far, _MIN_FAR_METRES)

    def _spreads_of_levels(
        self, table: pd.DataFrame, log_prices: np.ndarray
    ) -> dict[str, float]:
        """Measure how each category's levels differ, beyond what numbers explain."""
        if not self.levels:
            return {}
        step = 1 + len(table) // _SAMPLE
        table, log_prices = table.iloc[::step], log_prices[::step]
        numbers = [self._normal_scores(table[name]) for name in self.quantiles]
        scores = np.nan_to_num(np.column_stack([*numbers, self.schema.years(table)]))
        residuals = log_prices - Ridge().fit(scores, log_prices).predict(scores)
        return {name: _spread_of_levels(table[name], residuals) for name in self.levels}

    def _normal_scores(self, column: pd.Series) -> np.ndarray:
        values, quantiles = to_numbers(column), self.quantiles[column.name]
        below = np.searchsorted(quantiles, values, "left")
        not_above = np.searchsorted(quantiles, values, "right")
        ranks = (below + not_above + 1) / (2 * len(quantiles) + 2)
        return np.where(np.isnan(values), np.nan, ndtri(ranks))

    def keep_sales(
        self, table: pd.DataFrame, log_prices: np.ndarray, weights: np.ndarray
    ) -> None:
        """Be ready to say what blanks cost, for a regressor that does not say so."""
        self.imputer = FactImputer(table, self.schema, log_prices, weights)

    @property
    def spans_time(self) -> bool:
        """Whether there were sales on more than one date."""
        return self.last_year > self.first_year

    def points(self, table: pd.DataFrame) -> np.ndarray:
        """Return points by which rows are near, from coordinates or addresses."""
        if self.search is not None or self.along_streets is None:
            return self.schema.points(table)
        return self.gazetteer.positions(self.gazetteer.locate(table))[:, None]

    def uncertainty_features(
        self, table: pd.DataFrame, of_model: pd.DataFrame
    ) -> pd.DataFrame:
        """Add to a model's features others that grow as a home is less like the sales.

        ``atypicality`` is the mean squared normal score of its numbers.
        ``extrapolation`` is how far any lies outside its range, in widths of the range.
        ``remoteness`` is how far the nearest sale is beyond what counts as far.
        ``address_scarcity`` falls with the sales in each area of its address.
        ``place_error`` is how much places differ within its finest area that had sales.
        ``level_error`` is how much the levels differ, of a category in which it is new.
        """
        if self.imputer is not None:
            of_model = of_model.assign(**self._of_blanks(table))
        unknown = blank_effects(of_model).reindex(columns=self.schema.place_columns)
        # What an unknown place costs is in blank_error, and must not count again.
        is_lost = (unknown > 0).any(axis=1).to_numpy()
        atypicality, extrapolation = np.zeros(len(table)), np.zeros(len(table))
        for name, quantiles in self.quantiles.items():
            values = to_numbers(table[name])
            squares = np.nan_to_num(self._normal_scores(table[name]) ** 2, nan=1)
            atypicality += squares / len(self.quantiles)
            if span := quantiles[-1] - quantiles[0]:
                beyond = np.maximum(quantiles[0] - values, values - quantiles[-1])
                extrapolation = np.fmax(extrapolation, beyond / span)
        features = {
            "atypicality": atypicality,
            "extrapolation": extrapolation,
            "years_beyond": self._years_beyond(self.schema.years(table)),
            "level_error": self._level_errors(table),
            "is_new_cluster": self._is_new_cluster(table),
        }
        if self.along_streets is not None:
            addresses = self.gazetteer.locate(table)
            counts = self.gazetteer.count_sales(addresses)
            positions = self.gazetteer.positions(addresses)
            sales = self.along_streets.nearest(positions[:, None], _N_NEAREST)[1]
            spreads = self.street_log_prices[sales].std(axis=1)
            scarcity = (1 / np.sqrt(1 + counts)).mean(axis=1)
            spreads = np.where(
                np.isnan(positions), self.street_log_prices.std(), spreads
            )
            features["address_scarcity"] = np.where(is_lost, np.nan, scarcity)
            features["street_spread"] = np.where(is_lost, np.nan, spreads)
            unplaced = np.isnan(self.schema.points(table)[:, 0])
            depths = ((counts > 0) * np.arange(1, counts.shape[1] + 1)).max(axis=1)
            features["place_error"] = self.place_errors[depths] * unplaced * ~is_lost
        if self.search is not None:
            distances, price_spreads = self._nearby(table)
            features["log_distance"] = np.log1p(distances.mean(axis=1))
            features["remoteness"] = np.fmax(distances[:, 0] / self.far - 1, 0)
            features["price_spread"] = price_spreads
        return of_model.assign(**features)

    def _of_blanks(self, table: pd.DataFrame) -> pd.DataFrame:
        """Take a regressor to give each unknown fact its average effect."""
        assert self.imputer is not None
        unknown = self.imputer.find_unknown(table)
        effects = self.imputer.effect_spreads(unknown).add_prefix(BLANK_EFFECT)
        return effects.assign(blank_error=self.imputer.joint_spreads(table, unknown))

    def _is_unseen(self, column: pd.Series) -> np.ndarray:
        known = self.levels[column.name]
        is_new = levels.encode_levels(column, known) == len(known)
        return is_new & ~levels.is_empty(column) if is_new.any() else is_new

    def _level_errors(self, table: pd.DataFrame) -> np.ndarray:
        errors = np.zeros(len(table))
        for name, spread in self.level_spreads.items():
            errors = np.maximum(errors, spread * self._is_unseen(table[name]))
        return errors

    def _is_new_cluster(self, table: pd.DataFrame) -> np.ndarray:
        if self.clusters is None:
            return np.zeros(len(table), dtype=bool)
        return self.clusters.label(table) == -1

    def _years_beyond(self, years: np.ndarray) -> np.ndarray:
        return np.fmax(np.maximum(years - self.last_year, self.first_year - years), 0)

    def _nearby(self, table: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        """Return the metres to the nearest sales, and their spread in log price."""
        assert self.search is not None
        chords, sales = self.search.nearest(self.schema.points(table), _N_NEAREST)
        spreads = self.log_prices[sales].std(axis=1)
        spreads[np.isnan(chords[:, 0])] = np.nan
        return along_ground(chords, self.schema.coordinate_units), spreads

    def cautions(self, table: pd.DataFrame) -> Iterator[tuple[np.intp, str]]:
        """Yield the rows for which the sales are thin evidence, each with why."""
        for find in (self._of_place, self._of_date, self._of_features):
            yield from find(table)

    def _of_place(self, table: pd.DataFrame) -> Iterator[tuple[np.intp, str]]:
        for row in np.flatnonzero(self._is_new_cluster(table)):
            yield row, "no sale in this building or estate"
        if self.search is None and self.along_streets is None:
            return
        nearest = np.full(len(table), np.nan)
        if self.search is not None:
            nearest = self._nearby(table)[0][:, 0]
            for row in np.flatnonzero(nearest > self.far):
                yield row, f"far from any sale ({nearest[row] / 1000:,.1f} km)"
        addresses = self.gazetteer.locate(table)
        for name, known in self.districts.items():
            cells = addresses.cells[name]
            for row in np.flatnonzero(~pd.Series(cells).isin([*known, ""])):
                yield row, f"no sale had {name} {cells[row]!r}"
        is_lost = ~self.gazetteer.count_sales(addresses).any(axis=1)
        for row in np.flatnonzero(np.isnan(nearest) & is_lost):
            given = addresses.path[row].any()
            yield row, "no sale near this address" if given else "no location"

    def _of_date(self, table: pd.DataFrame) -> Iterator[tuple[np.intp, str]]:
        years = self.schema.years(table)
        beyond = self._years_beyond(years)
        limit = np.clip((self.last_year - self.first_year) / 2, *_CAUTION_YEARS)
        for row in np.flatnonzero(beyond > limit):
            later = years[row] > self.last_year
            note = "long after the last sale" if later else "long before the first sale"
            if self.schema.clock.calendar_years:
                note += f" ({12 * beyond[row]:.0f} months)"
            yield row, note

    def _of_features(self, table: pd.DataFrame) -> Iterator[tuple[np.intp, str]]:
        for name, quantiles in self.quantiles.items():
            values, (least, most) = to_numbers(table[name]), quantiles[[0, -1]]
            seen = f"the range seen ({least:.7g} to {most:.7g})"
            for row in np.flatnonzero((values < least) | (values > most)):
                yield row, f"{name} of {values[row]:.7g} is outside {seen}"
        for name in self.levels:
            rows = np.flatnonzero(self._is_unseen(table[name]))
            unseen = levels.level_names(table[name].iloc[rows])
            for row, level in zip(rows, unseen, strict=True):
                yield row, f"no sale had {name} {level!r}"


def _spreads_of_places(path: np.ndarray, log_prices: np.ndarray) -> np.ndarray:
    """Return how far the finest areas differ overall, and within each depth."""
    variances, ones = [log_prices.var()], np.ones(len(log_prices))
    for keys in path.T:
        areas, distinct = pd.factorize(keys)
        squares = ((log_prices - group_means(areas, log_prices, ones)) ** 2).sum()
        freedom = len(keys) - len(distinct)
        variances.append(
            squares / freedom if freedom >= _MIN_FREEDOM else variances[-1]
        )
    return np.sqrt((np.array(variances) - variances[-1]).clip(min=0))


def _spread_of_levels(column: pd.Series, residuals: np.ndarray) -> float:
    """Return how far from the average a new level of a category may put a log price."""
    codes, ones = pd.factorize(levels.hash_levels(column))[0], np.ones(len(column))
    explained = max(analyze_variance(codes, residuals, ones)[1], 0)
    # From few levels, both their average and their spread are uncertain.
    return float(np.sqrt(explained * residuals.var()) * (1 + 2 / (codes.max() + 1)))
