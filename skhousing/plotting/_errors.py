"""Where a model's errors fall, by price."""

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from skhousing._utils.frames import TableLike, as_table, find_column
from skhousing._utils.validation import check_option, check_pair
from skhousing.base import fits_log_prices
from skhousing.metrics import USUAL_RANGES
from skhousing.plotting import _style
from skhousing.schema.levels import group_rows


class ResidualDisplay:
    """Residuals against predictions, with a band of 1.96 standard deviations.

    If the residuals are normal and equally spread, 95% of every group lies within it.

    Parameters
    ----------
    y_true, y_pred : array-like of shape (n_samples,)
        Prices, and their estimates.
    by : array-like of shape (n_samples,), default=None
        Each sale's group, such as its PriceRange. At most eight are drawn apart.

    Attributes
    ----------
    band_ : tuple of float
        The ends of the band.
    ax_ : Axes
        The axes.
    figure_ : Figure
        The figure.

    Examples
    --------
    >>> from skhousing.plotting import ResidualDisplay
    >>> display = ResidualDisplay.from_predictions([100, 200, 300], [110, 190, 305])
    """

    def __init__(
        self, y_true: ArrayLike, y_pred: ArrayLike, by: ArrayLike | None = None
    ) -> None:
        self.y_true, self.y_pred, self.by = y_true, y_pred, by

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        X: TableLike,
        y: ArrayLike,
        *,
        by: Any = None,
        **kwargs: Any,
    ) -> Self:
        """Plot a model's residuals, on log price if it fits logs.

        Parameters
        ----------
        estimator : estimator
            A fitted regressor.
        X : array-like or DataFrame of shape (n_samples, n_features)
            The sales.
        y : array-like of shape (n_samples,)
            Their prices.
        by : str or array-like of shape (n_samples,), default=None
            Each sale's group, or the column of X that holds it.
        **kwargs : dict
            Passed to :meth:`plot`.

        Returns
        -------
        display : ResidualDisplay
            The display.
        """
        if isinstance(by, str):
            table = as_table(X)
            by = table[find_column(by, list(table), "by")]
        kwargs.setdefault("scale", "log" if fits_log_prices(estimator) else "price")
        return cls(y, estimator.predict(X), by).plot(**kwargs)

    @classmethod
    def from_predictions(
        cls, y_true: ArrayLike, y_pred: ArrayLike, *, by: Any = None, **kwargs: Any
    ) -> Self:
        """Plot the residuals of predictions.

        Parameters
        ----------
        y_true, y_pred : array-like of shape (n_samples,)
            Prices, and their estimates.
        by : array-like of shape (n_samples,), default=None
            Each sale's group.
        **kwargs : dict
            Passed to :meth:`plot`.

        Returns
        -------
        display : ResidualDisplay
            The display.
        """
        return cls(y_true, y_pred, by).plot(**kwargs)

    def plot(self, ax: Any = None, *, scale: str = "price", currency: str = "") -> Self:
        """Draw the residuals.

        Parameters
        ----------
        ax : Axes, default=None
            None makes a figure.
        scale : {"price", "log"}, default="price"
            Whether residuals are differences of prices or of their logs.
        currency : str, default=""
            Written before prices.

        Returns
        -------
        display : ResidualDisplay
            This display.
        """
        check_option(scale, "scale", ["price", "log"])
        prices, estimates = check_pair(
            self.y_true, self.y_pred, positive=scale == "log"
        )
        residuals = np.log(prices / estimates) if scale == "log" else prices - estimates
        margin = 1.96 * residuals.std()
        self.band_ = residuals.mean() - margin, residuals.mean() + margin
        self.ax_ = ax = _style.one_axes(ax)
        ax.axhspan(*self.band_, color="0.9", zorder=0, label="95% band")
        ax.axhline(0, color=_style.GREY, linewidth=1)
        groups = self._groups(len(prices))
        for (name, rows), colour, marker in zip(
            groups, _style.COLOURS, _style.MARKERS, strict=False
        ):
            outside = np.mean(np.abs(residuals[rows] - residuals.mean()) > margin)
            ax.scatter(
                estimates[rows],
                residuals[rows],
                color=colour,
                marker=marker,
                label=f"{_style.literal(name, 20)}: {outside:.0%} outside",
                **_style.dots(len(prices)),
            )
        ax.set_xlabel("Predicted price")
        ax.set_ylabel(
            "log(price / predicted)" if scale == "log" else "Price − predicted"
        )
        _style.money_axis(ax.xaxis, currency)
        ax.locator_params(axis="x", nbins=6)
        if scale == "price":
            _style.money_axis(ax.yaxis, currency)
        # Room above the points, so that the legend hides none.
        low, high = ax.get_ylim()
        ax.set_ylim(low, high + (high - low) * 0.09 * (len(groups) // 2 + 1.5))
        ax.legend(loc="upper center", ncols=2, fontsize="small", markerscale=1.5)
        self.figure_ = ax.figure
        return self

    def _groups(self, n_samples: int) -> list[tuple[str, np.ndarray]]:
        if self.by is None:
            return [("Sales", np.arange(n_samples))]
        groups, most = group_rows(self.by, n_samples), len(_style.COLOURS)
        if len(groups) <= most:
            return groups
        groups.sort(key=lambda group: -len(group[1]))
        others = np.concatenate([rows for _, rows in groups[most - 1 :]])
        return [*groups[: most - 1], ("Others", others)]


class SalesRatioDisplay:
    """The median and quartiles of estimate over price, in each decile of price.

    Any model looks high on the lowest prices and low on the highest, as those sales
    are partly luck. Deciles of ``"value"`` do not have that bias.

    Parameters
    ----------
    deciles : DataFrame
        Each decile's ``price``, and its ratios' ``low``, ``median`` and ``high``.
    bins : {"price", "value"}, default="price"
        What the deciles are of.

    Attributes
    ----------
    ax_ : Axes
        The axes.
    figure_ : Figure
        The figure.

    Examples
    --------
    >>> from skhousing.plotting import SalesRatioDisplay
    >>> display = SalesRatioDisplay.from_predictions([100, 200, 300], [110, 190, 305])
    """

    def __init__(self, deciles: pd.DataFrame, bins: str = "price") -> None:
        self.deciles, self.bins = deciles, bins

    @classmethod
    def from_estimator(
        cls, estimator: Any, X: TableLike, y: ArrayLike, **kwargs: Any
    ) -> Self:
        """Plot a model's ratios.

        Parameters
        ----------
        estimator : estimator
            A fitted regressor.
        X : array-like or DataFrame of shape (n_samples, n_features)
            Sales that it was not fitted on.
        y : array-like of shape (n_samples,)
            Their prices.
        **kwargs : dict
            Passed to :meth:`from_predictions`.

        Returns
        -------
        display : SalesRatioDisplay
            The display.
        """
        return cls.from_predictions(y, estimator.predict(X), **kwargs)

    @classmethod
    def from_predictions(
        cls, y_true: ArrayLike, y_pred: ArrayLike, *, bins: str = "price", **kwargs: Any
    ) -> Self:
        """Plot the ratios of predictions.

        Parameters
        ----------
        y_true, y_pred : array-like of shape (n_samples,)
            Prices, and their estimates.
        bins : {"price", "value"}, default="price"
            Take deciles of the prices, or of the estimates.
        **kwargs : dict
            Passed to :meth:`plot`.

        Returns
        -------
        display : SalesRatioDisplay
            The display.
        """
        check_option(bins, "bins", ["price", "value"])
        prices, estimates = check_pair(y_true, y_pred)
        levels = pd.Series(prices if bins == "price" else estimates)
        decile = np.ceil(10 * levels.rank(pct=True))
        ratios = pd.Series(estimates / prices).groupby(decile)
        deciles = ratios.quantile([0.25, 0.5, 0.75]).unstack()
        deciles.columns = ["low", "median", "high"]
        deciles["price"] = levels.groupby(decile).median()
        return cls(deciles.reset_index(drop=True), bins).plot(**kwargs)

    def plot(self, ax: Any = None, *, currency: str = "") -> Self:
        """Draw the ratios.

        Parameters
        ----------
        ax : Axes, default=None
            None makes a figure.
        currency : str, default=""
            Written before prices.

        Returns
        -------
        display : SalesRatioDisplay
            This display.
        """
        self.ax_ = ax = _style.one_axes(ax)
        low, median, high, prices = self.deciles.to_numpy().T
        places = np.arange(len(prices))
        ax.axhspan(*USUAL_RANGES["median_ratio"], color="0.9", label="Usual range")
        ax.axhline(1, color=_style.GREY, linewidth=1)
        bars = [median - low, high - median]
        ax.errorbar(
            places, median, bars, fmt="o", color=_style.BLUE, label="Median, quartiles"
        )
        labels = [_style.money(price, currency, 3) for price in prices]
        ax.set_xticks(places, labels, rotation=45, ha="right", rotation_mode="anchor")
        ax.set(xlabel=f"Median {self.bins} of each decile", ylabel="Value / price")
        ax.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2, frameon=False)
        self.figure_ = ax.figure
        return self
