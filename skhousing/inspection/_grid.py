"""A comparable's adjustment, feature by feature."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import exprel

from skhousing._utils.frames import TableLike
from skhousing.inspection._adjustments import Appraiser, date_undated
from skhousing.schema import add_absent_columns, find_schema, levels


def explain_adjustments(
    model: Any,
    homes: TableLike,
    sales: TableLike,
    comparables: pd.DataFrame,
    **column_roles: Any,
) -> pd.DataFrame:
    """Split each comparable's feature adjustment into money by feature.

    These are the lines of an appraiser's sales-comparison grid. The sale is given the
    home's features one at a time, and the model values it after each. That is done in
    two opposite orders and averaged, so that no feature gains by coming first. A
    feature in which the two agree gets nothing.

    Parameters
    ----------
    model : estimator
        A fitted regressor of prices.
    homes, sales : array-like or DataFrame
        As they were given to :func:`find_comparables`.
    comparables : DataFrame
        Any rows of its result. Each takes two predictions for each differing feature.
    **column_roles : dict
        ``date_column`` and the other roles, for a model that has none of its own.

    Returns
    -------
    adjustments : DataFrame
        With the index of ``comparables``, and a column for each feature or text. The
        last column, ``(other)``, is what no feature explains, such as the home's own
        earlier sales where there is no location. Each row sums to the
        ``feature_adjustment``.

    See Also
    --------
    find_comparables : Choose the sales, and adjust them for date and location.

    Examples
    --------
    >>> import pandas as pd
    >>> from skhousing import LogTargetRegressor
    >>> from skhousing.inspection import explain_adjustments, find_comparables
    >>> sales = pd.DataFrame({"rooms": [2, 3, 2, 3], "pool": [0, 0, 1, 1]})
    >>> prices, home = [100, 150, 110, 165], pd.DataFrame({"rooms": [2.5], "pool": 0})
    >>> model = LogTargetRegressor().fit(sales, prices)
    >>> found = find_comparables(model, home, sales, prices, n_comparables=2)
    >>> sorted(explain_adjustments(model, home, sales, found)["rooms"].round())
    [-28.0, 22.0]
    """
    schema = find_schema(model, sales, **column_roles)
    sale_cells = schema.cells(sales)
    home_cells = schema.cells(add_absent_columns(homes, schema)[0])
    years = schema.years(schema.read(sale_cells))
    home_cells = date_undated(home_cells, sale_cells, years, schema)
    features = sorted(schema.with_role("feature", "text"))
    home, sale = comparables["home"].to_numpy(), comparables["sale"].to_numpy()
    own = home_cells.iloc[home].reset_index(drop=True)
    other = sale_cells.iloc[sale].reset_index(drop=True)

    changes = np.zeros((len(own), len(features)))
    if changes.size:
        floor = comparables["price"].min() / 2
        appraiser = Appraiser(model, schema, schema.align(sales), floor)
        for order in (1, -1):
            steps = _swap_in_turn(appraiser, own, other, features[::order])
            changes += steps[:, ::order] / 2

    # Money is shared out in proportion to the effects on log price.
    money = comparables["feature_adjustment"].to_numpy()
    start = comparables["adjusted_price"].to_numpy() - money
    total = np.log1p(money / start)
    changes = np.column_stack([changes, total - changes.sum(axis=1)])
    return pd.DataFrame(
        changes * (start * exprel(total))[:, None],
        index=comparables.index,
        columns=[*features, "(other)"],
    )


def _swap_in_turn(
    appraiser: Appraiser, homes: pd.DataFrame, sales: pd.DataFrame, features: list[str]
) -> np.ndarray:
    """Return the change in log value as each sale takes each feature of its home."""
    differs = np.column_stack(
        [levels.level_names(homes[n]) != levels.level_names(sales[n]) for n in features]
    )
    pair, step = np.nonzero(differs)
    # Each pair's first row has none of the home's features yet.
    pair = np.append(np.arange(len(homes)), pair)
    step = np.append(np.full(len(homes), -1), step)
    both = pd.concat([sales, homes], ignore_index=True)
    swapped = {
        name: both[name].array.take(pair + len(homes) * (step >= position))
        for position, name in enumerate(features)
    }
    rows = homes.iloc[pair].reset_index(drop=True).assign(**swapped)
    values = np.full((len(homes), 1 + len(features)), np.nan)
    values[pair, step + 1] = appraiser.log_values(rows)
    return np.diff(pd.DataFrame(values).ffill(axis=1).to_numpy(), axis=1)
