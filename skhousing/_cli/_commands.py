"""What each command calls, and what it prints."""

from argparse import Namespace
from pathlib import Path
from typing import Any

import pandas as pd

from skhousing._cli._demo import search_models
from skhousing._utils.columns import stored_kind
from skhousing._utils.dates import DAY_ORDERS, parse_dates
from skhousing._utils.options import using_flags
from skhousing._utils.threads import count_threads
from skhousing.datasets import load_ames
from skhousing.io import read_sales
from skhousing.report import (
    PreparedSales,
    Valuation,
    check_table_path,
    evaluate_sales,
    prepare_sales,
    value_homes,
)
from skhousing.schema.names import match_column, plain_name
from skhousing.schema.units import kind_of

#: The parameters of read_sales that each file has a flag of its own for.
OPENING = ("names", "sheet", "sep", "encoding")
_DEMO_HOMES = 10
# Fewer sales do not repay starting processes, and more make good use of threads.
_SALES_FOR_PROCESSES = range(500, 100_000)


def evaluate(arguments: Namespace) -> None:
    """Run ``skhousing evaluate``."""
    _check_outputs([arguments.output], [arguments.sales])
    if arguments.output.suffix.lower() not in (".html", ".htm"):
        raise ValueError(
            f"The report is a web page, so {arguments.output} must end in .html."
        )
    sales = _prepare(arguments)
    _evaluate(
        sales,
        arguments.output,
        arguments.sales.name,
        arguments.confidence,
        not arguments.quiet,
    )


def value(arguments: Namespace) -> None:
    """Run ``skhousing value``."""
    output, page = arguments.output, arguments.output.with_suffix(".html")
    _check_outputs([output, page], [arguments.sales, arguments.homes])
    check_table_path(output)
    arguments.homes.stat()  # A wrong name should not wait for the sales.
    sales = _prepare(arguments)
    written = _open_homes(arguments, sales, "raw")
    check_table_path(output, len(written))
    homes = _read_homes(arguments, sales, list(written))
    for note in homes.attrs["notes"]:
        print(f"{arguments.homes.name}: {note}")
    valuation = value_homes(
        sales,
        homes,
        as_of=_read_date(arguments, sales),
        own_dates=arguments.own_dates,
        asking_price=arguments.asking,
        confidence_level=arguments.confidence,
        n_comparables=arguments.comparables,
        verbose=not arguments.quiet,
    )
    _write(valuation, _own_columns(homes, written), output, arguments.homes.name)


def _open_homes(arguments: Namespace, sales: PreparedSales, kinds: Any) -> pd.DataFrame:
    with using_flags({name: f"--homes-{name}" for name in OPENING}):
        return read_sales(
            arguments.homes,
            dayfirst=arguments.dayfirst,
            decimal=arguments.decimal,
            kinds=kinds,
            like=sales.reading,
            **{name: getattr(arguments, f"homes_{name}") for name in OPENING},
        )


def _read_homes(
    arguments: Namespace, sales: PreparedSales, columns: list[str]
) -> pd.DataFrame:
    kinds = {plain_name(name): kind for name, kind in sales.kinds().items()}
    kinds[plain_name(arguments.asking or "")] = "number"

    def read() -> pd.DataFrame:
        # Columns that no model reads are copied as text, so they cannot be ambiguous.
        own = {name: kinds.get(plain_name(name), "text") for name in columns}
        return _open_homes(arguments, sales, own)

    try:
        return read()
    except ValueError:
        if arguments.own_dates:
            raise
    # The homes' own dates are not used, so those that cannot be read are copied too.
    for name in sales.schema.date_columns:
        del kinds[plain_name(name)]
    return read()


def _read_date(arguments: Namespace, sales: PreparedSales) -> Any:
    """Read ``--as-of`` in the order that the user gave, or that the sales have."""
    dayfirst = arguments.dayfirst
    if dayfirst is None:
        order = sales.reading["formats"].get(sales.schema.date_column)
        dayfirst = DAY_ORDERS.get(order)
    if arguments.as_of is None or dayfirst is None:
        return arguments.as_of
    dates, unread = parse_dates(pd.Series([arguments.as_of]), dayfirst)
    return arguments.as_of if unread[0] else dates[0]


