"""Read sales as people really save them, and screen them."""

from skhousing.io._parquet import read_plain_parquet
from skhousing.io._read import ReadingWarning, read_sales
from skhousing.io._screen import Screening, screen_sales

__all__ = [
    "ReadingWarning",
    "Screening",
    "read_plain_parquet",
    "read_sales",
    "screen_sales",
]
