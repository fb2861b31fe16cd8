"""What each column of a table is, and which rows are one home or one sale.

No other subpackage decides a column's role. :func:`infer_schema` decides for a table.
An estimator calls :func:`fit_schema` in ``fit``, and :func:`read_homes` afterwards. A
function that is given a model calls :func:`find_schema`.
"""

from skhousing.schema import (
    affixes,
    amounts,
    levels,
    names,
    numerals,
    quantities,
    units,
)
from skhousing.schema._address_fields import Area
from skhousing.schema._blanks import Blanks, find_blanks
from skhousing.schema._clock import Clock, find_false_dates, last_sale_year
from skhousing.schema._clusters import Clusters
from skhousing.schema._column import ColumnInfo
from skhousing.schema._copies import find_duplicates
from skhousing.schema._dates import join_year_and_month
from skhousing.schema._estimators import (
    ROLE_PARAMETERS,
    add_absent_columns,
    align_homes,
    check_role_names,
    find_schema,
    fit_schema,
    fitted_schema,
    hand_down,
    named_roles,
    read_homes,
    takes_roles,
)
from skhousing.schema._formulas import find_price_formulas
from skhousing.schema._gazetteer import Addresses, Gazetteer
from skhousing.schema._identity import (
    COPY_YEARS,
    HomeRecognizer,
    RowKeys,
    hash_ids,
)
from skhousing.schema._infer import infer_schema
from skhousing.schema._kinds import holds_codes, infer_kinds, is_mostly_readable
from skhousing.schema._labels import find_label_columns, label_homes
from skhousing.schema._leaks import find_leaks
from skhousing.schema._own_sales import find_own_sales
from skhousing.schema._points import split_points
from skhousing.schema._schema import Schema
from skhousing.schema._screening import (
    ScreeningWarning,
    find_nominal_prices,
    fit_screened_schema,
    screen_columns,
)
from skhousing.schema._shared_prices import find_shared_prices
from skhousing.schema._usual_prices import find_floor_area
from skhousing.schema._words import to_words

__all__ = [
    "COPY_YEARS",
    "ROLE_PARAMETERS",
    "Addresses",
    "Area",
    "Blanks",
    "Clock",
    "Clusters",
    "ColumnInfo",
    "Gazetteer",
    "HomeRecognizer",
    "RowKeys",
    "Schema",
    "ScreeningWarning",
    "add_absent_columns",
    "affixes",
    "align_homes",
    "amounts",
    "check_role_names",
    "find_blanks",
    "find_duplicates",
    "find_false_dates",
    "find_floor_area",
    "find_label_columns",
    "find_leaks",
    "find_nominal_prices",
    "find_own_sales",
    "find_price_formulas",
    "find_schema",
    "find_shared_prices",
    "fit_schema",
    "fit_screened_schema",
    "fitted_schema",
    "hand_down",
    "hash_ids",
    "holds_codes",
    "infer_kinds",
    "infer_schema",
    "is_mostly_readable",
    "join_year_and_month",
    "label_homes",
    "last_sale_year",
    "levels",
    "named_roles",
    "names",
    "numerals",
    "quantities",
    "read_homes",
    "screen_columns",
    "split_points",
    "takes_roles",
    "to_words",
    "units",
]