def demo(arguments: Namespace) -> None:
    """Run ``skhousing demo``."""
    ames, folder = load_ames(), arguments.output
    folder.mkdir(parents=True, exist_ok=True)
    table = ames.frame.sort_values("sale_date", kind="stable", ignore_index=True)
    table.attrs["units"] = {"SalePrice": "$"}
    sales, homes = prepare_sales(table[:-_DEMO_HOMES]), table[-_DEMO_HOMES:]
    print(f"{ames.DESCR}\n\n{sales.describe()}\n")
    _evaluate(sales, folder / "report.html", "Ames, Iowa", 0.9, True)

    print(f"\nValuing the last {_DEMO_HOMES} sales, which were kept out.")
    valuation = value_homes(sales, homes, own_dates=True, verbose=True)
    shown = valuation.values[["value", "low", "high"]].assign(
        sold_for=homes["SalePrice"].to_numpy()
    )
    print(shown.to_string(index=False, float_format="{:,.0f}".format))
    _write(valuation, homes, folder / "values.csv", "Ames, Iowa")
    print(f"\n{search_models(ames.data, ames.target)}")


def _prepare(arguments: Namespace) -> PreparedSales:
    options = ["dayfirst", "decimal", *OPENING]
    table = read_sales(
        arguments.sales,
        kinds=dict.fromkeys(arguments.categories + arguments.drop, "text"),
        **{name: getattr(arguments, name) for name in options},
    )
    categories = [
        match_column(n, table, "categorical_features") for n in arguments.categories
    ]
    sales = prepare_sales(
        table,
        price_column=arguments.price,
        date_column=arguments.date,
        coordinate_columns=arguments.coordinates,
        coordinate_units=arguments.units,
        id_column=arguments.id,
        address_columns=arguments.address,
        text_columns=arguments.text,
        categorical_features=categories,
        area_column=arguments.area,
        where=arguments.where,
        drop=arguments.drop,
        keep=arguments.keep,
        screen=not arguments.no_screen,
    )
    print(f"{sales.describe()}\n", flush=True)
    return sales


def _evaluate(
    sales: PreparedSales, output: Path, title: str, level: float, verbose: bool
) -> None:
    in_processes = len(sales.y) in _SALES_FOR_PROCESSES
    n_jobs = min(2, count_threads(None)) if in_processes else None
    evaluation = evaluate_sales(
        sales, confidence_level=level, n_jobs=n_jobs, verbose=verbose
    )
    comparison, summary = evaluation.comparison, evaluation.summary
    formats = {
        "rmsle": "{:.4f}".format,
        "mdape": "{:.1%}".format,
        "median_ratio": "{:.3f}".format,
        "mae": "{:,.0f}".format if comparison["mae"].min() > 100 else "{:.3g}".format,
        "seconds": "{:.2f}".format,
    }
    print(f"\nTested on {comparison['split'].iloc[0]} (mae is in currency):")
    print(comparison[list(formats)].rename_axis(None).to_string(formatters=formats))
    print(
        f"\nThe {evaluation.confidence_level:.0%} ranges of house_price held "
        f"{summary['coverage']:.1%} of {summary['n_test']:,} prices."
    )
    evaluation.write_html(output, title)
    print(f"Wrote {output}", flush=True)


def _write(valuation: Valuation, own: pd.DataFrame, output: Path, title: str) -> None:
    page = output.with_suffix(".html")
    valuation.write(output, page, own, title)
    date = valuation.as_of
    date = date.date() if isinstance(date, pd.Timestamp) else date
    as_of = "" if date is None else f" as of {date}"
    print(
        f"Wrote {output} and {page}: values{as_of}, with "
        f"{valuation.confidence_level:.0%} ranges.",
        flush=True,
    )


def _own_columns(homes: pd.DataFrame, written: pd.DataFrame) -> pd.DataFrame:
    """Keep money, plain numbers and dates as read, and all else as it was written."""
    own = written.copy()
    for name, column in homes.items():
        has_unit = kind_of(homes.attrs.get("units", {}).get(name, ""))
        if name in written and not has_unit and stored_kind(column) != "category":
            unread = column.isna() & (written[name].astype("string").fillna("") != "")
            own[name] = (
                column.astype(object).mask(unread, written[name])
                if unread.any()
                else column
            )
    return own


def _check_outputs(outputs: list[Path], inputs: list[Path]) -> None:
    for output in outputs:
        if output.is_dir() or not output.parent.is_dir():
            raise ValueError(
                f"Cannot write {output}: name a file in a folder that exists."
            )
        if output.exists() and any(output.samefile(given) for given in inputs):
            raise ValueError(f"{output} is an input. Name another file with --output.")
