"""Which column identifies the property, and which others only label the rows."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import stats

from skhousing._utils.cells import matches
from skhousing._utils.columns import as_text, find_containers, to_numbers
from skhousing._utils.keys import hash_rows
from skhousing.schema import names
from skhousing.schema._column import ColumnInfo
from skhousing.schema._kinds import follows_a_count, holds_codes

#: One token with a digit, or groups of digits. An address is neither.
CODE = r"\S*\d\S*|[\d .-]+"
_PROBE = 1000  # rows
# Distinct values, as a share of the rows. Few homes sell more than four times.
_MANY_VALUES = 0.25
_NEARLY_UNIQUE = 0.9  # past this, the effects of levels cannot be told from noise
_MIN_UNIQUE_TEXT = 20  # values; in a smaller table any category is nearly unique
# Rows that share an id agree on the typical feature this far beyond chance (Cohen's
# kappa). It is under 1 because homes are altered and records have gaps.
_MIN_AGREEMENT = 0.85
_MIN_PAIRS = 3
_MIN_ON_ONE_DAY = 0.99  # of the pairs that share the id of a sale; homes are resold
# With as little as this, over this many pairs, they are different homes.
_NO_AGREEMENT, _MANY_PAIRS = 0.1, 30
# Agreeing on a feature says little if two rows taken at random usually do.
_MAX_CHANCE_AGREEMENT = 0.6
_CODE_DIGITS = 5  # few quantities have this many digits in every row
_LONG_CODE_DIGITS = 8  # hardly any has this many
# The quartiles of evenly spread codes are half of their range apart. Those of a
# quantity, which has tails, are closer.
_MIN_QUARTILE_SHARE = 0.4
_MIN_COUNTER_ROWS = 10
_MIN_ROWS_IN_ORDER = 100  # fewer values of a quantity may all differ by chance
# Of two close values of a quantity, a third are equal and the rest are one step apart.
# Serial numbers are seldom equal, by a margin and beyond chance.
_TIES_IN_A_QUANTITY, _MAX_TIES_IN_A_SERIES, _SIGNIFICANCE = 1 / 3, 0.15, 1e-4


@dataclass
class Label:
    """A column that labels rows or groups of rows, and measures nothing.

    Attributes
    ----------
    reason : str
        Why it is taken for a label.
    rank : int or None
        Among those that could be the property's id, the lowest is. None for the rest.
    of_groups : bool
        Whether its values recur often enough to serve as a category.
    """

    reason: str
    rank: int | None = None
    of_groups: bool = False


def find_labels(
    table: pd.DataFrame, columns: Mapping[str, ColumnInfo]
) -> dict[str, Label]:
    """Find the ids, counters and codes among the features."""
    codes = pd.DataFrame({name: _factorize(table[name]) for name in columns})
    # Copies of a row would make every column seem to repeat with the features.
    if (copies := codes.duplicated().to_numpy()).any():
        table, codes = table[~copies], codes[~copies]
    facts = [
        name
        for name, info in columns.items()
        if info.kind != "date" and info.role in ("feature", "north", "east", "address")
    ]
    dates = [
        name for name in columns if columns[name].role in ("date", "year", "month")
    ]
    days = hash_rows(codes[dates])
    found = {}
    for name in facts:
        if columns[name].role == "feature":
            others = {other: columns[other] for other in facts if other != name}
            if label := _as_label(table, codes, days, name, columns[name], others):
                found[name] = label
    return found


def _factorize(column: pd.Series) -> np.ndarray:
    """Give each different value a number. Cells such as lists are compared as text."""
    return pd.factorize(as_text(column) if find_containers(column).any() else column)[0]


def _as_label(
    table: pd.DataFrame,
    codes: pd.DataFrame,
    days: np.ndarray,
    name: str,
    info: ColumnInfo,
    others: Mapping[str, ColumnInfo],
) -> Label | None:
    column, n_distinct = table[name], codes[name].max() + 1
    if names.is_bare_id(name) and not n_distinct:
        return Label("it is named as an id", rank=3)
    if not n_distinct:
        return Label("it is empty")
    numeric = info.kind == "number"
    if numeric:
        values = to_numbers(column)
        values = values[~np.isnan(values)]
        if (values % 1 != 0).any() or names.is_quantity(name):
            return None
    named = holds_codes(column)
    named_id = named and (names.is_id(name) or names.may_be_id(name))
    many = n_distinct > _MANY_VALUES * len(table)
    unique = n_distinct > _NEARLY_UNIQUE * len(table)
    serial = numeric and many and _is_serial(values)

    if not many or named or serial:
        coded = long_code = False
    elif numeric:
        coded, long_code = _look_like_codes(values)
        if coded and follows_a_count(to_numbers(column), table[list(others)]):
            coded = long_code = False
    else:
        text = as_text(column.dropna().iloc[:_PROBE])
        coded = long_code = matches(text, CODE).mean() > _NEARLY_UNIQUE

    could_be_id = many and (named_id or serial or coded) and not names.is_postcode(name)
    of_sales = could_be_id and _repeats_on_one_day(codes[name].to_numpy(), days)
    if could_be_id and not of_sales and _repeats_with_features(codes, name, others):
        rank = 0 if named_id else 1
        return Label("it repeats together with the features", rank)
    if named_id and many and names.of_home(name):
        return Label("it is named as a property's id", rank=2)
    if names.is_bare_id(name):
        if _repeats_elsewhere(codes, name, others):
            return Label("it is named as an id, but repeats at other addresses")
        return Label("it is named as an id", rank=3)
    if named_id and unique and not names.of_party_or_area(name):
        return Label("it is named as an id, and nearly every row has its own", rank=5)
    # A few repeats, in a small table, cannot show that it is no id.
    seldom = len(table) - n_distinct < min(_MANY_PAIRS, _MANY_VALUES * len(table))
    if named_id and seldom and not names.of_party_or_area(name):
        return Label("it is named as an id, and seldom repeats", rank=5)
    if serial:
        return Label("it numbers the rows")
    enough = n_distinct > _MIN_UNIQUE_TEXT
    if unique and enough and long_code:
        return Label("it holds codes, and nearly every row has its own", rank=4)
    if of_sales and (named_id or long_code):
        return Label("it repeats only on one date, as a sale's id does", rank=6)
    if unique and enough and (named or not numeric):
        return Label("nearly every row has a value of its own")
    if named and numeric:
        return Label("it is named as a code", of_groups=True)
    return None


def _is_serial(values: np.ndarray) -> bool:
    """Return whether numbers were counted off, even if since shuffled or thinned."""
    if len(values) < _MIN_COUNTER_ROWS:
        return False
    if np.mean(np.abs(np.diff(values)) == 1) > _NEARLY_UNIQUE:
        return len(np.unique(values)) > _NEARLY_UNIQUE * len(values)
    # A table sorted by a quantity has ties in it, or tails.
    in_order = (np.diff(values) > 0).all() or (np.diff(values) < 0).all()
    if in_order and len(values) >= _MIN_ROWS_IN_ORDER and _is_evenly_spread(values):
        return True
    steps = np.diff(np.sort(values))
    if not steps.any():
        return False
    n_ties = np.count_nonzero(steps == 0)
    n_close = n_ties + np.count_nonzero(steps == steps[steps > 0].min())
    return bool(
        n_ties < _MAX_TIES_IN_A_SERIES * n_close
        and stats.binom.cdf(n_ties, n_close, _TIES_IN_A_QUANTITY) < _SIGNIFICANCE
    )


def _is_evenly_spread(values: np.ndarray) -> bool:
    return bool(stats.iqr(values) > _MIN_QUARTILE_SHARE * np.ptp(values))


def _look_like_codes(values: np.ndarray) -> tuple[bool, bool]:
    """Return whether numbers could be codes, and are too long to be much else."""
    if values.min() < 0:
        return False, False
    digits = np.floor(np.log10(values.clip(1))) + 1
    usual = np.median(digits)
    same_width = np.mean(digits == usual) > _NEARLY_UNIQUE
    coded = bool(usual >= _CODE_DIGITS and (same_width or _is_evenly_spread(values)))
    return coded, bool(coded and usual >= _LONG_CODE_DIGITS)


def _repeats_on_one_day(levels: np.ndarray, days: np.ndarray) -> bool:
    """Return whether the rows that share a value are those of one sale."""
    first, second = pair_rows(levels)
    if len(first) < _MIN_PAIRS or (days == days[0]).all():
        return False
    return bool(np.mean(days[first] == days[second]) >= _MIN_ON_ONE_DAY)


def _repeats_with_features(
    codes: pd.DataFrame, name: str, others: Mapping[str, ColumnInfo]
) -> bool:
    """Return whether the rows that share a value also share their features."""
    first, second = pair_rows(codes[name].to_numpy())
    if len(first) < _MIN_PAIRS:
        return False
    kappas: dict[str, list[float]] = {"number": [], "category": []}
    for other, info in others.items():
        levels = codes[other].to_numpy()
        # A column that never repeats is the sale's own id, and cannot agree.
        repeats = levels.max() + 1 < len(levels)
        if repeats and (kappa := agreement(levels, first, second)) is not None:
            kappas["number" if info.kind == "number" else "category"].append(kappa)
    # Sales in one street agree on every name of a place, but not on their sizes.
    telling = kappas["number"] or kappas["category"]
    return bool(telling) and bool(np.median(telling) >= _MIN_AGREEMENT)


def _repeats_elsewhere(
    codes: pd.DataFrame, name: str, others: Mapping[str, ColumnInfo]
) -> bool:
    """Return whether it is like a serial number that starts again in each town."""
    first, second = pair_rows(codes[name].to_numpy())
    if len(first) < _MANY_PAIRS:
        return False
    address = [other for other, info in others.items() if info.role == "address"]
    kappas = [agreement(codes[other].to_numpy(), first, second) for other in address]
    known = [kappa for kappa in kappas if kappa is not None]
    return bool(known) and max(known) < _NO_AGREEMENT


def pair_rows(codes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Pair each row with the next that has its code. A negative code is a gap."""
    order = np.argsort(codes, kind="stable")
    paired = (np.diff(codes[order]) == 0) & (codes[order][1:] >= 0)
    return order[:-1][paired], order[1:][paired]


def agreement(
    levels: np.ndarray, first: np.ndarray, second: np.ndarray
) -> float | None:
    """Return Cohen's kappa for pairs of rows, or None if any two mostly agree."""
    shares = np.bincount(levels + 1) / len(levels)
    if (chance := shares @ shares) >= _MAX_CHANCE_AGREEMENT:
        return None
    return float((np.mean(levels[first] == levels[second]) - chance) / (1 - chance))


def is_nearly_unique(column: pd.Series) -> bool:
    """Return whether so few values repeat that they cannot serve as levels."""
    n_distinct = _factorize(column).max() + 1
    return bool(n_distinct > max(_MIN_UNIQUE_TEXT, _NEARLY_UNIQUE * len(column)))
