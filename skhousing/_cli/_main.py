"""Run a command, and turn errors into one line."""

import io
import sys
import warnings
from collections.abc import Sequence
from functools import cache, partial

from skhousing._cli._inputs import OPENING
from skhousing._cli._parser import make_parser
from skhousing._cli._progress import say, showing_progress
from skhousing._utils.options import using_flags
from skhousing.io import ReadingWarning

# The flag that a message gives, where in Python it would give a parameter.
_FLAGS = {
    "dayfirst=True": "--dayfirst",
    "dayfirst=False": "--monthfirst",
    "equity=True": "--equity",
    "Market.save": "`skhousing fit OLD.skh -o NEW.skh`",
    "select": "--home",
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
} | {name: f"--{name}" for name in ("decimal", "where", "drop", "keep", *OPENING)}


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A column's name may have letters that the terminal's encoding lacks.
        sys.stdout.reconfigure(errors="backslashreplace")
    arguments = make_parser().parse_args(argv)
    try:
        with (
            warnings.catch_warnings(),
            using_flags(_FLAGS),
            showing_progress(not arguments.quiet),
        ):
            # The notes of read_sales are printed with the other findings.
            warnings.simplefilter("ignore", ReadingWarning)
            # Each block of homes, and each refit, would repeat a warning.
            warn_once = cache(partial(_complain, "warning"))
            warnings.showwarning = lambda text, *_, **__: warn_once(str(text))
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
    say(f"skhousing: {kind}: {message}", file=sys.stderr)
