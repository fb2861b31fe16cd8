"""The sales that support a valuation, adjusted to the home."""

from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_scalar

from skhousing._utils.frames import TableLike
from skhousing._utils.validation import check_prices
from skhousing.inspection._adjustments import Appraiser, date_undated
from skhousing.inspection._likeness import Likeness
from skhousing.inspection._matching import ComparablesSearch
from skhousing.schema import (
    Schema,
    add_absent_columns,
    find_schema,
    label_homes,
)


def find_comparables(
    model: Any,
    homes: TableLike,
    sales: TableLike,
    prices: ArrayLike,
    n_comparables: int = 5,
    *,
    max_distance: float | None = None,
    max_age: float | None = None,
    return_labels: bool = False,
    **column_roles: Any,
) -> pd.DataFrame:
    """Find each home's comparable sales, and adjust their prices to it.

    A valuer defends a value by pointing to similar homes that sold nearby. These are
    the sales that are nearest, most recent and most alike in what the model values.
    With an address, they are in the home's building or street if any sale is, and
    else in the smallest area of its address. They are never later sales, and never
    sales of the same property. A home without a date is taken at the date of the last
    sale. A fact that is not known of it counts for nothing. A home gets fewer
    comparables if fewer qualify.

    Parameters
    ----------
    model : estimator
        A fitted regressor of prices.
    homes : array-like or DataFrame of shape (n_homes, n_features)
        The homes to support.
    sales : array-like or DataFrame of shape (n_sales, n_features)
        The sales to choose from.
    prices : array-like of shape (n_sales,)
        Their prices.
    n_comparables : int, default=5
        Number of comparables for each home.
    max_distance : float, default=None
        The farthest that a comparable may be, in metres.
    max_age : float, default=None
        The oldest that it may be, in days (or in the units of a clock of numbers).
    return_labels : bool, default=False
        Add ``home_label`` and ``label``, which name the home and the sale by address or
        id. Without them, every column holds numbers.
    **column_roles : dict
        ``date_column`` and the other roles, for a model that has none of its own.

    Returns
    -------
    comparables : DataFrame
        A row for each home and comparable, the best first: ``home`` and ``sale`` (row
        positions), ``distance``, ``age``, ``price``, then ``date_adjustment``,
        ``location_adjustment`` and ``feature_adjustment`` in currency, which added to
        the price give ``adjusted_price``.

    See Also
    --------
    explain_adjustments : Split the feature adjustment by feature.
    explain_prices : Split a value into money by column.
    skhousing.plotting.ComparablesDisplay : Map one home's comparables.

    References
    ----------
    International Association of Assessing Officers (2017). Standard on Mass Appraisal
    of Real Property, on the sales comparison approach.

    Examples
    --------
    >>> from skhousing import MarketIndexRegressor
    >>> from skhousing.datasets import make_house_sales
    >>> from skhousing.inspection import find_comparables
    >>> X, y = make_house_sales(500, random_state=0)
    >>> model = MarketIndexRegressor().fit(X[:-1], y[:-1])
    >>> find_comparables(model, X[-1:], X[:-1], y[:-1], n_comparables=3).shape
    (3, 9)
    """
    check_scalar(n_comparables, "n_comparables", Integral, min_val=1)
    schema = find_schema(model, sales, **column_roles)
    homes, _ = add_absent_columns(homes, schema)
    sale_cells, home_cells = schema.cells(sales), schema.cells(homes)
    paid = check_prices(prices, len(sale_cells), "prices")
    sale_table = schema.read(sale_cells)
    home_cells = date_undated(home_cells, sale_cells, schema.years(sale_table), schema)
    home_table = schema.read(home_cells)
    max_distance = _check_limit(
        max_distance, "max_distance", schema, "coordinate_columns"
    )
    max_age = _check_limit(max_age, "max_age", schema, "date_column")

    appraiser = Appraiser(model, schema, schema.align(sales), floor=paid.min() / 2)
    effects = appraiser.learn_effects(sale_cells)
    likeness = Likeness(
        home_table, effects(home_cells), sale_table, effects(sale_cells), schema
    )
    search = ComparablesSearch(
        sale_table,
        likeness,
        schema,
        n_comparables=n_comparables,
        max_distance=max_distance,
        max_age=max_age,
    )
    found = search.match(home_table)

    found["price"] = adjusted = paid[found["sale"]]
    changes = np.zeros((3, 0))
    if len(found):
        dates = schema.dates(home_table), schema.dates(sale_table)
        changes = appraiser.log_adjustments(home_cells, sale_cells, found, *dates)
    for name, change in zip(["date", "location", "feature"], changes, strict=True):
        found[f"{name}_adjustment"] = adjusted * np.expm1(change)
        adjusted = adjusted * np.exp(change)
    found["adjusted_price"] = adjusted
    if not return_labels:
        return found
    home, sale = found["home"].to_numpy(), found["sale"].to_numpy()
    return found.assign(
        home_label=label_homes(home_table.iloc[home], schema, "row", home)["label"],
        label=label_homes(sale_table.iloc[sale], schema, "sale", sale)["label"],
    )


def _check_limit(limit: float | None, name: str, schema: Schema, role: str) -> float:
    if limit is None:
        return np.inf
    if schema.column_roles[role] is None:
        raise ValueError(f"{name} needs the model to have {role}, and it has none.")
    return check_scalar(limit, name, Real, min_val=0)
