"""Parse text once, though several parts of a model, or several fits, ask for it."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from hashlib import blake2b
from typing import Any, TypeVar

import pandas as pd

from skhousing._utils.columns import as_text
from skhousing._utils.keys import hash_text

Parsed = TypeVar("Parsed")

_MAX_TEXTS = 250_000  # at once; the results of more would take too much memory
_PARSED: ContextVar[dict[tuple, Any] | None] = ContextVar("parsed", default=None)


@contextmanager
def share_parsing() -> Iterator[None]:
    """Keep what is parsed until the outermost such block ends. Do not change it."""
    outer = _PARSED.get()
    token = _PARSED.set({} if outer is None else outer)
    try:
        yield
    finally:
        _PARSED.reset(token)


def parse_once(parse: Callable[[pd.Series], Parsed], column: pd.Series) -> Parsed:
    """Return ``parse(column)``, which is shared among equal columns."""
    if (parsed := _PARSED.get()) is None:
        return parse(column)
    codes, cells = pd.factorize(as_text(column))
    key = parse, column.name, blake2b(hash_text(cells.tolist())[codes].data).digest()
    if key not in parsed:
        parsed[key] = parse(column)
    return parsed[key]


def parse_each_once(
    parse: Callable[..., list[Parsed]], texts: Sequence[str], *options: Hashable
) -> list[Parsed]:
    """Return ``parse(texts, *options)``, where each text has a result of its own."""
    if (parsed := _PARSED.get()) is None or len(texts) > _MAX_TEXTS:
        return parse(texts, *options)
    known = parsed.setdefault((parse, *options), {})
    if new := [text for text in texts if text not in known]:
        known.update(zip(new, parse(new, *options), strict=True))
    return [known[text] for text in texts]
