"""The Scrapy add-on: which components a crawl gets. Whatever it sets, a user's setting wins."""

import logging
import os
from collections.abc import Callable
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from scrapy.settings import BaseSettings
from scrapy.utils.misc import load_object

from scrapekit_suite import __version__
from scrapekit_suite import settings as known
from scrapekit_suite._scrapy import keep_download_handlers
from scrapekit_suite.components import Component, DefinitionSpider, add_entries, definition_of
from scrapekit_suite.convert import NAVIGATION_HANDLER, TOKEN_HANDLER
from scrapekit_suite.core.model import Definition, RequestOptions
from scrapekit_suite.dupefilters import Frontier, frontier_of
from scrapekit_suite.exporters import offer_formats, replace_formats
from scrapekit_suite.extensions.feedstorage import FileFeedStorage
from scrapekit_suite.extensions.load_errors import told_as_load_error
from scrapekit_suite.middlewares.slots import PoliteDownloader
from scrapekit_suite.pipelines.save import SavingItemProcessor
from scrapekit_suite.scheduling import HostQueue
from scrapekit_suite.speedups.event_loop import accept_running_loop, offer_uvloop
from scrapekit_suite.speedups.settings import tune_crawl

logger = logging.getLogger(__name__)

SAFE_DEFAULTS: dict[str, Any] = {
    # High, so that the limit for each host is what binds.
    "CONCURRENT_REQUESTS": 128,
    "CONCURRENT_REQUESTS_PER_DOMAIN": 4,
    "DOWNLOAD_MAXSIZE": 32 * 2**20,
    "DOWNLOAD_TIMEOUT": 60,
    "DOWNLOAD_VERIFY_CERTIFICATES": True,
    "DOWNLOADER": PoliteDownloader,
    "DOWNLOADER_MIDDLEWARE_RESPONSE_EXCEPTIONS": True,
    "FEED_EXPORT_ENCODING": "utf-8",
    "LOG_LEVEL": "INFO",
    "METAREFRESH_MAXDELAY": 15,
    "REFERRER_POLICY": "strict-origin-when-cross-origin",
    "REMOTE_CONTROL_ENABLED": False,
    "ROBOTSTXT_OBEY": True,
    "TELNETCONSOLE_ENABLED": False,
    # Some APIs put a cursor of several kilobytes into the link to the next page.
    "URLLENGTH_LIMIT": 32_768,
}


class Crawl(NamedTuple):
    """What decides whether a component is used. A hand-written spider has no definition."""

    settings: BaseSettings
    definition: Definition | None
    is_job: bool
    # In the definition, or among its arguments.
    has_secrets: bool


Condition = Callable[[Crawl], object]


def always(crawl: Crawl) -> bool:
    return True


def in_a_job(crawl: Crawl) -> bool:
    return crawl.is_job


def on_a_worker(crawl: Crawl) -> bool:
    return crawl.is_job and known.REDIS_URL.is_set(crawl.settings)


def with_a_definition(crawl: Crawl) -> bool:
    return crawl.definition is not None


def with_a_browser(crawl: Crawl) -> object:
    """Any request of a hand-written spider may ask to be rendered."""
    definition = crawl.definition
    return not definition or definition.reads_in_browser or definition.rendering


def with_a_token(crawl: Crawl) -> object:
    return crawl.definition and crawl.definition.has_token


def with_proxies(crawl: Crawl) -> object:
    return crawl.definition and crawl.settings.get(known.PROXIES.name)


def with_notices(crawl: Crawl) -> object:
    return crawl.definition and known.NOTIFY.is_set(crawl.settings)


def with_a_counter(crawl: Crawl) -> object:
    return crawl.definition and crawl.definition.forecast


def with_secrets(crawl: Crawl) -> object:
    return crawl.has_secrets


def with_secrets_and_own_scheduler(crawl: Crawl) -> object:
    has_variables = crawl.definition and crawl.definition.secrets
    return has_variables and not crawl.is_job and crawl.settings.getpriority("SCHEDULER")


def looking_for_changes(crawl: Crawl) -> bool:
    settings = crawl.settings
    marks_rows = known.DATABASE_REMOVED.is_set(settings) and known.DATABASE_URL.is_set(settings)
    return marks_rows or known.CHANGES.is_set(settings)


def with_refresh(crawl: Crawl) -> bool:
    """A flow's pages act on one another in the browser, so none can be left out."""
    definition, refresh = crawl.definition, known.REFRESH
    if not definition or definition.flows:
        return False
    return refresh.is_set(crawl.settings) or refresh.is_set(definition.settings)


def if_set(setting: known.Setting[Any, Any]) -> Condition:
    return lambda crawl: setting.is_set(crawl.settings)


def if_definition(has: Callable[[Definition], object]) -> Condition:
    return lambda crawl: crawl.definition and has(crawl.definition)


class Use(NamedTuple):
    """One component of the suite. It is imported only by a crawl that uses it."""

    path: str
    priority: int
    when: Condition
    # Scrapy's component that it stands in for. If the user lists that one, it stays.
    replaces: str | None = None


