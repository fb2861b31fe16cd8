"""Measures of a valuation's accuracy and fairness."""

from numbers import Integral, Real

import numpy as np
from numpy.typing import ArrayLike
from scipy.stats import rankdata
from sklearn.metrics import r2_score, root_mean_squared_error
from sklearn.utils.validation import check_scalar

from skhousing._utils.stats import weighted_quantile
from skhousing._utils.validation import check_pair, check_weights

# The IAAO's number of percentile groups for VEI, by the fewest sales that get them.
_VEI_GROUPS = {20: 2, 51: 4, 501: 10}
MIN_VEI_SALES = min(_VEI_GROUPS)


def _check_spread(values: np.ndarray, metric: str) -> None:
    if np.ptp(values) == 0:
        raise ValueError(f"{metric} needs at least two different prices.")


def median_sales_ratio(y_true: ArrayLike, y_pred: ArrayLike) -> float:
    """Return the median of estimate over price. The usual range is 0.90 to 1.10.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (n_samples,)
        Positive prices, and their estimates.

    Returns
    -------
    ratio : float
        Best at 1.

    Examples
    --------
    >>> from skhousing.metrics import median_sales_ratio
    >>> median_sales_ratio([100, 200, 400], [90, 220, 380])
    0.95
    """
    prices, estimates = check_pair(y_true, y_pred, positive=True)
    return float(np.median(estimates / prices))


def coefficient_of_dispersion(y_true: ArrayLike, y_pred: ArrayLike) -> float:
    """Return the COD: how far ratios lie from their median. Usually 5 to 15.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (n_samples,)
        Positive prices, and their estimates.

    Returns
    -------
    cod : float
        The mean absolute deviation, in percent of the median ratio.

    Examples
    --------
    >>> from skhousing.metrics import coefficient_of_dispersion
    >>> coefficient_of_dispersion([100, 100], [75, 125])
    25.0
    """
    prices, estimates = check_pair(y_true, y_pred, positive=True)
    ratios = estimates / prices
    return float(100 * np.abs(ratios / np.median(ratios) - 1).mean())


def price_related_differential(y_true: ArrayLike, y_pred: ArrayLike) -> float:
    """Return the PRD: the mean ratio over the ratio of totals. Usually 0.98 to 1.03.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (n_samples,)
        Positive prices, and their estimates.

    Returns
    -------
    prd : float
        Best at 1. Above it, cheap homes are valued too high against dear ones.

    Examples
    --------
    >>> from skhousing.metrics import price_related_differential
    >>> price_related_differential([100, 300], [125, 75])
    1.5
    """
    prices, estimates = check_pair(y_true, y_pred, positive=True)
    return float((estimates / prices).mean() * prices.sum() / estimates.sum())


