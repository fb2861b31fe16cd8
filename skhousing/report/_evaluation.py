"""How well a table of sales can be valued, as tables and as a page."""

import itertools
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from os import PathLike
from time import perf_counter
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator

from skhousing import plotting
from skhousing._utils.columns import stored_kind, to_numbers
from skhousing._utils.meta import split_rows
from skhousing._utils.options import setting
from skhousing._utils.progress import Progress
from skhousing.evaluation import (
    backtest,
    compare_models,
    standard_models,
    summarize_predictions,
)
from skhousing.inspection import explain_prices
from skhousing.metrics import USUAL_RANGES, ratio_study
from skhousing.model_selection import SaleDateSplit
from skhousing.report._accuracy import measure_values
from skhousing.report._files import write_files
from skhousing.report._html import amount, picture, render
from skhousing.report._market import point_model, ranged_model
from skhousing.report._prepared import PreparedSales
from skhousing.valuation import HousePriceRegressor

_MAX_AREAS = 20
_MAX_CURVES = 4
# A curve's far ends rest on a few sales, and would squash the rest.
_CURVE_QUANTILES = [0.005, 0.995]
_EXPLAINED_HOMES = 300  # enough to rank the drivers of value
_N_PERIODS, _PERIOD, _N_FOLDS = 2, 0.1, 5
# Where most sales share the last dates, too few are left before them to fit on.
_MIN_TRAINING_SHARE = 0.25


@dataclass
class Evaluation:
    """What :func:`evaluate_sales` found.

    Attributes
    ----------
    sales : PreparedSales
        The sales.
    comparison : DataFrame
        From :func:`~skhousing.evaluation.compare_models`.
    periods, predictions : DataFrame
        From :func:`~skhousing.evaluation.backtest`.
    confidence_level : float
        The level of the ranges that were tested.
    later : bool
        Whether the tested sales were later ones, not random ones.
    model : HousePriceRegressor
        The model, fitted on all the sales.
    equity : bool
        Whether the tested values had the equity correction.
    equity_comparison : DataFrame or None
        The errors and the ratio study, in rows "without" and "with" that correction.
        None if it was not asked for, and PRB and VEI were within their usual ranges.
    """

    sales: PreparedSales
    comparison: pd.DataFrame
    periods: pd.DataFrame
    predictions: pd.DataFrame
    confidence_level: float
    later: bool
    model: HousePriceRegressor
    equity: bool
    equity_comparison: pd.DataFrame | None

    @property
    def summary(self) -> dict[str, float]:
        """The accuracy and coverage over all the tested sales."""
        return summarize_predictions(self.predictions)

    def write_html(self, path: str | PathLike[str], title: str = "Sales") -> None:
        """Write the report as one self-contained page.

        Parameters
        ----------
        path : str or path-like
            The file, which is written whole or not at all.
        title : str, default="Sales"
            Names the sales in the heading.
        """
        sales, found = self.sales, self.predictions
        tested = sales.X.iloc[found["sale"]]
        pair, bands = (found["price"], found["value"]), self._value_bands()
        by_area = None
        if sales.area_column:
            by_area = ratio_study(*pair, tested[sales.area_column], n_resamples=2)[1:]
        html = render(
            "evaluation.html",
            sales.currency,
            title=title,
            evaluation=self,
            sales=sales,
            summary=self.summary,
            by_value=ratio_study(*pair, bands, n_resamples=2),
            by_area=by_area,
            max_areas=_MAX_AREAS,
            coverage={
                band: summarize_predictions(rows)
                for band, rows in found.groupby(bands, observed=True)
            },
            usual_ranges=USUAL_RANGES,
            equity_option=setting("equity", True),
            change=self._index_change(),
            pictures=self._pictures(tested),
        )
        write_files({path: html.encode()})

    def _value_bands(self) -> pd.Categorical:
        values, currency = self.predictions["value"], self.sales.currency
        quintiles = values.quantile([0.2, 0.4, 0.6, 0.8])
        edges = quintiles.map(lambda edge: float(f"{edge:.3g}")).unique()
        ends = [amount(edge, currency) for edge in edges]
        between = [f"{low} to {high}" for low, high in itertools.pairwise(ends)]
        labels = [f"Under {ends[0]}", *between, f"Over {ends[-1]}"]
        return pd.Categorical.from_codes(np.searchsorted(edges, values), labels)

    def _index_change(self) -> dict[str, Any] | None:
        index = getattr(self.model.market_, "index_", pd.DataFrame())
        if len(index) < 2:
            return None
        first, last = index.iloc[0], index.iloc[-1]
        return {
            "start": first["date"],
            "end": last["date"],
            "share": last["index"] / first["index"] - 1,
        }

    def _pictures(self, tested: pd.DataFrame) -> dict[str, Any]:
        sales, model, currency = self.sales, self.model, self.sales.currency
        pair = self.predictions["price"], self.predictions["value"]
        sample = sales.X.sample(min(len(sales.X), _EXPLAINED_HOMES), random_state=0)
        effects = plotting.AverageEffectsDisplay(explain_prices(model, sample))
        curved = [
            name
            for name in effects.averages.index
            if name in model.gam_.terms_ and name in sales.schema.features
        ]
        pictures: dict[str, Any] = {
            "models": picture(plotting.ModelComparisonDisplay(self.comparison).plot),
            "drivers": picture(partial(effects.plot, currency=currency)),
            "curves": {
                name: picture(partial(_draw_curve, model, sales.X[name]), 2.6, 3.8)
                for name in curved[:_MAX_CURVES]
            },
            "ratios": picture(
                lambda ax: plotting.SalesRatioDisplay.from_predictions(
                    *pair, ax=ax, currency=currency
                )
            ),
        }
        if self._index_change():
            pictures["index"] = picture(
                lambda ax: plotting.PriceIndexDisplay.from_estimator(model, ax=ax)
            )
        if not np.isnan(sales.schema.points(tested)).all():
            place = {k: v for k, v in sales.roles.items() if k.startswith("coordinate")}
            pictures["map"] = picture(
                lambda ax: plotting.ErrorMapDisplay.from_predictions(
                    *pair, tested, ax=ax, **place
                ),
                4.4,
            )
        return pictures