_SCRAPYS = "scrapy.downloadermiddlewares"
COMPONENTS: dict[str, list[Use]] = {
    "EXTENSIONS": [
        # The first to hear that the spider has closed.
        Use("extensions.health.HealthExtension", -30, always),
        # It would write a pickle.
        Use("jobs.job.Job", -20, in_a_job, "scrapy.extensions.spiderstate.SpiderState"),
        Use("extensions.history.HistoryExtension", -15, with_a_definition),
        Use("extensions.notices.NoticesExtension", -14, with_notices),
        Use("extensions.saving.SavingExtension", -10, always),
        Use("extensions.page_memory.PageMemory", -5, with_refresh),
        Use("pipelines.change_sink.ChangeSink", -5, looking_for_changes),
        Use(
            "extensions.feedexport.FeedSink",
            0,
            with_a_definition,
            "scrapy.extensions.feedexport.FeedExporter",
        ),
        Use("browser.extension.BrowserExtension", 0, with_a_browser),
    ],
    "DOWNLOADER_MIDDLEWARES": [
        # The first, so that it sees how each download ends.
        Use("jobs.middlewares.DownloadEndMiddleware", -1000, in_a_job),
        # Before any other looks at the URL of a request that version 0.1.0 queued.
        Use("middlewares.secrets.SecretsMiddleware", 10, with_secrets),
        # Before any that adds something to a request, which it copies.
        Use("middlewares.asking_ahead.AskAheadMiddleware", 20, with_a_counter),
        Use("middlewares.login.LoginMiddleware", 55, if_definition(lambda it: it.login)),
        # Before robots.txt, which would ask the other host.
        Use("middlewares.scope.RedirectScopeMiddleware", 60, with_a_definition),
        # Before robots.txt, whose rules go by the User-Agent.
        Use(
            "middlewares.request_options.RequestOptionsMiddleware",
            90,
            if_definition(lambda it: it.requests != RequestOptions()),
        ),
        Use(
            "middlewares.robots.RobotsMiddleware",
            100,
            with_a_definition,
            f"{_SCRAPYS}.robotstxt.RobotsTxtMiddleware",
        ),
        # After robots.txt, which may have come to forbid a page since it was read.
        Use("middlewares.reuse.ReuseMiddleware", 110, with_refresh),
        # Before retries (550) and redirects (600), so that it sees only a last response.
        Use(
            "middlewares.cookies.OwnCookiesMiddleware",
            140,
            if_definition(lambda it: it.separate_starts),
        ),
        # It sees an exception before the retry middleware (550) does.
        Use("middlewares.throttling.ThrottlingMiddleware", 555, with_a_definition),
        # After decompression, which makes a new response, and before meta refresh reads it (580).
        Use("middlewares.encoding.EncodingMiddleware", 585, if_set(known.ENCODING)),
        Use(
            "middlewares.compression.CompressionMiddleware",
            590,
            with_a_definition,
            f"{_SCRAPYS}.httpcompression.HttpCompressionMiddleware",
        ),
        # It sees a response before the redirect middleware (600) does.
        Use("middlewares.refresh.RefreshMiddleware", 605, with_a_definition),
        # Before Scrapy's proxy middleware (750), which turns a URL's login into a header.
        Use("middlewares.proxies.ProxiesMiddleware", 740, with_proxies),
        # After all that change a request, and before it waits for a place among the workers.
        Use("middlewares.asking_ahead.EarlyResponseMiddleware", 930, with_a_counter),
        # After the HTTP cache (900), whose responses cost the host nothing.
        Use("middlewares.shared_pace.SharedPaceMiddleware", 940, on_a_worker),
        # After the HTTP cache too, which stores the request's headers.
        Use("middlewares.login_token.TokenMiddleware", 945, with_a_token),
        # Last, when robots.txt, the cache, cookies and the proxy have all had their say.
        Use("middlewares.browser.BrowserMiddleware", 950, with_a_browser),
    ],
    "SPIDER_MIDDLEWARES": [
        # The first, so that no response passes unseen.
        Use("jobs.middlewares.TaskMiddleware", -1000, in_a_job),
        Use("middlewares.item_page.ItemPageMiddleware", -900, looking_for_changes),
        # The last to see a request, so that it gets those of the user's middlewares too.
        Use("middlewares.secrets.SecretRequestMiddleware", 10, with_secrets_and_own_scheduler),
        Use("middlewares.login_token.EchoedTokenMiddleware", 20, with_a_token),
    ],
    "ITEM_PIPELINES": [
        Use("pipelines.validate.SchemaPipeline", 700, if_set(known.SCHEMA)),
        Use("pipelines.files.FieldFilesPipeline", 720, if_set(known.FILES)),
        Use("pipelines.changes.ChangesPipeline", 740, if_set(known.ONLY_CHANGED)),
        Use("pipelines.program.ProgramPipeline", 900, if_definition(lambda it: it.saver)),
    ],
    known.SINKS.name: [
        Use("pipelines.database.DatabaseSink", 500, if_set(known.DATABASE_URL)),
    ],
}


