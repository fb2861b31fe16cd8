"""A made-up register, with addresses and text in place of coordinates and numbers."""

from itertools import product
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_scalar

# Each town's postcode area, share of streets, effect on log price and yearly growth.
_TOWNS = {
    "Ashby": ("AS", 0.5, 0.25, 0.08),
    "Brackley": ("BK", 0.3, -0.2, 0.04),
    "Corwen": ("CW", 0.2, -0.05, -0.02),
}
_STREET_NAMES = [
    f"{start}{end} {kind}"
    for start, end, kind in product(
        [
            "Oak",
            "Elm",
            "Fern",
            "Rose",
            "Stone",
            "Brook",
            "Hazel",
            "Heath",
            "Birch",
            "Lark",
        ],
        ["field", "wood", "dale", "hill", "ford", "leigh", "mount", "bank"],
        ["Road", "Street", "Avenue", "Lane", "Drive"],
    )
]
_PHRASES = {
    "newly fitted kitchen": 0.06,
    "sea view": 0.15,
    "in need of renovation": -0.2,
    "quiet setting": 0.0,
    "close to shops": 0.0,
    "early viewing advised": 0.0,
    "bright rooms": 0.0,
    "gas heating": 0.0,
}
_TYPE_EFFECTS = {"detached": 0.12, "semi-detached": 0.0, "terraced": -0.08}
_SALES_PER_STREET, _N_SECTORS, _HIGHEST_NUMBER = 20, 6, 120


def make_register(
    n_samples: int = 1000,
    random_state: Any = None,
    *,
    noise: float = 0.1,
    return_effects: bool = False,
) -> Any:
    """Make a register of sales in three towns, from 2018 to 2023, in order of date.

    It has an ``address`` and a ``postcode`` but no coordinates or id, a ``floor_area``
    such as "112 m²", and a ``description``. Log price is a sum of known effects, plus
    normal noise:

    ================= ===============================================================
    ``base``          log(300,000)
    ``floor_area``    0.7 log(area / 120)
    ``property_type`` detached 0.12, semi-detached 0, terraced -0.08
    ``description``   a sea view 0.15, a new kitchen 0.06, needing renovation -0.2
    ``location``      the town, a postcode sector (sd 0.15) and a street (sd 0.12)
    ``market``        8% a year in Ashby, 4% in Brackley and -2% in Corwen
    ================= ===============================================================

    Parameters
    ----------
    n_samples : int, default=1000
        Number of sales. A street has about 20, until each town has 400 streets.
    random_state : int, RandomState instance or None, default=None
        Seeds the streets, the homes and the noise.
    noise : float, default=0.1
        The standard deviation of the noise in log price.
    return_effects : bool, default=False
        Also return the effects.

    Returns
    -------
    X : DataFrame of shape (n_samples, 6)
        The sales.
    y : Series of shape (n_samples,)
        Their prices.
    effects : DataFrame of shape (n_samples, 6)
        The effects above, if ``return_effects``.

    Examples
    --------
    >>> from skhousing.datasets import make_register
    >>> X, y = make_register(100, random_state=0)
    >>> list(X)
    ['sale_date', 'address', 'postcode', 'property_type', 'floor_area', 'description']
    """
    check_scalar(n_samples, "n_samples", Integral, min_val=1)
    check_scalar(noise, "noise", Real, min_val=0)
    random = check_random_state(random_state)
    streets = _make_streets(n_samples, random)
    # A home is a number in a street, and is the same whenever it is sold.
    doors = random.randint(len(streets) * _HIGHEST_NUMBER, size=n_samples)
    distinct, home = np.unique(doors, return_inverse=True)
    kind = random.randint(len(_TYPE_EFFECTS), size=len(distinct))[home]
    area = np.round(
        140 * np.exp(random.normal(0, 0.25, len(distinct))[home] - 0.2 * kind)
    )
    street = streets.iloc[doors // _HIGHEST_NUMBER].reset_index(drop=True)
    numbers = pd.Series(1 + doors % _HIGHEST_NUMBER).astype(str)
    says = random.uniform(size=(n_samples, len(_PHRASES))) < 0.25
    phrases = np.array(list(_PHRASES))
    days = np.sort(random.randint(6 * 365, size=n_samples))

    X = pd.DataFrame(
        {
            "sale_date": np.datetime64("2018-01-01") + days,
            "address": numbers + " " + street["name"],
            "postcode": street["postcode"],
            "property_type": np.array(list(_TYPE_EFFECTS))[kind],
            "floor_area": [f"{size:.0f} m²" for size in area],
            "description": [", ".join(["Family home", *phrases[row]]) for row in says],
        }
    )
    effects = pd.DataFrame(
        {
            "base": np.log(300_000),
            "floor_area": 0.7 * np.log(area / 120),
            "property_type": np.array(list(_TYPE_EFFECTS.values()))[kind],
            "description": says @ np.array(list(_PHRASES.values())),
            "location": street["effect"],
            "market": np.log1p(street["growth"]) * days / 365.25,
        }
    )
    y = np.exp(effects.sum(axis=1) + random.normal(0, noise, n_samples)).rename("price")
    return (X, y, effects) if return_effects else (X, y)


def _make_streets(n_samples: int, random: np.random.RandomState) -> pd.DataFrame:
    """Return each street's name with its town, its postcode, effect and growth."""
    streets = []
    for town, (letters, share, level, growth) in _TOWNS.items():
        sectors = random.normal(0, 0.15, _N_SECTORS)
        n_streets = 1 + int(share * n_samples / _SALES_PER_STREET)
        for name in random.permutation(_STREET_NAMES)[:n_streets]:
            sector = random.randint(_N_SECTORS)
            unit = "".join(random.choice(list("ABDEFGHJLN"), 2))
            postcode = f"{letters}{1 + sector // 3} {1 + sector % 3}{unit}"
            effect = level + sectors[sector] + random.normal(0, 0.12)
            streets.append((f"{name}, {town}", postcode, effect, growth))
    return pd.DataFrame(streets, columns=["name", "postcode", "effect", "growth"])
