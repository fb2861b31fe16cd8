"""Each home's value, range, reasons and comparables, as tables and as pages."""

from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from skhousing._utils.frames import as_table
from skhousing.report._appeal import appeal_pages
from skhousing.report._files import table_bytes, write_files
from skhousing.report._findings import Findings
from skhousing.report._names import find_homes
from skhousing.report._roll import roll_page, roll_table


class Valuation(Findings):
    """What :func:`value_homes` found.

    Attributes
    ----------
    market : Market
        The sales, and the model that was fitted on them all.
    homes : DataFrame
        The homes, with the columns of the sales and at the dates of their values.
    labels : DataFrame
        From :func:`~skhousing.schema.label_homes`, indexed by each home's position in
        the table that was given.
    values : DataFrame
        From :meth:`~skhousing.PriceIntervalRegressor.value`, with ``valuation_date``
        if the sales have dates.
    reasons : DataFrame
        From :func:`~skhousing.inspection.explain_prices`.
    comparables : DataFrame
        From :func:`~skhousing.inspection.find_comparables`, with the labels and each
        sale's ``date``.
    phrases : DataFrame
        From :func:`~skhousing.inspection.explain_phrases`, for the homes on the page.
    confidence_level : float
        The level of the ranges.
    absent : list of str
        The columns that describe the sales, and that the homes did not have.
    ignores_own_sales : bool
        Whether each home was valued as if it had not sold.
    models : list of PriceIntervalRegressor
        The model that valued each home.
    """

    def table(self, own_columns: pd.DataFrame | None = None) -> pd.DataFrame:
        """Return a row for each home.

        Parameters
        ----------
        own_columns : DataFrame, default=None
            The user's columns, with a row for each home that :func:`value_homes` was
            given. They come first, in place of ``home``. One of ours that has the same
            name gets the prefix ``skhousing_``.

        Returns
        -------
        table : DataFrame
            ``home`` (its address or id), ``value``, ``low``, ``high``, ``caution``, any
            ``asking_price``, ``verdict`` and ``valuation_date``, ``reasons``, and
            ``comparable_1`` onwards.
        """
        values = roll_table(self)
        if own_columns is None:
            return values
        own = as_table(own_columns).iloc[self.labels.index].reset_index(drop=True)
        values, taken = values.drop(columns="home"), {name.casefold() for name in own}
        while clashes := [name for name in values if name in taken]:
            values = values.rename(
                columns={name: f"skhousing_{name}" for name in clashes}
            )
        return pd.concat([own, values], axis=1)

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
        """Write a page with a summary, the homes that need a look, and the first 200.

        Parameters
        ----------
        path : str or path-like
            The file, which is written whole or not at all.
        title : str, default="Homes"
            Names the homes in the heading.
        """
        write_files({path: roll_page(self, title)})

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
        write_files({table_path: table, page_path: roll_page(self, title)})

    def write_appeal(self, path: str | PathLike[str], home: Any) -> None:
        """Write a page for one home's owner, which prints on one or two sheets.

        It has the value and its range, the facts, the home's own earlier sales, the
        reasons and the sales-comparison grid.

        Parameters
        ----------
        path : str or path-like
            The file, which is written whole or not at all.
        home : str
            Its id, its address, or its row as "row 7".
        """
        (page,) = appeal_pages(self, list(find_homes(self.labels, [home])))
        write_files({path: page})

    def write_appeals(
        self,
        page_paths: Sequence[str | PathLike[str]],
        table_path: str | PathLike[str] | None = None,
        own_columns: pd.DataFrame | None = None,
    ) -> None:
        """Write every home's appeal page and perhaps the table: all of them, or none.

        Parameters
        ----------
        page_paths : list of str or path-like
            A file for each home, in order.
        table_path : str or path-like, default=None
            As for :meth:`write_table`. None writes no table.
        own_columns : DataFrame, default=None
            The user's columns, to come first.
        """
        if len(set(map(Path, page_paths))) != len(self.homes):
            raise ValueError(
                f"page_paths must name {len(self.homes):,} different files, one for "
                "each home. To value only some homes, give value_homes a select."
            )
        pages = appeal_pages(self, range(len(self.homes)))
        files = dict(zip(page_paths, pages, strict=True))
        if table_path is not None:
            files[table_path] = table_bytes(self.table(own_columns), table_path)
        write_files(files)
