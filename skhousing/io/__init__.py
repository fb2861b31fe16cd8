"""Read sales as people really save them, and screen them."""

from skhousing.io._read import ReadingWarning, read_sales
from skhousing.io._screen import Screening, screen_sales

__all__ = ["ReadingWarning", "Screening", "read_sales", "screen_sales"]
