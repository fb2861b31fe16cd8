"""The price index."""

from typing import Any, Self

import numpy as np
import pandas as pd

from skhousing.base import SupportsPriceIndex, find_part
from skhousing.plotting import _style
from skhousing.schema import Clock

_MAX_MARKETS = 6  # more lines could not be told apart


class PriceIndexDisplay:
    """A market's index, with each period's sales and a forecast.

    Parameters
    ----------
    history, forecast : DataFrame
        Outputs of :meth:`~skhousing.MarketIndexRegressor.price_index`.
    periods : DataFrame
        The estimator's ``index_``.
    local : DataFrame, default=None
        Local indices to draw beside it, from
        :meth:`~skhousing.HedonicPriceIndex.local_index`.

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
        self,
        history: pd.DataFrame,
        forecast: pd.DataFrame,
        periods: pd.DataFrame,
        local: pd.DataFrame | None = None,
    ) -> None:
        self.history, self.forecast, self.periods = history, forecast, periods
        self.local = local

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        *,
        by: str | None = None,
        years_ahead: float | None = None,
        ax: Any = None,
    ) -> Self:
        """Plot a fitted model's index, with a 90% band.

        Parameters
        ----------
        estimator : estimator
            An index with :class:`~skhousing.base.SupportsPriceIndex`, such as a
            :class:`~skhousing.HedonicPriceIndex`, or a model that holds one.
        by : str, default=None
            Also draw the largest local markets, by one of the index's
            ``local_markets_``, such as the town.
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
        local = None
        if by is not None:
            dates = pd.concat([history["date"], forecast["date"]])
            local = index.local_index(by, dates).iloc[:, :_MAX_MARKETS]
        return cls(history, forecast, index.index_, local).plot(ax)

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
        colours = _style.BLUE, _style.ORANGE
        if self.local is None:
            ax.plot(
                periods["date"],
                periods["observed"],
                ".",
                color="0.6",
                label="Each period",
            )
        else:
            colours = "black", "black"
            for (name, index), colour in zip(
                self.local.items(), _style.COLOURS, strict=False
            ):
                ax.plot(
                    index.index,
                    index,
                    color=colour,
                    lw=1.2,
                    label=_style.literal(name, 20),
                )
        for part, style, colour, label in [
            (self.history, "-", colours[0], "Index"),
            (self.forecast, "--", colours[1], "Forecast"),
        ]:
            ax.plot(part["date"], part["index"], style, color=colour, label=label)
            ax.fill_between(
                part["date"], part["low"], part["high"], color=colour, alpha=0.15, lw=0
            )
        if periods["date"].dtype.kind == "M":
            _style.date_axis(ax.xaxis)
        ax.set_ylabel("Price level (last sale = 100)")
        ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=4, frameon=False)
        self.figure_ = ax.figure
        return self
