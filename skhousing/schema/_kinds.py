"""Whether a column holds numbers, dates or categories."""

from collections import Counter
from collections.abc import Collection

import numpy as np
import pandas as pd

from skhousing._utils.cells import Cells, is_blank, matches
from skhousing._utils.columns import (
    BOOLEANS,
    as_text,
    find_containers,
    parse_numbers,
    stored_kind,
    to_numbers,
)
from skhousing._utils.dates import COMPACT, Dates, looks_like_dates, parse_dates
from skhousing.schema import names, numerals, units
from skhousing.schema._column import ColumnInfo, warn_of_placeholders

#: The reason of a column whose dates cannot be read without being told their order.
AMBIGUOUS_DATES = "its dates read both day first and month first"

# Rows looked at first, which spares a column of addresses the slow parsers.
_PROBE, _MIN_READABLE_IN_PROBE = 1000, 0.25
# With more distinct numbers than this, a column would make a poor category.
_MANY_LEVELS = 20
# Whole numbers that all have this many digits, or more, are usually codes.
_CODE_DIGITS = 5
# Sizes and counts of a home go together at least this closely, and codes do not.
_MIN_RANK_CORRELATION = 0.5
# The most that may be unreadable in a column of numbers, as shares of its cells.
_MAX_PLACEHOLDERS = 0.5  # such as "unknown"
_MAX_PLACEHOLDERS_IF_NAMED = 0.6  # where the name promises a price or a date
_MAX_OTHER_WORDS = 0.05  # commoner ones are levels, such as "Studio" among bedrooms
_PLACEHOLDER = (
    r"(?i:p\.?o\.?a\.?|tb[acd]|unknown|none|missing|ask|not .*|.*request|#.*)"
)
_SAME_UNIT_RATIO = 3  # between typical areas; square feet and metres are 11 times apart
_MAX_QUANTITY_LENGTH = 40  # characters
# Without a unit, long digits around a hyphen, as in "123-4567", are a code.
_AMOUNT = r"[^-]*|-[^-]*|\d{1,2} ?- ?\d{1,2}|.* - .*"
# What astype(str) makes of a gap. It is no sign that the column was meant as numbers.
_PRINTED_GAPS = ["", "nan", "None", "<NA>", "NaT"]


def infer_kinds(
    table: pd.DataFrame, categorical_features: Collection[str] = ()
) -> dict[str, ColumnInfo]:
    """Decide what each column holds, without giving any a role.

    Parameters
    ----------
    table : pandas.DataFrame
        The columns.
    categorical_features : list of str, default=()
        Columns that are categories, whatever they hold.

    Returns
    -------
    columns : dict of {str: ColumnInfo}
        Each column's kind, with the reason.
    """
    return {
        name: ColumnInfo("category", "it is named in categorical_features")
        if name in categorical_features
        else infer_kind(column, table)
        for name, column in table.items()
    }


