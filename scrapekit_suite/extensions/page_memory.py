"""Remembers what pages give from one healthy run to the next, for `refresh`."""

import json
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from hashlib import pbkdf2_hmac

from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.utils.asyncio import run_in_thread

from scrapekit_suite import __version__
from scrapekit_suite.components import Component, DefinitionSpider
from scrapekit_suite.core.digest import digest
from scrapekit_suite.core.errors import StoreError
from scrapekit_suite.core.visit import Visit
from scrapekit_suite.extensions.health import health_of, run_judged
from scrapekit_suite.extensions.load_errors import told_as_load_error
from scrapekit_suite.extensions.saving import saving_of
from scrapekit_suite.settings import ENCODING, REFRESH, history_folder
from scrapekit_suite.storage.codec import Codec
from scrapekit_suite.storage.page_result import PageResult
from scrapekit_suite.storage.result_store import ResultStore
from scrapekit_suite.storage.state_file import state_path

# The fact in a job's log that holds a page's result.
_RESULT_FACT = "page_result"
# With other values of these, a site may send other pages, or they may be read otherwise.
_SETTINGS_THAT_MATTER = (ENCODING.name, "USER_AGENT")
_SECRET_ROUNDS = 50_000


class PageMemory(Component):
    """Keeps the pages' results. A store that cannot be used costs time, and never the items."""

    def __init__(self, crawler: Crawler) -> None:
        super().__init__(crawler)
        spider = crawler.spider
        assert isinstance(spider, DefinitionSpider)
        with told_as_load_error(crawler.settings):
            self._folder = history_folder(crawler.settings)
            # In seconds, or None if every page is to be read again.
            self.max_age = REFRESH.read(crawler.settings)
        # A run that turns a definition's `refresh` off still renews what the next one reuses.
        is_wanted = self.max_age is not None or REFRESH.is_set(spider.compiled.settings)
        if not (is_wanted and self._folder):
            raise NotConfigured
        self._codec = Codec(spider.unstored_secrets())
        self._conditions = _conditions_of(spider)
        self._store: ResultStore | None = None
        self._error: Exception | None = None
        with self._unless_broken():
            self._store = ResultStore(state_path(self._folder, spider.state_name()))
        crawler.signals.connect(self._on_judged, run_judged)

    def name_of(self, visit: Visit) -> str:
        """Digest all that a page's results depend on, except the page itself."""
        request = visit._replace(stamp="")
        return digest(json.dumps([self._conditions, request], default=str))

    def recall(self, visit: Visit) -> PageResult | None:
        """Return what the page gave in the last healthy run."""
        with self._unless_broken():
            data = self._store and self._store.get(self.name_of(visit))
            if data:
                return PageResult(*self._codec.load(data))
        return None

    def remember(self, visit: Visit, result: PageResult) -> None:
        name, data = self.name_of(visit), self._codec.dump(list(result))
        if saving_of(self.crawler).log:
            # In the log it survives a kill, and reaches the store of every worker.
            health_of(self.crawler).health.tell(_RESULT_FACT, name, data.decode())
        elif self._store and not self._error:
            with self._unless_broken():
                self._store.note(name, data)

    async def _on_judged(self, healthy: bool) -> None:
        health = health_of(self.crawler).health
        if self._store:
            with self._unless_broken(), closing(self._store):
                if healthy and not (health.is_sample or self._error):
                    await self._advance(self._store)
        if self._error:
            health.notices.append(f"refresh cannot use {self._folder}: {self._error}")

    async def _advance(self, store: ResultStore) -> None:
        job = saving_of(self.crawler).log
        if job:
            async for _, name, text in job.facts(_RESULT_FACT):
                store.note(name, text.encode())
        await run_in_thread(store.advance)

    @contextmanager
    def _unless_broken(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError, StoreError) as error:
            self._error = self._error or error


def _conditions_of(spider: DefinitionSpider) -> str:
    """Digest what the results of all pages depend on."""
    settings = spider.settings
    parts = [
        spider.compiled.rules_digest or spider.fingerprint(),
        __version__,
        [settings[name] for name in _SETTINGS_THAT_MATTER],
        settings.getdict("DEFAULT_REQUEST_HEADERS"),
    ]
    # Another account may be shown other pages. The digest is slow, as a password's should be.
    secrets = [os.environ.get(name) for name in sorted(spider.compiled.secrets.names)]
    if secrets:
        salt = spider.series().encode()
        parts.append(pbkdf2_hmac("sha256", ascii(secrets).encode(), salt, _SECRET_ROUNDS).hex())
    return digest(json.dumps(parts, default=str))
