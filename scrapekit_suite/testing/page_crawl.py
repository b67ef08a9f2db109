"""Downloads single pages with the suite spider, in a worker."""

from dataclasses import replace
from typing import Any

from scrapy.http import Response
from twisted.python.failure import Failure

from scrapekit_suite.convert import download_of, exchange_of, visit_of
from scrapekit_suite.core.model import Definition
from scrapekit_suite.core.page import Download
from scrapekit_suite.exceptions import reason_for
from scrapekit_suite.project import Project
from scrapekit_suite.spiders import SuiteSpider
from scrapekit_suite.testing.browser_hooks import WatchingRig
from scrapekit_suite.testing.errors import FetchError
from scrapekit_suite.testing.one_crawl import crawl, fault_of, settings_with, starting_at
from scrapekit_suite.testing.tasks import FetchTask


def crawl_pages(task: FetchTask) -> list[Download | FetchError]:
    settings = settings_with(task.settings)
    definition = Definition("page", {})
    if task.file:
        definition = Project(settings).load(task.file, task.args)
    # It is not read here, so a browser is needed only to build it.
    rendering = (lambda _: {}) if definition.flow else definition.rendering
    steps = definition.steps if definition.login else {}
    definition = replace(definition, flow=None, parts=(), steps=steps, rendering=rendering)
    # A lane tells the answers apart, and keeps a URL that is asked for twice from being dropped.
    visits = [at._replace(lane=str(n), once=False) for n, at in enumerate(task.visits)]
    answers: dict[int, Download | str] = {}

    hooks = WatchingRig()
    hooks.add_to(settings)

    class OnePage(SuiteSpider):
        async def parse(self, response: Response, **_: Any) -> list[Any]:
            assert response.request
            number = int(visit_of(response.request).lane)
            visit = task.visits[number]
            if not (definition.separate_starts or download_of(response, visit)):
                answers[number] = "it is not a text page"
                return []
            download = exchange_of(response, visit)
            assert download.exchange
            cookies = (*download.exchange.set_cookies, *await hooks.cookies())
            exchange = download.exchange._replace(set_cookies=cookies)
            answers[number] = download._replace(exchange=exchange)
            return []

        def on_failure(self, failure: Failure) -> list[Any]:
            request = failure.request  # type: ignore[attr-defined]
            answers[int(visit_of(request).lane)] = reason_for(failure.value)
            return []

    spider = crawl(OnePage, starting_at(definition, visits), settings)
    fault = fault_of(spider)
    otherwise = fault or next(iter(spider.health.refused.reasons), "there was no answer")
    return [
        answer
        if isinstance(answer := answers.get(number, otherwise), Download)
        else FetchError(f"cannot fetch {visit.url}: {fault or answer}")
        for number, visit in enumerate(visits)
    ]
