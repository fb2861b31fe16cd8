"""Numbers, dates and points as people write them."""

from datetime import date

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from skhousing.io import ReadingWarning, read_sales
from skhousing.schema import infer_schema


@pytest.fixture
def read(tmp_path):
    def read_column(name, cells, **arguments):
        rows = (f"{n or 'n'}\t{cell}" for n, cell in enumerate([name, *cells]))
        (tmp_path / "a.txt").write_text("\n".join(rows), encoding="utf-8")
        return read_sales(tmp_path / "a.txt", **arguments)

    return read_column


AMOUNTS = [
    (["₹95.5 Lac", "₹1.2 Cr", "Rs. 85 lakh", "2 crore"], [9.55e6, 1.2e7, 8.5e6, 2e7]),
    (["1億2000万円", "3980万円", "2億円"], [1.2e8, 3.98e7, 2e8]),
    (["3억 5천만원", "9500만원"], [3.5e8, 9.5e7]),
    (["1,2 Mio. €", "450 Tausend €"], [1.2e6, 4.5e5]),
    (["2,5 млн руб.", "950 тыс. руб."], [2.5e6, 9.5e5]),
    (["ZAR 950000", "1250000 ZAR"], [9.5e5, 1.25e6]),
    (["$450000", "USD 300000", "$5 USD"], [4.5e5, 3e5, 5]),
    (["１２３４５", "６７．５"], [12345, 67.5]),
    (["84 years 06 months", "70 years", "6 months"], [84.5, 70, 0.5]),
    (["2 Jahre 3 Monate", "10 Jahre"], [2.25, 10]),
    (["85㎡", "90 Quadratmeter", "70 mètres carrés", "121坪"], [85, 90, 70, 400]),
    (["1.2 km", "3 km", "500 m"], [1.2, 3, 0.5]),
    (["5층", "12층"], [5, 12]),
]


@pytest.mark.parametrize(("cells", "expected"), AMOUNTS, ids=range(len(AMOUNTS)))
def test_amounts_read_alike_from_a_file_and_from_a_frame(read, cells, expected):
    assert_allclose(read("x", cells)["x"], expected)
    table = pd.DataFrame({"x": cells})
    assert_allclose(infer_schema(table).read(table)["x"], expected)


@pytest.mark.parametrize(
    "cells", [["12A", "14A", "9B"], ["1Story", "2Story", "SLvl"], ["1st", "2nd", "4th"]]
)
def test_codes_and_levels_with_digits_stay_text(read, cells):
    assert read("x", cells)["x"].tolist() == cells


def test_a_rent_among_prices_is_not_a_price(read):
    with pytest.warns(ReadingWarning, match="pcm"):
        prices = read("Price", ["£250,000", "£1,200 pcm", "£310,000"])["Price"]
    assert_allclose(prices, [250e3, np.nan, 310e3])


def test_house_names_among_house_numbers_are_kept(read):
    cells = [*map(str, range(1, 60)), "NEW HOUSE"]
    assert read("paon", cells)["paon"].tolist() == cells


def test_numbers_that_are_read_as_text_are_reported(read):
    with pytest.warns(ReadingWarning, match="'x' is mostly numbers.*'far' in row 4"):
        read("x", ["1.5", "2.25", "far", "3.5", "near"] * 4)


def test_a_number_that_became_a_day_and_month_is_missing(read):
    with pytest.warns(ReadingWarning) as caught:
        values = read("x", ["Mrz.25", "07.Mär", "4,5", "12,25", "6,5"])["x"]
    assert_allclose(values, [3.25, np.nan, 4.5, 12.25, 6.5])
    assert len(caught) == 2


