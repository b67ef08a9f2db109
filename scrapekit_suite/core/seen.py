"""Which pages a run has already asked for and read, and which items it has given."""

from collections.abc import Hashable

from scrapekit_suite.core.digest import digest
from scrapekit_suite.core.urls import page_key
from scrapekit_suite.core.visit import Visit


class Seen:
    """Pages, each with the fewest links by which it was reached.

    Under a depth limit a page counts as new again when a shorter way to it turns up, because its
    own links may then be within the limit.
    """

    def __init__(self) -> None:
        self._depths: dict[Hashable, int] = {}
        # It forgets everything on reaching this size. For when a store stands behind it.
        self.limit: int | None = None

    def clear(self) -> None:
        self._depths.clear()

    def __contains__(self, key: Hashable) -> bool:
        return key in self._depths

    def has(self, key: Hashable, depth: int) -> bool:
        return self._depths.get(key, depth + 1) <= depth

    def add(self, key: Hashable, depth: int) -> int | None:
        """Record a page, and return the depth that it had before."""
        before = self._depths.get(key)
        if before is None or depth < before:
            if len(self._depths) == self.limit:
                self.clear()
            self._depths[key] = depth
        return before


class SeenKeys:
    """The keys of a run's items, as digests packed side by side: about 25 MB for a million."""

    def __init__(self) -> None:
        # By their first two bytes, so that each is short enough to search.
        self._digests: dict[bytes, bytes] = {}
        self._size = 0
        # It forgets everything on reaching this size. For when a store stands behind it.
        self.limit: int | None = None

    def clear(self) -> None:
        self._digests.clear()
        self._size = 0

    def __contains__(self, identity: tuple[str, ...]) -> bool:
        packed = bytes.fromhex(identity_digest(identity))
        return packed in self._digests.get(packed[:2], b"")

    def add(self, identity: tuple[str, ...]) -> bool:
        """Record a key, and return whether it is new."""
        packed = bytes.fromhex(identity_digest(identity))
        start = packed[:2]
        if packed in self._digests.get(start, b""):
            return False
        if self._size == self.limit:
            self.clear()
        self._digests[start] = self._digests.get(start, b"") + packed
        self._size += 1
        return True


def identity_digest(identity: tuple[str, ...]) -> str:
    """Return a short name for an item's key, which a job also stores."""
    return digest("\0".join(identity))


def request_key(url: str, method: str = "GET", body: str = "", lane: str = "") -> str:
    """What makes two requests the same page."""
    is_plain = method == "GET" and not body and not lane
    return page_key(url) if is_plain else f"{lane} {method} {page_key(url)} {body}"


def page_name(visit: Visit) -> str:
    """Return a name for a visit's page that is the same in every run."""
    lane = visit.lane if visit.once else "again"
    return digest(request_key(visit.url, visit.method, visit.body, lane))
