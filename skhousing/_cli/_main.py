"""Parse the arguments, and turn errors into one line."""

import io
import sys
import warnings
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from skhousing import __version__
from skhousing._cli import _commands
from skhousing._utils.options import using_flags
from skhousing.io import ReadingWarning

# The flag that a message gives, where in Python it would give a parameter.
_FLAGS = {
    "dayfirst=True": "--dayfirst",
    "dayfirst=False": "--monthfirst",
    "price_column": "--price",
    "date_column": "--date",
    "id_column": "--id",
    "area_column": "--area",
    "address_columns": "--address",
    "text_columns": "--text",
    "coordinate_columns": "--coordinates",
    "coordinate_units": "--units",
    "categorical_features": "--categories",
    "asking_price": "--asking",
    "as_of": "--as-of",
    "own_dates": "--own-dates",
    "confidence_level": "--confidence",
    "n_comparables": "--comparables",
} | {
    name: f"--{name}"
    for name in ("decimal", "where", "drop", "keep", *_commands.OPENING)
}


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


def _add_shared_options(parser: ArgumentParser) -> None:
    parser.add_argument("sales", type=Path, help="past sales: CSV, xlsx or Parquet")
    parser.add_argument(
        "--confidence",
        type=_level,
        default=0.9,
        metavar="LEVEL",
        help="level of the ranges (default: 0.9)",
    )
    parser.add_argument("-q", "--quiet", action="store_true", help="show no progress")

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


def _make_parser() -> ArgumentParser:
    parser = _Parser(
        prog="skhousing", description="Value homes from a file of past sales."
    )
    parser.add_argument(
        "--version", action="version", version=f"skhousing {__version__}"
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, summary: str, output: str, meaning: str) -> ArgumentParser:
        added = commands.add_parser(
            name, help=summary, description=f"{summary[0].upper()}{summary[1:]}."
        )
        added.set_defaults(run=getattr(_commands, name))
        added.add_argument(
            "-o",
            "--output",
            type=Path,
            default=Path(output),
            metavar="PATH",
            help=f"{meaning} (default: {output})",
        )
        return added

    summary = "screen and backtest sales, compare models, and write a report"
    _add_shared_options(command("evaluate", summary, "report.html", "the report"))
    summary = "give each home a value, a range, reasons and comparables"
    value = command(
        "value", summary, "values.csv", "a .csv or .xlsx; a .html goes beside it"
    )
    _add_shared_options(value)
    value.add_argument("homes", type=Path, help="with any of the sales' columns")
    value.add_argument(
        "--as-of",
        metavar="DATE",
        help="value every home at this date (default: that of the last sale)",
    )
    value.add_argument(
        "--own-dates",
        action="store_true",
        help="value each home at the date in its own row, if it has one",
    )
    for name in _commands.OPENING:
        value.add_argument(
            f"--homes-{name}",
            type=_columns if name == "names" else str,
            metavar=name.upper(),
            help=f"as --{name}, for the homes",
        )
    value.add_argument("--asking", metavar="COLUMN", help="asking prices to judge")
    value.add_argument(
        "--comparables",
        type=int,
        default=5,
        metavar="N",
        help="for each home (default: 5)",
    )
    command(
        "demo",
        "evaluate and value on real sales in Ames, Iowa",
        "skhousing-demo",
        "a folder",
    )
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A column's name may have letters that the terminal's encoding lacks.
        sys.stdout.reconfigure(errors="backslashreplace")
    arguments = _make_parser().parse_args(argv)
    try:
        with warnings.catch_warnings(), using_flags(_FLAGS):
            # The notes of read_sales are printed with the other findings.
            warnings.simplefilter("ignore", ReadingWarning)
            warnings.showwarning = lambda text, *_, **__: _complain("warning", text)
            arguments.run(arguments)
    except OSError as error:
        _complain(
            "error", f"{error.strerror}: {error.filename}" if error.filename else error
        )
        return 1
    except (ImportError, ValueError) as error:
        _complain("error", error)
        return 1
    except MemoryError:
        _complain(
            "error", "Out of memory. Split the file, or see skhousing.distributed."
        )
        return 1
    except KeyboardInterrupt:
        return 130
    return 0


def _complain(kind: str, problem: object) -> None:
    message = " ".join(str(problem).split())
    print(f"skhousing: {kind}: {message}", file=sys.stderr)
