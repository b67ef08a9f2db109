"""Which pages a run has already asked for, and which it has read."""

from scrapekit_suite.core.urls import page_key


class Seen:
    """Pages, each with the fewest links by which it was reached.

    Under a depth limit a page counts as new again when a shorter way to it turns up, because its
    own links may then be within the limit.
    """

    def __init__(self) -> None:
        self._depths: dict[str, int] = {}

    def has(self, key: str, depth: int) -> bool:
        return self._depths.get(key, depth + 1) <= depth

    def add(self, key: str, depth: int) -> int | None:
        """Record a page, and return the depth that it had before."""
        before = self._depths.get(key)
        if before is None or depth < before:
            self._depths[key] = depth
        return before


def request_key(url: str, method: str = "GET", body: str = "", lane: str = "") -> str:
    """What makes two requests the same page."""
    is_plain = method == "GET" and not body and not lane
    return page_key(url) if is_plain else f"{lane} {method} {page_key(url)} {body}"
