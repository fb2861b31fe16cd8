"""A random table, saved in a random way, reads back as itself or gets our own error."""

import csv
import io
import re

import numpy as np
import pandas as pd
import pytest
from babel.dates import format_date

from skhousing.datasets import make_house_sales
from skhousing.io import read_sales

# Each language's encodings, currency, streets, and name for a column.
LANGUAGES = {
    "en_GB": ("cp1252", "£", ["High Street", "St John’s Road"], "Notes"),
    "de": ("cp1252", "€", ["Hauptstraße", "Mühlenweg"], "Straße"),
    "fr": ("cp1252", "€", ["rue de l’Église", "allée des Chênes"], "Détail"),
    "es": ("cp1252", "€", ["Calle de Alcalá", "Plaza España"], "Vía"),
    "pt": ("cp1252", "R$", ["Rua São João", "Praça da Sé"], "Localização"),
    "sv": ("cp1252", "kr", ["Sveavägen", "Götgatan"], "Läge"),
    "pl": ("utf-8", "zł", ["Marszałkowska", "Długa"], "Położenie"),
    "ru": ("cp1251", "руб.", ["улица Ленина", "Невский проспект"], "Расположение"),
    "zh": ("gbk", "元", ["阳光花园", "东湖新村"], "小区名称"),
    "ja": ("cp932", "円", ["六本木", "つつじケ丘"], "地区名"),
    "ko": ("cp949", "원", ["테헤란로", "언주로"], "도로명"),
}
DATES = ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%y.%m.%d", "%d-%b-%y"]
DATES += ["%Y%m%d", "%B %d, %Y", "%Y-%m-%dT00:00:00+02:00", "%m/%d/%Y 12:00 AM"]
MONEY = ["{:.0f}", "¤{:,.0f}", "{:,.2f} ¤", "EUR {:_.0f}", "{:,.0f}", "{:.8E}"]
QUOTING = [
    {},
    {"quoting": csv.QUOTE_ALL},
    {"quotechar": "'"},
    {"doublequote": False, "escapechar": "\\", "quoting": csv.QUOTE_ALL},
]


def make_file(seed):
    """Return a table, and the text and encoding of one way to save it."""
    random = np.random.default_rng(seed)

    def pick(options):
        return options[random.integers(len(options))]

    language, n_rows = pick(list(LANGUAGES)), pick([25, 40, 150])
    code_page, currency, streets, title = LANGUAGES[language]
    X, y = make_house_sales(n_rows, seed)
    text = pick(["{} {}", "{}, {}", '{} "{}"; rear'])
    truth = pd.DataFrame(
        {
            "Sale Date": X["sale_date"],
            "Postcode": [f"0{code}" for code in random.integers(1000, 1004, n_rows)],
            title: [text.format(n, streets[n % 2]) for n in range(n_rows)],
            "Area": (X["area"] + 0.25).mask(random.uniform(size=n_rows) < 0.1),
            "Longitude": X["longitude"].round(5),
            "Price": y.round(),
        }
    )
    marks = str.maketrans(pick([{"_": " "}, {",": ".", ".": ",", "_": "'"}]))
    date, money = pick([*DATES, *["long", "full"] * 3]), pick(MONEY)
    unit, blank = pick(["", " sq m", "sqm", " m2"]), pick(["", "NA", "n/a", "-"])

    def day(value):
        return (
            value.strftime(date) if "%" in date else format_date(value, date, language)
        )

    def number(form, value):
        written = form.format(value).translate(marks).replace("¤", currency)
        return blank if np.isnan(value) else written

    cells = truth.assign(
        **{"Sale Date": truth["Sale Date"].map(day)},
        Area=[number("{}" + unit, value) for value in truth["Area"]],
        Longitude=[number("{}", value) for value in truth["Longitude"]],
        Price=[number(money, value) for value in truth["Price"]],
    )
    order, case = random.permutation(list(truth)), pick([str, str.upper, str.lower])
    truth, rows = truth[order].rename(columns=case), cells[order].to_numpy().tolist()
    for _ in range(pick([0, 3])):
        rows.insert(random.integers(n_rows), pick([[], [""] * 6]))
    titles = [[], [["Sales of 2024"]], [["County"], ["Printed", "2024-09-01"], []]]
    footers = [[], [[], ["Source: the register"]], [["Total", *[""] * 4, "9999999"]]]
    file, ends = io.StringIO(newline=""), pick(["\n", "\r\n", "\r"])
    writer = csv.writer(
        file, delimiter=pick(",;\t|"), lineterminator=ends, **pick(QUOTING)
    )
    writer.writerows([*pick(titles), truth.columns, *rows, *pick(footers)])
    encoding = pick(["utf-8", "utf-8-sig", "utf-16", code_page, code_page])
    return truth, file.getvalue().replace("\u202f", " "), encoding


def read_back(path, seed):
    """Check one file. Return "same", or the argument that it needed."""
    truth, text, encoding = make_file(seed)
    path.write_bytes(text.encode(encoding))
    try:
        found, outcome = read_sales(path), "same"
    except ValueError as error:
        # As for a price of 250.000 without a currency.
        return re.search("decimal=|sep=|dayfirst=", str(error))[0]
    guess = found.attrs["encoding"]
    if guess and path.read_bytes().decode(guess) != text:
        assert f"Read as {guess}." in found.attrs["notes"][0]
        found, outcome = read_sales(path, encoding=encoding), "encoding"
    pd.testing.assert_frame_equal(found, truth, check_dtype=False, obj=f"seed {seed}")
    return outcome


@pytest.mark.filterwarnings("ignore:.*is read as text because")  # numbered streets
def test_a_table_reads_back_however_it_is_saved(tmp_path):
    outcomes = [read_back(tmp_path / "sales.txt", seed) for seed in range(300)]
    assert outcomes.count("same") > 0.95 * len(outcomes)
