"""How well the training sales support the valuation of a home."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy.special import ndtri

from skhousing._utils.clock import Clock, last_time
from skhousing._utils.columns import to_numbers
from skhousing._utils.levels import MISSING, encode_levels, learn_levels, level_names
from skhousing._utils.places import along_ground, read_points
from skhousing._utils.roles import Roles, role_columns
from skhousing._utils.search import PointSearch

_N_NEAREST = 10
_SHARES = np.linspace(0, 1, 101)


class Evidence:
    """Where, when and at what sizes there were sales."""

    def __init__(
        self,
        table: pd.DataFrame,
        kinds: Mapping[str, str],
        roles: Roles,
        log_prices: np.ndarray,
    ) -> None:
        self.roles, self.quantiles, self.levels = roles, {}, {}
        for name, kind in kinds.items():
            if name in role_columns(roles) or table[name].isna().all():
                continue
            if kind == "number":
                self.quantiles[name] = np.nanquantile(to_numbers(table[name]), _SHARES)
            # Among addresses and the like, a new level is usual.
            elif kind == "category" and table[name].nunique() < len(table) / 3:
                self.levels[name] = learn_levels(table[name])

        self.clock, self.spans_time = None, False
        if (date := roles["date_column"]) and table[date].notna().any():
            self.clock = Clock.of(table[date])
            years = self.clock.read(table[date])
            self.first, self.last = float(np.nanmin(years)), last_time(years)
            self.spans_time = self.last > self.first

        self.search = None
        points = read_points(table, roles)
        if (placed := ~np.isnan(points[:, 0])).any():
            self.search, self.log_prices = (
                PointSearch(points[placed]),
                log_prices[placed],
            )
            sample = points[placed][:: 1 + len(table) // 5000]
            gaps = self.search.nearest(sample, 4)[0][:, -1]
            self.far = max(1.5 * float(np.quantile(gaps, 0.99)), 250.0)

    def measure(self, table: pd.DataFrame) -> pd.DataFrame:
        """Return measures that grow as the evidence thins."""
        unusual, outside = np.zeros(len(table)), np.zeros(len(table))
        for name, quantiles in self.quantiles.items():
            values = to_numbers(table[name])
            sides = (
                np.searchsorted(quantiles, values, side) for side in ("left", "right")
            )
            ranks = (sum(sides) + 1) / (2 * len(quantiles) + 2)
            unusual += np.where(np.isnan(values), 1, ndtri(ranks) ** 2) / len(
                self.quantiles
            )
            if span := quantiles[-1] - quantiles[0]:
                beyond = np.maximum(quantiles[0] - values, values - quantiles[-1])
                outside = np.fmax(outside, beyond / span)
        measures = {"unusual": unusual, "outside": outside, "ahead": self._ahead(table)}
        if self.search is not None:
            distances, spreads = self._nearby(table)
            measures["remote"] = np.log1p(
                np.nan_to_num(distances.mean(1), nan=self.far)
            )
            measures["far"] = np.nan_to_num(distances[:, 0] / self.far - 1, nan=1).clip(
                0
            )
            measures["mixed"] = spreads
        return pd.DataFrame(measures)

    def _ahead(self, table: pd.DataFrame) -> np.ndarray:
        if self.clock is None:
            return np.zeros(len(table))
        years = self.clock.read(table[self.roles["date_column"]])
        return np.fmax(np.maximum(years - self.last, self.first - years), 0)

    def _nearby(self, table: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        assert self.search is not None
        chords, sales = self.search.nearest(read_points(table, self.roles), _N_NEAREST)
        spreads = np.where(
            np.isnan(chords[:, 0]), np.nan, self.log_prices[sales].std(1)
        )
        return along_ground(chords, self.roles["coordinate_units"]), spreads

    def cautions(self, table: pd.DataFrame) -> list[str]:
        """Say in plain words where the evidence is thin. Most rows get ``""``."""
        notes: list[list[str]] = [[] for _ in range(len(table))]
        if self.search is not None:
            nearest = self._nearby(table)[0][:, 0]
            for row in np.flatnonzero(nearest > self.far):
                notes[row].append(f"far from any sale ({nearest[row] / 1000:,.1f} km)")
            for row in np.flatnonzero(np.isnan(nearest)):
                notes[row].append("no location")
        if self.clock is not None:
            ahead, years = (
                self._ahead(table),
                self.clock.read(table[self.roles["date_column"]]),
            )
            for row in np.flatnonzero(
                ahead > np.clip((self.last - self.first) / 2, 0.25, 1)
            ):
                side = (
                    "after the last" if years[row] > self.last else "before the first"
                )
                months = f" ({12 * ahead[row]:.0f} months)" * self.clock.tells_years
                notes[row].append(f"long {side} sale{months}")
        for name, quantiles in self.quantiles.items():
            values, (least, most) = to_numbers(table[name]), quantiles[[0, -1]]
            for row in np.flatnonzero((values < least) | (values > most)):
                notes[row].append(
                    f"{name} of {values[row]:.7g} is outside the range seen "
                    f"({least:.7g} to {most:.7g})"
                )
        for name, levels in self.levels.items():
            rows = np.flatnonzero(encode_levels(table[name], levels) == len(levels))
            for row, level in zip(
                rows, level_names(table[name].iloc[rows]), strict=True
            ):
                unseen = f"no sale had {name} {level!r}"
                notes[row].append(f"{name} is missing" if level == MISSING else unseen)
        return ["; ".join(row) for row in notes]
