"""The commands and their flags."""

from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn

from skhousing import __version__
from skhousing._cli._commands import evaluate, fit, info, value
from skhousing._cli._demo import demo
from skhousing._cli._inputs import OPENING

# The flags that shape the sales, and so cannot be given with a market file.
_FIXED_BY_FIT = (
    *("price", "date", "id", "area", "address", "text", "coordinates", "units"),
    *("drop", "keep", "categories", "where", "no_screen", *OPENING),
)


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: error: {message}. See {self.prog} --help.\n")


def _column(text: str) -> str | None:
    return None if text.lower() == "none" else text


def _columns(text: str) -> list[str] | None:
    return (
        None if text.lower() == "none" else [name.strip() for name in text.split(",")]
    )


def _level(text: str) -> float:
    if not 0 < (level := float(text)) < 1:
        raise ArgumentTypeError("must lie between 0 and 1, such as 0.9")
    return level


def _add_sales_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "sales", type=Path, help="past sales (CSV, xlsx or Parquet), or a market (.skh)"
    )
    parser.add_argument(
        "--equity",
        action="store_true",
        help="value cheap and dear homes at one level, for a little more error",
    )
    add = parser.add_argument_group(
        "columns", "Each is found by default; 'none' turns it off."
    ).add_argument
    add("--price", default="auto", metavar="COLUMN", help="the price paid")
    for flag, meaning in [
        ("--date", "the date of sale"),
        ("--id", "the property's id"),
        ("--area", "the neighbourhood, for the ratio study"),
    ]:
        add(flag, type=_column, default="auto", metavar="COLUMN", help=meaning)
    for flag, metavar, meaning in [
        ("--address", "A,B", "the address, or its parts"),
        ("--text", "A,B", "descriptions, and lists of features"),
        ("--coordinates", "LAT,LON", "or northing and easting"),
    ]:
        add(
            flag,
            type=lambda text: text if text == "auto" else _columns(text),
            default="auto",
            metavar=metavar,
            help=meaning,
        )
    add(
        "--units",
        choices=["degrees", "m", "ft"],
        default="auto",
        help="of the coordinates",
    )
    for flag, meaning in [
        ("--drop", "leave these out"),
        ("--keep", "use these, though they would be left out"),
        ("--categories", "read these codes as text"),
    ]:
        add(
            flag,
            type=lambda text: _columns(text) or [],
            action="extend",
            default=[],
            metavar="A,B",
            help=meaning,
        )

    add = parser.add_argument_group("rows").add_argument
    add(
        "--where",
        action="append",
        default=[],
        metavar="CONDITION",
        help="keep the sales that meet it, such as 'Type=Flat,House' or "
        "'Year>=2015'; repeatable",
    )
    add(
        "--no-screen",
        action="store_true",
        help="keep every row that has a positive price",
    )

    add = parser.add_argument_group(
        "reading", "Needed only where a file is ambiguous."
    ).add_argument
    add(
        "--dayfirst", action="store_const", const=True, help="01/02/2024 is in February"
    )
    add(
        "--monthfirst",
        action="store_const",
        const=False,
        dest="dayfirst",
        help="it is in January",
    )
    add(
        "--decimal",
        choices=[".", ","],
        metavar="MARK",
        help="the decimal mark, '.' or ','",
    )
    add(
        "--names", type=_columns, metavar="A,B", help="names for sales without a header"
    )
    add("--sheet", help="the workbook's sheet of sales")
    add("--sep", help="the separator in the sales")
    add("--encoding", help="the text encoding of the sales")
    parser.set_defaults(
        sales_defaults={name: parser.get_default(name) for name in _FIXED_BY_FIT}
    )


def _add_value_options(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("homes", type=Path, help="with any of the sales' columns")
    add(
        "--home",
        action="append",
        default=[],
        metavar="ID",
        help="value only the home with this id or address, and write its appeal page "
        "(default output: appeal-ID.html); repeatable",
    )
    add(
        "--ignore-own-sales",
        action="store_true",
        help="value each home as if it had not sold; takes up to five more fits",
    )
    add(
        "--as-of",
        metavar="DATE",
        help="value every home at this date (default: that of the last sale)",
    )
    add(
        "--own-dates",
        action="store_true",
        help="value each home at the date in its own row, if it has one",
    )
    for name in OPENING:
        add(
            f"--homes-{name}",
            type=_columns if name == "names" else str,
            metavar=name.upper(),
            help=f"as --{name}, for the homes",
        )
    add("--asking", metavar="COLUMN", help="asking prices to judge")
    add(
        "--comparables",
        type=int,
        default=5,
        metavar="N",
        help="for each home (default: 5)",
    )


def _add_output(parser: ArgumentParser, default: str | None, meaning: str) -> None:
    parser.add_argument(
        "-o", "--output", type=Path, default=default, metavar="PATH", help=meaning
    )
    parser.add_argument("-q", "--quiet", action="store_true", help="show no progress")


def _add_confidence(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--confidence",
        type=_level,
        default=0.9,
        metavar="LEVEL",
        help="level of the ranges (default: 0.9)",
    )


def make_parser() -> ArgumentParser:
    """Return the parser. What it parses has the command's function as ``run``."""
    parser = _Parser(
        prog="skhousing", description="Value homes from a file of past sales."
    )
    parser.add_argument(
        "--version", action="version", version=f"skhousing {__version__}"
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(run: Callable[..., None], summary: str) -> ArgumentParser:
        added = commands.add_parser(
            run.__name__, help=summary, description=f"{summary.capitalize()}."
        )
        added.set_defaults(run=run)
        return added

    added = command(fit, "screen sales, fit and calibrate, and save the market")
    _add_output(added, "market.skh", "the market file (default: %(default)s)")
    _add_sales_options(added)

    added = command(value, "give each home a value, a range, reasons and comparables")
    _add_output(
        added, None, "a .csv or .xlsx; a .html goes beside it (default: values.csv)"
    )
    _add_confidence(added)
    _add_sales_options(added)
    _add_value_options(added)

    added = command(info, "show a market's sales, dates, roles and accuracy")
    added.add_argument("market", type=Path, help="from `skhousing fit`")
    added.set_defaults(quiet=True)

    added = command(
        evaluate,
        "screen and backtest sales, compare models, and write a report",
    )
    _add_output(added, "report.html", "the report (default: %(default)s)")
    _add_confidence(added)
    _add_sales_options(added)

    added = command(demo, "fit, value, answer an appeal and evaluate, on real sales")
    _add_output(added, "skhousing-demo", "a folder (default: %(default)s)")
    return parser
