"""What the helper process runs: it reads pages with its own copy of a definition, and no Scrapy."""

from collections.abc import Callable

from scrapekit_suite.core.model import Definition, Found
from scrapekit_suite.core.page import Download
from scrapekit_suite.core.time_limit import end_process_after
from scrapekit_suite.core.visit import START_STEP, Visit

# What a page gave but its plain links, and then those as URL and depth.
Parsed = tuple[list[Found], list[tuple[str, int]]]
_PLAIN_LINK = Visit("")[3:]


class PageParser:
    def __init__(self, rebuild: Callable[[], Definition], timeout: float) -> None:
        self._definition = rebuild()
        self._timeout = timeout

    def parse(self, download: Download) -> Parsed | None:
        """Return None for an error: the crawl reads that page again, and reports it as usual."""
        end_process_after(self._timeout)
        try:
            return _split_off_links(self._definition.read(download.page()))
        except Exception:
            return None


def _split_off_links(results: list[Found]) -> Parsed:
    """Most links have been seen before, and as bare pairs they cost the crawl far less to drop."""
    others, links = [], []
    for found in results:
        if type(found) is Visit and found[3:] == _PLAIN_LINK and found.step == START_STEP:
            links.append((found.url, found.depth))
        else:
            others.append(found)
    return others, links
