"""Which pages a run has already asked for, and which it has read."""

from scrapekit_suite.core.urls import page_key
from scrapekit_suite.core.visit import START_STEP, Visit


class Seen:
    """Pages, each with the fewest links by which it was reached.

    Under a depth limit a page counts as new again when a shorter way to it turns up, because its
    own links may then be within the limit.
    """

    def __init__(self) -> None:
        self._depths: dict[str, int] = {}

    def __contains__(self, visit: Visit) -> bool:
        depth = self._depths.get(key_of(visit))
        return depth is not None and depth <= visit.depth

    def add(self, visit: Visit) -> int | None:
        """Record a visit, and return the depth that its page had before."""
        key = key_of(visit)
        before = self._depths.get(key)
        if before is None or visit.depth < before:
            self._depths[key] = visit.depth
        return before


def key_of(visit: Visit) -> str:
    key = page_key(visit.url)
    return key if visit.step == START_STEP else f"{visit.step} {key}"
