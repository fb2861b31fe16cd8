import json
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from skhousing.io import read_sales

FILES = Path(__file__).parent / "files"
EXPECTED = json.loads((FILES / "expected.json").read_text(encoding="utf-8"))


def sample(name):
    return read_sales(FILES / name, **EXPECTED[name].get("arguments", {}))


@pytest.fixture
def read(tmp_path):
    def read_text(text, **arguments):
        path = tmp_path / "sales.csv"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return read_sales(path, **arguments)

    return read_text


def column(name, *cells):
    return "\n".join(f"{i or 'n'};{cell}" for i, cell in enumerate([name, *cells]))


@pytest.mark.parametrize("name", EXPECTED)
def test_samples(name):
    sales, expected = sample(name), EXPECTED[name]
    dates = sales[expected["date_column"]].dt.strftime("%Y-%m-%d")
    assert len(sales) == expected["rows"]
    assert sales[expected["price_column"]].sum() == expected["price_sum"]
    assert (dates.min(), dates.max()) == (expected["first_date"], expected["last_date"])


def test_the_notes_on_the_samples():
    assert sample("euro_cp1252.csv")["Address"][0] == "1 Sample Road, Dún Sampla"
    french = sample("pipes_decimal_comma.txt")
    assert french["Code postal"][0] == "06400"
    assert_allclose(french["Surface"].sum(), 3277.84)
    assert_allclose(sample("semicolons_bom.csv")["Wohnfläche"].sum(), 3277.84)
    borough = sample("title_rows.xlsx")
    assert np.isnan(borough["GROSS SQUARE FEET"][3])
    assert borough["ZIP CODE"][0] == "10450"
    assert borough["NEIGHBORHOOD"].nunique() == 2
    assert sample("note_under_header.csv").attrs["notes"] == [
        "Not sales, so left out: row 2."
    ]
    compact = sample("compact_dates.csv")
    assert compact["id"][0] == "0000000001"
    assert compact["Veneer"][:3].fillna("gap").tolist() == ["None", "Brick", "gap"]
    assert_allclose(compact["Frontage"][:3], [50, np.nan, 52])
    with pytest.raises(ValueError, match="no header.*names"):
        read_sales(FILES / "no_header.csv")
    with pytest.raises(ValueError, match="'Sold'.*dayfirst"):
        read_sales(FILES / "ambiguous_dates.csv")


@pytest.mark.parametrize(
    ("name", "cells", "expected"),
    [
        (
            "Price",
            ["$450k", "$1.2M", "($5,000)", "$1.234M", "$2.5M"],
            [450e3, 1.2e6, -5e3, 1.234e6, 2.5e6],
        ),
        ("Price", ["€250.000", "€99.500"], [250e3, 99.5e3]),
        ("Price", ["1,250,000", "99,500"], [1.25e6, 99.5e3]),
        ("Price", ["CHF 1'250'000", "CHF 990'000.-"], [1.25e6, 990e3]),
        ("Price", ["₹12,50,000", "₹99,000"], [1.25e6, 99e3]),
        ("Lot", ["4,356 sq ft", "8,000.5 sqft", "1 acre"], [4356, 8000.5, 43560]),
        ("Rooms", ["3 beds", "1 bed", "N/A"], [3, 1, np.nan]),
        ("latitude", ["47.511", "47.612"], [47.511, 47.612]),
    ],
)
def test_numbers(read, name, cells, expected):
    assert_allclose(read(column(name, *cells))[name], expected)


@pytest.mark.parametrize(
    ("decimal", "expected"), [(".", [1.234, 950]), (",", [1234, 950])]
)
def test_an_ambiguous_number_names_its_column_and_argument(read, decimal, expected):
    text = column("Size", "1.234", "950")
    with pytest.raises(ValueError, match="'Size'.*'1.234' in row 2.*decimal="):
        read(text)
    assert read(text, decimal=decimal)["Size"].tolist() == expected


def test_stray_words_become_missing_and_are_reported(read):
    with pytest.warns(UserWarning, match="'Price'.*'POA'.*rows 3, 5"):
        sales = read(column("Price", 100, "POA", 300, "POA", 500, 600))
    assert sales["Price"].isna().tolist() == [False, True, False, True, False, False]
    assert len(sales.attrs["notes"]) == 1


