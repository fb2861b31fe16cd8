"""A prediction as money by column."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import exprel

from skhousing._utils.frames import TableLike, as_table, index_of, input_names
from skhousing._utils.roles import Roles, role_columns
from skhousing.compose import LogTargetRegressor
from skhousing.gam import GAMRegressor
from skhousing.inspection._models import point_model, read_homes
from skhousing.inspection._shapley import shapley_values
from skhousing.linear_model import NormalEquationRegressor
from skhousing.market import MarketIndexRegressor
from skhousing.valuation import HousePriceRegressor
from skhousing.valuation._hedonic import HedonicModel

#: A baseline for each row, and a table of what each column adds to it.
Split = tuple[np.ndarray, pd.DataFrame]

_OWN_COLUMNS = ["typical_price", "location", "market"]


def explain_prices(
    model: Any,
    homes: TableLike,
    *,
    background: TableLike | None = None,
    **column_roles: Any,
) -> pd.DataFrame:
    """Split each predicted price into money by column.

    This package's models are read from their structure and from XGBoost's exact
    contributions, with no sampling. A split of log price becomes money in proportion,
    so the order of the columns does not matter. Any other regressor is explained by
    shap, from the ``diagnostics`` extra.

    Parameters
    ----------
    model : estimator
        A fitted regressor of prices.
    homes : array-like or DataFrame of shape (n_homes, n_features)
        The homes.
    background : array-like or DataFrame, default=None
        For shap only: the homes to compare with, such as the training sales. None
        means ``homes`` themselves.
    **column_roles : dict
        ``date_column`` and the other roles, for a model that has none of its own.

    Returns
    -------
    reasons : DataFrame
        ``typical_price``, each feature, ``location`` (the coordinates and nearby
        sales) and ``market`` (the date, against that of the last sale for a model
        with an index). Each row sums to the prediction. A feature that has one of
        those three names gets the suffix ``" (column)"``.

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
    X, table, roles = read_homes(model, homes, column_roles)
    if background is not None:
        background = read_homes(model, background, column_roles)[0]
    baseline, parts = _split(model, X, list(table), roles, background)

    # XGBoost sums in single precision; what that loses goes to the largest part.
    values = parts.reindex(columns=table.columns, fill_value=0.0).to_numpy(copy=True)
    lost = np.ravel(model.predict(X)) - baseline - values.sum(axis=1)
    values[np.arange(len(values)), np.abs(values).argmax(axis=1)] += lost
    parts = pd.DataFrame(values, columns=table.columns)

    # Only a stranger's model can have used the id, and then it is shown.
    used_id = [name for name in [roles["id_column"]] if name and parts[name].any()]
    features = parts.drop(columns=set(role_columns(roles)) - set(used_id))
    reasons = features.rename(
        columns={name: f"{name} (column)" for name in _OWN_COLUMNS}
    )
    reasons.insert(0, "typical_price", baseline)
    reasons["location"] = parts[roles["coordinate_columns"] or []].sum(axis=1)
    reasons["market"] = parts.get(roles["date_column"], 0.0)
    return reasons if index_of(homes) is None else reasons.set_axis(index_of(homes))


def _split(
    model: Any,
    X: TableLike,
    names: list[str],
    roles: Roles,
    background: TableLike | None,
) -> Split:
    """Split a model's output. ``names`` are the user's names for the columns of X."""
    model = point_model(model)
    if isinstance(model, HousePriceRegressor):
        homes = model._homes(X)
        return _split(model.market_, homes, list(homes), roles, None)
    if isinstance(model, MarketIndexRegressor):
        return _split_market(model, X, names, roles, background)
    if isinstance(model, LogTargetRegressor):
        baseline, parts = _split(model.regressor_, X, names, roles, background)
        return _to_money(baseline + np.log(model.correction_), parts)
    if isinstance(model, HedonicModel):
        return model.explain(X)
    if isinstance(model, GAMRegressor) and model._family.link in ("identity", "log"):
        return _split_gam(model, X, names)
    if isinstance(model, NormalEquationRegressor):
        means = model._summary.means[: len(names)]
        parts = pd.DataFrame(
            (model._check_X(X, False) - means) * model.coef_, columns=names
        )
        return np.full(len(parts), model.intercept_ + means @ model.coef_), parts
    return shapley_values(model, X, names, roles, background)


def _split_market(
    model: MarketIndexRegressor,
    X: TableLike,
    names: list[str],
    roles: Roles,
    background: TableLike | None,
) -> Split:
    features, level, _ = model._split(X)
    date, identifier = (
        model.column_roles_["date_column"],
        model.column_roles_["id_column"],
    )
    if as_table(features).shape[1] < len(names):
        names = [name for name in names if name not in (date, identifier)]
    if background is not None:
        background = model._split(background)[0]
    baseline, parts = _split(model.regressor_, features, names, roles, background)
    if date is not None:
        parts[date] = parts.get(date, 0.0) + (baseline + parts.sum(axis=1)) * np.expm1(
            level
        )
    return baseline, parts


def _split_gam(model: GAMRegressor, X: TableLike, names: list[str]) -> Split:
    terms, own = model.predict_terms(X).reset_index(drop=True), input_names(model)
    parts = terms[own].copy()
    for term in model._design.terms:
        if len(term.margins) > 1:
            for margin in term.margins:
                parts[own[margin.position]] += terms[term.name] / 2
    split = np.full(len(parts), model.intercept_), parts.set_axis(names, axis=1)
    return _to_money(*split) if model._family.link == "log" else split


def _to_money(baseline: np.ndarray, parts: pd.DataFrame) -> Split:
    """Share out the gap between the typical price and this one, by log effect."""
    typical = np.exp(baseline)
    return typical, parts.mul(typical * exprel(parts.sum(axis=1).to_numpy()), axis=0)
