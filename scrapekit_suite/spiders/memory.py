"""Tells the components that remember pages between runs what each page has given."""

from collections.abc import Awaitable, Callable
from urllib.parse import urlsplit

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.http import Response

from scrapekit_suite.convert import visit_of
from scrapekit_suite.core.model import Found
from scrapekit_suite.core.notes import Blank, Failed, Keyless
from scrapekit_suite.core.page import Download
from scrapekit_suite.core.seen import page_name
from scrapekit_suite.core.visit import Visit
from scrapekit_suite.dupefilters import frontier_of
from scrapekit_suite.storage.sink import current_page

_Read = Callable[[Download, Request], Awaitable[list[Found]]]


class SpiderMemory:
    """The spider's side of `refresh` and of finding changes. A crawl may have either, or both."""

    def __init__(self, crawler: Crawler) -> None:
        # Scrapy imports every module of this package, for any crawl.
        from scrapekit_suite.middlewares.reuse import ReuseMiddleware
        from scrapekit_suite.pipelines.change_sink import ChangeSink

        self._frontier = frontier_of(crawler)
        self._reuse = crawler.get_downloader_middleware(ReuseMiddleware)
        self._changes = crawler.get_extension(ChangeSink)
        crawler.signals.connect(self._on_spider_error, signals.spider_error)

    @property
    def keeps_results(self) -> bool:
        return self._reuse is not None

    async def read(self, response: Response, download: Download, read: _Read) -> list[Found]:
        """Return what a page gives: by `read`, unless it is known from the last healthy run."""
        assert response.request
        visit, reuse = download.visit, self._reuse
        found = reuse.reused(response, visit) if reuse else None
        if found is None:
            found = await read(download._replace(wants_stamps=bool(reuse)), response.request)
            if reuse:
                reuse.remember(response, visit, found)
        if self._changes:
            has_failed = any(isinstance(each, Failed) for each in found)
            self.note_redirect(visit, response.url)
            links = (each for each in found if isinstance(each, Visit))
            is_blank = any(isinstance(each, Blank | Keyless) for each in found)
            self._changes.note_page(
                visit, has_failed, filter(self._frontier.is_new, links), is_blank
            )
        return found

    def begin_failure(self, visit: Visit) -> None:
        """Tie the items that an errback gives to its page, since no middleware sees it called."""
        if self._changes:
            current_page.set(page_name(visit))

    def note_loss(self, visit: Visit) -> None:
        """Note that a page was not read, so that what it gave before does not count as removed."""
        if self._changes:
            self._changes.note_page(visit, has_failed=True)

    def note_redirect(self, visit: Visit, url: str) -> None:
        """Note a page as lost if it has led to a login or an error page, read already or not."""
        from scrapekit_suite.languages.crawlfile.wrong_page import is_dead_end

        if url != visit.url and is_dead_end(urlsplit(visit.url).path, urlsplit(url).path):
            self.note_loss(visit)

    def _on_spider_error(self, response: object) -> None:
        if isinstance(response, Response) and response.request:
            self.note_loss(visit_of(response.request))
