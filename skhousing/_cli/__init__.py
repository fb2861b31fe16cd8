"""The ``skhousing`` command."""

from skhousing._cli._main import main

__all__ = ["main"]
