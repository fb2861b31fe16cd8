"""How a message names a parameter: as Python does, or as the command's flag."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from types import MappingProxyType
from typing import Any

_FLAGS: ContextVar[Mapping[str, str]] = ContextVar(
    "flags", default=MappingProxyType({})
)


def option(parameter: str) -> str:
    """Name a parameter as the user would type it."""
    return _FLAGS.get().get(parameter, parameter)


def setting(parameter: str, value: Any) -> str:
    """Write a parameter with a value as the user would type them."""
    flags, in_python = _FLAGS.get(), f"{parameter}={value!r}"
    if parameter in flags:
        return f"{flags[parameter]} {'none' if value is None else repr(value)}"
    return flags.get(in_python, in_python)


@contextmanager
def using_flags(flags: Mapping[str, str]) -> Iterator[None]:
    """Within a block, give flags for parameters, or for settings such as "a=True"."""
    token = _FLAGS.set({**_FLAGS.get(), **flags})
    try:
        yield
    finally:
        _FLAGS.reset(token)
