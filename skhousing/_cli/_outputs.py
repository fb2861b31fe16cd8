"""Name and check the files that a command writes, and say what it wrote."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from skhousing._cli._progress import say
from skhousing.report import Valuation
from skhousing.schema import to_words

APPEAL, VALUES = Path("appeal.html"), Path("values.csv")
PAGE_SUFFIXES = (".html", ".htm")
_MAX_NAME = 50  # characters, which take at most 200 of a file name's 255 bytes


def check_outputs(outputs: list[Path], inputs: list[Path]) -> None:
    """Refuse, before any work, what cannot be written or would replace an input."""
    for output in outputs:
        if output.is_dir() or not output.parent.is_dir():
            raise ValueError(
                f"Cannot write {output}: name a file in a folder that exists."
            )
        if output.exists() and any(output.samefile(given) for given in inputs):
            raise ValueError(f"{output} is an input. Name another file with --output.")


def name_appeals(output: Path | None, valuation: Valuation) -> list[Path]:
    """Name each home's page after the output and the home, unless it is the output."""
    labels = valuation.labels
    if output and output.suffix.lower() in PAGE_SUFFIXES and len(labels) == 1:
        return [output]
    output, names = output or APPEAL, []
    for words in to_words(labels["id"].mask(labels["id"] == "", labels["label"])):
        name = "-".join([output.stem, *words[:_MAX_NAME].split()])
        while name in names:
            name += "_"
        names.append(name)
    return [output.with_name(f"{name}.html") for name in names]


def say_written(paths: Sequence[Path], valuation: Valuation) -> None:
    """Say which files were written, and the date and level of their values."""
    *others, last = map(str, paths)
    files = " and ".join(filter(None, [", ".join(others), last]))
    date = valuation.as_of
    date = date.date() if isinstance(date, pd.Timestamp) else date
    as_of = "" if date is None else f" as of {date}"
    say(f"Wrote {files}: values{as_of}, with {valuation.confidence_level:.0%} ranges.")
