"""Keeping Python's garbage collector out of one large page."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager

# In characters. Below this, the collector costs next to nothing.
LARGE_PAGE = 1_000_000


@contextmanager
def collector_paused(wanted: bool) -> Iterator[None]:
    """All that is made from a page lives until its end, so each search for garbage is in vain.

    Only the thread that paused the collector resumes it, so that pages which overlap cannot keep
    it paused for longer than one of them takes.
    """
    pauses = wanted and gc.isenabled()
    if pauses:
        gc.disable()
    try:
        yield
    finally:
        if pauses:
            gc.enable()
