"""A GAM's terms."""

from typing import Any, Self

import numpy as np
import pandas as pd

from skhousing.base import SupportsCurves, find_part
from skhousing.plotting import _style

_MAX_TERMS = 12
_MAX_LEVELS = 10


class GAMCurvesDisplay:
    """Each term of a GAM with its confidence band, on the scale of the link.

    Parameters
    ----------
    curves : dict of {str: DataFrame}
        The output of :meth:`~skhousing.GAMRegressor.term_curve` for each term.

    Attributes
    ----------
    axes_ : ndarray of Axes
        One for each term.
    figure_ : Figure
        The figure.

    Examples
    --------
    >>> from skhousing import GAMRegressor, LogTargetRegressor
    >>> from skhousing.datasets import make_house_sales
    >>> from skhousing.plotting import GAMCurvesDisplay
    >>> model = LogTargetRegressor(GAMRegressor()).fit(*make_house_sales(500, 0))
    >>> display = GAMCurvesDisplay.from_estimator(model, ["area", "property_type"])
    """

    def __init__(self, curves: dict[str, pd.DataFrame]) -> None:
        self.curves = curves

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        terms: Any = None,
        *,
        confidence_level: float = 0.95,
        **kwargs: Any,
    ) -> Self:
        """Plot the terms of a fitted GAM.

        Parameters
        ----------
        estimator : estimator
            A :class:`~skhousing.GAMRegressor`, or a model that ends in or holds one.
        terms : list of str or int, default=None
            None means all, or the 12 that move the prediction most.
        confidence_level : float, default=0.95
            The coverage of the bands.
        **kwargs : dict
            Passed to :meth:`plot`.

        Returns
        -------
        display : GAMCurvesDisplay
            The display.
        """
        gam = find_part(estimator, SupportsCurves)
        if terms is None:
            terms = list(gam.term_importances_)
            if len(terms) > _MAX_TERMS:
                importances = pd.Series(gam.term_importances_)
                terms = list(importances.nlargest(_MAX_TERMS).index)
        terms = [terms] if isinstance(terms, str | int) else terms
        curves = {str(term): gam.term_curve(term, confidence_level) for term in terms}
        return cls(curves).plot(**kwargs)

    def plot(self, ax: Any = None, *, n_cols: int = 3, label: str = "Effect") -> Self:
        """Draw the terms. Of a factor's many levels, the highest and lowest are shown.

        Parameters
        ----------
        ax : Axes or array of Axes, default=None
            One for each term, or one to divide. None makes a figure.
        n_cols : int, default=3
            Number of panels in a row.
        label : str, default="Effect"
            Names the scale of the effects.

        Returns
        -------
        display : GAMCurvesDisplay
            This display.
        """
        self.axes_ = _style.grid_of_axes(ax, len(self.curves), n_cols)
        for axes, curve in zip(self.axes_, self.curves.values(), strict=True):
            names = list(curve.columns[:-3])
            numbers = [name for name in names if curve[name].dtype.kind in "fM"]
            factors = [name for name in names if name not in numbers]
            axes.set_title(_style.literal(" × ".join(names), 30), size="medium")
            if not numbers:
                _draw_levels(axes, curve, factors)
                axes.set_xlabel(label)
            elif len(numbers) == 2:
                _draw_surface(axes, curve, numbers[0], numbers[1], label)
            else:
                _draw_curves(axes, curve, numbers[0], factors)
                axes.set_ylabel(label)
        self.figure_ = self.axes_[0].figure
        return self


def _draw_curves(ax: Any, curve: pd.DataFrame, name: str, factors: list[str]) -> None:
    groups = curve.groupby(factors[0], sort=False) if factors else [("", curve)]
    styles = ["-", "--", ":", "-."] * 2
    for (level, part), colour, style in zip(
        groups, _style.COLOURS, styles, strict=False
    ):
        label = _style.literal(level, 16)
        ax.plot(part[name], part["effect"], style, color=colour, label=label)
        ax.fill_between(
            part[name], part["low"], part["high"], color=colour, alpha=0.2, lw=0
        )
    if factors:
        ax.legend(fontsize="x-small")
    if curve[name].dtype.kind == "M":
        _style.date_axis(ax.xaxis, most=5)
    else:
        ax.locator_params(axis="x", nbins=4)


def _draw_levels(ax: Any, curve: pd.DataFrame, factors: list[str]) -> None:
    curve = curve.sort_values("effect")
    if len(curve) > _MAX_LEVELS:
        ax.set_title(f"{ax.get_title()} ({_MAX_LEVELS} of {len(curve)})", size="medium")
        curve = curve.iloc[np.r_[: _MAX_LEVELS // 2, -_MAX_LEVELS // 2 : 0]]
    places, margins = range(len(curve)), curve["high"] - curve["effect"]
    ax.errorbar(curve["effect"], places, xerr=margins, fmt="o", ms=4, color=_style.BLUE)
    labels = [_style.literal(", ".join(row), 16) for row in curve[factors].to_numpy()]
    ax.set_yticks(places, labels, size="small")
    ax.set_ylim(-0.6, len(curve) - 0.4)
    ax.locator_params(axis="x", nbins=4)


def _draw_surface(
    ax: Any, curve: pd.DataFrame, across: str, up: str, label: str
) -> None:
    grid = curve.pivot(index=up, columns=across, values="effect")
    reach = grid.abs().max(axis=None)
    mesh = ax.pcolormesh(
        grid.columns, grid.index, grid, cmap="RdBu_r", vmin=-reach, vmax=reach
    )
    ax.figure.colorbar(mesh, ax=ax, label=label)
    ax.set(xlabel=_style.literal(across), ylabel=_style.literal(up))
