"""Makes a crawl a job."""

from collections.abc import Mapping, Sequence
from typing import Any

from scrapy.crawler import Crawler
from scrapy.extensions.spiderstate import SpiderState
from scrapy.settings import default_settings
from scrapy.utils.misc import load_object

from scrapekit_suite.core.collector import Collector
from scrapekit_suite.core.model import Definition
from scrapekit_suite.dupefilters import Frontier
from scrapekit_suite.extensions.health import Judge
from scrapekit_suite.jobs.job import Job
from scrapekit_suite.jobs.middlewares import AnswerMiddleware, ExchangeMiddleware, KeepsItems
from scrapekit_suite.jobs.scheduler import JobScheduler
from scrapekit_suite.jobs.settings import JobSettings, fingerprint_of, open_ledger, refuse


def make_job(
    crawler: Crawler,
    definition: Definition,
    texts: Sequence[str],
    args: Mapping[str, Any],
    parts: tuple[Collector, Frontier, Judge],
) -> Job | None:
    """Call it while the settings can still be changed. None if the user has a scheduler."""
    settings = crawler.settings
    asked = JobSettings.read(settings)
    if asked.run and not asked.redis_url:
        refuse("SCRAPEKIT_RUN needs SCRAPEKIT_REDIS_URL", "set it to the server that workers share")
    if settings.getpriority("SCHEDULER"):
        if asked.redis_url:
            message = "your own SCHEDULER is set, and a shared run needs the suite's"
            refuse(message, "leave out SCHEDULER or SCRAPEKIT_REDIS_URL")
        return None
    if settings["TWISTED_REACTOR"] != default_settings.TWISTED_REACTOR:
        refuse("a job needs the asyncio reactor", "leave out TWISTED_REACTOR")
    ledger = open_ledger(asked, definition, fingerprint_of(definition, texts, args))
    processor = type("JobPipelines", (KeepsItems, load_object(settings["ITEM_PROCESSOR"])), {})
    settings.set("ITEM_PROCESSOR", processor, settings.getpriority("ITEM_PROCESSOR") or 0)
    settings.set("SCHEDULER", JobScheduler, "spider")
    put = settings.setdefault_in_component_priority_dict
    put("SPIDER_MIDDLEWARES", AnswerMiddleware, -1000)
    put("DOWNLOADER_MIDDLEWARES", ExchangeMiddleware, -1000)
    # It would write a pickle.
    put("EXTENSIONS", SpiderState, None)
    if asked.redis_url:
        pace = load_object("scrapekit_suite.middlewares.shared_pace.SharedPace")
        put("DOWNLOADER_MIDDLEWARES", pace, pace.PRIORITY)
    return Job(crawler, ledger, asked, definition, *parts)