def test_mixed_text_and_padded_digits_stay_text(read):
    assert read(column("Flat", 1, "2a", "2b", "3c", "rear", 7))["Flat"][0] == "1"
    assert read(column("Block", 120, "007"))["Block"].tolist() == ["120", "007"]
    assert read(column("Zone", 20, 60), kinds={"zone": "text"})["Zone"][0] == "20"


def test_a_title_or_another_column_settles_the_day(read):
    assert read(column("Date (mm/dd/yyyy)", "01/02/2024")).iloc[0, 1] == pd.Timestamp(
        "2024-01-02"
    )
    assert read("Listed,Sold\n25/01/2024,01/02/2024")["Sold"][0] == pd.Timestamp(
        "2024-02-01"
    )
    assert read(column("Sale date", 45323)).iloc[0, 1] == pd.Timestamp("2024-02-01")


def test_short_rows_repeated_headers_and_line_breaks_in_cells(read):
    sales = read('a,b,c\n1,x,5\n2,"two\nlines"\na,b,c\n3,5" wall,7,\n')
    assert sales["a"].tolist() == [1, 2, 3]
    assert sales["b"].tolist() == ["x", "two lines", '5" wall']


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "It is empty"),
        ("\n,,\n", "It is empty"),
        ("date,price\n", "header but no rows"),
        (bytes(range(256)) * 4, "not a workbook, Parquet, or text"),
        (b"PK\x03\x04broken", "cannot be opened as a workbook"),
        (b"PAR1broken", "Parquet"),
        ("a,b\n" + "1,2\n" * 20 + "3,4,5\n", "Row 22 has 3 cells for 2 columns"),
        ("a,b\n1,2\n3,4,500\n5,6\n7,8\n", "Row 3 has 3 cells for 2 columns"),
        ('a,b,c\n1,"x,2\n3,y,4\n5,z,6\n', "Row 2 opens a quotation mark"),
        ('a,b,c\n1,2,"x\n3,4,y\n5,6,z\n', "Row 2 opens a quotation mark"),
        (
            column("Sold", "13/01/2024", "01/13/2024"),
            "day first in .* row 2 and the month first",
        ),
        (column("Price", "$5", "€6"), "mixes the currencies"),
        (("1," * 3000 + "\n") * 3, "limit is 2,000"),
    ],
    ids=range(13),
)
def test_bad_files(read, text, message):
    with pytest.raises(ValueError, match=f"sales.csv.*{message}"):
        read(text)


def test_parquet_and_workbooks_keep_their_types(tmp_path):
    table = pd.DataFrame(
        {
            "Sold": pd.to_datetime(["2024-02-01", "2024-03-01"]),
            "Zip": [10450, 10451],
            "Ratio": [1.234, 2.345],
            "Price": ["$5,000", "$6,000"],
        }
    )
    table.to_parquet(tmp_path / "a.parquet")
    table.to_excel(tmp_path / "a.xlsx", index=False, startrow=3, startcol=2)
    expected = table.assign(Zip=["10450", "10451"], Price=[5000, 6000])
    for path in tmp_path.iterdir():
        pd.testing.assert_frame_equal(read_sales(path), expected, check_dtype=False)


def test_sheets_that_look_alike_need_a_choice(tmp_path):
    book = openpyxl.Workbook()
    for year in (2023, 2024):
        sheet = book.create_sheet(str(year))
        sheet.append(["beds", "price"])
        sheet.append([2, year])
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(ValueError, match=r"\['2023', '2024'\].*sheet"):
        read_sales(tmp_path / "a.xlsx")
    assert read_sales(tmp_path / "a.xlsx", sheet="2024")["price"].tolist() == [2024]


