"""The assessor's table of level, uniformity and fairness."""

from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import stats
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_scalar

from skhousing._utils.validation import check_fraction, check_pair
from skhousing.metrics import _scores
from skhousing.schema.levels import group_rows

#: The ranges commonly quoted for residential property.
USUAL_RANGES = {
    "median_ratio": (0.9, 1.1),
    "cod": (5.0, 15.0),
    "prd": (0.98, 1.03),
    "prb": (-0.05, 0.05),
    "mki": (0.95, 1.05),
    "vei": (-10.0, 10.0),
}
_RESAMPLED = {
    "cod": _scores.coefficient_of_dispersion,
    "prd": _scores.price_related_differential,
    "mki": _scores.modified_kakwani_index,
    "vei": _scores.vertical_equity_indicator,
}
_MIN_SALES = 5  # for an interval, or a verdict
_MIN_BOOTSTRAP_SALES = 30  # with fewer, bootstrap intervals hold too seldom
# The standard deviation of an absolute error over its mean is 0.76 for normal errors,
# and 1 for Laplace's. Those of valuations lie between.
_COD_ERROR = 0.85
_MAX_RESAMPLE_SIZE = 5000


def ratio_study(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    by: ArrayLike | None = None,
    *,
    trim: bool = False,
    confidence_level: float = 0.95,
    n_resamples: int = 500,
    random_state: Any = 0,
) -> pd.DataFrame:
    """Tabulate the median ratio, COD, PRD, PRB, MKI and VEI, overall and by group.

    A ratio study is evidence, not a certificate of compliance with any standard.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (n_samples,)
        Positive prices, and their estimates.
    by : array-like of shape (n_samples,), default=None
        Each sale's group, matched by position. Missing is a group.
    trim : bool, default=False
        Drop ratios more than 3 interquartile ranges outside the quartiles of their
        row of the table.
    confidence_level : float, default=0.95
        The coverage of the intervals: from order statistics for the median, least
        squares for PRB, and Student's t with a bootstrap error for the others (for COD,
        on its log).
    n_resamples : int, default=500
        Number of bootstrap samples.
    random_state : int, RandomState instance or None, default=0
        Seeds the bootstrap.

    Returns
    -------
    study : DataFrame
        A row ``"overall"``, then one for each group. The columns are ``n_sales``
        (after trimming), ``n_trimmed`` and, for each of ``median_ratio``, ``cod``,
        ``prd``, ``prb``, ``mki`` and ``vei``, the value, ``_low``, ``_high`` and
        ``_in_range``. Under five sales, the last three are missing. So is VEI under 20
        sales, and so are the intervals of PRD, MKI and VEI under 30.

    Examples
    --------
    >>> from skhousing.metrics import ratio_study
    >>> prices = [100, 150, 200, 250, 300, 400]
    >>> study = ratio_study(prices, [110, 150, 190, 260, 290, 400])
    >>> study[["n_sales", "median_ratio", "cod_in_range"]]
             n_sales  median_ratio  cod_in_range
    group
    overall        6           1.0         False
    """
    check_fraction(confidence_level, "confidence_level")
    check_scalar(n_resamples, "n_resamples", Integral, min_val=2)
    prices, estimates = check_pair(y_true, y_pred, positive=True)
    groups: list[tuple[str, Any]] = [("overall", slice(None))]
    if by is not None:
        groups += group_rows(by, len(prices))
    random = check_random_state(random_state)
    rows = []
    for _, members in groups:
        pairs = np.array([prices[members], estimates[members]])
        # In a fixed order, the bootstrap does not depend on the order of the rows.
        pairs = pairs[:, np.lexsort(pairs[::-1])]
        kept = _within_fences(pairs[1] / pairs[0]) | (not trim)
        row = {"n_sales": kept.sum(), "n_trimmed": (~kept).sum()}
        found = _statistics(pairs[:, kept], confidence_level, n_resamples, random)
        for name, (least, most) in USUAL_RANGES.items():
            row[name], row[f"{name}_low"], row[f"{name}_high"] = found[name]
            judged = kept.sum() >= _MIN_SALES and not np.isnan(row[name])
            row[f"{name}_in_range"] = least <= row[name] <= most if judged else pd.NA
        rows.append(row)
    study = pd.DataFrame(rows, index=pd.Index([g for g, _ in groups], name="group"))
    return study.astype({f"{name}_in_range": "boolean" for name in USUAL_RANGES})


def _within_fences(ratios: np.ndarray) -> np.ndarray:
    lower, upper = np.quantile(ratios, [0.25, 0.75])
    reach = 3 * (upper - lower) + 1e-12
    return (ratios >= lower - reach) & (ratios <= upper + reach)


def _statistics(
    pairs: np.ndarray, level: float, n_resamples: int, random: np.random.RandomState
) -> dict[str, list[float]]:
    """Return each statistic with its bounds, or NaN where it is not defined."""
    ratios, tails = np.sort(pairs[1] / pairs[0]), [(1 - level) / 2, (1 + level) / 2]
    n_sales = len(ratios)
    found = {name: [np.nan] * 3 for name in USUAL_RANGES}
    found["median_ratio"][0] = float(np.median(ratios))
    for name, value in zip(_RESAMPLED, _resampled_statistics(pairs), strict=True):
        found[name][0] = value
    values, relative = _scores.bias_axes(*pairs)
    line = stats.linregress(values, relative) if np.ptp(values) > 0 else None
    found["prb"][0] = line.slope if line else np.nan
    if n_sales < _MIN_SALES:
        return found

    rank = max(int(stats.binom.ppf(tails[0], n_sales, 0.5)) - 1, 0)
    found["median_ratio"][1:] = ratios[[rank, -1 - rank]]
    if line:
        found["prb"][1:] = line.slope + line.stderr * stats.t.ppf(tails, n_sales - 2)
    # For many sales, smaller samples are drawn and their spread is scaled down.
    size = min(n_sales, _MAX_RESAMPLE_SIZE)
    draws = pd.DataFrame(
        _resampled_statistics(pairs[:, random.randint(n_sales, size=size)])
        for _ in range(n_resamples)
    )
    errors = dict(zip(_RESAMPLED, draws.std() * np.sqrt(size / n_sales), strict=True))
    critical = stats.t.ppf(tails, n_sales - 1)
    if cod := found["cod"][0]:
        # A spread is skewed, and in a small sample too low, as is its bootstrap error.
        relative = max(errors["cod"] / cod, _COD_ERROR / np.sqrt(n_sales - 1))
        unbiased = cod * n_sales / (n_sales - 1)
        found["cod"][1:] = unbiased * np.exp(critical * relative)
    if n_sales >= _MIN_BOOTSTRAP_SALES:
        for name in ("prd", "mki", "vei"):
            found[name][1:] = found[name][0] + critical * errors[name]
    return found


def _resampled_statistics(pairs: np.ndarray) -> list[float]:
    varied = np.ptp(pairs[0]) > 0
    is_defined = {
        "mki": varied,
        "vei": varied and pairs.shape[1] >= _scores.MIN_VEI_SALES,
    }
    return [
        metric(*pairs) if is_defined.get(name, True) else np.nan
        for name, metric in _RESAMPLED.items()
    ]
