"""How well the training sales support the valuation of a home."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.special import ndtri

from skhousing._utils.columns import to_numbers
from skhousing._utils.geometry import along_ground
from skhousing._utils.search import PointSearch
from skhousing.schema import Gazetteer, Schema, last_sale_year, levels

_N_NEAREST = 10
_PERCENTILES = np.linspace(0, 1, 101)
# In a column with more levels for each row, such as an address, a new level is usual.
_MAX_LEVELS_PER_ROW = 1 / 3
# "Far from any sale" is 1.5 times the 99th percentile of the distance from a sale to
# its third neighbour, and at least a short walk.
_FAR_NEIGHBOR, _FAR_QUANTILE, _FAR_FACTOR, _MIN_FAR_METRES = 3, 0.99, 1.5, 250.0
_FAR_SAMPLE = 5000
# A date gets a caution if it is beyond the sales by half of their span, within these.
_CAUTION_YEARS = (0.25, 1.0)


class TrainingSupport:
    """Where, when and at what sizes there were sales."""

    def __init__(
        self, table: pd.DataFrame, schema: Schema, log_prices: np.ndarray
    ) -> None:
        self.schema, self.quantiles, self.levels = schema, {}, {}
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

        self.first_year = self.last_year = np.nan
        if not np.isnan(years := schema.years(table)).all():
            self.first_year = float(np.nanmin(years))
            self.last_year = last_sale_year(years)

        self.gazetteer = Gazetteer(schema)
        addresses = self.gazetteer.fit_locate(table)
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
            sample = points[placed][:: 1 + len(table) // _FAR_SAMPLE]
            # The first that each sale finds is itself.
            gaps = self.search.nearest(sample, 1 + _FAR_NEIGHBOR)[0][:, -1]
            far = _FAR_FACTOR * float(np.quantile(gaps, _FAR_QUANTILE))
            self.far = max(far, _MIN_FAR_METRES)

    @property
    def spans_time(self) -> bool:
        """Whether there were sales on more than one date."""
        return self.last_year > self.first_year

    def points(self, table: pd.DataFrame) -> np.ndarray:
        """Return points by which rows are near, from coordinates or addresses."""
        if self.search is not None or self.along_streets is None:
            return self.schema.points(table)
        return self.gazetteer.positions(self.gazetteer.locate(table))[:, None]

    def uncertainty_features(self, table: pd.DataFrame) -> pd.DataFrame:
        """Return features that grow as a home is less like the sales.

        ``atypicality`` is the mean squared normal score of its numbers.
        ``extrapolation`` is how far any lies outside its range, in widths of the range.
        ``remoteness`` is how far the nearest sale is beyond what counts as far.
        ``address_scarcity`` falls with the sales in each area of its address.
        ``place_error`` is how much places differ within its finest area that had sales.
        """
        atypicality, extrapolation = np.zeros(len(table)), np.zeros(len(table))
        for name, quantiles in self.quantiles.items():
            values = to_numbers(table[name])
            below = np.searchsorted(quantiles, values, "left")
            not_above = np.searchsorted(quantiles, values, "right")
            ranks = (below + not_above + 1) / (2 * len(quantiles) + 2)
            squares = np.where(np.isnan(values), 1, ndtri(ranks) ** 2)
            atypicality += squares / len(self.quantiles)
            if span := quantiles[-1] - quantiles[0]:
                beyond = np.maximum(quantiles[0] - values, values - quantiles[-1])
                extrapolation = np.fmax(extrapolation, beyond / span)
        features = {
            "atypicality": atypicality,
            "extrapolation": extrapolation,
            "years_beyond": self._years_beyond(self.schema.years(table)),
        }
        if self.along_streets is not None:
            addresses = self.gazetteer.locate(table)
            counts = self.gazetteer.count_sales(addresses)
            positions = self.gazetteer.positions(addresses)
            sales = self.along_streets.nearest(positions[:, None], _N_NEAREST)[1]
            spreads = self.street_log_prices[sales].std(axis=1)
            unknown = self.street_log_prices.std()
            features["address_scarcity"] = (1 / np.sqrt(1 + counts)).mean(axis=1)
            features["street_spread"] = np.where(np.isnan(positions), unknown, spreads)
            unplaced = np.isnan(self.schema.points(table)[:, 0])
            depths = ((counts > 0) * np.arange(1, counts.shape[1] + 1)).max(axis=1)
            features["place_error"] = self.place_errors[depths] * unplaced
        if self.search is not None:
            distances, price_spreads = self._nearby(table)
            mean_distances = np.nan_to_num(distances.mean(axis=1), nan=self.far)
            beyond_far = np.nan_to_num(distances[:, 0] / self.far - 1, nan=1)
            features["log_distance"] = np.log1p(mean_distances)
            features["remoteness"] = beyond_far.clip(min=0)
            features["price_spread"] = price_spreads
        return pd.DataFrame(features)

    def _years_beyond(self, years: np.ndarray) -> np.ndarray:
        return np.fmax(np.maximum(years - self.last_year, self.first_year - years), 0)

    def _nearby(self, table: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        """Return the metres to the nearest sales, and their spread in log price."""
        assert self.search is not None
        chords, sales = self.search.nearest(self.schema.points(table), _N_NEAREST)
        spreads = self.log_prices[sales].std(axis=1)
        spreads[np.isnan(chords[:, 0])] = np.nan
        return along_ground(chords, self.schema.coordinate_units), spreads

    def cautions(self, table: pd.DataFrame) -> list[str]:
        """Say in plain words where the evidence is thin. Most rows get ``""``."""
        notes: list[list[str]] = [[] for _ in range(len(table))]
        for find in (self._of_place, self._of_date, self._of_features):
            for row, note in find(table):
                notes[row].append(note)
        return ["; ".join(row) for row in notes]

    def _of_place(self, table: pd.DataFrame) -> Iterator[tuple[np.intp, str]]:
        if self.search is None and self.along_streets is None:
            return
        nearest = np.full(len(table), np.nan)
        if self.search is not None:
            nearest = self._nearby(table)[0][:, 0]
            for row in np.flatnonzero(nearest > self.far):
                yield row, f"far from any sale ({nearest[row] / 1000:,.1f} km)"
        addresses = self.gazetteer.locate(table)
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
        for name, known in self.levels.items():
            codes = levels.encode_levels(table[name], known)
            rows = np.flatnonzero(codes == len(known))
            unseen = levels.level_names(table[name].iloc[rows])
            for row, level in zip(rows, unseen, strict=True):
                if level == levels.MISSING:
                    yield row, f"{name} is missing"
                else:
                    yield row, f"no sale had {name} {level!r}"


def _spreads_of_places(path: np.ndarray, log_prices: np.ndarray) -> np.ndarray:
    """Return how far the finest areas differ overall, and within each depth."""
    variances = [log_prices.var()]
    for keys in path.T:
        areas = pd.Series(log_prices).groupby(keys)
        squares = ((log_prices - areas.transform("mean")) ** 2).sum()
        freedom = len(keys) - areas.ngroups
        variances.append(squares / freedom if freedom >= _N_NEAREST else variances[-1])
    return np.sqrt((np.array(variances) - variances[-1]).clip(min=0))
