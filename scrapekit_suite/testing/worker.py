"""The process behind `errand.send`: the suite spider, held to the pages that it is asked for."""

import os
import pickle
import sys
from dataclasses import replace
from typing import Any

from scrapy.http import Response
from twisted.python.failure import Failure

from scrapekit_suite.convert import download_of, exchange_of, visit_of
from scrapekit_suite.core.errors import DefinitionError
from scrapekit_suite.core.model import Definition
from scrapekit_suite.core.page import Download
from scrapekit_suite.extensions.health import reason_for
from scrapekit_suite.project import Project
from scrapekit_suite.spiders import SuiteSpider
from scrapekit_suite.testing.errand import Fetch
from scrapekit_suite.testing.errors import FetchError, UpkeepError
from scrapekit_suite.testing.one_crawl import crawl, fault_of, settings_with, starting_at
from scrapekit_suite.testing.rigs import WatchingRig


def fetch(errand: Fetch) -> list[Download | FetchError]:
    settings = settings_with(errand.settings)
    definition = Definition("page", {})
    if errand.file:
        definition = Project(settings).load(errand.file, errand.args)
    # It is not read here, so a browser is needed only to build it.
    rendering = (lambda _: {}) if definition.flow else definition.rendering
    steps = definition.steps if definition.login else {}
    definition = replace(definition, flow=None, parts=(), steps=steps, rendering=rendering)
    # A lane tells the answers apart, and keeps a URL that is asked for twice from being dropped.
    visits = [at._replace(lane=str(n), once=False) for n, at in enumerate(errand.visits)]
    answers: dict[int, Download | str] = {}

    hooks = WatchingRig()
    hooks.add_to(settings)

    class OnePage(SuiteSpider):
        async def parse(self, response: Response, **_: Any) -> list[Any]:
            assert response.request
            number = int(visit_of(response.request).lane)
            visit = errand.visits[number]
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


def main() -> None:
    errand = pickle.load(sys.stdin.buffer)
    # A program may print, and that must not get into the answer.
    with os.fdopen(os.dup(1), "wb") as out:
        os.dup2(2, 1)
        answer: object
        try:
            if isinstance(errand, Fetch):
                answer = fetch(errand)
            else:
                from scrapekit_suite.testing.driving import drive

                answer = drive(errand)
        except (DefinitionError, UpkeepError) as error:
            answer = error
        pickle.dump(answer, out)


if __name__ == "__main__":
    main()
