"""Downloads the files that the fields of SCRAPEKIT_FILES point to, with Scrapy's own pipeline."""

import logging
import os
from collections.abc import Iterator
from contextlib import suppress
from io import BytesIO
from pathlib import Path
from typing import Any, Self

from itemadapter import ItemAdapter
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.exceptions import IgnoreRequest, NotConfigured
from scrapy.http import Response
from scrapy.http.request import NO_CALLBACK
from scrapy.pipelines.files import FilesPipeline, FSFilesStore
from scrapy.settings import BaseSettings
from scrapy.utils.defer import ensure_awaitable
from twisted.python.failure import Failure

from scrapekit_suite.components import add_entries, definition_of
from scrapekit_suite.convert import FILE
from scrapekit_suite.core.errors import bad_setting, described
from scrapekit_suite.core.health import FILE_MISSING
from scrapekit_suite.core.urls import web_url
from scrapekit_suite.dupefilters import frontier_of
from scrapekit_suite.exceptions import reason_for
from scrapekit_suite.extensions.health import health_of
from scrapekit_suite.extensions.load_errors import told_as_load_error
from scrapekit_suite.pipelines.file_kinds import (
    PAGE_EXTENSIONS,
    START_BYTES,
    impostor_for,
    looks_like_html,
)
from scrapekit_suite.pipelines.rows import fields_named
from scrapekit_suite.settings import FILES, FILES_STORE
from scrapekit_suite.storage.sink import current_envelope

logger = logging.getLogger(__name__)

# The report counts files as the values of a field with this name.
_LABEL = "file download"
_URL_SHOWN = 200


def prepare_for_files(settings: BaseSettings) -> None:
    settings.set("MEDIA_ALLOW_REDIRECTS", True, "addon")
    add_entries(settings, "MEDIA_STORAGES", dict.fromkeys(("", "file"), WholeFilesStore))


class WholeFilesStore(FSFilesStore):
    """A folder in which only a whole, real file passes for up to date."""

    def stat_file(self, path: Any, info: Any) -> Any:
        """Have a page fetched again if its name does not say that a page was meant."""
        file = Path(self.basedir, path)
        if file.suffix.lower() not in PAGE_EXTENSIONS and file.is_file():
            with file.open("rb") as stored:
                if looks_like_html(stored.read(START_BYTES)):
                    return {}
        return super().stat_file(path, info)

    def persist_file(self, path: Any, buf: BytesIO, *args: Any, **kwargs: Any) -> None:
        """Store it in one step, so that a kill or a full disk leaves no half of it."""
        draft = f"{path}.{os.getpid()}.part"
        try:
            super().persist_file(draft, buf, *args, **kwargs)
            Path(self.basedir, draft).replace(Path(self.basedir, path))
        finally:
            Path(self.basedir, draft).unlink(missing_ok=True)