@pytest.mark.parametrize("name", ["Price", "Size"])
def test_one_slip_does_not_divide_a_column_by_a_thousand(read, name):
    sign = "$" * (name == "Price")
    cells = [f"{sign}{n},000" for n in range(200, 260)] + [f"{sign}250,00"]
    with pytest.warns(UserWarning, match="250,00'.*row 62"):
        values = read(column(name, *cells), decimal=None if sign else ".")[name]
    assert_allclose(values, [*range(200_000, 260_000, 1000), np.nan])
    if not sign:
        with pytest.raises(ValueError, match="decimal="):
            read(column(name, *cells))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('Town,Beds,Price\nN,3,100\n",2,200\n",4,300\nS,3,400', "Row 3 opens a quot"),
        (column("Size", "500 m", "12 m²"), "mixes the units"),
        ("a,b\n1,2,3\n4,5,6\n7,8,9\n", "header in row 1 has 2 cells.*have 3"),
        (column("Lot", "0.25 acres", "5000 sqft", "6500"), "mixes the units"),
    ],
)
def test_what_would_be_misread_is_refused(read, text, message):
    with pytest.raises(ValueError, match=message):
        read(text)


def test_the_title_sets_the_unit(read):
    lots = read(column("Lot (acres)", "0.25", "21780 sqft", "2"))
    assert_allclose(lots["Lot (acres)"], [0.25, 0.5, 2])


def test_a_common_word_among_numbers_is_a_level(read):
    assert read(column("Beds", *[1, 2, 3, "Studio"] * 5))["Beds"][3] == "Studio"


def test_sparse_homes_stay_and_summaries_go(read):
    header = "Sale,Home,Home,Sale\nStreet,Beds,Town,Price\nStreet,Beds,Town,Price\n"
    rows = "High St,3,North,5\n" * 3 + "Median Rd,2,,6\n,,North,\n,4,,\n"
    sales = read(f"{header}{rows}Max,4,,6\nAverage price,,,5.5\n\n,,,21\n")
    assert list(sales) == ["Street", "Beds", "Town", "Price"]
    assert_allclose(sales["Beds"], [3, 3, 3, 2, np.nan, 4])


def test_accents_and_a_row_of_units(read):
    sales = read("Town,Area\n,m²\nDún,80\nDu\u0301n,90\ndún.,100\n")
    assert sales.to_dict("list") == {"Town": ["Dún"] * 3, "Area": [80, 90, 100]}


def test_a_columns_own_values_beat_the_decimal_argument(read):
    sales = read("Height;Price\n47.511;250.000\n47.5112;99.000\n", decimal=",")
    assert sales.to_dict("list") == {
        "Height": [47.511, 47.5112],
        "Price": [250e3, 99e3],
    }


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16"])
def test_a_long_file_whose_first_accent_and_first_oddities_come_late(read, encoding):
    rows = "".join(f"{n} High Street,{n % 7},{n}\n" for n in range(60_000))
    sales = read(f"Address,Beds,Block\n{rows}Dún Sampla,,007\n".encode(encoding))
    assert sales.iloc[-1].fillna("gap").tolist() == ["Dún Sampla", "gap", "007"]
    assert sales["Beds"][:8].tolist() == [0, 1, 2, 3, 4, 5, 6, 0]


def test_a_full_row_of_totals_and_codes_with_thousands_marks(read):
    sales = read("Sold;Zip;Price\n2024-01-05;98,100;5\n2024-01-09;98,101;6\nTotal;2;11")
    assert sales[["Zip", "Price"]].to_numpy().tolist() == [["98100", 5], ["98101", 6]]


def test_a_description_of_several_paragraphs_is_one_cell(read):
    text = "Sunny.\nWas 1,250,000, with pool, shed, and lawn"
    sales = read(f'a,b,notes\n1,2,"{text}"\n3,4,x\n5,6,y\n')
    assert sales["notes"][0] == text.replace("\n", " ")


@pytest.mark.parametrize(
    ("sep", "cell"), [(",", '"1,5; rear"'), ("\t", "1,5, rear, 2,5")]
)
def test_a_sign_in_every_sale_is_no_separator_if_the_header_lacks_it(read, sep, cell):
    rows = [["a", "b", "c", "d"], *[[str(n), cell, "x", "7"] for n in range(30)]]
    assert list(read("\n".join(map(sep.join, rows)))) == rows[0]


def test_an_ods_file_from_libreoffice_reads_as_its_csv():
    path = FILES / "registers" / "flat_with_cellar.csv"
    pd.testing.assert_frame_equal(
        read_sales(path.with_suffix(".ods")), read_sales(path)
    )
