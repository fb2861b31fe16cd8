from skhousing.report import prepare_sales, value_homes


def test_homes_and_comparables_are_named_by_number_and_street(register, tmp_path):
    X, y, _ = register
    parts = X["address"].str.extract(r"(?P<paon>\d+) (?P<street>.*), (?P<town>.*)")
    table = X.drop(columns="address").join(parts).assign(price=y)[:400]
    valuation = value_homes(prepare_sales(table), table[-1:].drop(columns="price"))
    written = X["address"].str.split(",").str[0]
    for label in valuation.comparables["label"]:
        assert label.endswith(f"({written[int(label.split()[1]) - 1]})")
    valuation.write_html(tmp_path / "page.html")
    assert f"Home 1: {written[399]}" in (tmp_path / "page.html").read_text("utf-8")