@pytest.mark.parametrize(
    "cell",
    [
        "3. März 2024",
        "3 mars 2024",
        "dimanche 3 mars 2024",
        "3 de marzo de 2024",
        "03-MAR-24",
        "3 de março de 2024",
        "3 maart 2024",
        "3 marca 2024 r.",
        "3. března 2024",
        "3 марта 2024 г.",
        "2024. március 3.",
        "3. maaliskuuta 2024",
        "3 Μαρτίου 2024",
        "Sunday, March 3rd, 2024 10:15 AM",
        "2024년 3월 3일",
        "２０２４年３月３日",
        "２０２４/０３/０３",
        "2024. 3. 3.",
    ],
)
def test_days(read, cell):
    assert read("x", [cell])["x"][0] == pd.Timestamp("2024-03-03")


@pytest.mark.parametrize(
    "cell",
    [
        "2024Q2",
        "T2 2024",
        "2. Quartal 2024",
        "2e trimestre 2024",
        "2024年第２四半期",
        "2024年第2季度",
        "2024년 2분기",
        "avril 2024",
        "2024年4月",
    ],
)
def test_quarters_and_months(read, cell):
    assert read("x", [cell])["x"][0] == pd.Timestamp("2024-04-01")


@pytest.mark.parametrize("form", ["13-Feb-{:02}", "13/02/{:02}"])
def test_two_digit_years_are_not_in_the_future(read, form):
    now = date.today().year
    cells = [form.format(year % 100) for year in (now, now + 1, 1970)]
    assert read("x", cells)["x"].dt.year.tolist() == [now, now - 99, 1970]


@pytest.mark.parametrize("form", ["%y.%m.%d", "%d.%m.%y", "%m/%d/%y"])
@pytest.mark.parametrize(
    ("start", "step"), [("2021-01-05", "17D"), ("1996-01-15", "200D")]
)
def test_the_year_is_told_from_the_day(read, form, start, step):
    dates = pd.date_range(start, periods=40, freq=step)
    assert read("x", dates.strftime(form))["x"].tolist() == dates.tolist()


DAYS = pd.date_range("2021-01-05", periods=40, freq="17D")


@pytest.mark.parametrize(
    "write",
    [
        lambda day: f"{day.year - 1911}{day:%m%d}",
        lambda day: f"{day.year - 1911}/{day:%m/%d}",
        lambda day: f"{day.year - 1911}年{day.month}月{day.day}日",
        lambda day: f"{day:%d/%m}/{day.year + 543}",
        lambda day: f"{day.year + 543}-{day:%m-%d}",
        lambda day: f"令和{day.year - 2018}年第{day.quarter}四半期",
        lambda day: f"R{day.year - 2018}.{day.month}.{day.day}",
        lambda day: f"{day:%d%m%Y}",
        lambda day: f"{day:%y%m%d}",
        lambda day: f"{day:%Y.%m}",
        lambda day: f"{day:%G-W%V}",
    ],
)
@pytest.mark.parametrize("date_column", ["auto", "x"])
def test_other_calendars_and_layouts_are_never_numbers(read, write, date_column):
    table = read("x", map(write, DAYS))
    with pytest.raises(ValueError, match="'x' has dates such as.*date_column=None"):
        infer_schema(table, date_column=date_column)
    assert not infer_schema(table, date_column=None).date_columns


@pytest.mark.parametrize(
    ("form", "names", "scale"),
    [
        ("POINT ({1} {0})", ["latitude", "longitude"], 1),
        ("SRID=4326;POINT({1} {0})", ["latitude", "longitude"], 1),
        ("({0}, {1})", ["latitude", "longitude"], 1),
        ("POINT ({1} {0})", ["northing", "easting"], 10_000),
    ],
)
def test_points(read, form, names, scale):
    points = scale * np.array([[41.6557, -72.6231], [41.7296, -72.8794]])
    table = read("Location", [*(form.format(*point) for point in points), ""])
    assert list(table) == ["n", *names]
    assert_allclose(table[names], [*points, [np.nan] * 2])


