"""A page still to fetch."""

from collections.abc import Mapping
from typing import NamedTuple

START_STEP = "start"


# A named tuple, since a crawl makes one for every link and it builds faster than a dataclass.
class Visit(NamedTuple):
    """Plain data, so that a queue can keep it across restarts."""

    url: str
    step: str = START_STEP
    # Links followed since a start URL. It stays 0 unless the definition limits them.
    depth: int = 0
    headers: Mapping[str, str] = {}
