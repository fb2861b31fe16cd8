"""Real and made-up sales. Nothing is downloaded."""

from skhousing.datasets._real import (
    load_ames,
    load_boston,
    load_wexford_sample,
    load_windsor,
)
from skhousing.datasets._register import make_register
from skhousing.datasets._synthetic import make_house_sales

__all__ = [
    "load_ames",
    "load_boston",
    "load_wexford_sample",
    "load_windsor",
    "make_house_sales",
    "make_register",
]
