"""Read sales as people really save them, and screen them."""

from skhousing.io._read import read_sales
from skhousing.io._screen import Screening, screen_sales

__all__ = ["Screening", "read_sales", "screen_sales"]
