"""The additive model's sparse half: the address, the texts and the wide columns."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import reduce
from itertools import chain
from operator import add

import numpy as np
import pandas as pd

from skhousing._utils.keys import count_distinct
from skhousing._utils.stats import weighted_std
from skhousing.gam import GAMRegressor
from skhousing.linear_model import ShrunkenEffects, SparseTerm, WideColumns
from skhousing.preprocessing import TextTerms
from skhousing.schema import Addresses, RowKeys, Schema, hash_ids, levels
from skhousing.spatial import AREA_EFFECT, STREET_EFFECT, address_terms

_N_KINDS = 2  # categories, such as the type of home, whose effect may differ by place
_MIN_HOMES = 5  # in an area, for it to have its own rates

#: The numbers inside texts, by column and unit.
Quantities = dict[tuple[str, str], np.ndarray]


@dataclass
class SparseEffects:
    """Some rows' effects by output, and the quantities in their texts."""

    effects: dict[str, np.ndarray]
    quantities: Quantities


class SparseModel:
    """One model of all that is too wide for the GAM, so that nothing counts twice.

    It has the terms of :class:`~skhousing.AddressEncoder` and
    :class:`~skhousing.DescriptionEncoder`, and those of the wide columns. Each area
    also gets its own rate for size and quality, and for the main kinds of home.

    ``gam`` is the fit whose residuals it models. ``free`` are the features that have no
    monotonic constraint.
    """

    def __init__(
        self,
        table: pd.DataFrame,
        schema: Schema,
        wide: WideColumns,
        gam: GAMRegressor,
        free: list[str],
        weights: np.ndarray,
    ) -> None:
        self.wide, self.gam = wide, gam
        # A change to a constrained column must not make a training sale a new home.
        self.schema = schema.drop(set(schema.features) - set(free))
        self.texts = [TextTerms(table[name], name) for name in schema.with_role("text")]
        own = [
            n
            for n in wide.narrow.features
            if n in free and n not in schema.place_columns
        ]
        categories = [name for name in own if name in schema.categorical_features]
        self.numbers = [name for name in own if name not in categories]
        self.kinds = []
        if schema.address_columns:
            terms = gam.predict_terms(table, categories)
            spreads = {
                n: weighted_std(terms[n].to_numpy(), weights) for n in categories
            }
            self.kinds = sorted(categories, key=lambda name: -spreads[name])[:_N_KINDS]
        self.effects, self.is_empty = ShrunkenEffects(), True

    def _terms(
        self, table: pd.DataFrame, addresses: Addresses, quantities: Quantities
    ) -> Iterator[tuple[str, SparseTerm]]:
        """Yield the terms, a few in memory at a time, and add to ``quantities``."""
        yield from self.wide.terms(table).items()
        for text in self.texts:
            terms, found = text.read(table)
            quantities |= {(text.name, unit): one for unit, one in found.items()}
            yield from _drain(terms)
        if addresses.areas:
            yield from _drain(address_terms(addresses))
            yield from _drain(self._local_rates(table, addresses))

    def _local_rates(
        self, table: pd.DataFrame, addresses: Addresses
    ) -> dict[str, SparseTerm]:
        whole = [area.keys for area in addresses.areas.values() if not area.is_partial]
        areas = reduce(add, map(SparseTerm.of, [*whole, *addresses.words.values()]))
        areas = replace(areas, output=AREA_EFFECT, min_homes=_MIN_HOMES)
        streets = SparseTerm.of(addresses.street, STREET_EFFECT)
        quality = self.gam.predict_terms(table, self.numbers).sum(axis=1).to_numpy()
        terms = {"(quality by area)": areas.times(quality)} if self.numbers else {}
        for name in self.kinds:
            kinds = levels.hash_levels(table[name])
            terms[f"({name} by area)"] = areas.by_level(kinds)
            terms[f"({name} by street)"] = streets.by_level(kinds)
        return terms

    def cross_fit(
        self,
        table: pd.DataFrame,
        addresses: Addresses,
        residuals: np.ndarray,
        weights: np.ndarray,
    ) -> SparseEffects:
        """Fit the effects, and return the sales' as learned from other homes."""
        if not (self.texts or addresses.areas or self.wide.terms(table[:1])):
            return SparseEffects({}, {})
        ids, rows = hash_ids(table, self.schema), RowKeys.of(table, self.schema).rows
        has_resales = (count_distinct(ids, rows).sums > 1).any()
        homes = np.where((ids != 0) & has_resales, ids, addresses.home)
        # What is peculiar to one home is no evidence about its street.
        resold = count_distinct(homes, rows)[homes] > 1
        controls = {"(home)": SparseTerm.of(homes * resold)}
        # The curves were fitted without these terms, and may be too steep or too flat.
        curves = self.gam.predict_terms(table, self.wide.narrow.features)
        controls["(curves)"] = SparseTerm.of_numbers(curves.to_numpy())
        quantities: Quantities = {}
        terms = chain(self._terms(table, addresses, quantities), controls.items())
        self.is_empty = False
        effects = self.effects.cross_fit(terms, residuals, weights, homes, rows)
        return SparseEffects(effects, quantities)

    def predict(self, table: pd.DataFrame, addresses: Addresses) -> SparseEffects:
        """Return the effects of some rows."""
        if self.is_empty:
            return SparseEffects({}, {})
        quantities: Quantities = {}
        terms = self._terms(table, addresses, quantities)
        rows = RowKeys.of(table, self.schema).rows
        return SparseEffects(self.effects.predict(terms, rows), quantities)


def _drain(terms: dict[str, SparseTerm]) -> Iterator[tuple[str, SparseTerm]]:
    """Yield the terms in order, and let go of each."""
    return ((name, terms.pop(name)) for name in list(terms))
