"""One call of a program's `process`."""

import logging
import traceback
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from scrapekit_suite.core.errors import ExtractionError, Position
from scrapekit_suite.core.model import Failed, Found, Skipped
from scrapekit_suite.core.page import Page
from scrapekit_suite.core.urls import WEB_SCHEMES, resolve
from scrapekit_suite.core.visit import Visit
from scrapekit_suite.languages.cspider.tools import parsed_once, with_scheme

logger = logging.getLogger("scrapekit_suite.cspider")

# Saves never overlap unless `save_threads` says so, so the two mean the same.
LOCK, NO_LOCK = 1, 0


class _Wrapped(dict[str, Any]):
    """An item made of something that is not a mapping."""


def as_saved(item: Any) -> Any:
    """Turn an item back into what `process` gave to `spider.save`."""
    return item["value"] if isinstance(item, _Wrapped) and len(item) == 1 else item


class Spider:
    """What `process` is handed. Nothing takes effect until `process` has returned."""

    def __init__(self, status: int) -> None:
        self.status = status
        self._found: list[Found] = []
        self._urls: set[str] = set()

    def save(self, data: Any, lock: int = LOCK) -> None:
        self._found.append(
            _copied(dict(data)) if isinstance(data, Mapping) else _Wrapped(value=_copied(data))
        )

    def save_all(self, data: Iterable[Any], lock: int = LOCK) -> None:
        for value in _many(data, "save"):
            self.save(value)

    def add_url(self, url: str | None) -> None:
        """Queue an absolute URL. Its scheme may be left out. None is what `join` failed on."""
        if url is None:
            self._found.append(Skipped("malformed link"))
            return
        text = url.strip().partition("#")[0]
        if text in self._urls:
            return
        self._urls.add(text)
        if not text or text.startswith(("/", ".", "?")):
            self._found.append(Skipped("a relative URL was added: join it to the page's first"))
            return
        whole = resolve(None, with_scheme(text))
        if whole is None:
            self._found.append(Skipped("malformed link"))
        elif whole.startswith(WEB_SCHEMES):
            self._found.append(Visit(whole))

    def add_urls(self, urls: Iterable[str]) -> None:
        for url in _many(urls, "add_url"):
            self.add_url(url)


def _copied(data: Any) -> Any:
    """Copy dicts and lists deeply, since a program may fill the same one again and again."""
    if type(data) is dict:
        return {key: _copied(value) for key, value in data.items()}
    return list(map(_copied, data)) if type(data) is list else data


def _many(values: Iterable[Any], instead: str) -> Iterable[Any]:
    if isinstance(values, str | bytes | Mapping):
        raise TypeError(f"this takes a list; for one value, call {instead}")
    return values


@dataclass(frozen=True, slots=True)
class Processor:
    """Calls a program's `process` for each page."""

    process: Callable[..., object]
    position: Position
    logs: bool

    def extract(self, page: Page) -> list[Found]:
        spider = Spider(page.status)
        if self.logs:
            logger.info("%s download finish.", page.url)
        try:
            with parsed_once(page.text):
                self.process(spider, page.text, page.url or "")
        except (Exception, SystemExit) as error:
            if page.status < 400:
                message = f"process raised {type(error).__name__}"
                raise ExtractionError(message, page.url, place_of(error, self.position)) from error
            spider = Spider(page.status)  # the status is the real cause
        if self.logs:
            logger.info("%s save finish.", page.url)
        # An error page is processed like any other, but a site that gives many is not healthy.
        if page.status >= 400:
            return [*spider._found, Failed(f"HTTP {page.status}")]
        return spider._found


def place_of(error: BaseException, fallback: Position) -> Position:
    """The innermost line of the program's own file that an error passed through."""
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if frame.filename == fallback.file]
    if not own:
        return fallback
    return Position(fallback.file, own[-1].lineno or 1, (own[-1].colno or 0) + 1)
