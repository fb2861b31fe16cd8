"""Each home's value, range, reasons and comparables, as a table and as a page."""

from dataclasses import dataclass
from numbers import Integral
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_scalar

from skhousing._utils.frames import TableLike, as_table
from skhousing._utils.options import option
from skhousing._utils.progress import Progress
from skhousing.calibration import PriceIntervalRegressor
from skhousing.inspection import explain_phrases, explain_prices, find_comparables
from skhousing.report._dates import set_dates
from skhousing.report._files import table_bytes, write_files
from skhousing.report._html import amount, render
from skhousing.report._prepared import PreparedSales
from skhousing.schema import levels, names
from skhousing.valuation import HousePriceRegressor

_N_REASONS = 3
_MAX_PAGE_HOMES = 200


def ranged_model(sales: PreparedSales) -> PriceIntervalRegressor:
    """Return the unfitted model that the pages use."""
    # The sales are already screened, unless the user asked that they be not.
    regressor = HousePriceRegressor(schema=sales.schema, screen=False)
    return PriceIntervalRegressor(regressor, screen=False)


@dataclass
class Valuation:
    """What :func:`value_homes` found.

    Attributes
    ----------
    sales : PreparedSales
        The sales.
    homes : DataFrame
        The homes, with the columns of the sales and at the dates of their values.
    values : DataFrame
        From :meth:`~skhousing.PriceIntervalRegressor.value`, with ``valuation_date``
        if the sales have dates.
    reasons : DataFrame
        From :func:`~skhousing.inspection.explain_prices`.
    comparables : DataFrame
        From :func:`~skhousing.inspection.find_comparables`, with each sale's
        ``label``: its id, or its number among the sales, and any address.
    phrases : DataFrame
        From :func:`~skhousing.inspection.explain_phrases`, for the homes on the page.
    confidence_level : float
        The level of the ranges.
    absent : list of str
        The columns that describe the sales, and that the homes did not have.
    """

    sales: PreparedSales
    homes: pd.DataFrame
    values: pd.DataFrame
    reasons: pd.DataFrame
    comparables: pd.DataFrame
    phrases: pd.DataFrame
    confidence_level: float
    absent: list[str]

    @property
    def as_of(self) -> Any:
        """The date at which every home is valued, or None if there is no one date."""
        dates = self.values.get("valuation_date", pd.Series()).unique()
        return dates[0] if len(dates) == 1 else None

    def table(self, own_columns: pd.DataFrame | None = None) -> pd.DataFrame:
        """Return a row for each home.

        Parameters
        ----------
        own_columns : DataFrame, default=None
            The user's columns, to come first. One of ours that has the same name
            gets the prefix ``skhousing_``.

        Returns
        -------
        table : DataFrame
            ``value``, ``low``, ``high``, ``caution``, any ``asking_price``, ``verdict``
            and ``valuation_date``, ``reasons``, and ``comparable_1`` onwards.
        """
        currency, values = self.sales.currency, self.values.copy()
        decimals = max(0, 4 - int(np.log10(values["value"].median())))
        values[["value", "low", "high"]] = values[["value", "low", "high"]].round(
            decimals
        )
        values["reasons"] = [
            "; ".join(
                f"{name} {amount(money, currency, '+')}" for name, money in row.items()
            )
            for row in (self._main_reasons(i, _N_REASONS) for i in range(len(values)))
        ]
        found = self.comparables
        texts = pd.Series(
            [_describe(row, currency) for row in found.itertuples()], dtype=object
        )
        for rank, rows in found.groupby(found.groupby("home").cumcount()):
            values[f"comparable_{rank + 1}"] = texts[rows.index].set_axis(rows["home"])
        if own_columns is None:
            return values
        own = as_table(own_columns)
        taken = {name.casefold() for name in own}
        while clashes := [name for name in values if name in taken]:
            values = values.rename(
                columns={name: f"skhousing_{name}" for name in clashes}
            )
        return pd.concat([own, values], axis=1)

    def _main_reasons(self, home: int, count: int) -> pd.Series:
        parts = self.reasons.iloc[home, 1:]
        return parts[parts[parts != 0].abs().nlargest(count).index]

    def write_table(
        self, path: str | PathLike[str], own_columns: pd.DataFrame | None = None
    ) -> None:
        """Write :meth:`table` as CSV or xlsx. Text never becomes a formula.

        Parameters
        ----------
        path : str or path-like
            The file, which is written whole or not at all.
        own_columns : DataFrame, default=None
            The user's columns, to come first.
        """
        write_files({path: table_bytes(self.table(own_columns), path)})

    def write_html(self, path: str | PathLike[str], title: str = "Homes") -> None:
        """Write a self-contained page on the first 200 homes.

        Parameters
        ----------
        path : str or path-like
            The file, which is written whole or not at all.
        title : str, default="Homes"
            Names the homes in the heading.
        """
        write_files({path: self._page(title)})

    def write(
        self,
        table_path: str | PathLike[str],
        page_path: str | PathLike[str],
        own_columns: pd.DataFrame | None = None,
        title: str = "Homes",
    ) -> None:
        """Write the table and its page together, or neither.

        Parameters
        ----------
        table_path, page_path : str or path-like
            The files, as for :meth:`write_table` and :meth:`write_html`.
        own_columns : DataFrame, default=None
            The user's columns, to come first.
        title : str, default="Homes"
            Names the homes in the heading.
        """
        table = table_bytes(self.table(own_columns), table_path)
        write_files({table_path: table, page_path: self._page(title)})

    def _page(self, title: str) -> bytes:
        addresses = _write_addresses(self.homes[:_MAX_PAGE_HOMES], self.sales)
        html = render(
            "valuation.html",
            self.sales.currency,
            title=title,
            valuation=self,
            sales=self.sales,
            homes=[self._card(*home) for home in enumerate(addresses)],
        )
        return html.encode()

    def _card(self, home: int, address: str) -> dict[str, Any]:
        values, main = self.values.iloc[home], self._main_reasons(home, 6)
        typical, features = (
            self.reasons["typical_price"].iloc[home],
            self.homes.iloc[home],
        )
        phrases = self.phrases[self.phrases["home"] == home]
        quoted = (
            ("“" + phrases["phrase"] + "”").groupby(phrases["column"]).agg(", ".join)
        )
        shown = {name: _show(features.get(name)) for name in main.index}
        shown |= {
            name: quoted.get(name, "") for name in self.sales.schema.with_role("text")
        }
        identifier = features.get(self.sales.roles["id_column"])
        known_by = [str(one) for one in (identifier, address or None) if pd.notna(one)]
        return values.to_dict() | {
            "name": f"Home {home + 1}"
            + (f": {', '.join(known_by)}" if known_by else ""),
            "typical": typical,
            "reasons": [(name, shown[name], money) for name, money in main.items()],
            "largest": main.abs().max(),
            "rest": values["value"] - typical - main.sum(),
            "comparables": self.comparables[self.comparables["home"] == home].to_dict(
                "records"
            ),
        }


