"""A made-up market whose every part is known."""

from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_scalar

_SIDE = 20.0  # km
_KM_PER_DEGREE = 111.195
_TYPE_EFFECTS = {
    "detached": 0.12,
    "semi-detached": 0.0,
    "terraced": -0.06,
    "flat": -0.15,
}
# East and north of the centre and radius in km, then the effect on log price.
_HILLS = [(0, 0, 4.0, 0.45), (6, 5, 2.0, 0.3), (-5, -4, 2.5, -0.3), (-6, 6, 1.5, 0.25)]


def make_house_sales(
    n_samples: int = 1000,
    random_state: Any = None,
    *,
    noise: float = 0.1,
    return_effects: bool = False,
) -> Any:
    """Make sales in a town 20 km across, from 2018 to 2023, in order of date.

    Log price is a sum of known effects, plus normal noise:

    ================= ===========================================================
    ``base``          log(300,000)
    ``area``          0.7 log(area / 120), in square metres
    ``bathrooms``     0.05 for each beyond two
    ``year_built``    0.00003 (year - 1960)², so old and new homes are dearer
    ``property_type`` detached 0.12, semi-detached 0, terraced -0.06, flat -0.15
    ``location``      a dear centre, two dear districts, a cheap one, and ripples
    ``market``        5% a year, a four-year cycle of ±3%, and seasons of ±1%
    ================= ===========================================================

    ``bedrooms`` follows the area but has no effect. ``district`` is a 4 km square.
    About a tenth of the sales are of a home that is sold more than once.

    Parameters
    ----------
    n_samples : int, default=1000
        Number of sales.
    random_state : int, RandomState instance or None, default=None
        Seeds the homes and the noise. The market is always the same.
    noise : float, default=0.1
        The standard deviation of the noise in log price.
    return_effects : bool, default=False
        Also return the effects.

    Returns
    -------
    X : DataFrame of shape (n_samples, 10)
        The sales, with ``property_id``, ``sale_date``, ``latitude`` and ``longitude``.
    y : Series of shape (n_samples,)
        Their prices.
    effects : DataFrame of shape (n_samples, 7)
        The effects above, if ``return_effects``.

    Examples
    --------
    >>> from skhousing.datasets import make_house_sales
    >>> X, y = make_house_sales(100, random_state=0)
    >>> X.shape
    (100, 10)
    """
    check_scalar(n_samples, "n_samples", Integral, min_val=1)
    check_scalar(noise, "noise", Real, min_val=0)
    random = check_random_state(random_state)
    resold = random.uniform(size=n_samples) < 0.05
    home = np.where(resold, random.randint(n_samples, size=n_samples), range(n_samples))

    east, north = _SIDE * (random.beta(2, 2, (2, n_samples))[:, home] - 0.5)
    kind = random.choice(4, n_samples, p=[0.35, 0.3, 0.2, 0.15])[home]
    area = np.round(150 * np.exp(random.normal(0, 0.3, n_samples)[home] - 0.2 * kind))
    bedrooms, bathrooms = (
        np.round(area / room + random.normal(0, 0.6, n_samples)[home]).clip(1, 8)
        for room in (40, 65)
    )
    built = random.randint(1900, 2018, n_samples)[home]
    days = np.sort(random.randint(6 * 365, size=n_samples))
    years = days / 365.25
    district = 5 * ((north + _SIDE / 2) // 4) + (east + _SIDE / 2) // 4

    X = pd.DataFrame(
        {
            "property_id": home + 1,
            "sale_date": np.datetime64("2018-01-01") + days,
            "latitude": 52 + north / _KM_PER_DEGREE,
            "longitude": -7 + east / (_KM_PER_DEGREE * np.cos(np.radians(52))),
            "district": np.array([f"D{i + 1:02}" for i in range(25)])[
                district.astype(int)
            ],
            "property_type": np.array(list(_TYPE_EFFECTS))[kind],
            "area": area,
            "bedrooms": bedrooms.astype(int),
            "bathrooms": bathrooms.astype(int),
            "year_built": built,
        }
    )
    hills = sum(
        height * np.exp(-((east - x) ** 2 + (north - y) ** 2) / (2 * radius**2))
        for x, y, radius, height in _HILLS
    )
    cycles = 0.03 * np.sin(np.pi * years / 2) - 0.01 * np.cos(2 * np.pi * years)
    effects = pd.DataFrame(
        {
            "base": np.log(300_000),
            "area": 0.7 * np.log(area / 120),
            "bathrooms": 0.05 * (bathrooms - 2),
            "year_built": 3e-5 * (built - 1960) ** 2,
            "property_type": np.array(list(_TYPE_EFFECTS.values()))[kind],
            "location": hills + 0.06 * np.sin(east) * np.sin(north),
            "market": np.log(1.05) * years + cycles,
        }
    )
    log_prices = effects.sum(axis=1) + random.normal(0, noise, n_samples)
    y = np.exp(log_prices).rename("price")
    return (X, y, effects) if return_effects else (X, y)