class Addon(Component):
    """Hand-written spiders in the same project keep Scrapy's defaults and components."""

    @classmethod
    def update_pre_crawler_settings(cls, settings: BaseSettings) -> None:
        settings.add_to_list("SPIDER_MODULES", "scrapekit_suite.spiders")
        offer_formats(settings)
        offer_uvloop(settings)

    def update_settings(self, settings: BaseSettings) -> None:
        spider = self.crawler.spider
        is_job = isinstance(spider, DefinitionSpider) and spider.is_job
        has_secrets = isinstance(spider, DefinitionSpider) and bool(spider.given_secrets())
        crawl = Crawl(settings, definition_of(self.crawler), is_job, has_secrets)
        accept_running_loop(settings)
        with told_as_load_error(settings):
            # A hand-written spider may have settings of its own with the same prefix.
            known.refuse_misspelt(settings, only_if_close=not crawl.definition)
            # The exporter reads it only at the first item.
            known.CSV_GUARD.read(settings)
        if crawl.definition:
            # Otherwise the first cookie stalls the crawl to download the public suffix list.
            # It is read when Scrapy's cookie middleware is imported.
            os.environ.setdefault("TLDEXTRACT_PUBLIC_SUFFIX_LIST_URLS", "")
        else:
            # A definition has these among its own warnings.
            for warning in known.ignored_variables(settings):
                logger.warning("%s", warning.render("warning"))
        for name, uses in COMPONENTS.items():
            for use in uses:
                if use.when(crawl):
                    _add_component(settings, name, use)
        _add_item_processor(settings)
        if with_a_browser(crawl):
            handler = "scrapekit_suite.browser.navigation.NavigationHandler"
            add_entries(settings, "DOWNLOAD_HANDLERS_BY_NAME", {NAVIGATION_HANDLER: handler})
        if with_a_token(crawl):
            handler = "scrapekit_suite.middlewares.login_token.TokenHandler"
            add_entries(settings, "DOWNLOAD_HANDLERS_BY_NAME", {TOKEN_HANDLER: handler})
        if known.FILES.is_set(settings):
            from scrapekit_suite.pipelines.files import prepare_for_files

            prepare_for_files(settings)
        if spider and crawl.definition:
            self._set_defaults(crawl)
            tune_crawl(settings, spider)
            keep_download_handlers(settings)

    def _set_defaults(self, crawl: Crawl) -> None:
        settings = crawl.settings
        logger.info("scrapekit_suite %s", __version__)
        settings.setdict(SAFE_DEFAULTS, "addon")
        accept = crawl.definition and crawl.definition.accept
        if accept and not settings.getpriority("DEFAULT_REQUEST_HEADERS"):
            settings["DEFAULT_REQUEST_HEADERS"]["Accept"] = accept
        others = settings.getdict("DOWNLOAD_HANDLERS_BASE").keys() - {"http", "https"}
        add_entries(settings, "DOWNLOAD_HANDLERS", dict.fromkeys(sorted(others)))
        replace_formats(settings)
        add_entries(settings, "FEED_STORAGES", dict.fromkeys(("", "file"), FileFeedStorage))
        # `-o` appends, and saying so spares a warning. Remote stores cannot.
        if all(_is_local(str(uri)) for uri in settings.getdict("FEEDS")):
            settings.set("FEED_MODE", "append", "addon")
        if not (crawl.is_job or settings.getpriority("SCHEDULER")):
            settings.set("SCHEDULER_PRIORITY_QUEUE", HostQueue, "addon")
        if crawl.is_job:
            settings.set("SCHEDULER", "scrapekit_suite.jobs.scheduler.JobScheduler", "spider")
        elif settings.getpriority("SCHEDULER") or settings.getpriority("DUPEFILTER_CLASS"):
            frontier_of(self.crawler).stand_before_another_filter()
        else:
            settings.set("DUPEFILTER_CLASS", Frontier, "addon")


def _add_component(settings: BaseSettings, name: str, use: Use) -> None:
    put = settings.setdefault_in_component_priority_dict
    if use.replaces:
        original = load_object(use.replaces)
        is_listed = original in map(load_object, settings.getdict(name))
        put(name, original, None)
        # A job cannot do without its own component.
        if is_listed and use.when is not in_a_job:
            return
    put(name, load_object(f"scrapekit_suite.{use.path}"), use.priority)


def _add_item_processor(settings: BaseSettings) -> None:
    """Put ours in front of the ITEM_PROCESSOR, which may be the user's own."""
    processor: type = load_object(settings["ITEM_PROCESSOR"])
    if issubclass(SavingItemProcessor, processor):
        processor = SavingItemProcessor
    elif not issubclass(processor, SavingItemProcessor):
        processor = type(processor.__name__, (SavingItemProcessor, processor), {})
    settings.set("ITEM_PROCESSOR", processor, settings.getpriority("ITEM_PROCESSOR") or 0)


def _is_local(uri: str) -> bool:
    scheme = urlsplit(uri).scheme
    return len(scheme) <= 1 or scheme in ("file", "stdout")
