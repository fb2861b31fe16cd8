"""Progress reports, for those who ask."""

import logging
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

LOGGER = logging.getLogger("skhousing")

T = TypeVar("T")


@dataclass
class Progress:
    """Send messages to the ``skhousing`` logger, or to stderr if it is not set up.

    Each record has ``done`` and ``total``, from which a handler can draw a bar.
    """

    verbose: bool

    def __call__(self, message: str, done: int = 0, total: int = 1) -> None:
        """Report one step, and how much of its stage is done."""
        if LOGGER.isEnabledFor(logging.INFO) and LOGGER.hasHandlers():
            level = logging.INFO if self.verbose else logging.DEBUG
            LOGGER.log(level, message, extra={"done": done, "total": total})
        elif self.verbose:
            sys.stderr.write(f"{message}\n")

    def count(self, message: str, steps: Sequence[T]) -> Iterator[T]:
        """Yield the steps of a stage, and report each as it starts."""
        for done, step in enumerate(steps):
            counter = f" ({done + 1} of {len(steps)})" if len(steps) > 1 else ""
            self(message + counter, done, len(steps))
            yield step
