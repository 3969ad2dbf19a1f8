"""Progress as log lines, which read the same in a terminal, a cron mail and Prefect's UI."""

import logging
import time
from collections.abc import Collection, Iterator
from typing import TypeVar

log = logging.getLogger(__name__)
T = TypeVar("T")
SECONDS_BETWEEN_LINES = 5


def track(items: Collection[T], activity: str) -> Iterator[T]:
    """Yield the items, and say how far along a long loop is."""
    start = last = time.monotonic()
    for done, item in enumerate(items, 1):
        yield item
        now = time.monotonic()
        if now - last >= SECONDS_BETWEEN_LINES:
            left = (now - start) / done * (len(items) - done)
            log.info("%s: %d of %d, about %.0f s left", activity, done, len(items), left)
            last = now
