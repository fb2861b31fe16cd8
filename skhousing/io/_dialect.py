"""The separator, quotation mark and escape of delimited text."""

import csv
import re
from collections.abc import Iterable
from dataclasses import dataclass
from statistics import mode

import numpy as np

from skhousing._utils.optional import import_extra
from skhousing._utils.options import option, setting
from skhousing.io._grid import LONG_CELL, MAX_CELL

SEPARATORS = ",;\t|"
_SNIFFED = 20_000  # characters
_LONG_WORD = re.compile(r"""([^,;|"'\\\t\r\n]{30})[^,;|"'\\\t\r\n]+""")
_MOST = 0.7  # of the lines


@dataclass
class Dialect:
    """How cells are parted, under the names that the csv module uses."""

    delimiter: str
    quotechar: str
    escapechar: str | None

    def split(self, lines: Iterable[str], skip_spaces: bool = True) -> list[list[str]]:
        """Return the cells of some lines, without spaces at their ends."""
        limit = csv.field_size_limit(MAX_CELL)
        try:
            skip_spaces &= self.delimiter != " "
            rows = csv.reader(lines, skipinitialspace=skip_spaces, **vars(self))
            return [[cell.strip() for cell in row] for row in rows]
        except csv.Error as error:
            raise ValueError(LONG_CELL) from error
        finally:
            csv.field_size_limit(limit)


def sniff(lines: list[str], sep: str | None) -> Dialect:
    """Ask CleverCSV about the first lines."""
    if sep is not None and (len(sep) != 1 or not sep.isascii() or sep in '"\r\n\0'):
        raise ValueError(f"{option('sep')} must be one plain character, got {sep!r}.")
    # It would take minutes over one very long word.
    short = [_LONG_WORD.sub(r"\1", line.replace("\0", "")) for line in lines]
    enough = np.searchsorted(np.cumsum(list(map(len, short))), _SNIFFED)
    sample = "".join(short[:enough]) or short[0][:_SNIFFED]
    candidates = [sign for sign in SEPARATORS if not _header_lacks(sign, lines)]
    sniffer = import_extra("clevercsv", "cli").Sniffer()
    if not (found := sniffer.sniff(sample, sep or candidates)):
        if sep is None:
            raise ValueError(
                f"Its separator is unclear. Give {setting('sep', ';')}, or another."
            )
        return Dialect(sep, '"', None)
    # These lines may have no quotation marks, though later ones do.
    quote = "'" if found.quotechar == "'" else '"'
    escape = "\\" if found.escapechar == "\\" else None
    return Dialect(sep or found.delimiter or ",", quote, escape)


def _header_lacks(sign: str, lines: list[str]) -> bool:
    """Return whether every sale has a sign, such as a decimal comma, but no title."""
    counts = [line.count(sign) for line in lines]
    first = counts.index(usual := mode(counts))
    if not first or counts[first - 1] or counts.count(usual) < _MOST * len(lines):
        return False
    # The line above the sales is their header if another sign parts both.
    above, sale = lines[first - 1 : first + 1]
    return any(max(2, usual) <= above.count(s) <= sale.count(s) for s in SEPARATORS)
