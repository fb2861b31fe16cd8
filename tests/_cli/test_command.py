import errno
import os
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import skhousing
from skhousing._cli import main
from skhousing.datasets import make_house_sales, make_register

pytestmark = pytest.mark.usefixtures("few_trees")

SCRIPT = "<script>alert(1)</script>"


@pytest.fixture
def files(tmp_path, monkeypatch):
    """Write sales.csv and homes.csv in the working folder, and return their tables."""
    monkeypatch.chdir(tmp_path)
    X, y = make_house_sales(160, 0)
    X = X.round({"latitude": 5, "longitude": 5}).rename(columns={"bedrooms": SCRIPT})
    X["district"] = X["district"].replace("D13", SCRIPT)
    sales, homes = X[:150].assign(price=y.round(-2)), X[150:]
    sales.loc[3, "price"] = 1
    homes = homes.assign(note="=1+1", value="mine", asking=[1e4, "POA", *[9e6] * 8])
    sales.to_csv("sales.csv", index=False)
    homes.to_csv("homes.csv", index=False)
    return sales, homes


def page(name):
    html = Path(name).read_text(encoding="utf-8")
    assert "<script" not in html
    assert not re.search(r"""(src|href)=(?!"data:)|url\(|@import""", html)
    return html


def test_evaluate(files, capsys):
    assert main(["evaluate", "sales.csv"]) == 0
    out, err = capsys.readouterr()
    for words in [
        "Price:    price",
        "Left out 1 row: nominal price",
        "later sales",
        "xgboost",
    ]:
        assert words in out
    assert "Tested period 2 of 2" in err
    html = page("report.html")
    for words in [
        "Accuracy on later sales",
        "A map of the errors",
        "nominal price",
        "&lt;script",
    ]:
        assert words in html


def test_evaluate_with_equity_shows_both_studies_and_the_cost(files, capsys):
    files[0][["bathrooms", "price"]][:60].to_csv("small.csv", index=False)
    assert main(["evaluate", "small.csv", "-q", "--equity"]) == 0
    figures = re.search(r"PRB from (\S+) to (\S+), and", capsys.readouterr().out)
    html = page("report.html").replace("−", "-")
    assert re.search(f"PRB</th><td[^>]*>{figures[1]}</td><td[^>]*>{figures[2]}<", html)
    assert re.search(r"the error on them is \d", html)
    assert "is <b>with</b> the correction" in html


def test_evaluate_a_small_file_with_no_dates_or_places(files):
    files[0][["area", "price"]][:22].to_csv("small.csv", index=False)
    assert main(["evaluate", "small.csv", "-q", "-o", "small.html"]) == 0
    assert "Accuracy on held-out sales" in page("small.html")


def test_value_keeps_the_users_columns(files):
    assert (
        main(
            ["value", "sales.csv", "homes.csv", "--asking", "ASKING", "-o", "out.xlsx"]
        )
        == 0
    )
    values, homes = (
        pd.read_excel("out.xlsx", engine="openpyxl"),
        files[1].reset_index(drop=True),
    )
    pd.testing.assert_frame_equal(values[homes.columns], homes, check_dtype=False)
    assert values["skhousing_value"].between(values["low"], values["high"]).all()
    assert values["verdict"][:3].fillna("").tolist() == [
        "under-priced",
        "",
        "over-priced",
    ]
    assert values[["reasons", "comparable_5"]].notna().all(axis=None)
    assert page("out.html").count("<article>") == 10


def test_value_says_its_date_and_the_columns_that_the_homes_lack(files, capsys):
    # The order of the day and the month cannot be told, and does not matter.
    homes = files[1][["district", "area"]].assign(sale_date="01/02/2015")
    homes.to_csv("few.csv", index=False)
    assert main(["value", "sales.csv", "few.csv", "--as-of", "30.06.2023"]) == 0
    out, err = capsys.readouterr()
    assert "values as of 2023-06-30" in out
    assert "warning: The homes lack the columns" in err
    values = pd.read_csv("values.csv")
    assert (values["valuation_date"] == "2023-06-30").all()
    assert (values["sale_date"] == "01/02/2015").all()
    assert values["caution"].str.contains("latitude").all()
    assert "as of <b>30 Jun 2023</b>" in page("values.html")
    assert "The homes have no column for" in page("values.html")


def test_the_same_sales_saved_otherwise_give_the_same_values(files):
    sales = files[0].rename(columns=str.upper)
    sales["PRICE"] = sales["PRICE"].map("{:_.0f} €".format).str.replace("_", ".")
    text = sales.to_csv(
        sep=";", decimal=",", date_format="%d.%m.%Y", index=False, lineterminator="\r\n"
    )
    Path("german.csv").write_bytes(f"Verkäufe\r\n\r\n{text};;\r\n".encode("cp1252"))
    for name in ("sales", "german"):
        assert (
            main(["value", f"{name}.csv", "homes.csv", "-o", f"from_{name}.csv"]) == 0
        )
    clean, other = (
        pd.read_csv(f"from_{n}.csv")[["skhousing_value", "low", "high"]]
        for n in ("sales", "german")
    )
    pd.testing.assert_frame_equal(other, clean)