def infer_kind(column: pd.Series, table: pd.DataFrame) -> ColumnInfo:
    """Decide what one column of a table holds."""
    if (kind := stored_kind(column)) != "category":
        # In a batch of Python objects, the placeholders may all be in other rows.
        placeholders = () if column.dtype == object else None
        return ColumnInfo(kind, f"it holds {kind}s", placeholders=placeholders)
    if isinstance(column.dtype, pd.CategoricalDtype):
        return ColumnInfo("category", "it is stored as categories")
    written = column.dropna()
    probe = as_text(written.iloc[:: 1 + len(written) // _PROBE])
    found = None
    if probe.isin(list(BOOLEANS)).any() or probe.str.contains(r"[\d０-９]").any():
        found = (
            _as_dates(column, probe)
            or _as_quantities(column, probe)
            or _as_numbers(column, probe, table)
        )
    return found or ColumnInfo("category", "it holds text")


def _as_dates(column: pd.Series, probe: pd.Series) -> ColumnInfo | None:
    def has_form(text: pd.Series) -> np.ndarray:
        return looks_like_dates(text) | matches(text, COMPACT)

    if has_form(probe).mean() < _MIN_READABLE_IN_PROBE:
        return None
    cells = Cells.of(as_text(column))
    dates = Dates.of(cells)
    if dates.year_first or len(dates.orders()) > 1:
        return None
    dayfirst = dates.find_order()
    unread = parse_dates(cells.distinct, bool(dayfirst))[1]
    readable = has_form(cells.distinct) & ~unread
    if not is_mostly_readable(cells, readable):
        return None
    # Many cells with digits are dates in a spelling that we cannot read, and not gaps.
    misspelt = unread & matches(cells.distinct, r".*[1-9].*")
    if cells.count(misspelt) > max(1, _MAX_OTHER_WORDS * len(column)):
        return None
    if dayfirst is None and dates.is_ambiguous():
        return ColumnInfo("category", AMBIGUOUS_DATES)
    placeholders = _report_placeholders(column, "date", cells, unread)
    return ColumnInfo(
        "date", "its text reads as dates", placeholders=placeholders, dayfirst=dayfirst
    )


def _as_quantities(column: pd.Series, probe: pd.Series) -> ColumnInfo | None:
    """Read numbers that have a unit, a range or marks between their thousands."""
    if not _may_hold_quantities(column, probe):
        return None
    cells = Cells.of(as_text(column))
    quantities, decimal = _read_quantities(cells.distinct)
    found = [one for one in quantities if one]
    counts = Counter(one.unit for one in found if one.unit)
    unit = counts.most_common(1)[0][0] if counts else ""
    if units.kind_of(unit) == "area":
        unit = _unit_of_bare_areas(str(column.name), found, unit)
    # A lone letter is a part of a code, as in "12A", unless every number has it.
    if len(unit) == 1 and unit.isascii() and counts[unit] < len(found):
        return None
    values = np.array([numerals.convert(q, unit) if q else np.nan for q in quantities])
    readable = np.isfinite(values)
    if not _are_quantities(cells, readable, unit):
        return None
    placeholders = _report_placeholders(column, "number", cells, ~readable)
    reason = f"its text reads as numbers{f', in {unit}' if unit else ''}"
    return ColumnInfo(
        "number", reason, placeholders=placeholders, unit=unit, decimal=decimal
    )


def _read_quantities(texts: pd.Series) -> tuple[list[numerals.Quantity | None], str]:
    """Return the quantity in each text, and the decimal mark that they share."""
    folded = [numerals.fold(text) for text in texts]
    decimal = numerals.find_decimal_mark(folded)
    return [numerals.read_quantity(text, decimal) for text in folded], decimal


def _may_hold_quantities(column: pd.Series, probe: pd.Series) -> bool:
    """Rule out most columns before every cell is read."""
    name = str(column.name)
    if names.is_label(name) or names.is_date(name) or find_containers(column).any():
        return False
    if not as_text(column).str.contains(r"\d[^\d.]|[^\d.-]\d|[０-９]").any():
        return False
    # A long text is no quantity, and is slow to search.
    quantities, _ = _read_quantities(probe[probe.str.len() <= _MAX_QUANTITY_LENGTH])
    return sum(map(bool, quantities)) >= _MIN_READABLE_IN_PROBE * len(probe)


def _are_quantities(cells: Cells, readable: np.ndarray, unit: str) -> bool:
    """Tell quantities from plain numbers, and from levels or codes with digits."""
    texts = cells.distinct
    words = ~(readable | is_blank(texts) | matches(texts, _PLACEHOLDER))
    # Among a few values such as "3 ROOM", even a rare word is a level.
    if words.any() and len(texts) <= _MANY_LEVELS:
        return False
    if np.isfinite(parse_numbers(texts))[readable].all():
        return False
    if len(unit) <= 1 and not matches(texts[readable], _AMOUNT).all():
        return False
    return is_mostly_readable(cells, readable)


def _unit_of_bare_areas(name: str, areas: list[numerals.Quantity], written: str) -> str:
    """Return the unit of the areas that are written without one, or "" if in doubt."""
    bare = [one.value for one in areas if not one.unit]
    others = [one.value for one in areas if one.unit == written]
    if not bare:
        return written
    if titled := units.find_in_title(name, "area"):
        return titled.name
    small, large = sorted(np.median(values) for values in (bare, others))
    return written if large <= _SAME_UNIT_RATIO * small else ""


def _as_numbers(
    column: pd.Series, probe: pd.Series, table: pd.DataFrame
) -> ColumnInfo | None:
    if np.isfinite(parse_numbers(probe)).mean() < _MIN_READABLE_IN_PROBE:
        return None
    cells = Cells.of(as_text(column))
    values = parse_numbers(cells.distinct)
    readable = np.isfinite(values)
    if not is_mostly_readable(cells, readable) or find_containers(column).any():
        return None
    text, numbers = cells.distinct[readable], values[readable]
    if names.is_label(cells.name) or matches(text, r"0\d+").any():
        return ColumnInfo("category", "its digits are codes")

    # Without a sign of a quantity, digits were made text on purpose, as codes are.
    has_words = (~readable & ~cells.distinct.isin(_PRINTED_GAPS)).any()
    widths = text.str.len()
    long_codes = widths.min() == widths.max() >= _CODE_DIGITS
    has_decimals = (numbers % 1 != 0).any() or matches(text, r"-?\d+\.00+").any()
    if not (
        has_decimals
        or text.isin(list(BOOLEANS)).all()
        or (has_words and not long_codes)
        or names.is_quantity(cells.name)
        or (len(numbers) > _MANY_LEVELS and follows_a_count(values[cells.codes], table))
    ):
        return ColumnInfo("category", "its digits are stored as text, as codes are")
    placeholders = _report_placeholders(column, "number", cells, ~readable)
    return ColumnInfo("number", "its text reads as numbers", placeholders=placeholders)


def _report_placeholders(
    column: pd.Series, kind: str, cells: Cells, unread: np.ndarray
) -> tuple[str, ...]:
    words = unread & ~cells.distinct.isin(_PRINTED_GAPS).to_numpy(bool)
    if words.any():
        warn_of_placeholders(column, kind, words[cells.codes])
    return tuple(sorted({*cells.distinct[unread], *_PRINTED_GAPS}))


def is_mostly_readable(cells: Cells, readable: np.ndarray) -> bool:
    """Return whether text is numbers or dates, with only placeholders among them.

    Parameters
    ----------
    cells : object
        A column of text as its ``distinct`` values, and each row's ``codes``.
    readable : ndarray of bool
        Which distinct values are numbers or dates.

    Returns
    -------
    mostly : bool
        Whether the other cells should be read as gaps.
    """
    written = ~is_blank(cells.distinct)
    stray = written & ~readable
    if not stray.any():
        return True
    n_written, n_stray = cells.count(written), cells.count(stray)
    if names.is_price(cells.name) or names.is_date(cells.name):
        return n_stray <= _MAX_PLACEHOLDERS_IF_NAMED * n_written
    others = stray & ~matches(cells.distinct, _PLACEHOLDER)
    # In any language, a lone word among very many different values is a placeholder.
    lone = others.sum() == 1 and readable.sum() > _MANY_LEVELS
    few_others = lone or cells.count(others) <= max(1, _MAX_OTHER_WORDS * n_written)
    return n_stray <= _MAX_PLACEHOLDERS * n_written and few_others


def follows_a_count(values: np.ndarray, table: pd.DataFrame) -> bool:
    """Return whether values rise or fall with a whole-number column, such as rooms.

    Fractions are passed over because they include coordinates, which codes follow too.
    """
    rows = slice(None, None, 1 + len(table) // _PROBE)
    own = pd.Series(values[rows])
    for _, column in table.iloc[rows].items():
        if stored_kind(column) != "number" or names.is_code(str(column.name)):
            continue
        other = pd.Series(to_numbers(column))
        both = own.notna() & other.notna()
        varied = own[both].nunique() > 1 and other[both].nunique() > 1
        if not varied or (other[both] % 1 != 0).any():
            continue
        if abs(own.corr(other, method="spearman")) >= _MIN_RANK_CORRELATION:
            return True
    return False


def holds_codes(column: pd.Series) -> bool:
    """Return whether a column's digits are labels, such as ids or house numbers.

    Parameters
    ----------
    column : pandas.Series
        A named column of text or numbers.

    Returns
    -------
    codes : bool
        Whether the name says so, or hints at it and the values look like codes.
    """
    name = str(column.name)
    if names.is_date(name) or names.is_price(name):
        return False
    if names.is_code(name):
        return True
    of_place = names.is_place(name) or names.is_house_number(name)
    if not (of_place or names.may_be_id(name)):
        return False
    text = as_text(column.iloc[:_PROBE]).str.removesuffix(".0")
    text = text[~is_blank(text)]
    if of_place:  # With fractions, it is a score of the place.
        return not matches(text, r"-?\d*[.,]\d+").any()
    # A count of days or photographs has short values, and a code has none.
    quantities = matches(text, rf"-?\d{{1,{_CODE_DIGITS - 1}}}|-?\d*[.,]\d+")
    return quantities.sum() <= _MAX_OTHER_WORDS * len(text)
