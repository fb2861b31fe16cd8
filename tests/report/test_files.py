import errno
import os
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

from skhousing.report._files import table_bytes, write_files

RISKY = ["=1+1", "+1", "-2+3", "@SUM(A1)", "\t=1", "{=A1}", "http://example.org"]


def write_table(table, path):
    write_files({path: table_bytes(table, path)})


def test_text_is_never_a_formula_in_a_workbook(tmp_path):
    write_table(pd.DataFrame({"=name": RISKY, "n": -1.5}), tmp_path / "a.xlsx")
    text, numbers = openpyxl.load_workbook(tmp_path / "a.xlsx").active.columns
    assert [(c.value, c.data_type, c.hyperlink) for c in text] == [
        (t, "s", None) for t in ["=name", *RISKY]
    ]
    assert numbers[1].value == -1.5


def test_text_is_never_a_formula_in_a_csv(tmp_path):
    write_table(pd.DataFrame({"=name": RISKY[:5], "n": -1.5}), tmp_path / "a.csv")
    assert pd.read_csv(tmp_path / "a.csv").to_dict("list") == {
        "'=name": [f"'{text}" for text in RISKY[:5]],
        "n": [-1.5] * 5,
    }


def test_a_cell_too_long_for_a_workbook_is_cut_and_nothing_else_is_lost(tmp_path):
    table = pd.DataFrame({"notes": ["x" * 40_000, "later"], "id": [10**16 + 1, 5]})
    with pytest.warns(UserWarning, match="'notes' is cut to 32,767 characters.*row 2"):
        write_table(table, tmp_path / "a.xlsx")
    rows = openpyxl.load_workbook(tmp_path / "a.xlsx").active.values
    assert list(rows)[1:] == [("x" * 32_767, str(10**16 + 1)), ("later", 5)]


def test_a_file_keeps_its_mode_and_a_link_stays_a_link(tmp_path):
    path, link = tmp_path / "a.csv", tmp_path / "link.csv"
    path.touch(0o600)
    link.symlink_to(path)
    write_files({link: b"new"})
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("new", 0o600)
    assert link.is_symlink()


@pytest.mark.parametrize("existing", [[], ["a.xlsx", "a.html"]])
@pytest.mark.parametrize(("owner", "step"), [(Path, "write_bytes"), (os, "replace")])
@pytest.mark.parametrize("fault", [OSError(errno.ENOSPC, "Full"), KeyboardInterrupt()])
def test_both_files_are_written_or_neither(
    tmp_path, monkeypatch, existing, owner, step, fault
):
    for name in existing:
        (tmp_path / name).write_text("old")
    original, calls = getattr(owner, step), []

    def fail_the_second(*arguments):
        calls.append(arguments)
        if len(calls) == 2:
            raise fault
        return original(*arguments)

    monkeypatch.setattr(owner, step, fail_the_second)
    with pytest.raises(type(fault)):
        write_files({tmp_path / "a.xlsx": b"new", tmp_path / "a.html": b"new"})
    left = {path.name: path.read_text() for path in tmp_path.iterdir()}
    assert left == dict.fromkeys(existing, "old")
