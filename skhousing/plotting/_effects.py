"""Which columns move values most."""

from typing import Any, Self

import pandas as pd

from skhousing._utils.frames import TableLike
from skhousing.inspection import explain_prices
from skhousing.plotting import _style


class AverageEffectsDisplay:
    """The average size of each column's effect on the value of a home.

    Parameters
    ----------
    reasons : DataFrame
        From :func:`~skhousing.inspection.explain_prices`, for many homes.

    Attributes
    ----------
    averages : Series
        The mean absolute effect of each column that has any, the largest first.
    ax_ : Axes
        The axes.
    figure_ : Figure
        The figure.

    See Also
    --------
    ReasonsDisplay : The effects for one home.

    Examples
    --------
    >>> from skhousing import MarketIndexRegressor
    >>> from skhousing.datasets import make_house_sales
    >>> from skhousing.plotting import AverageEffectsDisplay
    >>> X, y = make_house_sales(500, 0)
    >>> model = MarketIndexRegressor().fit(X, y)
    >>> AverageEffectsDisplay.from_estimator(model, X).averages.index[0]
    'area'
    """

    def __init__(self, reasons: pd.DataFrame) -> None:
        averages = reasons.drop(columns="typical_price").abs().mean()
        self.averages = averages[averages > 0].sort_values(ascending=False)

    @classmethod
    def from_estimator(cls, estimator: Any, homes: TableLike, **kwargs: Any) -> Self:
        """Explain the values of some homes, and plot the average effects.

        Parameters
        ----------
        estimator : estimator
            A fitted regressor of prices.
        homes : array-like or DataFrame of shape (n_homes, n_features)
            The homes. A few hundred are enough.
        **kwargs : dict
            Passed to :meth:`plot`.

        Returns
        -------
        display : AverageEffectsDisplay
            The display.
        """
        return cls(explain_prices(estimator, homes)).plot(**kwargs)

    def plot(
        self, ax: Any = None, *, max_reasons: int = 10, currency: str = ""
    ) -> Self:
        """Draw a bar for each column.

        Parameters
        ----------
        ax : Axes, default=None
            None makes a figure.
        max_reasons : int, default=10
            Number of columns shown.
        currency : str, default=""
            Written before prices.

        Returns
        -------
        display : AverageEffectsDisplay
            This display.
        """
        self.ax_ = ax = _style.one_axes(ax)
        shown = self.averages[:max_reasons]
        rows = range(len(shown))
        ax.barh(rows, shown, color=_style.BLUE)
        ax.set_yticks(rows, [_style.literal(name, 22) for name in shown.index])
        ax.set(xlabel="Average effect on a home's value", ylim=(len(shown) - 0.4, -0.6))
        ax.locator_params(axis="x", nbins=4)
        _style.money_axis(ax.xaxis, currency)
        self.figure_ = ax.figure
        return self
