"""From a profile of the columns to the model's terms, and from a table to numbers."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from math import prod

import numpy as np
import pandas as pd

from skhousing._utils.columns import to_floats
from skhousing.gam._basis import Margin, Term
from skhousing.gam._knots import place_knots
from skhousing.gam._profile import Histogram, Profile
from skhousing.schema.levels import MISSING, encode_levels, sort_levels

# The factor with the most levels is solved apart and keeps them all.
_MAX_OTHER_LEVELS = 1000
_MAX_COEFFICIENTS = 8000  # their dense matrix takes 0.5 GB
_MAX_TENSOR_BASES = 8  # for each column, so 64 for an interaction
# A factor has no term if it has more levels than this, and than this share of the rows.
_FEW_LEVELS, _MAX_LEVELS_PER_ROW = 50, 0.9
_FILL_STEPS = 64  # along a spline, at one of which its column's gaps are filled
_PREDICT_BLOCK = 16_384  # rows whose bases stay in the processor's cache


@dataclass
class TermOptions:
    """The user's choice of terms, with every column resolved to its name."""

    kinds: Mapping[str, str]
    terms: Mapping[str, str]
    interactions: Sequence[tuple[str, str]]
    directions: Mapping[str, int]
    knots: Mapping[str, np.ndarray]
    n_splines: int


