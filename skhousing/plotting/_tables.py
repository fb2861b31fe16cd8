"""A first look at a table of sales."""

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from skhousing._utils.columns import stored_kind, to_numbers
from skhousing._utils.frames import TableLike, as_table, find_columns
from skhousing._utils.validation import check_option, check_target
from skhousing.plotting import _style


def _numbers(
    X: TableLike, y: ArrayLike | None, columns: Any, limit: int
) -> tuple[pd.DataFrame, pd.Series | None]:
    """Return the numeric columns, cut to those most related to price, and the price."""
    table = as_table(X)
    named = find_columns(columns, list(table), "columns")
    names = named or [name for name in table if stored_kind(table[name]) == "number"]
    if not names:
        raise ValueError("X has no numeric columns to plot.")
    numbers, prices = pd.DataFrame({n: to_numbers(table[n]) for n in names}), None
    if y is not None:
        label = str(getattr(y, "name", None) or "price")
        prices = pd.Series(check_target(y, len(table)), name=label)
    if not named and len(names) > limit:
        if prices is not None:
            varied = numbers.loc[:, numbers.nunique() > 1]
            names = list(varied.corrwith(prices).abs().nlargest(limit).index)
        numbers = numbers[names[:limit]]
    return numbers, prices


class OverviewDisplay:
    """Each numeric column as a histogram, a box plot, or against price with its line.

    Parameters
    ----------
    features : DataFrame
        Numeric columns.
    prices : Series, default=None
        Their prices.

    Attributes
    ----------
    axes_ : ndarray of Axes
        One for each panel.
    figure_ : Figure
        The figure.

    Examples
    --------
    >>> from skhousing.datasets import make_house_sales
    >>> from skhousing.plotting import OverviewDisplay
    >>> display = OverviewDisplay.from_data(*make_house_sales(200, 0), kind="scatter")
    """

    def __init__(self, features: pd.DataFrame, prices: pd.Series | None = None) -> None:
        self.features, self.prices = features, prices

    @classmethod
    def from_data(
        cls,
        X: TableLike,
        y: ArrayLike | None = None,
        *,
        columns: Any = None,
        **kwargs: Any,
    ) -> Self:
        """Plot a table.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features)
            The sales.
        y : array-like of shape (n_samples,), default=None
            Their prices.
        columns : list of str or int, default=None
            None means the numeric columns: at most the 15 most related to price.
        **kwargs : dict
            Passed to :meth:`plot`.

        Returns
        -------
        display : OverviewDisplay
            The display.
        """
        return cls(*_numbers(X, y, columns, 15)).plot(**kwargs)

    def plot(
        self, ax: Any = None, *, kind: str = "hist", n_cols: int = 4, currency: str = ""
    ) -> Self:
        """Draw the panels.

        Parameters
        ----------
        ax : Axes or array of Axes, default=None
            One for each panel, or one to divide. None makes a figure.
        kind : {"hist", "box", "scatter"}, default="hist"
            "scatter" draws price against each column, with its least-squares line.
        n_cols : int, default=4
            Number of panels in a row.
        currency : str, default=""
            Written before prices.

        Returns
        -------
        display : OverviewDisplay
            This display.
        """
        check_option(kind, "kind", ["hist", "box", "scatter"])
        panels, prices = [column for _, column in self.features.items()], self.prices
        if kind == "scatter" and prices is None:
            raise ValueError("kind='scatter' needs the prices, y.")
        if kind != "scatter" and prices is not None:
            panels.append(prices)
        self.axes_ = _style.grid_of_axes(ax, len(panels), n_cols)
        for i, (axes, column) in enumerate(zip(self.axes_, panels, strict=True)):
            values = column.dropna()
            axes.locator_params(nbins=4)
            axes.set_xlabel(_style.literal(column.name, 30))
            if kind == "hist":
                axes.hist(values, bins=25, color=_style.BLUE)
                axes.set_ylabel("Count" * (i % n_cols == 0))
            elif kind == "box":
                axes.boxplot(values, widths=0.5, tick_labels=[""], flierprops={"ms": 3})
            elif prices is not None:
                _scatter(axes, values, prices[values.index], currency)
                axes.set_ylabel(_style.literal(prices.name) * (i % n_cols == 0))
            if column is prices:
                _style.money_axis(
                    axes.xaxis if kind == "hist" else axes.yaxis, currency
                )
        self.figure_ = self.axes_[0].figure
        return self


def _scatter(ax: Any, values: pd.Series, prices: pd.Series, currency: str) -> None:
    ax.scatter(values, prices, color=_style.BLUE, **_style.dots(2 * len(values) + 1))
    if values.nunique() > 1:
        line = np.polynomial.Polynomial.fit(values, prices, 1)
        ax.plot(*line.linspace(2), color=_style.ORANGE)
    _style.money_axis(ax.yaxis, currency)


class CorrelationDisplay:
    """A heatmap of the correlations among numeric columns and price.

    Parameters
    ----------
    correlations : DataFrame
        A square table of correlations.

    Attributes
    ----------
    ax_ : Axes
        The axes.
    figure_ : Figure
        The figure.

    Examples
    --------
    >>> from skhousing.datasets import make_house_sales
    >>> from skhousing.plotting import CorrelationDisplay
    >>> display = CorrelationDisplay.from_data(*make_house_sales(200, 0))
    """

    def __init__(self, correlations: pd.DataFrame) -> None:
        self.correlations = correlations

    @classmethod
    def from_data(
        cls,
        X: TableLike,
        y: ArrayLike | None = None,
        *,
        columns: Any = None,
        method: str = "pearson",
        ax: Any = None,
    ) -> Self:
        """Plot a table's correlations.

        Parameters
        ----------
        X : array-like or DataFrame of shape (n_samples, n_features)
            The sales.
        y : array-like of shape (n_samples,), default=None
            Their prices.
        columns : list of str or int, default=None
            None means the numeric columns: at most the 15 most related to price.
        method : {"pearson", "spearman", "kendall"}, default="pearson"
            The measure of correlation.
        ax : Axes, default=None
            None makes a figure.

        Returns
        -------
        display : CorrelationDisplay
            The display.
        """
        return cls(pd.concat(_numbers(X, y, columns, 15), axis=1).corr(method)).plot(ax)

    def plot(self, ax: Any = None) -> Self:
        """Draw the heatmap.

        Parameters
        ----------
        ax : Axes, default=None
            None makes a figure.

        Returns
        -------
        display : CorrelationDisplay
            This display.
        """
        values = self.correlations.to_numpy()
        side = min(2.5 + 0.42 * len(values), 12)
        self.ax_ = ax = _style.one_axes(ax, side, side + 0.8)
        image = ax.imshow(values, cmap="RdBu_r", vmin=-1, vmax=1)
        labels = [_style.literal(name, 24) for name in self.correlations]
        ax.set_xticks(range(len(labels)), labels, rotation=45, ha="right")
        ax.set_yticks(range(len(labels)), labels)
        for (row, column), value in np.ndenumerate(values):
            if len(values) <= 20 and not np.isnan(value):
                colour = "white" if abs(value) > 0.6 else "black"
                text = f"{value:z.2f}".replace("-", "−")
                ax.text(
                    column, row, text, ha="center", va="center", size=8, color=colour
                )
        ax.figure.colorbar(image, ax=ax, label="Correlation", shrink=0.7)
        self.figure_ = ax.figure
        return self
