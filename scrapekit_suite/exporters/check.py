"""Finds what would keep a feed from being written, before any request."""

from collections.abc import Iterator
from importlib.util import find_spec
from io import BytesIO
from pathlib import Path
from typing import Any, NoReturn

from scrapy.crawler import Crawler
from scrapy.exceptions import NotConfigured
from scrapy.utils.misc import build_from_crawler, load_object
from w3lib.url import file_uri_to_path

from scrapekit_suite._scrapy import feed_complete_default_values_from_settings
from scrapekit_suite.core.errors import DefinitionError, Position, Problem, install_hint
from scrapekit_suite.exporters.earlier import holds_output
from scrapekit_suite.extensions.load_errors import told_as_load_error


class FeedCheck:
    """Checks the feeds. It is an extension so that it runs once the settings are final."""

    @classmethod
    def from_crawler(cls, crawler: Crawler) -> NoReturn:
        settings, problems = crawler.settings, list[Problem]()
        exporters = settings.getwithbase("FEED_EXPORTERS")
        for uri, given in settings.getdict("FEEDS").items():
            feed = feed_complete_default_values_from_settings(given, settings, str(uri))
            if path := exporters.get(feed["format"]):
                problems += _problems(crawler, str(uri), feed, load_object(path))
        if problems:
            with told_as_load_error(settings):
                raise DefinitionError(*problems)
        raise NotConfigured


def missing_package(name: str, exporter: Any) -> Problem | None:
    extra, module = getattr(exporter, "needs", None) or ("", "")
    if not extra or find_spec(module):
        return None
    message = f"the format {name} needs the package {module}"
    return Problem(Position("<settings>"), message, install_hint(extra))


def _problems(crawler: Crawler, uri: str, feed: dict[str, Any], exporter: Any) -> Iterator[Problem]:
    if missing := missing_package(feed["format"], exporter):
        yield missing
    elif feed.get("mode") in (None, "append"):
        path = Path(file_uri_to_path(uri) if uri.startswith("file:") else uri)
        try:
            if holds_output(path):
                _check_earlier(crawler, path, feed, exporter)
        except ValueError as error:
            message = f"{path} cannot be added to: {error}"
            yield Problem(Position("<settings>"), message, "replace it with -O, or name another")
        except OSError:
            pass  # The storage reports it.


def _check_earlier(crawler: Crawler, path: Path, feed: dict[str, Any], exporter: Any) -> None:
    if not getattr(exporter, "can_append", True):
        raise ValueError(f"{feed['format']} files are written whole")
    if hasattr(exporter, "check_earlier"):
        if feed.get("postprocessing"):
            raise ValueError("post-processing hides what it holds")
        options = {"encoding": feed["encoding"], "fields_to_export": feed["fields"]}
        made = build_from_crawler(
            exporter, crawler, BytesIO(), **options | feed["item_export_kwargs"]
        )
        with path.open("rb") as earlier:
            made.check_earlier(earlier)
