"""The price index."""

from typing import Any, Self

import numpy as np
import pandas as pd

from skhousing.base import SupportsPriceIndex, find_part
from skhousing.plotting import _style
from skhousing.schema import Clock


class PriceIndexDisplay:
    """A market's index, with each period's sales and a forecast.

    Parameters
    ----------
    history, forecast : DataFrame
        Outputs of :meth:`~skhousing.MarketIndexRegressor.price_index`.
    periods : DataFrame
        The estimator's ``index_``.

    Attributes
    ----------
    ax_ : Axes
        The axes.
    figure_ : Figure
        The figure.

    Examples
    --------
    >>> from skhousing import MarketIndexRegressor
    >>> from skhousing.datasets import make_house_sales
    >>> from skhousing.plotting import PriceIndexDisplay
    >>> model = MarketIndexRegressor().fit(*make_house_sales(500, 0))
    >>> display = PriceIndexDisplay.from_estimator(model)
    """

    def __init__(
        self, history: pd.DataFrame, forecast: pd.DataFrame, periods: pd.DataFrame
    ) -> None:
        self.history, self.forecast, self.periods = history, forecast, periods

    @classmethod
    def from_estimator(
        cls, estimator: Any, *, years_ahead: float | None = None, ax: Any = None
    ) -> Self:
        """Plot a fitted model's index, with a 90% band.

        Parameters
        ----------
        estimator : estimator
            An index with :class:`~skhousing.base.SupportsPriceIndex`, such as a
            :class:`~skhousing.HedonicPriceIndex`, or a model that holds one.
        years_ahead : float, default=None
            The length of the forecast. None means a quarter of the history, or a
            year if that is less.
        ax : Axes, default=None
            None makes a figure.

        Returns
        -------
        display : PriceIndexDisplay
            The display.
        """
        index = find_part(estimator, SupportsPriceIndex)
        last_sale = index.price_index(None)["date"]
        dates = pd.concat([index.index_["date"], last_sale])
        clock = Clock.of(dates)
        first, last = clock.to_years(dates)[[0, -1]]
        if years_ahead is None:
            years_ahead = min((last - first) / 4, 1)
        history, forecast = (
            index.price_index(clock.from_years(np.linspace(*ends, 200)))
            for ends in [(first, last), (last, last + years_ahead)]
        )
        return cls(history, forecast, index.index_).plot(ax)

    def plot(self, ax: Any = None) -> Self:
        """Draw the index.

        Parameters
        ----------
        ax : Axes, default=None
            None makes a figure.

        Returns
        -------
        display : PriceIndexDisplay
            This display.
        """
        self.ax_ = ax = _style.one_axes(ax)
        periods = self.periods
        ax.plot(
            periods["date"], periods["observed"], ".", color="0.6", label="Each period"
        )
        for part, style, colour, label in [
            (self.history, "-", _style.BLUE, "Index"),
            (self.forecast, "--", _style.ORANGE, "Forecast"),
        ]:
            ax.plot(part["date"], part["index"], style, color=colour, label=label)
            ax.fill_between(
                part["date"], part["low"], part["high"], color=colour, alpha=0.15, lw=0
            )
        if periods["date"].dtype.kind == "M":
            _style.date_axis(ax.xaxis)
        ax.set_ylabel("Price level (last sale = 100)")
        ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=3, frameon=False)
        self.figure_ = ax.figure
        return self
