"""Gets the pages that `scrapekit draft` asks for, as a crawl would: robots.txt applies."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from scrapekit_suite.cli.common import say
from scrapekit_suite.core.errors import DefinitionError, printable
from scrapekit_suite.core.page import Download, Page
from scrapekit_suite.core.visit import Visit
from scrapekit_suite.drafting.sites import Watched
from scrapekit_suite.testing.crawling import fetch_pages, run_flow
from scrapekit_suite.testing.errors import FetchError, SavedTestError
from scrapekit_suite.testing.fetching import page_url
from scrapekit_suite.testing.outcome import PageResults
from scrapekit_suite.testing.tasks import FetchTask, FlowReplayTask, RobotsResponse

# Gives the markup once the page has neither changed nor loaded anything for a second.
_SETTLED_MARKUP = """(async () => {
  const state = () =>
    `${performance.getEntriesByType("resource").length} ${document.documentElement.outerHTML}`;
  for (let seconds = 0, before; seconds < 10 && before !== state(); seconds++) {
    before = state();
    await new Promise((resume) => setTimeout(resume, 1000));
  }
  return document.documentElement.outerHTML;
})()"""


class LiveSite:
    def __init__(self, settings: Mapping[str, Any]) -> None:
        self._settings = settings
        self._robots: dict[str, RobotsResponse] = {}

    def first_page(self, url: str) -> Page:
        """A page that the user named. Raises `FetchError`."""
        response = self._download(Visit(page_url(url)))
        if isinstance(response, FetchError):
            raise response
        return response.page()

    def fetch(self, visit: Visit) -> Page | None:
        request = Visit(visit.url, method=visit.method, headers=visit.headers, body=visit.body)
        response = self._download(request)
        if isinstance(response, Download):
            return response.page()
        say(printable(f"warning: {response}"))
        return None

    def watch(self, url: str) -> Watched | None:
        """Loads the page as a Skrapr definition, whose run keeps the browser's traffic."""
        scrape = {"name": "Scrape", "gather": {"markup": _SETTLED_MARKUP, "url": "location.href"}}
        definition = {
            "startup": [{"name": "Navigate", "url": url}],
            "rules": [{"type": "UrlPattern", "urlPattern": ".", "max": 1, "tasks": [scrape]}],
        }
        try:
            with TemporaryDirectory() as folder:
                file = Path(folder, "watch.json")
                file.write_text(json.dumps(definition))
                result = run_flow(FlowReplayTask(str(file), {}, self._settings, Visit(url)))
            outcome = PageResults.of(result.found)
            if not outcome.items:
                raise FetchError("; ".join(outcome.errors) or "it did not load")
        except (DefinitionError, SavedTestError) as error:
            say(
                printable(f"warning: scripts may build this page, but no browser ran them: {error}")
            )
            return None
        page = Page(outcome.items[0]["markup"], outcome.items[0]["url"], visit=Visit(url))
        return Watched(page, list(_json_responses(result.har)))

    def _download(self, visit: Visit) -> Download | FetchError:
        return fetch_pages(FetchTask(None, {}, self._settings, [visit], self._robots))[0]


def _json_responses(har: Mapping[str, Any]) -> Iterator[Page]:
    for entry in har["log"]["entries"]:
        request, content = entry["request"], entry["response"]["content"]
        is_json = "json" in content.get("mimeType", "") and "encoding" not in content
        if is_json and entry["response"]["status"] == 200 and request["url"].startswith("http"):
            sent = request.get("postData", {})
            headers = {"Content-Type": sent["mimeType"]} if sent.get("mimeType") else {}
            visit = Visit(
                request["url"], method=request["method"], headers=headers, body=sent.get("text", "")
            )
            yield Page(content.get("text", ""), visit.url, visit=visit)
