"""A prediction as money by column."""

from typing import Any

import numpy as np
import pandas as pd

from skhousing._utils.frames import TableLike, column_names, index_of
from skhousing._utils.validation import describe_rows
from skhousing.base import Contributions, predict_contributions
from skhousing.schema import Schema, add_absent_columns, find_schema

_OWN_COLUMNS = ["typical_price", "location", "market"]
# As a share of the amounts being added. Boosters sum hundreds of trees in single
# precision, which loses about a tenth of this.
_ROUNDING = 1e-5


def explain_prices(
    model: Any,
    homes: TableLike,
    *,
    background: TableLike | None = None,
    **column_roles: Any,
) -> pd.DataFrame:
    """Split each predicted price into money by column.

    This says why a home has its value: so much for its size, so much for its location.
    The split is exact for a model with :class:`~skhousing.base.SupportsContributions`,
    as this package's regressors have. Any other is explained by shap, from the
    ``diagnostics`` extra.

    Parameters
    ----------
    model : estimator
        A fitted regressor of prices.
    homes : array-like or DataFrame of shape (n_homes, n_features)
        The homes. A frame may lack some of the model's columns, with a warning.
    background : array-like or DataFrame, default=None
        For shap only: the homes to compare with, such as the training sales. None
        means ``homes`` themselves.
    **column_roles : dict
        ``date_column`` and the other roles, for a model that has none of its own.

    Returns
    -------
    reasons : DataFrame
        ``typical_price``, each feature or text, ``location`` (the coordinates, the
        address and nearby sales) and ``market`` (the date, against that of the last
        sale for a model with an index). Each row sums to the prediction. A feature that
        has one of those three names gets the suffix ``" (column)"``.

    Raises
    ------
    ValueError
        If the model's contributions do not add up to its predictions.

    See Also
    --------
    explain_phrases : The phrases of a description that counted most.
    find_comparables : The sales that support a value.
    skhousing.plotting.ReasonsDisplay : Draw one home's reasons.

    References
    ----------
    Lundberg, S. M. et al. (2020). From local explanations to global understanding with
    explainable AI for trees. Nature Machine Intelligence, 2(1), 56-67.

    Examples
    --------
    >>> import pandas as pd
    >>> from skhousing import NormalEquationRegressor
    >>> from skhousing.inspection import explain_prices
    >>> X = pd.DataFrame({"area": [50.0, 100.0, 150.0]})
    >>> model = NormalEquationRegressor().fit(X, [150_000, 250_000, 350_000])
    >>> explain_prices(model, X[2:]).round()
       typical_price      area  location  market
    2       250000.0  100000.0       0.0     0.0
    """
    examples = homes if background is None else background
    schema = find_schema(model, examples, **column_roles)
    X = schema.align(add_absent_columns(homes, schema)[0])
    found = predict_contributions(
        model,
        X,
        background=None if background is None else schema.align(background),
        together=schema.place_columns,
    )
    found = found.rename(dict(zip(column_names(X), schema.columns, strict=True)))
    reasons = _by_role(_reconcile(found, np.ravel(model.predict(X))), schema)
    return reasons if index_of(homes) is None else reasons.set_axis(index_of(homes))


def _reconcile(found: Contributions, predictions: np.ndarray) -> Contributions:
    """Spread any rounding error over the contributions, and refuse a larger gap."""
    amounts = found.values.abs()
    totals = amounts.sum(axis=1).to_numpy()
    gaps = predictions - found.total()
    wrong = ~(np.abs(gaps) <= _ROUNDING * (np.abs(found.base_value) + totals))
    if wrong.any():
        first = wrong.argmax()
        raise ValueError(
            f"The reasons do not add up to the prediction in {describe_rows(wrong)}: "
            f"{found.total()[first]:.7g} against {predictions[first]:.7g}. The model's "
            "predict_contributions must agree with its predict."
        )
    shares = np.divide(gaps, totals, out=np.zeros(len(gaps)), where=totals > 0)
    return Contributions(found.base_value, found.values + amounts.mul(shares, axis=0))


def _by_role(found: Contributions, schema: Schema) -> pd.DataFrame:
    """Lay contributions out as the features, then the location and the market."""
    columns = list(dict.fromkeys([*schema.columns, *found.values]))
    values = found.values.reindex(columns=columns, fill_value=0.0)
    place, date = schema.place_columns, schema.date_columns
    # Another package's model may have used the id or a counter, and then it is shown.
    labels = schema.with_role("id", "unused")
    unused = [name for name in labels if not values[name].any()]
    reasons = values.drop(columns=[*place, *date, *unused])
    reasons = reasons.rename(
        columns={name: f"{name} (column)" for name in _OWN_COLUMNS}
    )
    reasons.insert(0, "typical_price", found.base_value)
    return reasons.assign(
        location=values[place].sum(axis=1), market=values[date].sum(axis=1)
    )
