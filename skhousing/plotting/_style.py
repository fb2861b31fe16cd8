"""Axes, colours and number formats that the displays share."""

from math import ceil
from typing import Any

import numpy as np

from skhousing._utils.optional import import_extra

# Okabe and Ito's colours, which colour-blind readers can tell apart.
BLUE, ORANGE, GREEN, GREY = "#0072B2", "#D55E00", "#009E73", "#666666"
COLOURS = [BLUE, "#E69F00", GREEN, "#CC79A7", "#56B4E9", ORANGE, "#000000", GREY]
MARKERS = "o^sDvPX*"


def literal(text: Any, width: int = 40) -> str:
    """Keep a user's text short, and keep matplotlib from reading it as maths."""
    text = " ".join(str(text).split())
    return (text if len(text) <= width else f"{text[: width - 1]}…").replace("$", r"\$")


def money(value: float, currency: str = "", digits: int = 4, sign: str = "") -> str:
    """Write an amount briefly, such as 250k or 1.25M."""
    size = float(f"{abs(value):.{digits}g}")
    units = [(1e9, "bn"), (1e6, "M"), (1e3, "k")]
    unit, suffix = next((pair for pair in units if size >= pair[0]), (1, ""))
    return f"{'−' if value < 0 else sign}{literal(currency)}{size / unit:g}{suffix}"


def money_axis(axis: Any, currency: str) -> None:
    """Format an axis as money."""
    axis.set_major_formatter(lambda value, _: money(value, currency))
    axis.set_minor_formatter("")


def percent_axis(axis: Any) -> None:
    """Format an axis of fractions as percentages."""
    axis.set_major_formatter(lambda value, _: f"{100 * value:.4g}%".replace("-", "−"))


def date_axis(axis: Any, most: int = 7) -> None:
    """Give an axis of dates few, short labels."""
    dates = import_extra("matplotlib.dates", "plot")
    locator = dates.AutoDateLocator(minticks=2, maxticks=most)
    axis.set_major_locator(locator)
    axis.set_major_formatter(dates.ConciseDateFormatter(locator))


def one_axes(ax: Any, height: float = 4.2, width: float = 6.4) -> Any:
    """Return the given axes, or those of a new figure."""
    if ax is None:
        pyplot = import_extra("matplotlib.pyplot", "plot")
        ax = pyplot.subplots(figsize=(width, height), layout="constrained")[1]
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def grid_of_axes(ax: Any, count: int, n_cols: int) -> np.ndarray:
    """Return ``count`` axes: new ones, the given ones, or cut from the one given."""
    n_cols = min(n_cols, count)
    n_rows = ceil(count / n_cols)
    if np.size(ax) > 1 or (count == 1 and ax is not None):
        if np.size(ax) < count:
            raise ValueError(f"ax has {np.size(ax)} axes, but {count} are needed.")
        return np.array([one_axes(one) for one in np.ravel(ax)[:count]])
    whole = one_axes(ax, 2.5 * n_rows + 0.3, 3.0 * n_cols + 0.5)
    figure, cells = whole.figure, whole.get_subplotspec().subgridspec(n_rows, n_cols)
    whole.remove()
    return np.array([one_axes(figure.add_subplot(cells[i])) for i in range(count)])


def dots(n_points: int) -> dict[str, Any]:
    """Return a size and opacity at which this many points stay legible."""
    size = float(np.clip(14_000 / n_points, 4, 22))
    alpha = 0.7 if n_points < 1000 else 0.45
    return {"s": size, "alpha": alpha, "linewidths": 0, "rasterized": n_points > 500}
