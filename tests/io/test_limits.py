import zipfile

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from skhousing.io import ReadingWarning, read_sales
from skhousing.schema import hash_ids, infer_schema


def refuses(path, message):
    with pytest.raises(ValueError, match=message) as caught:
        read_sales(path)
    assert "\n" not in str(caught.value)


def write(tmp_path, text):
    (tmp_path / "a.csv").write_text(text)
    return tmp_path / "a.csv"


@pytest.mark.parametrize("row", [0, 80])
@pytest.mark.parametrize("uneven", ["", "Title\n"])
def test_a_long_quoted_cell_is_read_whole(tmp_path, row, uneven):
    notes = ["short"] * 100
    notes[row] = "a lovely, sunny home " * 8000 + "indeed"
    table = pd.DataFrame({"price": range(100), "notes": notes, "beds": 3})
    found = read_sales(write(tmp_path, uneven + table.to_csv(index=False)))
    assert found["notes"].tolist() == notes


@pytest.mark.parametrize("n_before", [0, 80])
@pytest.mark.parametrize("size", [2_000_000, 50_000_000])
def test_a_huge_line_is_refused(tmp_path, n_before, size):
    text = "a,b\n" + "1,2\n" * n_before + "3," + "x" * size + "\n4,5\n"
    refuses(write(tmp_path, text), "limit .*1,000,000")


def test_empty_lines_under_a_wide_header_are_refused(tmp_path):
    row = ",".join(map(str, range(1500))) + "\n"
    refuses(write(tmp_path, row * 60 + "\n" * 500_000), "would expand to 5,7")


def test_a_file_past_the_limits_is_sent_to_dask(tmp_path, monkeypatch):
    with (tmp_path / "huge.csv").open("wb") as file:
        file.truncate(9 * 2**30)  # It takes no room on the disk.
    refuses(tmp_path / "huge.csv", "9,216 MB; the limit is 8,192.*Dask")
    monkeypatch.setattr("skhousing.io._grid.MAX_ROWS", 2)
    refuses(write(tmp_path, "a\n1\n2\n"), "3 rows; the limit is 2.*Dask")


@pytest.mark.parametrize("nested", [False, True])
def test_a_small_parquet_of_one_long_text_is_refused(tmp_path, nested):
    text = pa.DictionaryArray.from_arrays(np.zeros(60_000, np.int8), ["x" * 100_000])
    column = pa.ListArray.from_arrays(np.arange(60_001), text) if nested else text
    pq.write_table(
        pa.table({"a": column}), tmp_path / "a", compression="zstd", store_schema=False
    )
    assert (tmp_path / "a").stat().st_size < 10_000
    refuses(tmp_path / "a", "would expand to 5,7")


def test_a_small_parquet_of_texts_that_begin_alike_is_refused(tmp_path):
    table = pa.table({"a": pa.chunked_array([["x" * 100_000] * 100] * 40)})
    encodings = {"a": "DELTA_BYTE_ARRAY"}
    pq.write_table(
        table, tmp_path / "a", use_dictionary=False, column_encoding=encodings
    )
    refuses(tmp_path / "a", "would expand")


def test_a_small_parquet_of_very_many_rows_is_refused(tmp_path):
    zeros = pa.chunked_array([np.zeros(1_000_000, np.int8)] * 40)
    pq.write_table(pa.table({"a": zeros}), tmp_path / "a")
    refuses(tmp_path / "a", "would expand")


def test_parquet_without_dictionaries_and_with_lists(tmp_path):
    table = pa.table({"town": ["Ash", "Elm"], "has": [["pool", "shed"], ["lift"]]})
    encodings = {"town": "DELTA_BYTE_ARRAY"}
    pq.write_table(
        table, tmp_path / "a", use_dictionary=False, column_encoding=encodings
    )
    assert read_sales(tmp_path / "a").iloc[0].tolist() == ["Ash", "pool, shed"]


def make_book():
    book = openpyxl.Workbook()
    for row in [["beds", "price"], [2, 100], [3, 200], [4, 300]]:
        book.active.append(row)
    return book