@pytest.mark.parametrize(
    ("content", "arguments", "message"),
    [
        (b"", "evaluate bad.csv", "bad.csv. It is empty"),
        (b"area,price\n", "evaluate bad.csv", "header but no rows"),
        (bytes(range(256)), "evaluate bad.csv", "not a workbook"),
        (b"area,beds\n1,2\n", "evaluate bad.csv", "Name it with --price"),
        (b"area,price\n1,2\n", "evaluate bad.csv", "at least 20"),
        (
            b"sold,price\n01/02/2024,2\n",
            "evaluate bad.csv",
            "--dayfirst or --monthfirst",
        ),
        (
            b"size,beds\n1,2\n",
            "value sales.csv bad.csv",
            "homes have none of the columns",
        ),
        (b"", "value sales.csv homes.csv --as-of soon", "--as-of must be a date"),
        (b"", "evaluate absent.csv", "absent.csv"),
        (b"", "evaluate sales.csv --date sale_dte", "Did you mean 'sale_date'"),
        (b"", "value sales.csv homes.csv -o ./homes.csv", "is an input"),
        (b"", "value sales.csv homes.csv -o out.txt", "must end in .csv or .xlsx"),
        (b"", "evaluate sales.csv -o nowhere/a.html", "folder that exists"),
    ],
    ids=range(13),
)
def test_bad_input_gets_one_line_and_writes_nothing(
    files, capsys, content, arguments, message
):
    Path("bad.csv").write_bytes(content)
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert main(arguments.split()) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_version():
    output = subprocess.check_output(
        [sys.executable, "-m", "skhousing", "--version"], text=True
    )
    assert output.split() == ["skhousing", skhousing.__version__]


def test_help(capsys):
    with pytest.raises(SystemExit, match="0"):
        main(["value", "--help"])
    assert "--dayfirst" in capsys.readouterr().out


def test_a_register_needs_no_flags(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    X, y = make_register(400, random_state=0)
    X["lease"] = [f"{60 + n % 30} years {n % 12:02} months" for n in range(400)]
    X["address"] += SCRIPT
    X[:395].assign(price=y.round()).to_csv("sales.csv", index=False)
    X[395:].assign(description="Sea view, in need of renovation").to_csv(
        "homes.csv", index=False
    )
    assert main(["value", "sales.csv", "homes.csv"]) == 0
    out = capsys.readouterr().out
    assert "Address:  address, postcode\nText:     description" in out
    assert re.search(
        "description: “(in|need|of|renovation|sea|view)", page("values.html")
    )
    values = pd.read_csv("values.csv")
    assert values["lease"].tolist() == X["lease"][395:].tolist()
    assert values["comparable_1"].str.match(r"\d+ \w+ \w+, ").all()
    assert (
        main(
            [
                "value",
                "sales.csv",
                "homes.csv",
                "--address",
                "postcode",
                "--text",
                "none",
            ]
        )
        == 0
    )
    assert "Address:  postcode\n" in capsys.readouterr().out


def test_a_table_past_the_limit_of_columns_is_refused(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    pd.DataFrame([range(1001)] * 2).add_prefix("f").to_csv("sales.csv", index=False)
    assert main(["evaluate", "sales.csv"]) == 1
    assert "1,001 columns, and the limit is 1,000" in capsys.readouterr().err


def test_where_chooses_the_sales_and_the_page_says_so(files, capsys):
    where = ["--where", "property_type!=terraced", "--where", "sale_date>=2019"]
    assert main(["value", "sales.csv", "homes.csv", "-q", *where]) == 0
    n_rows = (files[0]["property_type"] == "terraced").sum()
    assert (
        f"Left out {n_rows} rows: not property_type!=terraced."
        in capsys.readouterr().out
    )
    assert "not sale_date&gt;=2019" in page("values.html")


def test_homes_are_read_like_the_sales(files):
    sales, homes = (
        files[0],
        files[1][["sale_date", "area", "latitude", "longitude"]][:1],
    )
    points = (
        "POINT ("
        + sales.pop("longitude").astype(str)
        + " "
        + sales.pop("latitude").astype(str)
        + ")"
    )
    sales = sales.assign(area=sales["area"].map("{:.1f} m²".format), at=points)
    sales.to_csv("sales.csv", index=False, date_format="%d/%m/%Y")
    point = f"POINT ({homes['longitude'].item()} {homes['latitude'].item()})"
    Path("homes.csv").write_text(
        f"sale_date,area,at\n01/02/2021,0.01 ha,{point}\n01/02/2021,100,{point}"
    )
    assert main(["value", "sales.csv", "homes.csv", "-q", "--own-dates"]) == 0
    values = pd.read_csv("values.csv")
    assert values["area"].tolist() == ["0.01 ha", "100"]
    assert (values["valuation_date"] == "2021-02-01").all()
    assert values["value"].nunique() == 1
    assert not values["caution"].str.contains("latitude").any()


def test_a_message_names_flags_and_leaves_columns_alone(files, capsys):
    files[1].assign(asking_price=0).to_csv("homes.csv", index=False)
    assert (
        main(["value", "sales.csv", "homes.csv", "-q", "--asking", "asking_price"]) == 1
    )
    assert "but 'asking_price' is not" in capsys.readouterr().err
    Path("homes.csv").write_text("1,2\n3,4\n")
    assert main(["value", "sales.csv", "homes.csv"]) == 1
    assert "with --homes-names." in capsys.readouterr().err


def test_a_full_disk_gets_one_line(files, capsys, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", full)
    assert main(["value", "sales.csv", "homes.csv", "-q", "-o", "out.xlsx"]) == 1
    assert (
        capsys.readouterr().err
        == "skhousing: error: No space left on device: out.xlsx\n"
    )
    assert sorted(map(str, Path().iterdir())) == ["homes.csv", "sales.csv"]


def test_a_name_that_the_terminal_cannot_show(files):
    files[0].assign(Łazienki=1).to_csv("sales.csv", index=False)
    output = subprocess.check_output(
        [sys.executable, "-m", "skhousing", "value", "sales.csv", "homes.csv", "-q"],
        env=os.environ | {"PYTHONIOENCODING": "cp1252"},
    )
    assert rb"'\u0141azienki'" in output
