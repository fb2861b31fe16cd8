"""Imports of packages that come with an extra."""

from importlib import import_module
from types import ModuleType


def import_extra(module: str, extra: str) -> ModuleType:
    """Import a module, or say which extra provides it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise ImportError(
            f"This needs {module.partition('.')[0]}, from skhousing's {extra!r} extra. "
            f'In a clone of skhousing, run: pip install ".[{extra}]"'
        ) from error
