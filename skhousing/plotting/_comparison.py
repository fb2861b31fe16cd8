"""Models side by side."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from skhousing._utils.frames import TableLike
from skhousing._utils.validation import check_option, check_prices, check_target
from skhousing.evaluation import compare_models, measure_accuracy
from skhousing.plotting import _style

_METRICS = {
    "rmsle": ("Root mean squared log ratio", "{:.3f}"),
    "mdape": ("Median error", "{:.1%}"),
    "rmse": ("Root mean squared error", ""),
    "mae": ("Mean absolute error", ""),
    "seconds": ("Seconds to fit and predict", "{:.2f}"),
}


class ModelComparisonDisplay:
    """A bar for each model's error, the lowest on top.

    Parameters
    ----------
    comparison : DataFrame
        The output of :func:`~skhousing.evaluation.compare_models`.

    Attributes
    ----------
    ax_ : Axes
        The axes.
    figure_ : Figure
        The figure.

    Examples
    --------
    >>> from skhousing.plotting import ModelComparisonDisplay
    >>> estimates = {"ours": [105, 190], "theirs": [120, 170]}
    >>> display = ModelComparisonDisplay.from_predictions([100, 200], estimates)
    """

    def __init__(self, comparison: pd.DataFrame) -> None:
        self.comparison = comparison

    @classmethod
    def from_estimator(
        cls,
        models: Mapping[str, Any],
        X: TableLike,
        y: ArrayLike,
        *,
        cv: Any = None,
        **kwargs: Any,
    ) -> Self:
        """Cross-validate models, and plot their errors.

        Parameters
        ----------
        models : dict of {str: estimator}
            Unfitted regressors of prices.
        X : array-like or DataFrame of shape (n_samples, n_features)
            The sales.
        y : array-like of shape (n_samples,)
            Their prices.
        cv : int, cross-validation generator or iterable, default=None
            As for :func:`~skhousing.evaluation.compare_models`.
        **kwargs : dict
            Passed to :meth:`plot`.

        Returns
        -------
        display : ModelComparisonDisplay
            The display.
        """
        return cls(compare_models(models, X, y, cv=cv)).plot(**kwargs)

    @classmethod
    def from_predictions(
        cls, y_true: ArrayLike, y_pred: Mapping[str, ArrayLike], **kwargs: Any
    ) -> Self:
        """Plot the errors of several models' predictions.

        Parameters
        ----------
        y_true : array-like of shape (n_samples,)
            The prices.
        y_pred : dict of {str: array-like}
            Each model's estimates.
        **kwargs : dict
            Passed to :meth:`plot`.

        Returns
        -------
        display : ModelComparisonDisplay
            The display.
        """
        prices = check_prices(y_true, name="y_true")
        rows = {
            name: measure_accuracy(prices, check_target(values, len(prices), name))
            for name, values in y_pred.items()
        }
        return cls(pd.DataFrame(rows).T).plot(**kwargs)

    def plot(
        self, ax: Any = None, *, metric: str = "rmsle", currency: str = ""
    ) -> Self:
        """Draw the bars.

        Parameters
        ----------
        ax : Axes, default=None
            None makes a figure.
        metric : {"rmsle", "mdape", "rmse", "mae", "seconds"}, default="rmsle"
            What to compare.
        currency : str, default=""
            Written before prices.

        Returns
        -------
        display : ModelComparisonDisplay
            This display.
        """
        check_option(metric, "metric", [m for m in _METRICS if m in self.comparison])
        errors = self.comparison[metric].sort_values(ascending=False)
        label, form = _METRICS[metric]
        self.ax_ = ax = _style.one_axes(ax, 1.2 + 0.35 * len(errors))
        colours = ["0.7"] * (len(errors) - 1) + [_style.BLUE]
        bars = ax.barh(range(len(errors)), errors.replace(np.inf, 0), color=colours)
        texts = [
            form.format(error) or _style.money(error, currency, 3) for error in errors
        ]
        ax.bar_label(bars, texts, padding=3)
        ax.set_yticks(range(len(errors)), map(_style.literal, errors.index))
        if "split" in self.comparison:
            label += f"\n({_style.literal(self.comparison['split'].iloc[0], 60)})"
        ax.set(xlabel=label, xticks=[], xmargin=0.15)
        self.figure_ = ax.figure
        return self
