"""The file that SCRAPEKIT_CHANGES names, which is replaced in one step."""

import os
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from scrapy.crawler import Crawler
from scrapy.utils.misc import load_object
from w3lib.url import file_uri_to_path

from scrapekit_suite.core.errors import bad_setting
from scrapekit_suite.exporters.check import missing_package
from scrapekit_suite.settings import CHANGES
from scrapekit_suite.storage.files import Draft

_FIELDS = ["change", "item", "before"]


class ChangeFile:
    """A local file in a feed format. One that cannot be written is a `DefinitionError`."""

    def __init__(self, crawler: Crawler, written: str, definition_name: str) -> None:
        """`written` is the setting's value: a path, and perhaps a format after a colon."""
        formats = crawler.settings.getwithbase("FEED_EXPORTERS")
        path, _, format_name = written.rpartition(":")
        if not (path and format_name in formats):
            path, format_name = written, Path(written).suffix[1:].lower()
        if not formats.get(format_name):
            message = f"{CHANGES.name}: the name {written!r} does not tell the format"
            raise bad_setting(message, f"end it in one of .{', .'.join(sorted(formats))}")
        self._exporter = load_object(formats[format_name])
        missing = missing_package(format_name, self._exporter)
        if missing:
            raise bad_setting(missing.message, missing.hint)
        time = datetime.now(UTC).replace(microsecond=0).isoformat().replace(":", "-")
        self.name = path.replace("%(name)s", definition_name).replace("%(time)s", time)
        self._encoding = crawler.settings["FEED_EXPORT_ENCODING"]
        self._draft = Draft(_real_path(self.name))
        try:
            self._check(crawler)
        except OSError as error:
            message = f"{CHANGES.name}: {self.name} cannot be written: {error.strerror or error}"
            raise bad_setting(message, "name a local file of its own") from None

    def write(self, changes: Iterable[dict[str, Any]]) -> None:
        """Write the file's next content beside it."""
        with self._draft.open(as_copy=False) as file:
            exporter = self._exporter(file, encoding=self._encoding, fields_to_export=_FIELDS)
            exporter.start_exporting()
            for change in changes:
                exporter.export_item(change)
            exporter.finish_exporting()
            file.flush()
            os.fsync(file.fileno())

    def publish(self) -> None:
        self._draft.publish()
        self._draft.remove_abandoned()

    def discard(self) -> None:
        self._draft.discard()

    def _check(self, crawler: Crawler) -> None:
        target = self._draft.target
        is_remote = "://" in self.name and not self.name.startswith("file:")
        if is_remote or self.name == "-" or (target.exists() and not target.is_file()):
            raise OSError("it is not a plain file")
        if target in (_real_path(str(uri)) for uri in crawler.settings.getdict("FEEDS")):
            raise OSError("the items go there")
        target.parent.mkdir(parents=True, exist_ok=True)
        self._draft.check()


def _real_path(name: str) -> Path:
    """A link stays a link, since the file that it leads to is replaced."""
    path = file_uri_to_path(name) if name.startswith("file:") else name
    return Path(path).expanduser().resolve()
