"""Downloads single pages with the suite spider, in a worker."""

from dataclasses import replace
from typing import Any

from scrapy.http import Response
from twisted.python.failure import Failure

from scrapekit_suite.convert import download_of, exchange_of, visit_of
from scrapekit_suite.core import robots_hint
from scrapekit_suite.core.model import Definition
from scrapekit_suite.core.page import Download
from scrapekit_suite.core.rendering import Rendering
from scrapekit_suite.exceptions import reason_for
from scrapekit_suite.middlewares.login_token import token_middleware_of
from scrapekit_suite.project import Project
from scrapekit_suite.spiders import SuiteSpider
from scrapekit_suite.testing.browser_hooks import WatchingHooks
from scrapekit_suite.testing.errors import FetchError
from scrapekit_suite.testing.known_robots import share_robots
from scrapekit_suite.testing.one_crawl import crawl, fatal_error_of, settings_with, starting_at
from scrapekit_suite.testing.tasks import FetchTask


def crawl_pages(task: FetchTask) -> list[Download | FetchError]:
    settings = settings_with(task.settings)
    definition = Definition("page", {}, reads_workbooks=True)
    if task.file:
        definition = Project(settings).load(task.file, task.args)
    # It is not read here, so a browser is needed only to build it.
    rendering = (lambda _: Rendering()) if definition.flow else definition.rendering
    steps = definition.steps if definition.login else {}
    definition = replace(definition, flow=None, parts=(), steps=steps, rendering=rendering)
    # A lane tells the responses apart, and keeps a URL that is asked for twice from being dropped.
    visits = [
        visit._replace(lane=str(number), once=False) for number, visit in enumerate(task.visits)
    ]
    results: dict[int, Download | str] = {}

    hooks = WatchingHooks()
    hooks.add_to(settings)
    if task.robots is not None:
        share_robots(task.robots, settings)

    class OnePage(SuiteSpider):
        async def parse(self, response: Response, **_: Any) -> list[Any]:
            assert response.request
            number = int(visit_of(response.request).lane)
            visit = task.visits[number]
            is_page = download_of(response, visit, definition.reads_workbooks)
            if not (definition.separate_starts or is_page):
                results[number] = "it is not a text page"
                return []
            download = exchange_of(response, visit)
            assert download.exchange
            cookies = (*download.exchange.set_cookies, *await hooks.cookies())
            if definition.has_token:  # a page may repeat it, as it may a session's cookie
                cookies += tuple(
                    f"token={each}" for each in token_middleware_of(self.crawler).tokens
                )
            exchange = download.exchange._replace(set_cookies=cookies)
            results[number] = download._replace(exchange=exchange)
            return []

        def on_failure(self, failure: Failure) -> list[Any]:
            request = failure.request  # type: ignore[attr-defined]
            results[int(visit_of(request).lane)] = reason_for(failure.value)
            return []

    spider = crawl(OnePage, starting_at(definition, visits), settings)
    fatal_error = fatal_error_of(spider)
    refusal = next(iter(spider.health.refused.reasons), "there was no response")

    def result_of(number: int) -> Download | FetchError:
        result = results.get(number, refusal)
        if isinstance(result, Download):
            return result
        if result == robots_hint.FORBIDDEN:
            result += f"; {robots_hint.HINT}"
        return FetchError(f"cannot fetch {visits[number].url}: {fatal_error or result}")

    return [result_of(number) for number in range(len(visits))]
