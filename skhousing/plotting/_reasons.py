"""From a typical home's price to this one's."""

from typing import Any, Self

import pandas as pd

from skhousing._utils.frames import TableLike
from skhousing.inspection import explain_prices
from skhousing.plotting import _style
from skhousing.plotting._maps import check_one_home
from skhousing.schema import add_absent_columns, find_schema, label_homes

_TITLE_LENGTH = 50  # characters


class ReasonsDisplay:
    """A waterfall of the reasons for one home's value.

    Parameters
    ----------
    reasons : Series
        A row of :func:`~skhousing.inspection.explain_prices`.
    label : str, default=""
        The home's address or id, for the title.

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
    >>> from skhousing.plotting import ReasonsDisplay
    >>> X, y = make_house_sales(500, 0)
    >>> display = ReasonsDisplay.from_estimator(MarketIndexRegressor().fit(X, y), X[:1])
    """

    def __init__(self, reasons: pd.Series, label: str = "") -> None:
        self.reasons, self.label = reasons, label

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        home: TableLike,
        *,
        background: TableLike | None = None,
        **kwargs: Any,
    ) -> Self:
        """Explain a home's value, and plot the reasons.

        Parameters
        ----------
        estimator : estimator
            A fitted regressor of prices.
        home : array-like or DataFrame of shape (1, n_features)
            The home.
        background : array-like or DataFrame, default=None
            As for :func:`~skhousing.inspection.explain_prices`.
        **kwargs : dict
            Passed to :meth:`plot`.

        Returns
        -------
        display : ReasonsDisplay
            The display.
        """
        check_one_home(home)
        schema = find_schema(estimator, home if background is None else background)
        home, _ = add_absent_columns(home, schema)
        reasons = explain_prices(estimator, home, background=background)
        known_by = label_homes(schema.cells(home), schema).iloc[0]
        label = known_by["label"] if known_by["id"] or known_by["address"] else ""
        return cls(reasons.iloc[0], label).plot(**kwargs)

    def plot(self, ax: Any = None, *, max_reasons: int = 8, currency: str = "") -> Self:
        """Draw the waterfall.

        Parameters
        ----------
        ax : Axes, default=None
            None makes a figure.
        max_reasons : int, default=8
            The largest reasons get a bar each, and the others share one.
        currency : str, default=""
            Written before prices.

        Returns
        -------
        display : ReasonsDisplay
            This display.
        """
        typical, parts = (
            self.reasons["typical_price"],
            self.reasons.drop("typical_price"),
        )
        parts = parts[parts != 0].sort_values(key=abs, ascending=False)
        steps = parts[:max_reasons]
        if rest := len(parts) - len(steps):
            others = pd.Series(
                {f"{rest} other{'s' * (rest > 1)}": parts[max_reasons:].sum()}
            )
            steps = pd.concat([steps, others])
        ends = [typical, *(typical + steps.cumsum())]

        self.ax_ = ax = _style.one_axes(ax, 1.6 + 0.35 * len(steps))
        colours = [_style.BLUE if step > 0 else _style.ORANGE for step in steps]
        ax.barh(range(1, len(ends)), steps, left=ends[:-1], color=colours, height=0.65)
        ax.vlines(
            ends, range(len(ends)), range(1, len(ends) + 1), color=_style.GREY, lw=0.8
        )
        ax.plot([typical, ends[-1]], [0, len(ends)], "D", color="black")
        texts = [_style.money(step, currency, 3, "+") for step in steps]
        texts = [
            _style.money(typical, currency),
            *texts,
            _style.money(ends[-1], currency),
        ]
        rights = [typical, *map(max, ends[:-1], ends[1:]), ends[-1]]
        for row, (text, right) in enumerate(zip(texts, rights, strict=True)):
            ax.annotate(
                text, (right, row), (7, 0), textcoords="offset points", va="center"
            )
        labels = [
            "Typical home",
            *(_style.literal(n, 26) for n in steps.index),
            "This home",
        ]
        ax.set_yticks(range(len(labels)), labels)
        span = max(ends) - min(ends) or 1
        ax.set_xlim(min(ends) - 0.05 * span, max(ends) + 0.25 * span)
        ax.set_ylim(len(ends) + 0.6, -0.6)
        ax.set_title(_style.literal(self.label, _TITLE_LENGTH))
        ax.locator_params(axis="x", nbins=5)
        _style.money_axis(ax.xaxis, currency)
        self.figure_ = ax.figure
        return self
