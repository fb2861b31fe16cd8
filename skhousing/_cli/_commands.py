"""What each command calls, and what it prints."""

from argparse import Namespace
from pathlib import Path
from typing import Any

from skhousing._cli._inputs import open_homes, open_sales, read_date
from skhousing._cli._outputs import (
    APPEAL,
    PAGE_SUFFIXES,
    VALUES,
    check_outputs,
    name_appeals,
    say_written,
)
from skhousing._cli._progress import say
from skhousing._utils.threads import count_threads
from skhousing.report import (
    MARKET_SUFFIX,
    Market,
    MarketFile,
    PreparedSales,
    check_table_path,
    evaluate_sales,
    fit_market,
    value_homes,
)

# Fewer sales do not repay starting processes, and more make good use of threads.
_SALES_FOR_PROCESSES = range(500, 100_000)


def fit(arguments: Namespace) -> None:
    """Run ``skhousing fit``."""
    output = arguments.output
    check_outputs([output], [arguments.sales])
    if output.suffix.lower() != MARKET_SUFFIX:
        raise ValueError(f"A market file's name must end in {MARKET_SUFFIX}: {output}.")
    sales, file = open_sales(arguments)
    say(f"{sales.describe()}\n")
    equity = arguments.equity or bool(file and file.equity)
    save(fit_market(sales, equity=equity, verbose=not arguments.quiet), output)


def save(market: Market, output: Path) -> None:
    """Write a market file, and say how accurate it is."""
    market.save(output)
    say(market.describe_accuracy())
    say(
        f"Wrote {output}. It holds the sales, so share it only as you would share them."
    )


def info(arguments: Namespace) -> None:
    """Run ``skhousing info``."""
    say(MarketFile(arguments.market).describe())


def value(arguments: Namespace) -> None:
    """Run ``skhousing value``."""
    appeals, inputs = arguments.home, [arguments.sales, arguments.homes]
    output = arguments.output or (APPEAL if appeals else VALUES)
    table = None if appeals and output.suffix.lower() in PAGE_SUFFIXES else output
    pages = [] if appeals else [output.with_suffix(".html")]
    check_outputs([output, *pages], inputs)
    if table:
        check_table_path(table)
    # A wrong name should not wait for the sales.
    if MarketFile.recognize(arguments.homes):
        raise ValueError(
            f"{arguments.homes} is a market file. Put it before the homes."
        )
    sales, file = open_sales(arguments)
    if not file:
        say(f"{sales.describe()}\n")
    homes, own_columns = open_homes(arguments, sales)
    if table:
        check_table_path(table, len(appeals or homes))

    market: PreparedSales | Market = sales
    verbose = not arguments.quiet
    if file and arguments.equity and not file.equity:
        say(f"{arguments.sales.name} was fitted without --equity, so it is refitted.")
    elif file:
        market = file.load(verbose=verbose)
    valuation = value_homes(
        market,
        homes,
        as_of=read_date(arguments, sales),
        own_dates=arguments.own_dates,
        ignore_own_sales=arguments.ignore_own_sales,
        select=appeals or None,
        asking_price=arguments.asking,
        confidence_level=arguments.confidence,
        n_comparables=arguments.comparables,
        equity=arguments.equity,
        verbose=verbose,
    )
    if appeals:
        pages = name_appeals(arguments.output, valuation)
        check_outputs(pages, inputs)
        valuation.write_appeals(pages, table, own_columns)
    else:
        valuation.write(output, pages[0], own_columns, arguments.homes.name)
    say_written([table, *pages] if table else pages, valuation)


def evaluate(arguments: Namespace) -> None:
    """Run ``skhousing evaluate``."""
    output = arguments.output
    check_outputs([output], [arguments.sales])
    if output.suffix.lower() not in PAGE_SUFFIXES:
        raise ValueError(f"The report is a web page, so {output} must end in .html.")
    sales, file = open_sales(arguments)
    say(f"{sales.describe()}\n")
    write_report(
        sales,
        output,
        arguments.sales.name,
        confidence_level=arguments.confidence,
        equity=arguments.equity or bool(file and file.equity),
        verbose=not arguments.quiet,
    )


def write_report(
    sales: PreparedSales, output: Path, title: str, **options: Any
) -> None:
    """Evaluate some sales, print the main figures, and write the report."""
    in_processes = len(sales.y) in _SALES_FOR_PROCESSES
    n_jobs = min(2, count_threads(None)) if in_processes else None
    evaluation = evaluate_sales(sales, n_jobs=n_jobs, **options)
    comparison, summary = evaluation.comparison, evaluation.summary
    formats = {
        "rmsle": "{:.4f}".format,
        "mdape": "{:.1%}".format,
        "median_ratio": "{:.3f}".format,
        "mae": "{:,.0f}".format if comparison["mae"].min() > 100 else "{:.3g}".format,
        "seconds": "{:.2f}".format,
    }
    say(f"\nTested on {comparison['split'].iloc[0]} (mae is in currency):")
    say(comparison[list(formats)].rename_axis(None).to_string(formatters=formats))
    say(
        f"\nThe {evaluation.confidence_level:.0%} ranges of house_price held "
        f"{summary['coverage']:.1%} of {summary['n_test']:,} prices."
    )
    if (equity := evaluation.equity_comparison) is not None:
        without, corrected = equity.itertuples()
        say(
            f"--equity moves PRB from {without.prb:.3f} to {corrected.prb:.3f}, and "
            f"rmsle from {without.rmsle:.4f} to {corrected.rmsle:.4f}."
        )
    evaluation.write_html(output, title)
    say(f"Wrote {output}")
