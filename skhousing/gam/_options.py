"""Check the parameters that name columns, and resolve them against a table."""

from collections.abc import Mapping, Sequence
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_scalar

from skhousing._utils.columns import read_directions
from skhousing._utils.frames import by_column, find_column, find_columns
from skhousing._utils.validation import check_option, is_auto
from skhousing.gam._design import Design, TermOptions
from skhousing.schema import Schema, infer_kinds


def read_schema(params: Mapping[str, Any], table: pd.DataFrame) -> Schema:
    """Return the kinds of the columns, for a GAM that was given no schema."""
    names = list(table)
    terms = by_column(params["terms"], names, "terms")
    as_they_are = [name for name in terms if terms[name] in ("factor", "drop")]
    if not is_auto(named := params["categorical_features"]):
        as_they_are += find_columns(named, names, "categorical_features")
    return Schema(infer_kinds(table, as_they_are))


def read_options(params: Mapping[str, Any], schema: Schema) -> TermOptions:
    """Return the terms that a GAM's parameters ask for."""
    check_scalar(params["n_splines"], "n_splines", Integral, min_val=4)
    names = modelled = list(schema.columns)
    if params["schema"] is not None:
        modelled = schema.features + schema.with_role("north", "east")
    kinds = {name: schema.columns[name].kind for name in modelled}
    terms = by_column(params["terms"], names, "terms")
    for name, term in terms.items():
        check_option(term, f"terms[{name!r}]", ["spline", "linear", "factor", "drop"])
        if term == "drop":
            kinds.pop(name, None)
        elif term == "factor":
            kinds[name] = "category"
        elif schema.columns[name].kind == "category":
            raise ValueError(
                f"Column {name!r} is categorical, so it cannot have a {term} term. "
                "Make it a 'factor', or convert it to numbers."
            )
    interactions = [_read_pair(pair, names) for pair in params["interactions"] or []]
    if dropped := [name for pair in interactions for name in pair if name not in kinds]:
        raise ValueError(f"Columns {dropped} are dropped, so they cannot interact.")
    return TermOptions(
        kinds=kinds,
        terms=terms,
        interactions=list(dict.fromkeys(interactions)),
        directions=read_directions(params["monotonic_cst"], names, kinds),
        knots={
            name: _read_knots(name, knots)
            for name, knots in by_column(params["knots"], names, "knots").items()
        },
        n_splines=params["n_splines"],
    )


def _read_pair(pair: Any, names: Sequence[str]) -> tuple[str, str]:
    columns = find_columns(pair, names, "interactions")
    if len(columns) != 2:
        raise ValueError(
            "interactions must be a list of pairs of different columns, such as "
            f"[('area', 'district')]; got {pair!r} in it."
        )
    return columns[0], columns[1]


def _read_knots(name: str, knots: Any) -> np.ndarray:
    knots = np.asarray(knots, dtype=float)
    if knots.ndim != 1 or len(knots) < 2 or not (np.diff(knots) > 0).all():
        raise ValueError(f"knots[{name!r}] must be two or more increasing numbers.")
    return knots


def read_lam(lam: Any, design: Design) -> dict[str, float]:
    """Return the smoothing values that are fixed, by term name."""
    names = [term.name for term in design.terms]
    if isinstance(lam, str):
        check_option(lam, "lam", ["auto"])
        return {}
    if not isinstance(lam, Mapping):
        lam = dict.fromkeys(names, lam)
    known = list(dict.fromkeys(design.names + names))
    return {
        find_column(key, known, "lam"): check_scalar(value, "lam", Real, min_val=0)
        for key, value in lam.items()
    }
