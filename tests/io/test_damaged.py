"""Damaged files give a table or our own error. benchmarks/fuzz.py tries many more."""

import io
import re
import traceback
import zipfile
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from skhousing.io import read_sales
from skhousing.report import prepare_sales

FILES = Path(__file__).parent / "files"
PIECES = [
    '"',
    "'",
    ",",
    ";",
    "\t",
    "\n",
    "\r",
    "\0",
    "\\",
    " ",
    ".",
    "-",
    "9",
    "0",
    "e",
]
PIECES += ["€", "万", " m²", "(", "年", "Q1", "１", "٣", "Mar", "/", "POINT (", "1e308"]
PIECES += [
    "inf",
    "nan",
    "9999-99-99",
    "0001-01-01",
    "\ufeff",
    "a ",
    "1,",
    "1 ",
    "<",
    "k",
]


@cache
def samples():
    found = [
        path.read_bytes()
        for path in sorted(FILES.rglob("*.*"))
        if path.suffix != ".json"
    ]
    table, workbook = (
        pd.read_csv(FILES / "registers" / "flat_with_cellar.csv"),
        io.BytesIO(),
    )
    table["sale_date"] = pd.to_datetime(table["sale_date"])
    table.to_excel(workbook, engine="xlsxwriter")
    parquet = table.to_parquet(compression=None)
    return found + [workbook.getvalue(), parquet] * 4


def mutate(data, random):
    for _ in range(random.choice([1, 2, 5, 20])):
        start = random.integers(len(data) + 1)
        end = start + random.choice([0, 1, 3, 40])
        piece = PIECES[random.integers(len(PIECES))].encode()
        match random.integers(8):
            case 0:
                data = data[:start] + data[end:]
            case 1:
                data = data[:start] + random.bytes(len(data[start:end])) + data[end:]
            case 2 if len(data) < 10**6:
                data = (
                    data[:end]
                    + data[start:end] * random.choice([2, 50, 5000])
                    + data[end:]
                )
            case 3 if len(data) < 10**6:
                data = (
                    data[:start]
                    + piece * random.choice([30, 3000, 100_000])
                    + data[start:]
                )
            case 4 if len(data) < 10**5:
                data = data.replace(data[start : start + 1] or b",", piece)
            case _:
                data = data[:start] + piece + data[end:]
    return data


def damage(seed):
    """Return one of the sample files, damaged. A workbook is damaged inside too."""
    random = np.random.default_rng(seed)
    data = samples()[random.integers(len(samples()))]
    if data.startswith(b"PAR1"):  # Bytes are overwritten, so that the offsets hold.
        cells = np.frombuffer(data, np.uint8).copy()
        places = random.integers(4, len(cells), random.choice([1, 2, 8]))
        cells[places] = random.integers(256, size=len(places))
        return cells.tobytes()
    if not data.startswith(b"PK") or random.uniform() < 0.3:
        return mutate(data, random)
    with (
        zipfile.ZipFile(io.BytesIO(data)) as old,
        zipfile.ZipFile(file := io.BytesIO(), "w") as new,
    ):
        for name in old.namelist():
            is_sheet = "worksheets/" in name or name == "content.xml"
            hit = random.uniform() < (0.8 if is_sheet else 0.1)
            new.writestr(
                name, mutate(old.read(name), random) if hit else old.read(name)
            )
    return file.getvalue()


def try_file(path):
    """Return "read" or "refused", and raise any error that is not one of ours."""
    try:
        prepare_sales(read_sales(path))
    except ValueError as error:
        # read_sales puts the file's name before the message of whatever it caught.
        cause = error.__cause__ if str(error).startswith("Cannot read") else error
        where = traceback.extract_tb(cause.__traceback__)[-1]
        if "skhousing" not in Path(where.filename).parts or not re.match(
            "raise ", where.line
        ):
            raise cause from None
        assert "\n" not in str(error)
        return "refused"
    return "read"


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_damaged_files_are_read_or_refused(tmp_path):
    outcomes = set()
    for seed in range(150):
        (tmp_path / str(seed)).write_bytes(damage(seed))
        outcomes.add(try_file(tmp_path / str(seed)))
    assert outcomes == {"read", "refused"}