class FieldFilesPipeline(FilesPipeline):
    """Downloads each item's files. Only those on the crawl's own origin get its headers."""

    def __init__(self, store: Any, *, crawler: Crawler) -> None:
        super().__init__(store, crawler=crawler)
        self._fields = fields_named(crawler, FILES)
        self._health = health_of(crawler)
        self._collector = self._health.collector if self._health.has_definition else None
        # The URLs that failed for a reason which may well be gone by the next run.
        self._unavailable: set[str] = set()
        if self.files_result_field in self._fields:
            message = f"the downloads would replace the field {self.files_result_field!r}"
            raise bad_setting(message, "set FILES_RESULT_FIELD to another name")

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> Self:
        with told_as_load_error(crawler.settings):
            if not (store := FILES_STORE.read(crawler.settings)):
                raise bad_setting("SCRAPEKIT_FILES needs FILES_STORE", "set that to a folder")
            try:
                return cls(store, crawler=crawler)
            # On NotConfigured, Scrapy would go on without this pipeline.
            except (OSError, KeyError, ValueError, ImportError, NotConfigured) as error:
                message = f"FILES_STORE cannot be used: {described(error)}"
                hint = "set it to a folder, or to a store whose library is installed"
                raise bad_setting(message, hint) from None

    def get_media_requests(self, item: Any, info: Any) -> list[Request]:
        fields = ItemAdapter(item)
        if fields.get(self.files_result_field):
            name = self.files_result_field
            raise ValueError(
                f"the item has its own {name!r}: set FILES_RESULT_FIELD to another name"
            )
        requests = []
        for link in dict.fromkeys(self._links(fields)):
            try:
                url = web_url(link)
            except ValueError:
                self._count("not a whole http(s) URL", link)
            else:
                meta = {} if self._may_have_cookies(url) else {"dont_merge_cookies": True}
                requests.append(Request(url, NO_CALLBACK, meta={**meta, FILE: True}))
        return requests

    async def media_downloaded(
        self, response: Response, request: Request, info: Any, *, item: Any = None
    ) -> Any:
        if response.status not in (200, 201):
            reason: str | None = f"HTTP {response.status}"
        else:
            reason = impostor_for(request.url, response) if response.body else "empty"
        if not reason:
            return await super().media_downloaded(response, request, info, item=item)
        if response.status not in (404, 410):
            self._unavailable.add(request.url)
        return self._count(reason, request.url)

    def media_failed(self, failure: Failure, request: Request, info: Any) -> Any:
        if not isinstance(failure.value, IgnoreRequest):
            self._unavailable.add(request.url)
        self._count(reason_for(failure.value), request.url)

    async def file_downloaded(self, *args: Any, **kwargs: Any) -> str:
        try:
            return await ensure_awaitable(super().file_downloaded(*args, **kwargs))
        except Exception as error:
            self._health.stop("files", f"a file could not be saved: {described(error)}")
            raise

    def inc_stats(self, status: str) -> None:
        super().inc_stats(status)
        if self._collector:
            self._collector.health.count_coverage((), {_LABEL: 1})

    def item_completed(self, results: Any, item: Any, info: Any) -> Any:
        if not any(name in ItemAdapter(item) for name in self._fields):
            return item
        # Without "status", which would make each item differ from the last run's.
        stored: Any = [
            (True, {name: file[name] for name in ("url", "path", "checksum")})
            for is_done, file in results
            if is_done and file
        ]
        if len(stored) < len(results):
            # Told here, as items that share a URL share one download and one count.
            self._health.health.tell(FILE_MISSING)
            if not stored:
                self._mark_as_unfetched(item)
        return super().item_completed(stored, item, info)

    def _mark_as_unfetched(self, item: Any) -> None:
        """Keep an empty list from replacing the stored one, unless the files are really gone."""
        for link in self._links(ItemAdapter(item)):
            with suppress(ValueError):
                if Request(web_url(link)).url in self._unavailable:
                    current_envelope.get().unfetched += (self.files_result_field,)
                    return

    def _links(self, fields: ItemAdapter) -> Iterator[str]:
        for value in map(fields.get, self._fields):
            for link in value if isinstance(value, list | tuple | set) else [value]:
                if link not in (None, ""):
                    yield str(link)

    def _may_have_cookies(self, url: str) -> bool:
        """Whether a request may use the cookie jar, which minds neither port nor scheme.

        A definition's Cookie header is in that jar too.
        """
        definition = definition_of(self.crawler)
        if not definition:
            return True
        return bool(definition.login) and not frontier_of(self.crawler).refusal(url)

    def _count(self, reason: str, url: str) -> None:
        self.inc_stats("failed")
        logger.warning("File not downloaded, %s: %s", reason, url[:_URL_SHOWN])
        if self._collector:
            shown = self._collector.mask(url)[:_URL_SHOWN]
            self._collector.health.unreadable.add(_LABEL, f"{reason}: {shown!r}")
