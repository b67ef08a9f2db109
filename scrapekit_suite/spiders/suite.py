"""The spider that runs a definition."""

from collections.abc import AsyncIterator, Iterable
from typing import TYPE_CHECKING, Any, Self

from scrapy import Request, signals
from scrapy.crawler import Crawler
from scrapy.http import Response
from scrapy.spidermiddlewares.httperror import HttpError
from scrapy.utils.misc import load_object
from twisted.python.failure import Failure

from scrapekit_suite.components import DefinitionSpider
from scrapekit_suite.convert import download_of, exchange_of, request_for, visit_of
from scrapekit_suite.core.errors import DefinitionError, ExtractionError, Position, Problem
from scrapekit_suite.core.flow import BrowserError, require_browser_extra
from scrapekit_suite.core.health import Health
from scrapekit_suite.core.model import Definition, Found, Skipped
from scrapekit_suite.core.page import Download
from scrapekit_suite.core.scope import Scope
from scrapekit_suite.core.secrets import Secrets
from scrapekit_suite.core.source import File, texts_read
from scrapekit_suite.core.starts import Starts
from scrapekit_suite.core.visit import Visit
from scrapekit_suite.dupefilters import Frontier
from scrapekit_suite.exceptions import AlreadyReadError, is_refusal, reason_for
from scrapekit_suite.extensions.health import health_of
from scrapekit_suite.extensions.launch import Launch, current_launch
from scrapekit_suite.extensions.load_errors import told_as_load_error
from scrapekit_suite.middlewares.secrets import mask_log
from scrapekit_suite.project import Project
from scrapekit_suite.project.secret_arguments import secret_arguments
from scrapekit_suite.settings import (
    CHANGES,
    DATABASE_REMOVED,
    ENCODING,
    JOBDIR,
    REDIS_URL,
    REFRESH,
    RUN,
)
from scrapekit_suite.speedups.parsing import PageReader
from scrapekit_suite.speedups.parsing_limit import ReadingStoppedError
from scrapekit_suite.spiders.backlog import ItemBacklog
from scrapekit_suite.spiders.identity import (
    fingerprint_of,
    given_secrets_of,
    secrets_of,
    series_of,
    state_name_of,
)
from scrapekit_suite.spiders.losses import Losses
from scrapekit_suite.spiders.start_requests import StartVisits

if TYPE_CHECKING:
    from scrapekit_suite.browser.browsing import Browsing
    from scrapekit_suite.jobs.job import Job
    from scrapekit_suite.middlewares.login import LoginMiddleware
    from scrapekit_suite.spiders.memory import SpiderMemory