def _draw_curve(model: HousePriceRegressor, column: pd.Series, ax: Any) -> None:
    name = str(column.name)
    curve = model.gam_.term_curve(name, n_points=300)
    if stored_kind(column) == "number":
        low, high = np.nanquantile(to_numbers(column), _CURVE_QUANTILES)
        if low < high and curve[name].dtype.kind == "f":
            curve = curve[curve[name].between(low, high)]
    in_percent = 100 * np.expm1(curve.iloc[:, -3:])
    curve = pd.concat([curve.iloc[:, :-3], in_percent], axis=1)
    plotting.GAMCurvesDisplay({name: curve}).plot(ax, label="Effect on value, %")


def evaluate_sales(
    sales: PreparedSales,
    *,
    models: Mapping[str, BaseEstimator] | None = None,
    confidence_level: float = 0.9,
    equity: bool = False,
    n_jobs: int | None = None,
    verbose: bool = False,
) -> Evaluation:
    """Backtest the valuation model with its ranges, beside other models.

    The test sales are the last two tenths or, without dates, two fifths chosen at
    random. Each is valued by a model fitted without it.

    Parameters
    ----------
    sales : PreparedSales
        From :func:`prepare_sales`.
    models : dict of {str: estimator}, default=None
        The models to compare. None means
        :func:`~skhousing.evaluation.standard_models`, of which ``house_price`` is
        scored from the backtest, and timed on all the sales.
    confidence_level : float, default=0.9
        The level of the ranges. It is lowered if the sales are too few for it.
    equity : bool, default=False
        Test the model with :class:`~skhousing.VerticalEquityRegressor`. Without it,
        that is still tried beside the model if the values prove unfair.
    n_jobs : int, default=None
        Number of test periods fitted at once.
    verbose : bool, default=False
        Report each step on the ``skhousing`` logger, or else on standard error.

    Returns
    -------
    evaluation : Evaluation
        The tables, and ``write_html`` for the report.
    """
    X, y, (folds, later) = sales.X, sales.y, _choose_folds(sales)
    model = ranged_model(sales, equity)
    level = min(
        model.supported_level(X.iloc[train], confidence_level) for train, _ in folds
    )
    others = dict(standard_models(schema=sales.schema) if models is None else models)
    if models is None:
        del others["house_price"]  # The backtest fits it on the same folds.
    comparison = compare_models(others, X, y, cv=folds, n_jobs=n_jobs, verbose=verbose)
    periods, predictions = backtest(
        model,
        X,
        y,
        cv=folds,
        confidence_level=level,
        return_predictions=True,
        n_jobs=n_jobs,
        verbose=verbose,
    )
    equity_comparison = _compare_equity(
        sales, predictions, equity, folds, n_jobs, verbose
    )

    Progress(verbose)("Fitting all the sales")
    start = perf_counter()
    fitted = HousePriceRegressor(schema=sales.schema).fit(X, y)
    if models is None:
        measures = periods[comparison.columns.intersection(periods.columns)].mean()
        comparison.loc["house_price"] = {**measures, "seconds": perf_counter() - start}
    split = "later sales, 2 periods" if later else "2 random fifths"
    comparison = comparison.sort_values("rmsle").assign(split=split)
    return Evaluation(
        sales,
        comparison,
        periods,
        predictions,
        level,
        later,
        fitted,
        equity,
        equity_comparison,
    )


def _compare_equity(
    sales: PreparedSales,
    predictions: pd.DataFrame,
    equity: bool,
    folds: list[Any],
    n_jobs: int | None,
    verbose: bool,
) -> pd.DataFrame | None:
    """Measure the values with the equity correction and without, if called for."""
    rows = {equity: measure_values(predictions["price"], predictions["value"])}
    is_unfair = any(abs(rows[equity][n]) > USUAL_RANGES[n][1] for n in ("prb", "vei"))
    if not (equity or is_unfair):
        return None
    Progress(verbose)(
        f"Testing {'without' if equity else 'with'} the equity correction"
    )
    model = point_model(sales, not equity)
    _, other = backtest(
        model, sales.X, sales.y, cv=folds, return_predictions=True, n_jobs=n_jobs
    )
    rows[not equity] = measure_values(other["price"], other["value"])
    return pd.DataFrame([rows[False], rows[True]], index=["without", "with"])


def _choose_folds(sales: PreparedSales) -> tuple[list[Any], bool]:
    """Return the folds, and whether they test on later sales."""
    X, schema = sales.X, sales.schema
    if schema.count_days(X) > _N_PERIODS:
        splitter = SaleDateSplit(
            _N_PERIODS, date_column=schema.date_column, test_size=_PERIOD
        )
        folds = list(splitter.split(X))
        if len(folds[0][0]) >= _MIN_TRAINING_SHARE * len(X):
            return folds, True
    return list(split_rows(_N_FOLDS, X, sales.y, 0))[:_N_PERIODS], False
