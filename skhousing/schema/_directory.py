"""Spell an address's areas as the sales do, and fill in those that are blank."""

import numpy as np
import pandas as pd

from skhousing._utils.keys import find_keys
from skhousing._utils.stats import unit_weight
from skhousing.schema import levels
from skhousing.schema._address_fields import Area
from skhousing.schema._words import to_words

# A blank is filled in if this share of the sales in another of its areas agree.
_MIN_AGREEMENT = 0.5
# Stands for a postcode's characters that are not known, so that only its prefixes are.
_UNKNOWN = "x"


class Spellings:
    """The commonest way in which the sales write each area of one column."""

    def __init__(self, column: pd.Series, weights: np.ndarray, is_code: bool) -> None:
        counts = pd.Series(levels.count_levels(column, weights)).sort_index()
        counts = counts.drop(levels.MISSING, errors="ignore")
        self.width = 0
        if is_code and len(counts):
            widths = [len(key) for key in self._keys(list(counts.index))]
            self.width = int(np.bincount(widths, counts).argmax())
        cells = list(counts.sort_values(kind="stable").index)
        self.usual = dict(zip(self._keys(cells), cells, strict=True)) | {"": ""}

    def _keys(self, cells: list[str]) -> list[str]:
        groups = [text.split() for text in to_words(cells)]
        # What follows a whole postcode, as in "94066-1234", is an extension.
        groups = [g[:1] if g and len(g[0]) == self.width else g for g in groups]
        return ["".join(group) for group in groups]

    def respell(self, column: pd.Series) -> np.ndarray:
        """Return the cells as text, with "" for a blank. New ones are left as typed."""
        codes, cells = levels.factorize(column)
        cells = ["" if cell == levels.MISSING else cell for cell in cells]
        usual = map(self.usual.get, self._keys(cells), cells)
        return np.array(list(usual), dtype=object)[codes]


class UsualAreas:
    """What one column mostly holds for the sales in each area of the other columns.

    A street tells its town and a postcode its county, so a home that leaves one out is
    still found. A blank counts as an answer too, as many streets are in no locality.
    Sales that do not agree on a whole postcode may agree on one of its ``prefixes``.
    """

    def __init__(
        self,
        cells: np.ndarray,
        prefixes: list[Area],
        others: dict[str, Area],
        weights: np.ndarray,
    ) -> None:
        answers = [cells]
        for area in prefixes:
            padded = [label.replace("*", _UNKNOWN) for label in area.labels]
            answers.append(np.array(padded, dtype=object)[area.codes])
        self.majorities = [_majorities(others, answer, weights) for answer in answers]

    def fill(self, cells: np.ndarray, areas: dict[str, Area]) -> np.ndarray:
        """Give each blank the answer that its other areas agree on most."""
        cells, rows = cells.copy(), np.flatnonzero(cells == "")
        for majorities in self.majorities:
            best = np.zeros(len(rows))
            for name, (keys, answers, shares) in majorities.items():
                found = find_keys(keys, areas[name].keys[rows])
                share = np.append(shares, 0)[found]
                better = share > best
                cells[rows[better]], best[better] = (
                    answers[found[better]],
                    share[better],
                )
            rows = rows[best == 0]
        return cells


def _majorities(
    areas: dict[str, Area], answers: np.ndarray, weights: np.ndarray
) -> dict[str, tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """Return each area's keys with a usual answer, in order, with it and its share."""
    codes, distinct = pd.factorize(answers, sort=True)
    weights = weights / unit_weight(weights)
    majorities = {}
    for name, area in areas.items():
        places, keys = pd.factorize(area.keys)
        which, pairs = pd.factorize(places * len(distinct) + codes)
        place, usual = np.divmod(pairs, len(distinct))
        # One sale more, so that a street with one sale counts for less than a town.
        shares = np.bincount(which, weights) / (np.bincount(places, weights) + 1)[place]
        kept = np.flatnonzero((shares >= _MIN_AGREEMENT) & (keys[place] != 0))
        kept = kept[np.argsort(keys[place[kept]])]
        majorities[name] = keys[place[kept]], distinct[usual[kept]], shares[kept]
    return majorities
