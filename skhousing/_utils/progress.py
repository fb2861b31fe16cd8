"""Progress reports, for those who ask."""

import logging
import sys
from dataclasses import dataclass


@dataclass
class Progress:
    """Send messages to the ``skhousing`` logger, or to stderr if it is not set up."""

    verbose: bool

    def __call__(self, message: str) -> None:
        """Report one step."""
        logger = logging.getLogger("skhousing")
        if logger.isEnabledFor(logging.INFO) and logger.hasHandlers():
            logger.log(logging.INFO if self.verbose else logging.DEBUG, message)
        elif self.verbose:
            sys.stderr.write(f"{message}\n")
