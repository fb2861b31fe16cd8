import numpy as np
import pytest
from numpy.testing import assert_allclose

from skhousing.metrics import ratio_study, vertical_equity_indicator

# The 54 sales of the IAAO's worked example, in hundreds, whose VEI is given as 48.53
# (Standard on Ratio Studies, exposure draft of May 2026, appendix E).
VALUES, PRICES = (
    np.array(text.split(), dtype=float)
    for text in [
        """2400 1440 3920 1992 3408 4720 3360 2848 4360 1912 2250 1940 4816 3384 1648
        2528 9450 2800 4070 4230 3068 2368 3610 2904 2352 4150 3810 3800 8750 6800 3290
        4570 5160 2952 5800 8400 6400 6600 3540 8000 3900 8000 4690 10000 9200 5270 8000
        7860 4960 10000 3200 9600 9520 3272""",
        """6900 2962.5 7875 3720 5745 7950 5595 4650 6936 2985 3500 2950 7320 4950 2370
        3525 12890 3790 5400 5600 3900 3000 4500 3450 2775 4850 4420 4350 9980 7725 3650
        4870 5475 3000 5800 8400 6225 6375 3400 7500 3525 7050 4100 8595 7875 4400 6480
        6300 3885 7650 2437.5 7200 7050 2400""",
    ]
)


@pytest.mark.parametrize("unit", [100, 1e-3])
def test_the_standards_own_example_in_any_order_and_unit(unit):
    order = np.random.default_rng(0).permutation(54)
    pair = unit * PRICES[order], unit * VALUES[order]
    assert_allclose(vertical_equity_indicator(*pair), 48.53, atol=0.005)
    study = ratio_study(*pair).loc["overall"]
    assert 10 < study["vei_low"] < study["vei"] < study["vei_high"]
    assert not study["vei_in_range"]


@pytest.mark.parametrize(
    ("n_sales", "n_groups"), [(20, 2), (50, 2), (51, 4), (500, 4), (501, 10)]
)
def test_the_number_of_groups_follows_the_number_of_sales(n_sales, n_groups):
    prices, ratios = np.geomspace(1, 100, n_sales), np.linspace(0.5, 1.5, n_sales)
    found = vertical_equity_indicator(prices, prices * ratios)
    assert_allclose(found, 100 * (1 - 1 / n_groups), atol=100 / (n_sales - 1))


def test_ties_and_too_few_sales():
    prices, values = [100] * 2 + [400] * 18, [150] * 2 + [400] * 18
    assert vertical_equity_indicator(prices, values) == -50
    with pytest.raises(ValueError, match="at least 20 sales, but there are 19"):
        vertical_equity_indicator(prices[1:], values[1:])
    assert np.isnan(ratio_study(prices[1:], values[1:])["vei"].item())
    with pytest.raises(ValueError, match="two different prices"):
        vertical_equity_indicator([100] * 20, [90] * 20)
