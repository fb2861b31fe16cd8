import openpyxl
import pandas as pd
import pytest

from skhousing.report._files import replacing, write_table

RISKY = ["=1+1", "+1", "-2+3", "@SUM(A1)", "\t=1", "{=A1}", "http://example.org"]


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


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    path = tmp_path / "a.csv"
    path.write_text("old")
    with pytest.raises(KeyboardInterrupt), replacing(path) as draft:
        draft.write_text("half")
        raise KeyboardInterrupt
    assert [(p.name, p.read_text()) for p in tmp_path.iterdir()] == [("a.csv", "old")]
