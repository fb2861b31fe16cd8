"""Show the library's progress: as a bar on a terminal, and as lines in a log."""

import logging
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from threading import Event, Thread
from typing import Any, TextIO

from skhousing._utils.optional import import_extra
from skhousing._utils.progress import LOGGER

_DELAY, _TICK = 1.5, 0.5  # seconds; a quicker command needs no bar
_BAR_FORMAT = "{desc} |{bar:20}| {elapsed}"


class _Bar(logging.Handler):
    """A bar for the stage in hand, with a clock that runs through a long step."""

    def __init__(self) -> None:
        super().__init__()
        self._bar = import_extra("tqdm", "cli").tqdm(
            desc="Reading",
            total=1,
            leave=False,
            delay=_DELAY,
            miniters=0,
            mininterval=0,
            dynamic_ncols=True,
            bar_format=_BAR_FORMAT,
        )
        self._stopped = Event()
        self._clock = Thread(target=self._tick, daemon=True)
        self._clock.start()

    def _tick(self) -> None:
        while not self._stopped.wait(_TICK):
            self._bar.update(0)

    def emit(self, record: Any) -> None:
        self._bar.set_description_str(record.getMessage(), refresh=False)
        self._bar.total = record.total
        self._bar.update(record.done - self._bar.n)

    def say(self, text: str, file: TextIO | None) -> None:
        """Print in place of the bar, which the next tick draws again."""
        with self._bar.get_lock():
            self._bar.clear(nolock=True)
            print(text, file=file, flush=True)

    def close(self) -> None:
        self._stopped.set()
        self._clock.join()
        self._bar.close()
        super().close()


@contextmanager
def showing_progress(verbose: bool) -> Iterator[None]:
    """Within a block, draw the library's progress if standard error is a terminal.

    Anywhere else, the library writes its own plain lines there.
    """
    with ExitStack() as undo:
        if verbose and sys.stderr.isatty():
            bar = _Bar()
            undo.callback(bar.close)
            undo.callback(LOGGER.removeHandler, bar)
            undo.callback(LOGGER.setLevel, LOGGER.level)
            LOGGER.addHandler(bar)
            LOGGER.setLevel(logging.INFO)
        yield


def say(text: str, file: TextIO | None = None) -> None:
    """Print some lines, above any bar."""
    if bars := [handler for handler in LOGGER.handlers if isinstance(handler, _Bar)]:
        bars[0].say(text, file)
    else:
        print(text, file=file, flush=True)
