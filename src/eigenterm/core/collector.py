"""Sparing a batch of work the search for cycles of garbage."""

import atexit
import gc
from collections.abc import Iterator
from contextlib import contextmanager

OBJECTS_BETWEEN_SEARCHES = 100_000  # Python's own is 700 to 2,000
MANY_OBJECTS = 20_000


def collect_rarely() -> None:
    """For a process of our own. Importing Dagster or MLflow makes a million objects, and no garbage."""
    gc.set_threshold(OBJECTS_BETWEEN_SEARCHES)
    atexit.register(gc.freeze)  # else Python searches them all several times as it exits


@contextmanager
def collector_paused() -> Iterator[None]:
    """For work that makes many small objects and no cycles. Looking for them takes a quarter of its time."""
    if not gc.isenabled():
        yield
        return
    gc.collect(1)  # so that only the work's own objects are young
    gc.disable()
    try:
        yield
    finally:
        if gc.get_count()[0] > MANY_OBJECTS and not gc.get_freeze_count():
            gc.freeze()  # with the next line, moves them to the oldest generation unexamined
            gc.unfreeze()
        gc.enable()