def _show(value: Any) -> str:
    if value is None:
        return ""
    if pd.isna(value):
        return "missing"
    return f"{value:.7g}" if isinstance(value, float) else str(value)


def _describe(sale: Any, currency: str) -> str:
    facts = [sale.label, f"sold for {currency}{sale.price:,.10g}"]
    if isinstance(sale.date, pd.Timestamp):
        facts[-1] += f" on {sale.date:%Y-%m-%d}"
    if not np.isnan(sale.distance):
        facts.append(f"{sale.distance:,.0f} m away")
    return ", ".join([*facts, f"adjusted {amount(sale.adjusted_price, currency)}"])


def value_homes(
    sales: PreparedSales,
    homes: TableLike,
    *,
    as_of: Any = None,
    own_dates: bool = False,
    asking_price: Any = None,
    confidence_level: float = 0.9,
    n_comparables: int = 5,
    verbose: bool = False,
) -> Valuation:
    """Fit the valuation model, and give each home a range, reasons and comparables.

    Parameters
    ----------
    sales : PreparedSales
        From :func:`prepare_sales`.
    homes : DataFrame
        With any of the sales' columns, in any order or case.
    as_of : date or str, default=None
        The date at which every home is valued. None means that of the last sale. For
        sales on a clock of numbers, it is one of those.
    own_dates : bool, default=False
        Value each home at the date in its own row instead, and at ``as_of`` only if it
        has none. A roll's date is usually that of the home's last sale, so it is not
        used by default.
    asking_price : str or array-like of shape (n_homes,), default=None
        Prices to judge, or their column.
    confidence_level : float, default=0.9
        The level of the ranges. It is lowered if the sales are too few for it.
    n_comparables : int, default=5
        Number of comparables for each home.
    verbose : bool, default=False
        Report each step on the ``skhousing`` logger, or else on standard error.

    Returns
    -------
    valuation : Valuation
        The tables, with ``write_table`` and ``write_html``.
    """
    check_scalar(n_comparables, option("n_comparables"), Integral, min_val=1)
    table, progress = as_table(homes), Progress(verbose)
    X, y, schema = sales.X, sales.y, sales.schema
    given = set_dates(sales.align(table, dates=own_dates), sales, as_of, own_dates)
    if isinstance(asking_price, str):
        asking_price = table[names.match_column(asking_price, table, "asking_price")]
    model = ranged_model(sales)
    level = model.supported_level(X, confidence_level)
    progress(f"Fitting {len(y):,} sales, and measuring the errors")
    model.fit(X, y)
    progress(f"Valuing {len(given):,} homes")
    values = model.value(given, asking_price, level)
    aligned = given.reindex(columns=list(X))
    for name in schema.date_columns:
        values["valuation_date"] = aligned[name]
    progress("Finding reasons and comparables")
    reasons = explain_prices(model, aligned)
    comparables = find_comparables(model, aligned, X, y, n_comparables)

    sold, roles = X.iloc[comparables["sale"]], sales.roles
    labels = pd.Series(
        [f"sale {position + 1}" for position in sold.index], dtype=object
    )
    if roles["id_column"]:
        ids = sold[roles["id_column"]].reset_index(drop=True)
        labels = ("id " + ids.astype(str)).where(ids.notna(), labels)
    addresses = _write_addresses(sold, sales)
    labels += (" (" + addresses + ")").where(addresses != "", "").to_numpy(object)
    dates = sold[roles["date_column"]].to_numpy() if roles["date_column"] else None
    return Valuation(
        sales,
        aligned,
        values,
        reasons,
        comparables.assign(label=labels, date=dates),
        explain_phrases(model, aligned[:_MAX_PAGE_HOMES]),
        level,
        [name for name in X if name not in given],
    )


def _write_addresses(rows: pd.DataFrame, sales: PreparedSales) -> pd.Series:
    """Give each row's house number and street, or else its smallest named area."""
    columns = sales.roles["address_columns"] or []
    numbers = [name for name in columns if names.is_house_number(name)]
    areas = [name for name in columns if name not in numbers]
    named = [name for name in areas if not names.is_code(name)] or areas
    finest = sorted(named, key=lambda name: sales.X[name].nunique())[-1:]
    written = pd.Series("", index=rows.index)
    for name in numbers + finest:
        cells = levels.level_names(rows[name])
        written += " " + np.where(cells == levels.MISSING, "", cells)
    return written.str.split().str.join(" ")