class Design:
    """The terms of a model, and the encoding of the columns that they read.

    Encoded columns keep their input positions. A 0/1 column follows them for each
    numeric column that had gaps.
    """

    def __init__(
        self, names: Sequence[str], options: TermOptions, profile: Profile
    ) -> None:
        self.names = list(names)
        self.kinds = dict(options.kinds)
        self.levels: dict[str, np.ndarray] = {}
        self.fills: dict[str, float] = {}
        self.with_gaps: list[str] = []
        self.margins: dict[str, Margin] = {}

        factors = {
            name: counts
            for name, counts in profile.columns.items()
            if isinstance(counts, Counter)
            and len(counts) > 1
            and (name in options.terms or not _has_too_many_levels(counts, profile))
        }
        widest = max(factors, key=lambda name: len(factors[name]), default=None)
        for name, column in profile.columns.items():
            if name in factors:
                self._add_factor(name, factors[name], keep_all=name == widest)
            elif isinstance(column, Histogram):
                self._add_number(name, column, options)

        parts = [(name, [margin]) for name, margin in self.margins.items()]
        for position, name in enumerate(self.with_gaps, start=len(self.names)):
            parts.append((name, [Margin(position, 0, 2, np.empty(0))]))
        for pair in options.interactions:
            if all(name in self.margins for name in pair):
                parts.append((":".join(pair), [self._coarser(name) for name in pair]))
        _check_size([part for part in parts if part[0] != widest])
        self.terms = [Term(name, margins) for name, margins in parts]
        stops = np.cumsum([term.n_coefs for term in self.terms], dtype=int).tolist()
        self.starts, self.n_coefs = [0, *stops][:-1], [0, *stops][-1] + 1

    def _add_factor(self, name: str, counts: Counter, keep_all: bool) -> None:
        commonest = sorted(counts, key=lambda level: (-counts[level], level))
        levels = sort_levels(commonest if keep_all else commonest[:_MAX_OTHER_LEVELS])
        self.levels[name] = levels
        # The last basis stands for every other level.
        self.margins[name] = Margin(
            self.names.index(name), 0, len(levels) + 1, np.empty(0)
        )

    def _add_number(
        self, name: str, histogram: Histogram, options: TermOptions
    ) -> None:
        n_distinct = len(histogram.values)
        if n_distinct and histogram.gaps:
            self.with_gaps.append(name)
        if n_distinct < 2:
            return
        kind = options.terms.get(name, "linear" if n_distinct == 2 else "spline")
        if kind == "linear":
            degree, n_bases, knots = 1, 2, histogram.values[[0, -1]]
        else:
            degree, n_bases = 3, min(options.n_splines, n_distinct + 2)
            given = options.knots.get(name)
            knots = place_knots(histogram) if given is None else given
        direction = options.directions.get(name, 0)
        margin = Margin(self.names.index(name), degree, n_bases, knots, direction)
        self.margins[name] = margin
        # Rounded along the basis, the median is the same however rows are partitioned.
        step = margin.stretch(np.array([histogram.median()]), _FILL_STEPS).round()[0]
        steps = np.linspace(0, _FILL_STEPS, len(knots))
        self.fills[name] = float(np.interp(step, steps, knots))

    def _coarser(self, name: str) -> Margin:
        margin = self.margins[name]
        if margin.degree == 0:
            return margin
        return replace(margin, n_bases=min(margin.n_bases, _MAX_TENSOR_BASES))

    def __iter__(self) -> Iterator[tuple[Term, slice]]:
        """Yield each term with its coefficients' place. The intercept comes last."""
        for term, start in zip(self.terms, self.starts, strict=True):
            yield term, slice(start, start + term.n_coefs)

    def columns_of(self, term: Term) -> list[str]:
        """Name the input columns that a term reads."""
        if len(term.margins) == 1:
            return [term.name]
        return [self.names[margin.position] for margin in term.margins]

    def label(self, term: Term) -> str:
        """Name a term, and tell the one of a column's gaps from the column's own."""
        is_of_gaps = term.margins[0].position >= len(self.names)
        return f"{term.name} {MISSING}" if is_of_gaps else term.name

    def encode(self, table: pd.DataFrame) -> list[np.ndarray]:
        """Return the encoded columns, or zeros for those that the table leaves out."""
        unused = np.broadcast_to(0.0, len(table))
        columns, indicators = [], []
        for name in self.names:
            if name not in table:
                columns.append(unused)
                indicators += [unused] * (name in self.with_gaps)
            elif name in self.levels:
                columns.append(encode_levels(table[name], self.levels[name]))
            elif name in self.fills or name in self.with_gaps:
                values = to_floats(table[name], self.kinds[name])
                gaps = np.isnan(values)
                if gaps.any():
                    values = np.where(gaps, self.fills.get(name, 0.0), values)
                columns.append(values)
                if name in self.with_gaps:
                    indicators.append(gaps)
            else:
                columns.append(unused)
        return columns + indicators

    def predict_terms(
        self, table: pd.DataFrame, coef: np.ndarray
    ) -> dict[str, np.ndarray]:
        """Return the term of each of the table's columns, and their interactions."""
        columns = self.encode(table)
        parts = dict.fromkeys(table, np.zeros(len(table)))
        for term, place in self:
            if all(name in table for name in self.columns_of(term)):
                part = term.predict(columns, slice(None), coef[place])
                parts[term.name] = parts.get(term.name, 0) + part
        return parts

    def predict(self, columns: Sequence[np.ndarray], coef: np.ndarray) -> np.ndarray:
        """Return the sum of the terms and the intercept."""
        total = np.full(len(columns[0]), coef[-1])
        for rows in row_blocks(len(total), _PREDICT_BLOCK):
            for term, place in self:
                total[rows] += term.predict(columns, rows, coef[place])
        return total


def row_blocks(n_rows: int, size: int) -> Iterator[slice]:
    """Cut rows into consecutive blocks."""
    return (slice(start, min(start + size, n_rows)) for start in range(0, n_rows, size))


def _has_too_many_levels(counts: Counter, profile: Profile) -> bool:
    """Return whether most levels are seen once, and so would fit only noise."""
    return len(counts) > max(_FEW_LEVELS, _MAX_LEVELS_PER_ROW * profile.n_observations)


def _check_size(parts: Sequence[tuple[str, Sequence[Margin]]]) -> None:
    sizes = [(prod(m.n_bases for m in margins), name) for name, margins in parts]
    if (total := sum(size for size, _ in sizes)) > _MAX_COEFFICIENTS:
        size, name = max(sizes)
        raise ValueError(
            f"These terms need {total:,} coefficients besides the widest factor, and "
            f"the limit is {_MAX_COEFFICIENTS:,}. The largest is {name!r}, with "
            f"{size:,}. Drop terms, group levels, or lower n_splines."
        )