def test_homes_inherit_the_day_order_the_decimal_mark_and_the_unit(read, tmp_path):
    sales = "Sold;Lot;Area\n25.03.2021;1.234,5;85 m²\n26.03.2021;950;90 m²\n"
    (tmp_path / "sales.csv").write_text(sales, encoding="utf-8")
    like = read_sales(tmp_path / "sales.csv").attrs
    assert read("SOLD", ["01.02.2024"], like=like)["SOLD"][0].month == 2
    assert read("Lot", ["1.234"], like=like)["Lot"][0] == 1234
    assert_allclose(read("Area", ["70", "1 ha"], like=like)["Area"], [70, 10_000])
    # Their own values come first.
    assert read("Sold", ["01/02/2024", "01/25/2024"], like=like)["Sold"][0].month == 1
    assert read("Lot", ["1.234", "2.5"], like=like)["Lot"][0] == 1.234


def test_a_few_homes_inherit_the_encoding_and_a_year_that_comes_first(tmp_path):
    rows = "".join(f"{day:%y.%m.%d},улица Ленина\n" for day in DAYS)
    (tmp_path / "sales.csv").write_bytes(f"Дата,Адрес\n{rows}".encode("cp1251"))
    (tmp_path / "homes.csv").write_bytes("Дата,Адрес\n23.03.20,Юг\n".encode("cp1251"))
    homes = read_sales(
        tmp_path / "homes.csv", like=read_sales(tmp_path / "sales.csv").attrs
    )
    assert homes.iloc[0].tolist() == [pd.Timestamp("2023-03-20"), "Юг"]


def test_a_year_that_may_come_first_is_settled_or_refused(read, tmp_path):
    cells = ["14/03/30", "15/06/28"]
    with pytest.raises(ValueError, match="may have the year first.*dayfirst"):
        read("x", cells)
    for settled in [{"dayfirst": True}, {"like": {"formats": {"x": "dmy"}}}]:
        assert read("x", cells, **settled)["x"].dt.day.tolist() == [14, 15]
    beside = read("Sold\tx", [f"25/01/2020\t{cell}" for cell in cells])
    assert beside["x"].dt.day.tolist() == [14, 15]
    with pytest.raises(ValueError, match="'x' has dates such as"):
        infer_schema(pd.DataFrame({"x": DAYS.strftime("%y.%m.%d")}))


@pytest.mark.parametrize(
    ("name", "write"),
    [
        ("postcode", lambda day: int(f"{day:%Y%m}")),
        ("pin", lambda day: 201001 + day.day % 9 + 300 * (day.day % 2)),
        ("address", lambda day: f"本町3-{day.month}-{day.day}"),
        ("x", lambda day: f"{day.day_of_year}-{day.month}-{day.day}"),
    ],
)
def test_codes_are_no_dates(name, write):
    assert not infer_schema(pd.DataFrame({name: DAYS.map(write)})).date_columns


@pytest.mark.parametrize(
    "cells", [["RS1", "RS2", "RS5"], ["１Ｋ", "２ＬＤＫ", "３ＬＤＫ"]]
)
def test_short_codes_are_no_money(read, cells):
    assert read("x", cells)["x"].tolist() == cells
    assert infer_schema(pd.DataFrame({"x": cells})).kinds["x"] == "category"


def test_one_slip_in_a_unit_loses_one_cell(read):
    with pytest.warns(ReadingWarning, match="'85 m'"):
        areas = read("x", ["90 m²"] * 30 + ["85 m"])["x"]
    assert areas.count() == 30


@pytest.mark.parametrize(
    "cell", ["£265000", "€265000", "85 m²", "Café Row", "Cañada", "O’Neill"]
)
def test_windows_text_with_one_sign_keeps_it(tmp_path, cell):
    rows = "".join(f"{n},{7 * n},{cell}\n" for n in range(100))
    (tmp_path / "a.csv").write_bytes(f"area,beds,x\n{rows}".encode("cp1252"))
    assert read_sales(tmp_path / "a.csv", kinds="raw")["x"][0] == cell
