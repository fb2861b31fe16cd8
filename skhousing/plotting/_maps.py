"""Plain coordinate maps, in kilometres, with no tiles to fetch."""

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from skhousing._utils.frames import TableLike
from skhousing._utils.geometry import find_centre, to_plane
from skhousing._utils.validation import check_pair, check_target
from skhousing.inspection import find_comparables
from skhousing.plotting import _style
from skhousing.schema import ROLE_PARAMETERS, Schema, find_schema, infer_schema

_LABEL_LENGTH = 34  # characters, so that the legend leaves room for the map


def check_one_home(home: TableLike) -> TableLike:
    """Refuse anything but a table of one row."""
    if np.ndim(home) != 2 or np.shape(home)[0] != 1:
        raise ValueError(
            f"home must be a table of one row, such as homes.iloc[[0]]; got shape "
            f"{np.shape(home)}."
        )
    return home


def _kilometres(X: TableLike, schema: Schema, around: TableLike) -> np.ndarray:
    """Return each row's distance east and north of the middle of ``around``."""
    columns, units = schema.coordinate_columns, schema.coordinate_units
    if columns is None:
        raise ValueError("A map needs coordinates. Name them with coordinate_columns.")
    middle = schema.coordinates(schema.read(around))
    if np.isnan(middle).all():
        raise ValueError(f"There is nothing to map: columns {columns} are empty.")
    places = schema.coordinates(schema.read(X))
    return to_plane(places, find_centre(middle), units)[:, ::-1] / 1000


def _map_axes(ax: Any) -> Any:
    ax = _style.one_axes(ax, 5.0, 7.0)
    ax.set(xlabel="km east", ylabel="km north", aspect="equal", adjustable="datalim")
    return ax


