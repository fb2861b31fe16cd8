import numpy as np
import pandas as pd
import pytest

from skhousing.io import screen_sales
from skhousing.report import prepare_sales


@pytest.fixture
def sales(town):
    return town[0][:600].assign(price=town[1][:600].round(-3))


def near(prices, deviation, digits=-2):
    noise = np.random.default_rng(0).lognormal(0, deviation, len(prices))
    return (prices * noise).round(digits)


def leaks(table):
    return list(screen_sales(table, "price").leaky_columns)


@pytest.mark.parametrize("first", [False, True])
@pytest.mark.parametrize(
    "formula",
    [
        lambda price, other: price / other - 1,
        lambda price, other: (100 * (price / other - 1)).round(),
        lambda price, other: (100 * (1 - price / other)).round(1),
        lambda price, other: (other / price - 1).round(3),
        lambda price, other: (100 * other / price).round(1),
        lambda price, other: (price / other).round(3),
        lambda price, other: price - other,
        lambda price, other: other - price,
    ],
)
def test_a_ratio_or_gap_goes_and_the_assessment_stays(sales, formula, first):
    sales["b"] = near(sales["price"], 0.15)
    sales.insert(
        0 if first else sales.shape[1], "a", formula(sales["price"], sales["b"])
    )
    assert leaks(sales) == ["a"]


@pytest.mark.parametrize("first", [False, True])
@pytest.mark.parametrize("share", [1, 0.5, 0.25])
@pytest.mark.parametrize("unit", [1, 3.3058])
def test_a_rate_that_is_exact_in_some_rows_goes_and_the_area_stays(
    sales, first, share, unit
):
    sales = sales.rename(columns={"area": "面積"})
    exact = np.arange(len(sales)) % 20 < 20 * share
    rates = sales["price"].where(exact, near(sales["price"], 0.1)) / sales["面積"]
    sales.insert(0 if first else sales.shape[1], "単価", (unit * rates).round())
    assert leaks(sales) == ["単価"]


def test_a_rate_of_two_digits_or_in_few_rows_goes(sales):
    rates = sales["price"] / sales["area"]
    assert leaks(sales.assign(x=rates.round(-2))) == ["x"]
    assert leaks(sales.assign(x=rates.where(sales.index % 8 == 0))) == ["x"]


def test_an_asking_price_is_found_under_any_name(sales):
    price = sales["price"]
    bid_up = near(price, 0.1, -3).where(sales.index % 6 > 0, price)
    assert leaks(sales.assign(vraag=bid_up)) == ["vraag"]
    assert leaks(sales.assign(挂牌=near(price * 1.04, 0.03, -3))) == ["挂牌"]
    both = sales.assign(vraag=bid_up, verschil=price - bid_up)
    assert set(leaks(both)) == {"vraag", "verschil"}


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("n_rows", [25, 60, 600])
def test_honest_columns_stay(sales, seed, n_rows):
    random, table = np.random.default_rng(seed), sales.sample(n_rows, random_state=seed)
    assessed = (table["price"] * random.lognormal(0, 0.12, n_rows)).round(-2)
    land = (assessed * random.uniform(0.1, 0.4, n_rows)).round(-2)
    honest = {"Assessed value": assessed, "land": land, "house": assessed - land}
    noise = {f"x{n}": random.integers(0, 5 + 20 * n, n_rows) for n in range(15)}
    table = table.assign(
        **honest,
        **noise,
        local_rate=(table["price"] / table["area"])
        .groupby(table["property_type"])
        .transform("median"),
    )
    assert not screen_sales(
        table.rename(columns={"price": "Sale value"}), "Sale value"
    ).leaky_columns


def test_the_total_is_the_price_where_the_price_is_for_each_square_metre(sales):
    total = sales.pop("price")
    table = sales.assign(totalPrice=total / 1e4, price=(total / sales["area"]).round())
    prepared = prepare_sales(table)
    assert (prepared.price_column, list(prepared.left_out)) == ("totalPrice", ["price"])


def test_a_column_without_numbers_is_no_leak(sales):
    assert not leaks(sales.assign(empty=np.nan, zero=0, when=pd.NaT))


def test_a_commission_is_not_the_total(sales):
    total = sales.pop("price")
    table = sales.assign(
        price=(total / sales["area"]).round(), fee=0.02 * total, total=total
    )
    assert prepare_sales(table).price_column == "total"


@pytest.mark.parametrize("columns", [["x", "Cena za m²"], ["Cena za m²", "x"]])
def test_an_area_with_decimals_stays_and_a_round_rate_goes(sales, columns):
    area = sales["area"] + 0.37
    table = pd.DataFrame({"x": area, "Cena za m²": (sales["price"] / area).round()})
    assert leaks(table[columns].assign(price=sales["price"])) == ["Cena za m²"]


def test_a_duty_that_only_some_sales_pay_goes(sales):
    duty = (0.025 * sales["price"] + 1200).where(sales.index % 2 == 0, 500)
    assert leaks(sales.assign(x=duty)) == ["x"]


def test_an_earlier_price_and_a_round_assessment_stay(sales):
    earlier = near(sales["price"] / 1.2, 0.2).where(
        sales.index % 14 > 0, sales["price"]
    )
    assessed = near(sales["price"], 0.12, -3)
    table = sales.assign(previous_price=earlier, assessed_value=assessed)
    found = screen_sales(table.rename(columns={"price": "sale_value"}), "sale_value")
    assert not found.leaky_columns


def test_lists_in_cells_are_no_trouble(sales):
    assert not leaks(sales.assign(has=[["pool"], ["shed", "lift"], []] * 200))
