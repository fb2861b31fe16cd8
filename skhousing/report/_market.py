"""A fitted market, which is saved once and valued from at any time."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from skhousing._utils.options import option, setting
from skhousing.calibration import PriceIntervalRegressor, VerticalEquityRegressor
from skhousing.report._accuracy import (
    describe_accuracy,
    describe_market,
    measure_held_out,
)
from skhousing.report._archive import DAMAGED, begins_with_manifest, pack, unpack
from skhousing.report._cache import dump_model, library_versions, load_model
from skhousing.report._files import write_files
from skhousing.report._prepared import PreparedSales
from skhousing.report._stored_sales import restore_sales, store_sales
from skhousing.valuation import HousePriceRegressor

MARKET_SUFFIX = ".skh"
_MODEL, _ARRAYS = "cache/model.json", "cache/arrays.bin"
# What contents of the wrong shape may raise, once their checksums have been made again.
_MALFORMED = (AttributeError, LookupError, OverflowError, RecursionError, TypeError)


def point_model(sales: PreparedSales, equity: bool) -> Any:
    """Return the unfitted model that the pages use, without its ranges."""
    # The sales are already screened, unless the user asked that they be not.
    regressor = HousePriceRegressor(schema=sales.schema, screen=False)
    if not equity:
        return regressor
    # A roll may be valued at any date, and its comparables were sold at others.
    return VerticalEquityRegressor(regressor, follow_market=True, screen=False)


def ranged_model(sales: PreparedSales, equity: bool) -> PriceIntervalRegressor:
    """Return the unfitted model that the pages use."""
    return PriceIntervalRegressor(point_model(sales, equity), screen=False)


@dataclass
class Market:
    """Screened sales with their fitted model, from :func:`fit_market`.

    Attributes
    ----------
    sales : PreparedSales
        The sales.
    model : PriceIntervalRegressor
        The model, fitted on them.
    equity : bool
        Whether it has a :class:`~skhousing.VerticalEquityRegressor` in it.
    """

    sales: PreparedSales
    model: PriceIntervalRegressor
    equity: bool

    @property
    def is_corrected(self) -> bool:
        """Whether ``equity`` found a bias to correct."""
        return self.equity and self.model.regressor_.exponent_ != 1

    @property
    def accuracy(self) -> dict[str, Any]:
        """How well the sales that were held out for the ranges were valued."""
        model = self.model
        return measure_held_out(
            self.sales, model.held_out_rows_, model.held_out_values_
        )

    def describe(self) -> str:
        """Say in plain text what the sales, dates, roles and accuracy are."""
        return describe_market(self.sales, self.equity, self.accuracy)

    def describe_accuracy(self) -> str:
        """Say in plain text how well the held-out sales were valued."""
        return describe_accuracy(self.equity, self.accuracy)

    def save(self, path: str | PathLike[str]) -> None:
        """Write a market file, which every later release opens.

        It holds the sales, with their addresses and prices.

        Parameters
        ----------
        path : str or path-like
            The file, which is written whole or not at all. Its name should end in
            ``.skh``.
        """
        entries, parts = store_sales(self.sales)
        parts[_MODEL], parts[_ARRAYS] = dump_model(self.model)
        market = {"settings": {"equity": self.equity}, "accuracy": self.accuracy}
        try:
            restore_sales(entries, parts)  # What could not be opened is not written.
            content = pack(market | entries, library_versions(), parts)
        except ValueError as error:
            raise ValueError(f"Cannot write {Path(path).name}. {error}") from error
        write_files({path: content})


def fit_market(
    sales: PreparedSales, *, equity: bool = False, verbose: bool = False
) -> Market:
    """Fit the valuation model and calibrate its ranges, to value homes with later.

    Parameters
    ----------
    sales : PreparedSales
        From :func:`prepare_sales`.
    equity : bool, default=False
        Value cheap and dear homes at one level, as
        :class:`~skhousing.VerticalEquityRegressor` does.
    verbose : bool, default=False
        Report each step on the ``skhousing`` logger, or else on standard error.

    Returns
    -------
    market : Market
        For :func:`value_homes`, and with ``save``.

    See Also
    --------
    load_market : Open a market that was saved.
    """
    model = ranged_model(sales, equity).set_params(verbose=verbose)
    model.supported_level(sales.X)  # It refuses sales that are too few for any range.
    model.fit(sales.X, sales.y).set_params(verbose=False)
    if equity and np.isnan(model.regressor_.prb_before_):
        warnings.warn(
            f"{len(sales.y)} sales are too few to measure a bias on, so "
            f"{setting('equity', True)} changes nothing.",
            UserWarning,
            stacklevel=2,
        )
    return Market(sales, model, bool(equity))


class MarketFile:
    """A market file that has been checked and read, apart from its model.

    Parameters
    ----------
    path : str or path-like
        From :meth:`Market.save`. A file that is damaged, altered, oversized or of a
        newer format is a ``ValueError``.

    Attributes
    ----------
    sales : PreparedSales
        The sales.
    equity : bool
        Whether the market was fitted with ``equity``.
    accuracy : dict
        :attr:`Market.accuracy`, as it was when the file was saved.
    versions : dict of {str: str}
        The libraries that saved it.
    """

    def __init__(self, path: str | PathLike[str]) -> None:
        self.path = Path(path)
        with self._opening():
            market, self.versions, self._parts = unpack(self.path)
            self.sales = restore_sales(market, self._parts)
            self.equity = bool(market["settings"]["equity"])
            self.accuracy = dict(market["accuracy"])

    @staticmethod
    def recognize(path: str | PathLike[str]) -> bool:
        """Return whether a file is named as a market file, or begins as one does."""
        file = Path(path)
        return file.suffix.lower() == MARKET_SUFFIX or begins_with_manifest(file)

    @contextmanager
    def _opening(self) -> Iterator[None]:
        try:
            yield
        except (ValueError, *_MALFORMED) as error:
            why = error if isinstance(error, ValueError) else DAMAGED
            raise ValueError(f"Cannot open {self.path.name}. {why}") from error

    def _other_versions(self) -> str:
        """Name the libraries that have changed since the cache was made."""
        return ", ".join(
            f"{name} {self.versions.get(name)} (now {now})"
            for name, now in library_versions().items()
            if self.versions.get(name) != now
        )

    def describe(self) -> str:
        """Say in plain text what the file holds, without fitting anything."""
        saved = f"Saved by skhousing {self.versions.get('skhousing')}."
        if others := self._other_versions():
            saved = f"Saved with {others}, so each use will refit the model."
        with self._opening():
            return f"{describe_market(self.sales, self.equity, self.accuracy)}\n{saved}"

    def load(self, *, verbose: bool = False) -> Market:
        """Return the market, as :func:`load_market` does.

        Parameters
        ----------
        verbose : bool, default=False
            Report the steps of any refit.

        Returns
        -------
        market : Market
            For :func:`value_homes`.
        """
        if others := self._other_versions():
            warnings.warn(
                f"{self.path.name} was saved with {others}, so its model is refitted "
                "from the stored sales, and values may change a little. To keep the "
                f"new fit, use {option('Market.save')}.",
                UserWarning,
                stacklevel=2,
            )
            return fit_market(self.sales, equity=self.equity, verbose=verbose)
        with self._opening():
            try:
                model = load_model(self._parts[_MODEL], self._parts[_ARRAYS])
            except ValueError as error:  # in the words of JSON, NumPy or XGBoost
                raise ValueError(DAMAGED) from error
            if not isinstance(model, PriceIntervalRegressor):
                raise ValueError(DAMAGED)
        return Market(self.sales, model, self.equity)


def load_market(path: str | PathLike[str], *, verbose: bool = False) -> Market:
    """Open a market file, from this release or any earlier one.

    No code in the file is run. Where it was saved with other versions of the libraries,
    the model is refitted from the stored sales, with a warning.

    Parameters
    ----------
    path : str or path-like
        From :meth:`Market.save`. A file that is damaged, altered, oversized or of a
        newer format is a ``ValueError``.
    verbose : bool, default=False
        Report the steps of any refit.

    Returns
    -------
    market : Market
        For :func:`value_homes`.

    See Also
    --------
    MarketFile : Read the sales and the accuracy alone.
    """
    return MarketFile(path).load(verbose=verbose)
