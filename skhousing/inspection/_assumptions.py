"""Tests of the four assumptions of a linear model."""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import linalg, sparse, stats

from skhousing._utils.columns import stored_kind, to_floats
from skhousing._utils.frames import TableLike, as_table, count_rows
from skhousing._utils.optional import import_extra
from skhousing._utils.validation import check_fraction, check_prices, check_target
from skhousing.base import fits_log_prices, unwrap

_MIN_ROWS = 20
_MAX_VIF = 10.0  # the usual rule of thumb
_MAX_NAMED = 6
# Each column adds two terms to a test, which must keep most of its degrees of freedom.
_ROWS_PER_COLUMN = 8
_MAX_SHAPIRO_ROWS = 5000  # beyond this, SciPy does not vouch for its p-value


def check_assumptions(
    model: Any, X: TableLike, y: ArrayLike, *, alpha: float = 0.01
) -> pd.DataFrame:
    """Test normality, linearity, multicollinearity and constant variance.

    Residuals are on log price for a model that fits logs. The columns are the numeric
    ones that reach the last step of a pipeline, without its one-hot columns. With
    thousands of sales even a harmless departure is significant, so look at a
    :class:`~skhousing.plotting.ResidualDisplay` too. Needs the ``diagnostics`` extra.

    Parameters
    ----------
    model : estimator
        A fitted regressor.
    X : array-like or DataFrame of shape (n_samples, n_features)
        At least 20 sales.
    y : array-like of shape (n_samples,)
        Their prices.
    alpha : float, default=0.01
        The chance of any false alarm. Each of the three tests gets a third of it.

    Returns
    -------
    table : DataFrame
        A row for each assumption, with its ``test``, ``statistic``, ``p_value``,
        whether it is ``violated``, and a plain ``reading``.

    See Also
    --------
    skhousing.plotting.ResidualDisplay : See the residuals.

    References
    ----------
    Ramsey, J. B. (1969). Tests for specification errors in classical linear
    least-squares regression analysis. Journal of the Royal Statistical Society B,
    31(2), 350-371.

    Breusch, T. S. and Pagan, A. R. (1979). A simple test for heteroscedasticity and
    random coefficient variation. Econometrica, 47(5), 1287-1294.

    Examples
    --------
    >>> import numpy as np
    >>> from skhousing import NormalEquationRegressor
    >>> from skhousing.inspection import check_assumptions
    >>> random = np.random.default_rng(0)
    >>> X = random.uniform(size=(200, 2))
    >>> y = X[:, 0] ** 2 + random.normal(0, 0.1, 200)
    >>> table = check_assumptions(NormalEquationRegressor().fit(X, y), X, y)
    >>> table.index[table["violated"]].tolist()
    ['linearity']
    """
    check_fraction(alpha, "alpha")
    sm = import_extra("statsmodels.api", "diagnostics")
    fitted, residuals = _fitted_and_residuals(model, X, y)
    if len(residuals) < _MIN_ROWS:
        raise ValueError(
            f"The tests need {_MIN_ROWS} sales; there are {len(residuals)}."
        )
    columns = _model_columns(model, X)
    few = columns.iloc[:, : len(columns) // _ROWS_PER_COLUMN].to_numpy()
    level = _standardize(fitted)
    linear = _independent(np.column_stack([level, few]))
    curved = _independent(np.column_stack([linear, level**2, level**3, few**2]))

    test = stats.shapiro if len(residuals) <= _MAX_SHAPIRO_ROWS else stats.normaltest
    normal = test(residuals)
    bend = (
        sm.OLS(residuals, curved).fit().compare_f_test(sm.OLS(residuals, linear).fit())
    )
    spread = sm.stats.het_breuschpagan(residuals, _independent(np.c_[linear, level**2]))
    inflation = _inflation_factors(columns)
    inflated = inflation[inflation > _MAX_VIF].nlargest(_MAX_NAMED).index.tolist()

    rows = {
        "normality": (
            "Shapiro-Wilk" if test is stats.shapiro else "D'Agostino-Pearson",
            normal.statistic,
            normal.pvalue,
            normal.pvalue < alpha / 3,
            "The residuals look normal.",
            f"The residuals are not normal (skew {stats.skew(residuals):.1f}, excess "
            f"kurtosis {stats.kurtosis(residuals):.1f}), so textbook intervals will "
            "mislead. Fit log price, screen outliers, or use PriceIntervalRegressor.",
        ),
        "linearity": (
            "Ramsey RESET",
            bend[0],
            bend[1],
            bend[1] < alpha / 3,
            "No curve is left in the residuals.",
            "The residuals bend with the prediction or with a column. Take logs, or "
            "use GAMRegressor.",
        ),
        "multicollinearity": (
            "largest VIF",
            inflation.max() if len(inflation) else 1.0,
            np.nan,
            bool(inflated),
            "No column is nearly a mix of the others.",
            f"Columns {inflated} are nearly mixes of others, so their separate effects "
            "are unreliable. Use CorrelatedFeatureMerger or a ridge penalty.",
        ),
        "constant_variance": (
            "Breusch-Pagan",
            spread[0],
            spread[1],
            spread[1] < alpha / 3,
            "The residuals are about equally spread.",
            "Some homes have larger errors than others. Fit log price, or use "
            "PriceIntervalRegressor for ranges that follow them.",
        ),
    }
    return pd.DataFrame(
        [(*row[:4], row[5] if row[3] else row[4]) for row in rows.values()],
        index=pd.Index(list(rows), name="assumption"),
        columns=["test", "statistic", "p_value", "violated", "reading"],
    )


def _fitted_and_residuals(
    model: Any, X: TableLike, y: ArrayLike
) -> tuple[np.ndarray, np.ndarray]:
    """Return predictions and residuals on the scale that the model fits."""
    fitted = np.ravel(model.predict(X))
    if fits_log_prices(model):
        return np.log(fitted), np.log(check_prices(y, count_rows(X)) / fitted)
    return fitted, check_target(y, count_rows(X)) - fitted


def _model_columns(model: Any, X: TableLike) -> pd.DataFrame:
    """Return the standardised numeric columns that the last estimator sees."""
    width = as_table(X).shape[1]
    model, X = unwrap(model, X)
    # A wrapper passes X on as it is, unless it drops columns, as a price index does.
    while hasattr(model, "regressor_") and not getattr(model, "drops_columns", False):
        model, X = unwrap(model.regressor_, X)
    table = as_table(X.toarray() if sparse.issparse(X) else X)
    # In a table that has grown, a column of two values is one of a one-hot set.
    fewest = 3 if table.shape[1] > width else 2
    columns = {}
    for name in table:
        kind = stored_kind(table[name])
        if kind != "category" and table[name].nunique() >= fewest:
            columns[name] = _standardize(to_floats(table[name], kind))
    return pd.DataFrame(columns, index=table.index)


def _standardize(values: np.ndarray) -> np.ndarray:
    return np.nan_to_num((values - np.nanmean(values)) / (np.nanstd(values) or 1))


def _independent(columns: np.ndarray) -> np.ndarray:
    """Return a constant and an orthogonal basis of what else the columns span."""
    basis = linalg.orth(columns - columns.mean(axis=0), rcond=1e-8)
    return np.column_stack([np.ones(len(columns)), basis])


def _inflation_factors(columns: pd.DataFrame) -> pd.Series:
    influence = import_extra("statsmodels.stats.outliers_influence", "diagnostics")
    design = np.column_stack([columns, np.ones(len(columns))])
    # An exact mix has an infinite factor, which is the finding and needs no warning.
    with warnings.catch_warnings(action="ignore"):
        factors = [
            influence.variance_inflation_factor(design, i)
            for i in range(columns.shape[1])
        ]
    return pd.Series(factors, index=columns.columns, dtype=float)
