"""Where a crawl begins."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice

from scrapekit_suite.core.errors import DefinitionError, Position, Problem
from scrapekit_suite.core.ranges import expand
from scrapekit_suite.core.source import Source
from scrapekit_suite.core.urls import host_of, web_url
from scrapekit_suite.core.visit import Visit

MAX_HOSTS_IN_A_PATTERN = 100_000
MAX_URL_FILE_BYTES = 256 * 2**20
_MAX_PROBLEMS = 20

_URL_HINT = "write a whole address, such as https://example.com/page/{1..50}"
# Everything up to the first slash after the host that is not inside a group.
_ORIGIN = re.compile(r"(?:\{[^{}]*\}|://|[^/?#])*")


@dataclass(frozen=True, slots=True)
class Starts:
    """The first visits, made anew for each crawl so that they stream, and their hosts."""

    visits: Callable[[], Iterator[Visit]]
    hosts: frozenset[str]

    @classmethod
    def join(cls, parts: Sequence["Starts"]) -> "Starts":
        hosts = frozenset(host for part in parts for host in part.hosts)
        return cls(lambda: chain.from_iterable(part.visits() for part in parts), hosts)

    @classmethod
    def from_pattern(cls, pattern: str, position: Position) -> "Starts":
        """A URL, which may hold ranges."""
        try:
            expand(pattern)
            hosts = _hosts(pattern)
        except ValueError as error:
            raise DefinitionError(Problem(position, str(error), _URL_HINT)) from None
        return cls(lambda: _visits(expand(pattern)), hosts)

    @classmethod
    def from_list(cls, source: Source) -> "Starts":
        """A URL on each line. Blank lines and `#` lines are skipped."""
        urls: list[str] = []
        hosts: set[str] = set()
        problems: list[Problem] = []
        for number, line in enumerate(map(str.strip, source.lines), 1):
            if not line or line.startswith("#"):
                continue
            try:
                hosts.add(host_of(web_url(_alone(line))))
                urls.append(line)
            except ValueError as error:
                hint = "write one whole address on each line, or start the line with #"
                problems.append(Problem(source.position(number), str(error), hint))
                if len(problems) == _MAX_PROBLEMS:
                    break
        if not urls and not problems:
            problems.append(Problem(source.position(), "this file has no URL", "add one a line"))
        if problems:
            raise DefinitionError(*problems)
        return cls(lambda: _visits(urls), frozenset(hosts))


def _alone(line: str) -> str:
    # A URL parser drops tabs, which would glue a spreadsheet's next column to the address.
    if "\t" in line or re.search(r"\s+https?://", line):
        raise ValueError("this line holds more than a URL")
    return line


def _hosts(pattern: str) -> frozenset[str]:
    origin = _ORIGIN.match(pattern)
    assert origin
    origins = list(islice(expand(origin[0]), MAX_HOSTS_IN_A_PATTERN + 1))
    if len(origins) > MAX_HOSTS_IN_A_PATTERN:
        raise ValueError(f"this URL stands for more than {MAX_HOSTS_IN_A_PATTERN:,} hosts")
    return frozenset(host_of(web_url(origin)) for origin in origins)


def _visits(urls: Iterable[str]) -> Iterator[Visit]:
    return (Visit(web_url(url).partition("#")[0]) for url in urls)