class ErrorMapDisplay:
    """Each sale's error where it lies. Patches of one colour show missed location.

    Parameters
    ----------
    places : ndarray of shape (n_samples, 2)
        Kilometres east and north.
    errors : ndarray of shape (n_samples,)
        Estimate over price, minus 1.

    Attributes
    ----------
    ax_ : Axes
        The axes.
    figure_ : Figure
        The figure.

    Examples
    --------
    >>> from skhousing.datasets import make_house_sales
    >>> from skhousing.plotting import ErrorMapDisplay
    >>> X, y = make_house_sales(500, 0)
    >>> display = ErrorMapDisplay.from_predictions(y, 2500 * X["area"], X)
    """

    def __init__(self, places: np.ndarray, errors: np.ndarray) -> None:
        self.places, self.errors = places, errors

    @classmethod
    def from_estimator(
        cls, estimator: Any, X: TableLike, y: ArrayLike, *, ax: Any = None
    ) -> Self:
        """Map a model's errors.

        Parameters
        ----------
        estimator : estimator
            A fitted regressor.
        X : array-like or DataFrame of shape (n_samples, n_features)
            Sales that it was not fitted on, with coordinates.
        y : array-like of shape (n_samples,)
            Their prices.
        ax : Axes, default=None
            None makes a figure.

        Returns
        -------
        display : ErrorMapDisplay
            The display.
        """
        schema = find_schema(estimator, X)
        return cls._from_schema(y, estimator.predict(X), X, schema).plot(ax)

    @classmethod
    def from_predictions(
        cls,
        y_true: ArrayLike,
        y_pred: ArrayLike,
        X: TableLike,
        *,
        coordinate_columns: Any = "auto",
        coordinate_units: str = "auto",
        ax: Any = None,
    ) -> Self:
        """Map the errors of predictions.

        Parameters
        ----------
        y_true, y_pred : array-like of shape (n_samples,)
            Prices, and their estimates.
        X : array-like or DataFrame of shape (n_samples, n_features)
            The sales, with coordinates.
        coordinate_columns : "auto" or pair of str or int, default="auto"
            Latitude and longitude, or northing and easting.
        coordinate_units : {"auto", "degrees", "m", "ft"}, default="auto"
            Their units.
        ax : Axes, default=None
            None makes a figure.

        Returns
        -------
        display : ErrorMapDisplay
            The display.
        """
        schema = infer_schema(
            X,
            date_column=None,
            coordinate_columns=coordinate_columns,
            coordinate_units=coordinate_units,
        )
        return cls._from_schema(y_true, y_pred, X, schema).plot(ax)

    @classmethod
    def _from_schema(
        cls, y_true: ArrayLike, y_pred: ArrayLike, X: TableLike, schema: Schema
    ) -> Self:
        places = _kilometres(X, schema, X)
        y_true = check_target(y_true, len(places), "y_true")
        prices, estimates = check_pair(y_true, y_pred)
        return cls(places, estimates / prices - 1)

    def plot(self, ax: Any = None) -> Self:
        """Draw the map.

        Parameters
        ----------
        ax : Axes, default=None
            None makes a figure.

        Returns
        -------
        display : ErrorMapDisplay
            This display.
        """
        self.ax_ = ax = _map_axes(ax)
        reach = np.quantile(np.abs(self.errors), 0.9) or 0.1
        style = _style.dots(len(self.errors) // 3 + 1) | {"alpha": 1, "linewidths": 0.2}
        points = ax.scatter(
            *self.places.T,
            c=self.errors,
            cmap="RdBu_r",
            vmin=-reach,
            vmax=reach,
            edgecolors="0.5",
            **style,
        )
        bar = ax.figure.colorbar(
            points, ax=ax, extend="both", label="Value against price"
        )
        _style.percent_axis(bar.ax.yaxis)
        self.figure_ = ax.figure
        return self


class ComparablesDisplay:
    """A home and its comparables, numbered from the best, among the other sales.

    Parameters
    ----------
    comparables : DataFrame
        One home's rows from :func:`~skhousing.inspection.find_comparables`. Any labels
        go in the legend.
    places : ndarray of shape (n_sales, 2)
        Each sale's kilometres east and north of the home.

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
    >>> from skhousing.plotting import ComparablesDisplay
    >>> X, y = make_house_sales(500, 0)
    >>> model = MarketIndexRegressor().fit(X[:-1], y[:-1])
    >>> display = ComparablesDisplay.from_estimator(model, X[-1:], X[:-1], y[:-1])
    """

    def __init__(self, comparables: pd.DataFrame, places: np.ndarray) -> None:
        self.comparables, self.places = comparables, places

    @classmethod
    def from_estimator(
        cls,
        estimator: Any,
        home: TableLike,
        sales: TableLike,
        prices: ArrayLike,
        *,
        ax: Any = None,
        currency: str = "",
        **kwargs: Any,
    ) -> Self:
        """Find a home's comparables, and map them.

        Parameters
        ----------
        estimator : estimator
            A fitted regressor of prices.
        home : array-like or DataFrame of shape (1, n_features)
            The home, with coordinates.
        sales : array-like or DataFrame of shape (n_sales, n_features)
            The sales to choose from.
        prices : array-like of shape (n_sales,)
            Their prices.
        ax : Axes, default=None
            None makes a figure.
        currency : str, default=""
            Written before prices.
        **kwargs : dict
            Passed to :func:`~skhousing.inspection.find_comparables`.

        Returns
        -------
        display : ComparablesDisplay
            The display.
        """
        roles = {name: kwargs[name] for name in ROLE_PARAMETERS if name in kwargs}
        schema = find_schema(estimator, sales, **roles)
        places = _kilometres(sales, schema, check_one_home(home))
        found = find_comparables(
            estimator, home, sales, prices, return_labels=True, **kwargs
        )
        return cls(found, places).plot(ax, currency=currency)

    def plot(self, ax: Any = None, *, currency: str = "") -> Self:
        """Draw the map.

        Parameters
        ----------
        ax : Axes, default=None
            None makes a figure.
        currency : str, default=""
            Written before prices.

        Returns
        -------
        display : ComparablesDisplay
            This display.
        """
        self.ax_ = ax = _map_axes(ax)
        chosen = self.places[self.comparables["sale"]]
        reach = 1.3 * np.abs(chosen).max(initial=0.05)
        shown = self.places[(np.abs(self.places) < reach).all(axis=1)]
        ax.plot(*shown.T, ".", color="0.75", label="Other sales")
        names = ["This home", *self.comparables.get("home_label", [])[:1]]
        home = "\n".join(_style.literal(name, _LABEL_LENGTH) for name in names)
        ax.plot(0, 0, "*", ms=18, color=_style.ORANGE, label=home, zorder=4)
        prices = self.comparables[["price", "adjusted_price"]].to_numpy()
        numbered = [f"sale {row + 1}" for row in self.comparables["sale"]]
        labels = list(self.comparables.get("label", numbered))
        # Each label is offset in its own direction, as sales may be next door.
        bearings = np.arctan2(*chosen.T[::-1])
        turns = bearings.argsort().argsort() * 2 * np.pi / max(len(chosen), 1)
        turns += np.angle(np.exp(1j * (bearings - turns)).sum())
        badge = {"boxstyle": "circle", "color": _style.BLUE}
        for i, (place, turn) in enumerate(zip(chosen, turns, strict=True)):
            paid, adjusted = (_style.money(price, currency, 3) for price in prices[i])
            name = _style.literal(labels[i], _LABEL_LENGTH)
            ax.plot(
                *place,
                "o",
                color=_style.BLUE,
                label=f"{i + 1}: {name}\n{paid} → {adjusted}",
                zorder=5,
            )
            ax.annotate(
                str(i + 1),
                place,
                (28 * np.cos(turn), 28 * np.sin(turn)),
                textcoords="offset points",
                arrowprops={"arrowstyle": "-", "color": _style.BLUE},
                bbox=badge,
                color="white",
                ha="center",
                va="center",
            )
        ax.update_datalim([(-reach, -reach), (reach, reach)])
        ax.legend(
            title="Price → adjusted",
            loc="upper left",
            bbox_to_anchor=(1, 1),
            frameon=False,
            fontsize="small",
            markerscale=0.7,
        )
        self.figure_ = ax.figure
        return self
