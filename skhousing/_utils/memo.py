"""Parse a column of text once, though several parts of a model each ask for it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from hashlib import blake2b
from typing import Any, TypeVar

import pandas as pd

from skhousing._utils.columns import as_text
from skhousing._utils.keys import hash_text

Parsed = TypeVar("Parsed")

_PARSED: ContextVar[dict[tuple, Any] | None] = ContextVar("parsed", default=None)


@contextmanager
def share_parsing() -> Iterator[None]:
    """Keep the results of :func:`parse_once` until the block ends."""
    token = _PARSED.set({})
    try:
        yield
    finally:
        _PARSED.reset(token)


def parse_once(parse: Callable[[pd.Series], Parsed], column: pd.Series) -> Parsed:
    """Return ``parse(column)``, which may be shared and so must not be changed."""
    if (parsed := _PARSED.get()) is None:
        return parse(column)
    cells = hash_text(as_text(column).tolist()).tobytes()
    key = parse, column.name, blake2b(cells).digest()
    if key not in parsed:
        parsed[key] = parse(column)
    return parsed[key]
