import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose

from skhousing import DescriptionEncoder
from skhousing.inspection import explain_phrases


@pytest.fixture(scope="module")
def listings(register):
    X, _, effects = register
    noise = np.random.default_rng(0).normal(0, 0.1, len(X))
    return (
        X[["description"]],
        12 + effects["description"] + noise,
        effects["description"],
    )


@pytest.mark.parametrize(
    "layout",
    [
        lambda X: X,
        lambda X: X.apply(lambda cells: cells.str.replace(", ", "|")),
        lambda X: X.apply(lambda cells: cells.str.split(", ")),
        lambda X: pl.DataFrame(
            {"description": X["description"].str.split(", ").tolist()}
        ),
    ],
)
def test_known_effects_of_phrases_and_lists_are_recovered(listings, layout):
    X, y, truth = listings
    encoded = DescriptionEncoder().fit_transform(layout(X), y)
    assert np.std(np.asarray(encoded["description_effect"]) - truth) < 0.025


def test_the_phrases_that_counted_are_named(listings):
    home = pd.DataFrame({"description": ["Gas heating, sea view, bright rooms", None]})
    found = explain_phrases(DescriptionEncoder().fit(*listings[:2]), home)
    assert found["phrase"][0] in "sea view"
    assert (found["home"] == 0).all()
    assert found["effect"].sum() == pytest.approx(0.15 * 0.75, abs=0.04)


def test_a_blank_or_unknown_text_is_neutral(listings):
    homes = pd.DataFrame({"description": [None, "", "xyzzy"]})
    assert not DescriptionEncoder().fit(*listings[:2]).transform(homes).any(axis=None)


@pytest.mark.parametrize("seed", range(3))
def test_noise_is_not_encoded(seed):
    random = np.random.default_rng(seed)
    words = ["".join(random.choice(list("abcdefghij"), 4)) for _ in range(1500)]
    X = pd.DataFrame(
        {"notes": [" ".join(random.choice(words, 15)) for _ in range(2000)]}
    )
    y = random.normal(12, 0.3, len(X))
    encoded = DescriptionEncoder().fit_transform(X, y)
    assert abs(np.corrcoef(encoded["notes_effect"], y)[0, 1]) < 0.07


@pytest.mark.parametrize(
    "quote",
    [
        "Asking ${:,.0f}".format,
        "Sold for {:.0f} or near offer".format,
        lambda p: (
            f"Offers over £{p / 1e6:.1f} million"
            if p > 2e5
            else f"Offers over £{p / 1e3:.0f}k"
        ),
        lambda p: f"Only {p / 1e5:.1f} lakh",
        lambda p: f"Preis {p:,.0f} Euro".replace(",", "."),
        lambda p: f"Cena {p / 1e5:.2f} mln",
        lambda p: f"Harga {p / 1e4:.0f} juta",
        lambda p: f"售价{p / 1e4:.0f}万",
    ],
)
def test_a_description_that_quotes_its_price_gains_nothing(listings, quote):
    X, y, _ = listings
    prices = np.exp(y).round(-3)

    def encode(quoted):
        texts = X["description"] + ". " + [quote(price) for price in quoted]
        return DescriptionEncoder().fit_transform(texts.to_frame("description"), y)

    own, others = encode(prices), encode(prices[::-1])
    assert list(own) == ["description_effect"]
    gain = own.corrwith(y).item() - others.corrwith(y).item()
    assert abs(gain) < 0.01


def test_a_price_in_words_has_no_phrases():
    words = ["two", "five", "nine"] * 30
    texts = pd.DataFrame({"x": [f"{w} hundred and ten thousand" for w in words]})
    encoded = DescriptionEncoder("x").fit_transform(texts, np.log([2, 5, 9] * 30))
    assert not encoded["x_effect"].any()


def test_quantities_become_columns():
    random = np.random.default_rng(0)
    areas, beds = random.integers(600, 3000, 300), random.integers(1, 6, 300)
    facts = [
        f"{a:,} sq ft, {b} bed{'s' * int(b > 1)}"
        for a, b in zip(areas, beds, strict=True)
    ]
    encoded = DescriptionEncoder().fit_transform(
        pd.DataFrame({"x": facts}), np.log(areas)
    )
    assert_allclose(encoded[["x_ft²", "x_bed"]], np.column_stack([areas, beds]))
    assert np.std(encoded["x_effect"] - np.log(areas)) < 0.01