class SuiteSpider(DefinitionSpider):
    """Runs a definition. Subclass it with a `name` and a `definition` to give a site a spider."""

    name = "suite"
    definition: File | Definition | None = None
    language: str | None = None

    job: "Job | None" = None
    _login: "LoginMiddleware | None" = None
    browsing: "Browsing | None" = None
    _memory: "SpiderMemory | None" = None
    _reader: PageReader

    @classmethod
    def from_crawler(cls, crawler: Crawler, *_: Any, **args: Any) -> Self:
        # The safe defaults come with the add-on, so never run without it. Any earlier than this,
        # a runner that is handed a ready crawler would overwrite the setting.
        addon = load_object("scrapekit_suite.Addon")
        crawler.settings.setdefault_in_component_priority_dict("ADDONS", addon, 100)
        # Arguments never reach __init__, where `-a parse=1` would replace a method.
        scrapyd_job = {"_job": args.pop("_job")} if "_job" in args else {}
        spider = super().from_crawler(crawler, **scrapyd_job)
        named = args.get("definition", cls.definition) or ""
        launch = Launch(named, dict(args), None if "definition" in args else cls.name)
        current_launch.set(launch)
        with told_as_load_error(crawler.settings):
            spider._load(args)
            launch.secret_names = list(secret_arguments(spider.compiled, args))
            if any(setting.is_set(crawler.settings) for setting in (JOBDIR, REDIS_URL, RUN)):
                from scrapekit_suite.jobs.settings import asks_for_a_job

                spider.is_job = asks_for_a_job(crawler.settings)
            spider._reader = PageReader(crawler, spider.compiled, spider._is_needless_link)
        crawler.signals.connect(spider._find_components, signals.spider_opened)
        return spider

    @property
    def health(self) -> Health:
        return health_of(self.crawler).health

    def fingerprint(self) -> str:
        return fingerprint_of(self.compiled, self._texts, self._args)

    def series(self) -> str:
        return series_of(self.compiled, self._starts, self._args, self.settings)

    def state_name(self) -> str:
        return state_name_of(self.series(), self._starts)

    def unstored_secrets(self) -> Secrets:
        return secrets_of(self.compiled, self._starts, self._args)

    def given_secrets(self) -> Secrets:
        return given_secrets_of(self.compiled, self._args)

    def _load(self, args: dict[str, Any]) -> None:
        name = args.pop("definition", self.definition)
        if not name:
            hint = "pass -a definition=FILE"
            raise DefinitionError(Problem(Position("<arguments>"), "no definition is named", hint))
        with texts_read() as texts:
            self.compiled = compiled = Project(self.settings).load(name, args, self.language)
        if not isinstance(compiled.start, Starts):
            hint = "give one: -a url=https://example.com/"
            no_start = Problem(Position(compiled.name), "there is no URL to start at", hint)
            raise DefinitionError(compiled.start or no_start)
        self._texts, self._args = texts, args
        self._starts = compiled.start
        self._scope = Scope(compiled.start.hosts, compiled.hosts)
        self.frontier = Frontier(self.crawler, self._scope, merges=not compiled.separate_starts)
        self.settings.setdict(dict(compiled.settings), "spider")
        for warning in compiled.warnings:
            self.logger.warning("%s", warning.render("warning"))
        if compiled.encoding:
            self.settings.set(ENCODING.name, compiled.encoding, "spider")
        mask_log(self.crawler, compiled, args)
        if compiled.reads_in_browser or compiled.rendering:
            require_browser_extra()

    def _find_components(self) -> None:
        """Scrapy builds them after the spider. One that this crawl lacks is not even imported."""
        crawler, compiled = self.crawler, self.compiled
        self._health = health_of(crawler)
        self._collector = self._health.collector
        self._backlog = ItemBacklog()
        self._losses = Losses(compiled, self._health, self._requests)
        is_set = (setting.is_set(self.settings) for setting in (CHANGES, DATABASE_REMOVED, REFRESH))
        if any(is_set) or REFRESH.is_set(compiled.settings):
            from scrapekit_suite.spiders.memory import SpiderMemory

            self._memory = SpiderMemory(crawler)
            self._losses.on_unread = self._memory.note_loss
        if self.is_job:
            from scrapekit_suite.jobs.job import job_of

            self.job = job_of(crawler)
        if compiled.login:
            from scrapekit_suite.middlewares.login import LoginMiddleware

            self._login = crawler.get_downloader_middleware(LoginMiddleware)
        if compiled.reads_in_browser or compiled.rendering:
            from scrapekit_suite.browser.browsing import Browsing

            is_login = self._login.signs.is_login_page if self._login else None
            self.browsing = Browsing(crawler, compiled, self._scope, is_login)

    async def start(self) -> AsyncIterator[Any]:
        if self.browsing and self.compiled.flow:
            queue = None
            if self.job:
                from scrapekit_suite.jobs.flow_queue import JobFlowQueue

                queue = JobFlowQueue(self.crawler, self.job)
            async for item in self.browsing.run_flow(queue):
                yield item
            return
        if self._login:
            await self._login.log_in()
        room = self.job.queue.room_for_starts if self.job else None
        starts = StartVisits(self.crawler, self.frontier, self._health, room)
        async for visit in starts.pages(self._starts.visits()):
            for output in self._requests([visit]):
                yield output

    async def parse(self, response: Response, **_: Any) -> list[Any]:
        assert response.request
        visit = visit_of(response.request)
        depth_before = self.frontier.mark_read(response.request, visit.depth)
        if self.job and depth_before is not None:
            self.job.claim("")  # its first reading has the claim
        if depth_before is not None and depth_before <= visit.depth:
            self._count_repeat(visit, response.request)
            return []
        self._health.check_end(response)
        download = (
            exchange_of(response, visit)
            if self.compiled.separate_starts
            else download_of(response, visit, self.compiled.reads_workbooks)
        )
        if download is None:
            return self._on_no_text(visit, response)
        await self._backlog.room()
        try:
            if self._memory:
                found = await self._memory.read(response, download, self._read)
            else:
                found = await self._read(download, response.request)
            if depth_before is not None:
                # Found again by a shorter way, a page gives only its links.
                links = (link for link in found if isinstance(link, Visit) and link.once)
                return self._requests(links)
            await self._backlog.room()  # the helper reads many pages at once
            items, visits = self._collector.collect(found, response.url)
        except ExtractionError as error:
            cause = str(error.__cause__ or "")
            return self._losses.count(visit, error.reason, response.url, response.status, cause)
        self._backlog.add(len(items))
        return items + self._requests(visits)

    def on_failure(self, failure: Failure) -> list[Any]:
        request: Request = failure.request  # type: ignore[attr-defined]
        error, visit = failure.value, visit_of(request)
        reason = reason_for(error)
        if self._memory:
            self._memory.begin_failure(visit)
        if isinstance(error, AlreadyReadError):
            self._count_repeat(visit, request)
            return self._losses.rescue(visit)
        if is_refusal(error):
            return self._losses.count_refusal(visit, reason, request.url)
        if not isinstance(error, HttpError):
            return self._losses.count(visit, reason, request.url, detail=str(error))
        status = error.response.status
        # Scrapy keeps these stats only for requests that have no errback.
        self.crawler.stats.inc_value("httperror/response_ignored_count")
        self.crawler.stats.inc_value(f"httperror/response_ignored_status_count/{status}")
        if not self._losses.stands_for_many(visit, status):
            # Several links may redirect to one dead page, which counts once.
            page = self.frontier.page_of(request)
            if self.job and page:
                # Not the page's own name, which is left for a response that is good.
                self.job.claim(f"failed {page}")
            if self.frontier.mark_read(request, 0) is not None:
                self._losses.on_unread(visit)
                return []
        return self._losses.count(visit, reason, request.url, status)

    def _count_repeat(self, visit: Visit, request: Request) -> None:
        self._health.count_repeat(request)
        if self._memory:
            self._memory.note_redirect(visit, request.url)

    def _on_no_text(self, visit: Visit, response: Response) -> list[Any]:
        reason = "not a text page"
        if self._losses.stands_for_many(visit, response.status):
            return self._losses.count(visit, reason, response.url, response.status)
        self._collector.collect([Skipped(reason)], response.url)
        self._losses.on_unread(visit)
        return self._losses.rescue(visit)

    def _is_needless_link(self, url: str, depth: int) -> bool:
        """A page that is reused must have all of its links, known to this run or not."""
        is_kept = self._memory and self._memory.keeps_results
        return not is_kept and self.frontier.has_link(url, depth)

    def _requests(self, visits: Iterable[Visit]) -> list[Any]:
        output: list[Any] = []
        for visit in filter(self.frontier.is_new, visits):
            reason = self.frontier.refusal(visit.url)
            if reason:
                output += self._losses.count_refusal(visit, reason, visit.url)
            else:
                output.append(request_for(visit, self.on_failure, self.compiled.rendering))
        return output

    async def _read(self, download: Download, request: Request) -> list[Found]:
        try:
            if self.browsing and self.compiled.reads_in_browser:
                limited = self._reader.within_limit
                return await self.browsing.read(self.compiled, download.page(), request, limited)
            return await self._reader.read(download)
        except BrowserError as error:
            raise self._health.no_browser(error) from None
        except ReadingStoppedError as error:
            if self.job:
                self.health.fail_check("shutdown", error.reason, of_page=True)
            raise
        except ExtractionError:
            raise
        except Exception as error:
            # Not foreseen, so worth a traceback; but it too costs only this page.
            self.logger.exception("Reading %s failed", download.url)
            raise ExtractionError(type(error).__name__, download.url) from error