def bias_axes(
    prices: np.ndarray, estimates: np.ndarray, weights: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Return the log value and the relative ratio, whose slope is the PRB."""
    ratios = estimates / prices
    median = (
        np.median(ratios)
        if weights is None
        else weighted_quantile(ratios, weights, 0.5)
    )
    return np.log2((estimates / median + prices) / 2), ratios / median - 1


def price_related_bias(
    y_true: ArrayLike, y_pred: ArrayLike, *, sample_weight: ArrayLike | None = None
) -> float:
    """Return the PRB: the change in the ratio as value doubles. Usually within ±0.05.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (n_samples,)
        Positive prices, and their estimates.
    sample_weight : array-like of shape (n_samples,), default=None
        A weight of 2 counts a sale twice.

    Returns
    -------
    prb : float
        Best at 0. Below it, cheap homes are valued too high against dear ones.

    Examples
    --------
    >>> from skhousing.metrics import price_related_bias
    >>> round(price_related_bias([100, 200, 400], [110, 200, 360]), 3)
    -0.108
    """
    prices, estimates = check_pair(y_true, y_pred, positive=True)
    weights = check_weights(sample_weight, len(prices))
    values, ratios = bias_axes(prices, estimates, weights)
    _check_spread(values[weights > 0], "PRB")
    values = values - np.average(values, weights=weights)
    return float((weights * values) @ ratios / ((weights * values) @ values))


def modified_kakwani_index(y_true: ArrayLike, y_pred: ArrayLike) -> float:
    """Return the MKI: the estimates' inequality over the prices'. Usually 0.95 to 1.05.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (n_samples,)
        Positive prices, and their estimates. Equal prices share their mean rank.

    Returns
    -------
    mki : float
        Best at 1. Below it, cheap homes are valued too high against dear ones.

    Examples
    --------
    >>> from skhousing.metrics import modified_kakwani_index
    >>> modified_kakwani_index([100, 300], [150, 250])
    0.5
    """
    prices, estimates = check_pair(y_true, y_pred, positive=True)
    _check_spread(prices, "MKI")
    ranks = rankdata(prices) - (len(prices) + 1) / 2
    return float(
        (ranks @ estimates / estimates.sum()) / (ranks @ prices / prices.sum())
    )


def vertical_equity_indicator(y_true: ArrayLike, y_pred: ArrayLike) -> float:
    """Return the VEI: the dearest homes' level less the cheapest's. Usually within ±10.

    The sales are ranked by the mean of the price and the estimate over the median
    ratio. They are cut into halves (20 to 50 sales), quartiles (51 to 500) or deciles.
    As it compares medians, a few mistaken prices cannot move it, as they can PRB.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (n_samples,)
        Positive prices, and their estimates. At least 20 are needed.

    Returns
    -------
    vei : float
        The last group's median ratio less the first's, in percent of the median ratio.
        Best at 0. Below it, cheap homes are valued too high against dear ones.

    References
    ----------
    International Association of Assessing Officers (2026). Standard on Ratio Studies,
    exposure draft, appendix E.

    Examples
    --------
    >>> from skhousing.metrics import vertical_equity_indicator
    >>> prices, values = [100] * 10 + [400] * 10, [125] * 10 + [300] * 10
    >>> vertical_equity_indicator(prices, values)
    -50.0
    """
    prices, estimates = check_pair(y_true, y_pred, positive=True)
    if len(prices) < MIN_VEI_SALES:
        raise ValueError(
            f"VEI needs at least {MIN_VEI_SALES} sales, but there are {len(prices)}."
        )
    n_groups = max(n for fewest, n in _VEI_GROUPS.items() if len(prices) >= fewest)
    values, ratios = bias_axes(prices, estimates)
    _check_spread(values, "VEI")
    low, high = np.quantile(values, [1 / n_groups, 1 - 1 / n_groups])
    # Tied sales stay together, and may fill the last group.
    is_last = (values > high) | (values == values.max())
    is_first = (values <= low) & ~is_last
    return float(100 * (np.median(ratios[is_last]) - np.median(ratios[is_first])))


def median_absolute_percentage_error(y_true: ArrayLike, y_pred: ArrayLike) -> float:
    """Return the MdAPE: the error that half of the estimates are within.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (n_samples,)
        Positive prices, and their estimates.

    Returns
    -------
    error : float
        A fraction of the price, as in scikit-learn: 0.06 is 6%.

    Examples
    --------
    >>> from skhousing.metrics import median_absolute_percentage_error
    >>> median_absolute_percentage_error([100, 200, 400], [125, 200, 200])
    0.25
    """
    prices, estimates = check_pair(y_true, y_pred)
    return float(np.median(np.abs(estimates - prices) / prices))


def share_within(y_true: ArrayLike, y_pred: ArrayLike, tolerance: float = 0.1) -> float:
    """Return the share of estimates within a tolerance of the price (PPE10).

    Parameters
    ----------
    y_true, y_pred : array-like of shape (n_samples,)
        Positive prices, and their estimates.
    tolerance : float, default=0.1
        A fraction of the price. An error of exactly this much is within it.

    Returns
    -------
    share : float
        Best at 1.

    Examples
    --------
    >>> from skhousing.metrics import share_within
    >>> share_within([100, 200], [110, 230])
    0.5
    """
    check_scalar(tolerance, "tolerance", Real, min_val=0)
    prices, estimates = check_pair(y_true, y_pred)
    return float(np.mean(np.abs(estimates - prices) / prices <= tolerance + 1e-12))


def root_mean_squared_log_ratio(y_true: ArrayLike, y_pred: ArrayLike) -> float:
    """Return the RMSLE. Unlike scikit-learn's, which adds 1, it is free of units.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (n_samples,)
        Positive prices, and their estimates.

    Returns
    -------
    error : float
        The root mean square of ``log(y_pred / y_true)``.

    Examples
    --------
    >>> from skhousing.metrics import root_mean_squared_log_ratio
    >>> round(root_mean_squared_log_ratio([100, 200], [200, 100]), 3)
    0.693
    """
    prices, estimates = check_pair(y_true, y_pred, positive=True)
    return float(np.sqrt(np.mean(np.log(estimates / prices) ** 2)))


def normalized_root_mean_squared_error(y_true: ArrayLike, y_pred: ArrayLike) -> float:
    """Return the NRMSE: the root mean squared error over the range of the prices.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (n_samples,)
        Positive prices, and their estimates.

    Returns
    -------
    error : float
        Best at 0.

    Examples
    --------
    >>> from skhousing.metrics import normalized_root_mean_squared_error
    >>> normalized_root_mean_squared_error([100, 300], [110, 290])
    0.05
    """
    prices, estimates = check_pair(y_true, y_pred)
    _check_spread(prices, "NRMSE")
    return float(root_mean_squared_error(prices, estimates) / np.ptp(prices))


def adjusted_r2_score(y_true: ArrayLike, y_pred: ArrayLike, n_features: int) -> float:
    """Return R², lowered for the number of features that were fitted.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (n_samples,)
        Positive prices, and their estimates.
    n_features : int
        Number of features, not counting the intercept.

    Returns
    -------
    score : float
        Best at 1.

    Examples
    --------
    >>> from skhousing.metrics import adjusted_r2_score
    >>> round(adjusted_r2_score([1, 2, 3, 4], [1, 2, 3, 5], n_features=1), 3)
    0.7
    """
    check_scalar(n_features, "n_features", Integral, min_val=0)
    prices, estimates = check_pair(y_true, y_pred)
    if (freedom := len(prices) - n_features - 1) < 1:
        raise ValueError(
            f"Adjusted R² with n_features={n_features} needs at least "
            f"{n_features + 2} sales, but there are {len(prices)}."
        )
    return float(1 - (1 - r2_score(prices, estimates)) * (len(prices) - 1) / freedom)
