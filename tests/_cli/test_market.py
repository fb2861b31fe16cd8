import io
import os
import re
import sys
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

from skhousing._cli import _progress, main
from skhousing._utils.progress import LOGGER, Progress
from skhousing.datasets import make_register

pytestmark = pytest.mark.usefixtures("few_trees")

HTML, FORMULA = "<img src=x onerror=alert(1)>", '=HYPERLINK("x") '


@pytest.fixture(scope="module")
def folder(tmp_path_factory, few_trees):
    folder = tmp_path_factory.mktemp("county")
    X, y = make_register(150, random_state=0)
    X["parcel"] = [f"P-{n:03}" for n in pd.factorize(X["address"])[0]]
    X["address"] = FORMULA + X["address"] + HTML
    options = {"index": False, "date_format": "%d/%m/%Y"}
    X.assign(price=y.round(-2)).to_csv(folder / "sales.csv", **options)
    homes = X.drop_duplicates("parcel")[:4].assign(sale_date="01/02/2022")
    homes.to_csv(folder / "homes.csv", **options)
    sales, market = str(folder / "sales.csv"), str(folder / "market.skh")
    assert main(["fit", sales, "-o", market, "--address", "address,postcode"]) == 0
    return folder


@pytest.fixture
def run(folder, tmp_path, monkeypatch, capsys):
    """Give a function that runs a command beside copies of the county's files."""
    monkeypatch.chdir(tmp_path)
    for path in folder.iterdir():
        Path(path.name).write_bytes(path.read_bytes())
    capsys.readouterr()

    def run(arguments, status=0):
        assert main(arguments.split()) == status
        return capsys.readouterr()

    return run


def new_files():
    return sorted(set(os.listdir()) - {"sales.csv", "homes.csv", "market.skh"})


def test_a_market_file_gives_what_its_sales_give(run):
    flags = "homes.csv --own-dates"
    fitting = run(f"value sales.csv {flags} -o a.csv --address address,postcode").err
    assert re.fullmatch(
        r"(Measuring.* of 3\)\n){3}Fitting.*\nValuing 4 homes\n", fitting
    )
    Path("sales.csv").unlink()
    Path("market.skh").rename("market.bak")
    assert run(f"value market.bak {flags} -o b.csv -q").err == ""
    for suffix in ("csv", "html"):
        assert Path(f"a.{suffix}").read_bytes() == Path(f"b.{suffix}").read_bytes()
    # The homes' dates are read in the order that the sales had.
    assert (pd.read_csv("b.csv")["valuation_date"] == "2022-02-01").all()


def test_info(run):
    out = run("info market.skh").out
    dates = pd.to_datetime(pd.read_csv("sales.csv")["sale_date"], dayfirst=True)
    assert f"{dates.min():%Y-%m-%d} to {dates.max():%Y-%m-%d}" in out
    for words in ["Sales:    150,", "Id:       parcel", "later sales", "typical error"]:
        assert words in out


@pytest.mark.parametrize(
    ("flags", "files"),
    [
        ("--home p-001", ["appeal-p-001.html"]),
        ("--home P-001 --home P-001 -o a.html", ["a.html"]),
        ("--home P-001 --home P-002 -o a.html", ["a-p-001.html", "a-p-002.html"]),
        ("--home P-001 -o a.csv", ["a-p-001.html", "a.csv"]),
    ],
)
def test_each_appeal_gets_a_page_and_the_roll_is_left_alone(run, flags, files):
    run(f"value market.skh homes.csv {flags}")
    assert new_files() == files
    assert "(P-001)</p>" in Path(files[0]).read_text("utf-8")


def test_an_address_stays_text(run):
    for flags in ["", "-o out.xlsx", "--home P-000 -o appeal.html"]:
        run(f"value market.skh homes.csv {flags}")
    for name in ["values.html", "appeal.html"]:
        page = Path(name).read_text("utf-8")
        assert "<img" not in page
        assert page.count("&lt;img src=x") > 5
    table = pd.read_csv("values.csv")[["address", "comparable_1"]]
    assert table.map(lambda cell: cell.startswith(f"'{FORMULA}")).all(axis=None)
    cells = [c for row in openpyxl.load_workbook("out.xlsx").active for c in row]
    risky = [cell.data_type for cell in cells if str(cell.value).startswith(FORMULA)]
    assert risky == ["s"] * 24


def test_an_appeal_that_ignores_own_sales_says_so(run):
    err = run("value market.skh homes.csv --home P-000 --ignore-own-sales").err
    assert "Refitting without own sales\n" in err
    assert "own sales were ignored" in Path("appeal-p-000.html").read_text("utf-8")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("fit sales.csv -o market.csv", "must end in .skh"),
        ("fit market.skh", "market.skh is an input"),
        ("value homes.csv market.skh", "Put it before the homes"),
        ("info sales.csv", "not a market file"),
        ("info absent.skh", "No such file or directory: absent.skh"),
        ("value market.skh homes.csv --where bedrooms>1", "--where cannot change"),
        ("value market.skh homes.csv --no-screen", "--no-screen cannot change"),
        ("value market.skh homes.csv --home 99", "No home goes by '99'. Give --home"),
    ],
)
def test_mistakes_get_one_line(run, arguments, message):
    (line,) = run(arguments, status=1).err.splitlines()
    assert message in line
    assert new_files() == []


@pytest.mark.parametrize("is_replaced", [False, True])
def test_ctrl_c_leaves_no_partial_file(run, monkeypatch, is_replaced):
    replace = os.replace

    def interrupt(*paths):
        if is_replaced:
            replace(*paths)
        raise KeyboardInterrupt

    monkeypatch.setattr(os, "replace", interrupt)
    run("value market.skh homes.csv -q", status=130)
    assert new_files() == []


class Terminal(io.StringIO):
    def isatty(self):
        return True


@pytest.mark.parametrize("verbose", [True, False])
def test_a_terminal_gets_a_bar_that_is_cleared(monkeypatch, verbose):
    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    monkeypatch.setattr(_progress, "_DELAY", 0)
    with _progress.showing_progress(verbose):
        for _ in Progress(verbose).count("Fitting", range(4)):
            pass
    assert not LOGGER.handlers
    drawn = terminal.getvalue()
    assert bool(re.search(r"\rFitting \(3 of 4\) \|[#█]{10} {10}\|", drawn)) == verbose
    assert "\n" not in drawn
    assert not drawn.rstrip("\r").rpartition("\r")[2].strip()
