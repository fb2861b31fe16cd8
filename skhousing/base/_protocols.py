"""What an estimator may offer besides ``fit`` and ``predict``."""

from typing import Any, Protocol, Self, runtime_checkable

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from skhousing._utils.frames import TableLike
from skhousing.base._contributions import Contributions

#: Starts the name of the uncertainty feature that says how much a blank column matters.
BLANK_EFFECT = "blank_effect__"


def supports(estimator: Any, protocol: type) -> bool:
    """Return whether an estimator has a protocol's methods.

    Unlike ``isinstance``, this respects scikit-learn's ``available_if``.

    Parameters
    ----------
    estimator : estimator
        Any estimator. Wrappers are not looked into.
    protocol : type
        One of the protocols.

    Returns
    -------
    supports : bool
        Whether every method can be called.
    """
    methods = [name for name in vars(protocol) if not name.startswith("_")]
    return all(hasattr(estimator, name) for name in methods)


@runtime_checkable
class SupportsContributions(Protocol):
    """A regressor that splits its predictions by column, and so has exact reasons.

    Any other is explained by sampling, with shap.
    """

    def predict_contributions(self, X: TableLike, **kwargs: Any) -> Contributions:
        """Return contributions that add up to ``predict(X)``.

        A model that wraps another passes ``kwargs`` on to
        :func:`predict_contributions`. Any other ignores them.
        """


@runtime_checkable
class SupportsTracing(Protocol):
    """A transformer that credits the effects of its outputs to its input columns.

    Without this, only an output that keeps the name of its input can be traced.
    """

    def trace_contributions(
        self, X: TableLike, contributions: Contributions
    ) -> Contributions:
        """Turn contributions by output into contributions by column of X."""


@runtime_checkable
class SupportsUncertainty(Protocol):
    """A regressor that knows when it is less sure, so that its ranges can follow."""

    def predict_with_uncertainty(self, X: TableLike) -> tuple[np.ndarray, pd.DataFrame]:
        """Return ``predict(X)``, and numeric features that grow with the likely error.

        How much each matters is learned from held-out errors, with these exceptions.
        ``index_error`` and ``blank_error`` are the standard errors in log price that
        come from the market, and from facts that are not known. ``blank_effect__`` and
        a column's name is how far that column moves log prices, where it is not known.
        """


@runtime_checkable
class SupportsPartitions(Protocol):
    """A regressor whose fit is a sum over rows, so that no machine need hold them."""

    def fit_partitions(self, partitions: Any) -> Self:
        """Fit on :class:`Partitions`, as ``fit`` would on all of their rows."""


@runtime_checkable
class SupportsIntervals(Protocol):
    """A regressor with ranges, which backtests check and Dask writes out."""

    def predict_interval(self, X: TableLike, confidence_level: float) -> np.ndarray:
        """Return each row's low and high price, in two columns."""


@runtime_checkable
class SupportsRestating(Protocol):
    """A price index, by which comparables are adjusted for their date."""

    def restate(self, prices: ArrayLike, dates: Any, to_date: Any) -> np.ndarray:
        """Return what the prices paid on some dates would have been on others."""


@runtime_checkable
class SupportsPriceIndex(Protocol):
    """A price index that can be drawn.

    It also has a table ``index_``, with each period's ``date`` and ``observed`` level.
    """

    def price_index(self, dates: Any, confidence_level: float = 0.9) -> pd.DataFrame:
        """Return ``date``, ``index``, ``low`` and ``high``. None is the last sale."""


@runtime_checkable
class SupportsCurves(Protocol):
    """An additive model whose terms can be drawn.

    It also has a dict ``term_importances_``, with a number for each term.
    """

    def term_curve(self, term: Any, confidence_level: float) -> pd.DataFrame:
        """Return the term's column, then ``effect``, ``low`` and ``high``."""


@runtime_checkable
class SupportsPhrases(Protocol):
    """A part that reads free text, and can say which phrases counted."""

    def predict_phrases(self, X: TableLike) -> pd.DataFrame:
        """Return ``home`` (a row's position), ``column``, ``phrase`` and ``effect``.

        The effect is on the scale of the part's target, against the average sale.
        """


@runtime_checkable
class SupportsInference(Protocol):
    """A regressor that can tell its effects from chance."""

    def tabulate_effects(
        self, X: TableLike, y: ArrayLike, **options: Any
    ) -> pd.DataFrame:
        """Return a row for each effect, given the rows that it was fitted on.

        The options are ``cov_type``, ``groups``, ``sample_weight`` and
        ``confidence_level``. See :func:`skhousing.inspection.summarize`.
        """


@runtime_checkable
class SupportsTerms(Protocol):
    """An additive model, whose terms tell which sales are like a home."""

    def predict_terms(self, X: TableLike) -> pd.DataFrame:
        """Return each column's effect on each row's prediction."""
