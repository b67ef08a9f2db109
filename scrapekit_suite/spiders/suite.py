"""The spider that runs a definition."""

from collections.abc import AsyncIterator, Mapping
from typing import Any, Self

from itemadapter import ItemAdapter
from scrapy import Request, Spider, signals
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.settings import BaseSettings
from scrapy.utils.misc import load_object
from twisted.python.failure import Failure

from scrapekit_suite.bridge import download_of, request_for, visit_of
from scrapekit_suite.core.errors import DefinitionError, ExtractionError, Position, Problem
from scrapekit_suite.core.health import Health
from scrapekit_suite.core.model import Definition, Failed, Note, Skipped
from scrapekit_suite.core.page import Download
from scrapekit_suite.core.scope import Scope
from scrapekit_suite.core.source import File
from scrapekit_suite.core.starts import Starts
from scrapekit_suite.core.visit import Visit
from scrapekit_suite.crawl.frontier import Frontier
from scrapekit_suite.crawl.judge import Judge
from scrapekit_suite.crawl.load_errors import log_load_error
from scrapekit_suite.crawl.reader import Reader
from scrapekit_suite.options import Options


class SuiteSpider(Spider):
    """Subclass it with a `name` and a `definition` to give a site a spider of its own."""

    name = "suite"
    definition: File | Definition | None = None
    language: str | None = None

    compiled: Definition
    health: Health

    @classmethod
    def update_settings(cls, settings: BaseSettings) -> None:
        super().update_settings(settings)
        # The safe defaults come with the add-on, so never run without it.
        addon = load_object("scrapekit_suite.Addon")
        settings.setdefault_in_component_priority_dict("ADDONS", addon, 100)

    @classmethod
    def from_crawler(cls, crawler: Crawler, *_: Any, **args: Any) -> Self:
        # Arguments never reach __init__, where `-a parse=1` would replace a method.
        job = {"_job": args.pop("_job")} if "_job" in args else {}
        spider = super().from_crawler(crawler, **job)
        try:
            spider._prepare(Options(crawler.settings), args)
        except DefinitionError as error:
            log_load_error(error)
            raise
        return spider

    def _prepare(self, options: Options, args: dict[str, Any]) -> None:
        name = args.pop("definition", self.definition)
        if not name:
            hint = "pass -a definition=FILE"
            raise DefinitionError(Problem(Position("<arguments>"), "no definition is named", hint))
        self.compiled = compiled = options.load(name, args, self.language)
        if not isinstance(compiled.start, Starts):
            hint = "give one: -a url=https://example.com/"
            no_start = Problem(Position(compiled.name), "there is no URL to start at", hint)
            raise DefinitionError(compiled.start or no_start)
        self._starts = compiled.start
        self.settings.setdict(dict(compiled.settings), "spider")
        for warning in compiled.warnings:
            self.logger.warning("%s", warning.render("warning"))
        if compiled.encoding:
            self.settings.set("SCRAPEKIT_ENCODING", compiled.encoding, "spider")
        self.health = Health(compiled.expect)
        self._item_class = options.item_class
        self._reader = Reader(compiled, options.tuning)
        self.crawler.signals.connect(self._close_reader, signals.spider_closed)
        self._judge = Judge(self.crawler, self.health)
        scope = Scope(compiled.start.hosts, compiled.hosts)
        self._frontier = Frontier(self.crawler, scope, self.health)

    async def start(self) -> AsyncIterator[Request]:
        for visit in self._starts.visits():
            # Scrapy would otherwise queue a million start URLs before it reads one answer.
            if self.crawler.engine.needs_backout():
                await self.crawler.signals.wait_for(signals.scheduler_empty)
            if self._frontier.wants(visit):
                yield request_for(visit, self.on_failure)

    async def parse(self, response: Response, **_: Any) -> list[Any]:
        assert response.request
        visit = visit_of(response.request)
        if visit in self._frontier.read:
            return []
        # Found again by a shorter way, a page gives only its links.
        first_time = self._frontier.read.add(visit) is None
        download = download_of(response, visit)
        try:
            found = await self._read(download) if download else [Skipped("not a text page")]
        except ExtractionError as error:
            self._judge.page_failed(error.reason, response.url, str(error.__cause__ or ""))
            return []
        output: list[Any] = []
        failed = False
        for each in found:
            if isinstance(each, Visit):
                if self._frontier.wants(each):
                    output.append(request_for(each, self.on_failure))
            elif first_time and isinstance(each, Failed):
                failed = True
                self._judge.page_failed(each.reason, response.url)
            elif first_time and isinstance(each, Skipped):
                self.health.skipped.add(each.reason, response.url)
            elif first_time:
                self.health.items += 1
                output.append(each)
        self.health.pages += first_time and not failed
        return output

    def on_failure(self, failure: Failure) -> None:
        self._judge.count_failure(failure.value, failure.request)  # type: ignore[attr-defined]

    async def _close_reader(self) -> None:
        self.crawler.stats.set_value("scrapekit/pages_read_by_helper", self._reader.pages_helped)
        await self._reader.close()

    async def _read(self, download: Download) -> list[Any]:
        try:
            return [self._as_item(found) for found in await self._reader.read(download)]
        except ExtractionError:
            raise
        except Exception as error:
            # Not foreseen, so worth a traceback; but it too costs only this page.
            self.logger.exception("Reading %s failed", download.url)
            raise ExtractionError(type(error).__name__, download.url) from error

    def _as_item(self, found: Any) -> Any:
        if isinstance(found, Visit | Note):
            return found
        if not isinstance(found, dict):
            return found if ItemAdapter.is_item(found) else {"value": found}
        return _fill(self._item_class, found) if self._item_class else found


def _fill(item_class: Any, record: Mapping[str, Any]) -> Any:
    try:
        return item_class(**record)
    except (TypeError, KeyError, ValueError) as error:
        raise ExtractionError(f"SCRAPEKIT_ITEM_CLASS does not take the item: {error}") from error
