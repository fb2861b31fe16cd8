"""Value a roll of homes from a market."""

from collections.abc import Sequence
from math import ceil, floor
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_scalar

from skhousing._utils.frames import TableLike, as_table
from skhousing._utils.options import option
from skhousing._utils.progress import Progress
from skhousing._utils.validation import check_fraction
from skhousing.calibration import PriceIntervalRegressor, read_asking_prices
from skhousing.inspection import explain_phrases, explain_prices, find_comparables
from skhousing.report._dates import set_dates
from skhousing.report._market import Market, fit_market
from skhousing.report._names import check_ids_linked, find_homes, label_roll
from skhousing.report._prepared import PreparedSales
from skhousing.report._roll import MAX_PAGE_HOMES
from skhousing.report._unsold import fit_without_own_sales
from skhousing.report._valuation import Valuation
from skhousing.schema import find_own_sales, names

# Homes are explained in blocks, to bound the memory. Each block reads the sales again,
# so it has at least a share of their number.
_BLOCK_HOMES, _BLOCK_SHARE = 2000, 0.1


def value_homes(
    sales: PreparedSales | Market,
    homes: TableLike,
    *,
    as_of: Any = None,
    own_dates: bool = False,
    ignore_own_sales: bool = False,
    select: Any = None,
    asking_price: Any = None,
    confidence_level: float = 0.9,
    n_comparables: int = 5,
    equity: bool = False,
    verbose: bool = False,
) -> Valuation:
    """Give each home a value, a range, reasons and comparables.

    Parameters
    ----------
    sales : PreparedSales or Market
        From :func:`prepare_sales`, to be fitted now. Or from :func:`fit_market` or
        :func:`load_market`, which gives the same values without fitting.
    homes : DataFrame
        With any of the sales' columns, in any order or case.
    as_of : date or str, default=None
        The date at which every home is valued. None means that of the last sale. For
        sales on a clock of numbers, it is one of those.
    own_dates : bool, default=False
        Value each home at the date in its own row instead, and at ``as_of`` only if it
        has none. A roll's date is usually that of the home's last sale, so it is not
        used by default.
    ignore_own_sales : bool, default=False
        Value each home as if it had not sold. One that is among the sales is valued by
        a model fitted without a fifth of them, which includes all of its own. That
        takes up to five more fits.
    select : str or list of str, default=None
        Value only these homes, each named by its id, by its address or as "row 7".
    asking_price : str or array-like of shape (n_homes,), default=None
        Prices to judge, or their column.
    confidence_level : float, default=0.9
        The level of the ranges. It is lowered if the sales are too few for it.
    n_comparables : int, default=5
        Number of comparables for each home.
    equity : bool, default=False
        As for :func:`fit_market`. A market that was fitted without it is fitted again,
        and one that was fitted with it keeps it.
    verbose : bool, default=False
        Report each step on the ``skhousing`` logger, or else on standard error.

    Returns
    -------
    valuation : Valuation
        The tables, with ``write`` for the roll and ``write_appeal`` for one home.
    """
    check_scalar(n_comparables, option("n_comparables"), Integral, min_val=1)
    check_fraction(confidence_level, "confidence_level")
    market, sales = (sales, sales.sales) if isinstance(sales, Market) else (None, sales)
    table, schema, progress = as_table(homes), sales.schema, Progress(verbose)
    given = set_dates(sales.align(table, dates=own_dates), sales, as_of, own_dates)
    if isinstance(asking_price, str):
        asking_price = table[names.match_column(asking_price, table, "asking_price")]
    asking = read_asking_prices(table, asking_price)
    # A bad cell should not wait for the fit.
    aligned = schema.read(given.reindex(columns=list(sales.X)))
    labels = label_roll(table, aligned, sales)
    check_ids_linked(labels, aligned, sales, strict=ignore_own_sales)
    if select is not None:
        rows = find_homes(labels, np.atleast_1d(np.asarray(select, dtype=object)))
        labels, aligned = labels.iloc[rows], aligned.iloc[rows].reset_index(drop=True)
        asking = None if asking is None else asking[rows]
    given = aligned[list(given)]

    if market is None or (equity and not market.equity):
        market = fit_market(sales, equity=equity, verbose=verbose)
    models, chosen = [market.model], np.zeros(len(given), dtype=int)
    if ignore_own_sales:
        own_sales = find_own_sales(aligned, schema.read(sales.X), schema)
        models, chosen = fit_without_own_sales(market, own_sales, len(given), progress)
    highest = min(model.max_confidence_level_ for model in models)
    level = (
        confidence_level if confidence_level <= highest else floor(100 * highest) / 100
    )

    parts = []
    for model, rows in progress.count(
        f"Valuing {len(given):,} home{'s' * (len(given) > 1)}",
        _blocks(models, chosen, len(sales.y)),
    ):
        asked = None if asking is None else asking[rows]
        values = model.value(given.iloc[rows], asked, level)
        parts.append([values, *_support(model, aligned, rows, sales, n_comparables)])
    values, reasons, comparables, phrases = map(pd.concat, zip(*parts, strict=True))

    values = values.sort_index()
    for name in schema.date_columns:
        values["valuation_date"] = aligned[name]
    return Valuation(
        market=market,
        homes=aligned,
        labels=labels,
        values=values,
        reasons=reasons.sort_index().fillna(0.0),
        comparables=_label_comparables(comparables, labels, sales),
        phrases=phrases.sort_values("home", kind="stable", ignore_index=True),
        confidence_level=level,
        absent=[name for name in sales.X if name not in given],
        ignores_own_sales=ignore_own_sales,
        models=[models[n] for n in chosen],
    )


def _blocks(
    models: Sequence[PriceIntervalRegressor], chosen: np.ndarray, n_sales: int
) -> list[tuple[PriceIntervalRegressor, np.ndarray]]:
    """List the homes' positions in blocks, each with the model that values it."""
    size, blocks = max(_BLOCK_HOMES, _BLOCK_SHARE * n_sales), []
    for number in np.unique(chosen):
        rows = np.flatnonzero(chosen == number)
        pieces = np.array_split(rows, ceil(len(rows) / size))
        blocks += [(models[number], piece) for piece in pieces]
    return blocks


def _support(
    model: PriceIntervalRegressor,
    homes: pd.DataFrame,
    rows: np.ndarray,
    sales: PreparedSales,
    n_comparables: int,
) -> list[pd.DataFrame]:
    """Return the reasons, comparables and phrases of some of the homes."""
    block = homes.iloc[rows]
    found = find_comparables(model, block, sales.X, sales.y, n_comparables)
    # A block that is past the page still gives the table its columns.
    n_shown = np.count_nonzero(rows < MAX_PAGE_HOMES)
    phrases = explain_phrases(model, block[: max(n_shown, 1)])
    phrases = phrases[phrases["home"] < n_shown]
    return [
        explain_prices(model, block),
        *(one.assign(home=rows[one["home"].to_numpy(int)]) for one in (found, phrases)),
    ]


def _label_comparables(
    found: pd.DataFrame, labels: pd.DataFrame, sales: PreparedSales
) -> pd.DataFrame:
    """Give the comparables their dates, and labels that count rows as the files do."""
    found = found.sort_values("home", kind="stable", ignore_index=True)
    sale, date = found["sale"].to_numpy(), sales.roles["date_column"]
    return found.assign(
        home_label=labels["label"].to_numpy()[found["home"]],
        label=sales.labels(sale),
        date=sales.X[date].iloc[sale].to_numpy() if date else None,
    )
