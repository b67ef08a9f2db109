import asyncio
import json
from dataclasses import dataclass
from textwrap import dedent

import pytest
from scrapy.crawler import AsyncCrawlerRunner
from scrapy.signals import item_scraped

from scrapekit_suite.core.expect import Expect
from scrapekit_suite.core.flow import FlowPlan
from scrapekit_suite.core.health import Health
from scrapekit_suite.core.model import Definition, RequestOptions
from scrapekit_suite.core.starts import Starts
from scrapekit_suite.core.visit import Visit
from scrapekit_suite.spiders import SuiteSpider

SETTINGS = {"TWISTED_REACTOR_ENABLED": False, "LOG_INSTALL_ROOT_HANDLER": False}


@dataclass
class Driven:
    items: list
    health: Health
    stats: dict

    def values(self, field="t"):
        return [item[field] for item in self.items]

    @property
    def failures(self):
        """Each reason, with the first URL that failed for it."""
        return {reason: count.samples[0] for reason, count in self.health.failed.reasons.items()}

    @property
    def is_healthy(self):
        return not any(self.health.failed_checks())


class Steps:
    """A flow made of coroutine functions. What they raise, a failed assertion too, is kept."""

    def __init__(self, run, steps, errors):
        self.run, self.steps, self.errors = run, steps, errors

    async def call(self, name, *arguments):
        try:
            if step := self.steps[name]:
                await step(self.run, *arguments)
        except (Exception, pytest.fail.Exception) as error:
            self.errors.append(error)

    async def start(self, starts):
        await self.call("start")

    async def visit(self, visit):
        await self.call("visit", visit)

    async def finish(self):
        await self.call("finish")


async def crawl_in_process(definition, settings):
    runner = AsyncCrawlerRunner(SETTINGS | settings)
    crawler, items = runner.create_crawler(SuiteSpider), []
    crawler.signals.connect(lambda item: items.append(item), item_scraped, weak=False)
    await asyncio.wait_for(runner.crawl(crawler, definition=definition), 90)
    return Driven(items, crawler.spider.health, crawler.stats.get_stats())


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    for name in ("http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def render(write):
    """Run a crawl file in this process, from a site's paths. Keywords are settings."""

    def run(site, rules, paths=("/",), **settings):
        start = json.dumps([site.url + path for path in paths])
        file = write("site.yaml", f"start: {start}\n{dedent(rules)}")
        return asyncio.run(crawl_in_process(file, {"ROBOTSTXT_OBEY": False} | settings))

    return run


@pytest.fixture
def drive():
    """Run a flow in a real crawl of `site`, in this process. Upper-case keywords are settings."""

    def run(site, start, visit=None, finish=None, blocked=(), hosts=(), headers=None, **settings):
        errors, steps = [], {"start": start, "visit": visit, "finish": finish}
        definition = Definition(
            "test",
            {},
            Starts(lambda: iter([Visit(site.url + "/")]), frozenset([site.host])),
            hosts=hosts,
            requests=RequestOptions(headers or {}),
            flow=FlowPlan(lambda run: Steps(run, steps, errors), blocked),
            expect=Expect(0, 1),
        )
        driven = asyncio.run(crawl_in_process(definition, settings))
        if errors:
            raise errors[0]
        return driven

    return run
