"""Where a crawl begins."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice

from scrapekit_suite.core.errors import DefinitionError, Position
from scrapekit_suite.core.ranges import expand
from scrapekit_suite.core.source import Source
from scrapekit_suite.core.url_list import read_url_list
from scrapekit_suite.core.urls import host_of, web_url
from scrapekit_suite.core.visit import Visit

MAX_HOSTS_IN_A_PATTERN = 100_000
MAX_URL_FILE_BYTES = 256 * 2**20

_URL_HINT = "write a whole address, such as https://example.com/page/{1..50}"
# Everything up to the first slash after the host that is not inside a group.
_ORIGIN = re.compile(r"(?:\{[^{}]*\}|://|[^/?#])*")


@dataclass(frozen=True, slots=True)
class Starts:
    """The first visits, made anew for each crawl so that they stream, and their hosts."""

    visits: Callable[[], Iterator[Visit]]
    hosts: frozenset[str]
    # Whether the first visit may differ between runs, as that of a list or with a date does.
    may_vary: bool = False
    # The texts of the files that list them.
    lists: tuple[str, ...] = ()

    @classmethod
    def join(cls, parts: Sequence["Starts"]) -> "Starts":
        hosts = frozenset(host for part in parts for host in part.hosts)
        may_vary = any(part.may_vary for part in parts[:1])
        lists = tuple(text for part in parts for text in part.lists)
        return cls(
            lambda: chain.from_iterable(part.visits() for part in parts), hosts, may_vary, lists
        )

    @classmethod
    def from_pattern(cls, pattern: str, position: Position) -> "Starts":
        """A URL, which may hold ranges."""
        try:
            expand(pattern)
            hosts = _hosts(pattern)
        except ValueError as error:
            raise DefinitionError.at(position, str(error), _URL_HINT) from None
        return cls(lambda: _visits(expand(pattern)), hosts)

    @classmethod
    def from_list(cls, source: Source) -> "Starts":
        """The URLs of a plain list or of a spreadsheet's export."""
        urls, hosts = read_url_list(source)
        return cls(lambda: _visits(urls), hosts, may_vary=True, lists=(source.text,))


def _hosts(pattern: str) -> frozenset[str]:
    origin = _ORIGIN.match(pattern)
    assert origin
    origins = list(islice(expand(origin[0]), MAX_HOSTS_IN_A_PATTERN + 1))
    if len(origins) > MAX_HOSTS_IN_A_PATTERN:
        raise ValueError(f"this URL stands for more than {MAX_HOSTS_IN_A_PATTERN:,} hosts")
    return frozenset(host_of(web_url(origin)) for origin in origins)


def _visits(urls: Iterable[str]) -> Iterator[Visit]:
    return (Visit(web_url(url).partition("#")[0]) for url in urls)
