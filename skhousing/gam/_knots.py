"""Where a spline's bases go along a column."""

import numpy as np

from skhousing.gam._profile import Histogram

_N_KNOTS = 65
# The largest gap between rank and position that is left alone. A bell curve has 0.25.
_EVEN_ENOUGH = 0.3
# No value counts for more than this share of the rows. A spike, such as the zeros of
# "pool area", needs no more room along the basis than any other value.
_MAX_VALUE_SHARE = 0.05
# The scales tried have origins at these quantiles, and widths that halve the span.
_ORIGINS, _N_WIDTHS = [0, 0.02, 0.5, 0.98, 1], 23
# Added to the misfit for each halving, so that a near tie goes to the gentler scale.
_HALVING_COST = 1e-4


def place_knots(histogram: Histogram) -> np.ndarray:
    """Return the column's values at even steps along the basis.

    An evenly spread column needs only its ends. A skewed one, such as lot area, would
    crowd nearly all rows under one basis, so it is spread on the ``arcsinh`` scale
    (linear near an origin, logarithmic beyond) that comes nearest to its ranks.
    """
    values = histogram.values
    ends = values[[0, -1]]
    counts = np.minimum(histogram.counts, _MAX_VALUE_SHARE * histogram.counts.sum())
    ranks = np.cumsum(counts) - counts / 2
    ranks = (ranks - ranks[0]) / (ranks[-1] - ranks[0])
    span = ends[1] - ends[0]
    if np.abs((values - ends[0]) / span - ranks).max() <= _EVEN_ENOUGH:
        return ends

    at = np.unique(np.searchsorted(ranks, np.linspace(0, 1, _N_KNOTS)))
    origins = np.interp(_ORIGINS, ranks, values)[:, None, None]
    widths = span * 0.5 ** np.arange(1, _N_WIDTHS + 1)[:, None]
    scaled = np.arcsinh((values[at] - origins) / widths)
    positions = (scaled - scaled[..., :1]) / (scaled[..., -1:] - scaled[..., :1])
    misfit = ((positions - ranks[at]) ** 2).mean(axis=-1)
    # A narrow scale at the median would put a kink in the curve where most rows are.
    bulk = np.ptp(np.interp([0.25, 0.75], ranks, values))
    misfit[_ORIGINS.index(0.5), widths[:, 0] < bulk] = np.inf
    misfit += _HALVING_COST * np.arange(len(widths))
    origin, width = np.unravel_index(misfit.argmin(), misfit.shape)
    steps = np.linspace(scaled[origin, width, 0], scaled[origin, width, -1], _N_KNOTS)
    knots = origins[origin, 0, 0] + widths[width, 0] * np.sinh(steps)
    knots[[0, -1]] = ends
    return np.unique(knots.clip(*ends))