@pytest.mark.parametrize("cell", ["Z1048576", "XFD1048576"])
def test_a_stray_cell_far_down_a_sheet_is_refused(tmp_path, cell):
    book = make_book()
    book.active[cell] = 1
    book.save(tmp_path / "a.xlsx")
    refuses(tmp_path / "a.xlsx", "would expand.*stray cells")


def test_formatting_far_down_a_sheet_is_no_matter(tmp_path):
    book = make_book()
    book.active["Z1048576"].number_format = "0.00"
    book.save(tmp_path / "a.xlsx")
    assert read_sales(tmp_path / "a.xlsx").shape == (3, 2)


def write_ods(path, last_rows):
    """Write two sales, and then some rows as they are given."""
    rows = "".join(
        f"<table:table-row>{ods_cell(beds)}{ods_cell(price)}</table:table-row>"
        for beds, price in [("beds", "price"), (2, 100), (3, 200)]
    )
    namespaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml",
            f'<office:document-content {namespaces}><table:table table:name="a">'
            f"{rows}{last_rows}</table:table></office:document-content>",
        )
    return path


def ods_cell(text):
    start = '<table:table-cell office:value-type="string">'
    return f"{start}<text:p>{text}</text:p></table:table-cell>"


def ods_rows(cells, times):
    start = f'<table:table-row table:number-rows-repeated="{times}">'
    return f"{start}{cells}</table:table-row>"


ODS_GAP = '<table:table-cell table:number-columns-repeated="1000"/>'


def test_an_ods_file_is_padded_with_empty_rows_that_are_no_matter(tmp_path):
    caption = "<table:shapes><text:p>A text box</text:p></table:shapes>"
    path = write_ods(tmp_path / "a.ods", ods_rows(ODS_GAP, 1_048_000) + caption)
    assert read_sales(path)["price"].tolist() == [100, 200]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (
            ods_rows(ODS_GAP, 10**6) + ods_rows(ODS_GAP + ods_cell(1), 1),
            "expand to 30,",
        ),
        (ods_rows(ods_cell("x" * 30_000), 20_000), "would expand to 57"),
        ("<table:table-row>", "cannot be opened"),
        (ods_rows(ODS_GAP, "many"), "cannot be opened"),
    ],
    ids=["stray cell", "long text", "cut short", "no count"],
)
def test_an_ods_file_is_measured_before_it_is_opened(tmp_path, rows, message):
    refuses(write_ods(tmp_path / "a.ods", rows), message)


def test_a_workbook_of_one_long_text_is_refused(tmp_path):
    table = pd.DataFrame({"a": ["x" * 30_000] * 20_000})
    table.to_excel(tmp_path / "a.xlsx", engine="xlsxwriter")
    refuses(tmp_path / "a.xlsx", "would expand")


def test_a_hidden_sheet_is_passed_over_and_an_error_cell_reported(tmp_path):
    book = make_book()
    book.active["B3"] = "#DIV/0!"
    lookup = book.create_sheet("lookup")
    lookup.sheet_state = "hidden"
    lookup.append(["code", "low", "high"])
    for row in range(50):
        lookup.append([f"code{row}", row, row])
    book.save(tmp_path / "a.xlsx")
    with pytest.warns(ReadingWarning, match="'price'.*'#DIV/0!'.*row 3"):
        assert read_sales(tmp_path / "a.xlsx")["price"].sum() == 400
    assert len(read_sales(tmp_path / "a.xlsx", sheet="lookup")) == 50


@pytest.mark.parametrize("name", ["parcel_id", "x"])
def test_long_ids_with_a_gap_stay_exact(tmp_path, name):
    ids = [10**16 + 1, 10**16, None]
    table = pl.DataFrame({name: ids, "beds": [1, 2, 3]})
    table.write_parquet(tmp_path / "a.parquet")
    table.write_csv(tmp_path / "a.csv")
    for path in tmp_path.iterdir():
        assert read_sales(path)[name][:2].tolist() == [str(one) for one in ids[:2]]
    schema = infer_schema(table, id_column=name)
    assert len(set(hash_ids(schema.read(table), schema))) == 3
