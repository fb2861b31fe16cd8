"""From held-out errors, each divided by its expected size, to the ends of a range."""

from math import ceil

import numpy as np

from skhousing._utils.options import setting
from skhousing._utils.stats import weighted_quantile
from skhousing._utils.validation import check_fraction

# Errors are more skewed for cheap homes than for dear ones, so each fifth by value has
# its own quantiles. They are shrunk to the overall ones, worth this many errors.
_N_BANDS, _PRIOR_ERRORS, _MIN_BAND_ERRORS = 5, 400, 200
# The later errors are compared with the earlier in up to this many steps.
_MAX_STEPS, _MIN_STEP_ERRORS, _COMPARED_QUANTILE = 6, 150, 0.8
# On validation periods, the widening that a market needed had this mean and standard
# deviation. It varied about as much between one market's periods.
_USUAL_WIDENING, _WIDENING_SD = 1.03, 0.03
_WIDENING_SAMPLING_VARIANCE = 4.0  # of the widening that one error shows


def errors_needed(confidence_level: float) -> int:
    """Count the held-out errors with which each tail of a range has one beyond it."""
    return ceil(2 / (1 - confidence_level) - 1e-9) - 1


def max_level(n_errors: int) -> float:
    """Invert :func:`errors_needed`, to within rounding."""
    return 1 - 2 / (n_errors + 1) + 1e-12


class ConformalScores:
    """The scores in order, with the log value of the home that each is of."""

    def __init__(
        self, scores: np.ndarray, weights: np.ndarray, log_values: np.ndarray
    ) -> None:
        order = np.argsort(scores)
        self.scores, self.weights = scores[order], weights[order]
        self.log_values = log_values[order]

    def bounds(self, confidence_level: float, log_values: np.ndarray) -> np.ndarray:
        """Return each home's low and high score, which lie on either side of zero."""
        check_fraction(confidence_level, "confidence_level")
        if len(self.scores) < (needed := errors_needed(confidence_level)):
            asked = setting("confidence_level", float(confidence_level))
            raise ValueError(
                f"Too few sales for {asked}: it needs {needed} held-out sales, and "
                f"there were {len(self.scores)}. Lower the level, or fit on more sales."
            )
        overall = _quantiles(self.scores, self.weights, confidence_level)
        if (size := len(self.scores) // _N_BANDS) < _MIN_BAND_ERRORS:
            return np.tile(overall, (len(log_values), 1))
        bands = np.array_split(np.argsort(self.log_values, kind="stable"), _N_BANDS)
        own = np.array(
            [
                _quantiles(self.scores[band], self.weights[band], confidence_level)
                for band in map(np.sort, bands)
            ]
        )
        shrunk = overall + size / (size + _PRIOR_ERRORS) * (own - overall)
        centres = [np.median(self.log_values[band]) for band in bands]
        return np.column_stack(
            [np.interp(log_values, centres, end) for end in shrunk.T]
        )


def _quantiles(scores: np.ndarray, weights: np.ndarray, level: float) -> np.ndarray:
    """Return the conformal quantile of each tail, widened to include the value."""
    # The home to be valued counts as one more score, of average weight.
    tail = (1 - level) / 2 * (weights.sum() + weights.mean())
    below, above = (
        max(np.searchsorted(np.cumsum(side), tail * (1 + 1e-9), side="right"), 1)
        for side in (weights, weights[::-1])
    )
    return np.array([min(scores[below - 1], 0), max(scores[-above], 0)])


def forward_widening(
    scores: np.ndarray, weights: np.ndarray, years: np.ndarray
) -> float:
    """Return how much larger this market's later scores ran than its earlier ones.

    It is shrunk towards what is usual, and never narrows a range.
    """
    order = np.argsort(years, kind="stable")
    sizes, weights = np.abs(scores[order]), weights[order]
    n_steps = min(len(sizes) // _MIN_STEP_ERRORS, _MAX_STEPS)
    if n_steps < 2:
        return _USUAL_WIDENING
    steps = np.array_split(np.arange(len(sizes)), n_steps)[1:]
    relative = []
    for step in steps:
        earlier = slice(step[0])
        usual = weighted_quantile(sizes[earlier], weights[earlier], _COMPARED_QUANTILE)
        relative.append(sizes[step] / max(usual, 1e-9))
    later = weights[steps[0][0] :]
    shown = weighted_quantile(np.concatenate(relative), later, _COMPARED_QUANTILE)
    variance = _WIDENING_SD**2 + _WIDENING_SAMPLING_VARIANCE / len(sizes)
    trust = _WIDENING_SD**2 / (_WIDENING_SD**2 + variance)
    return max(float(_USUAL_WIDENING + trust * (shown - _USUAL_WIDENING)), 1.0)
