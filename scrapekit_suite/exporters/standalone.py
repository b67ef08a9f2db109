"""Items written in a feed format, outside a crawl."""

from collections.abc import Iterable
from pathlib import Path
from typing import IO, Any

from scrapy.settings import Settings
from scrapy.utils.misc import load_object

from scrapekit_suite.core.atomic_write import replacing
from scrapekit_suite.exporters import offer_formats, replace_formats
from scrapekit_suite.exporters.check import missing_package


def export_items(items: Iterable[Any], file: IO[bytes], name: str = "jsonl") -> int:
    """Write the items, and count them. Raises ValueError for a format that cannot be written."""
    settings = Settings()
    offer_formats(settings)
    replace_formats(settings)
    formats = settings.getwithbase("FEED_EXPORTERS")
    if name not in formats:
        raise ValueError(f"{name!r} is no format: choose from {', '.join(sorted(formats))}")
    exporter_class = load_object(formats[name])
    if missing := missing_package(name, exporter_class):
        raise ValueError(f"{missing.message}: {missing.hint}")
    exporter = exporter_class(file, encoding="utf-8")
    exporter.start_exporting()
    count = 0
    for item in items:
        exporter.export_item(item)
        count += 1
    exporter.finish_exporting()
    return count


def export_file(items: Iterable[Any], target: Path) -> int:
    """Write the items to a path, whose file is replaced only by a whole one."""
    with replacing(target) as file:
        return export_items(items, file, target.suffix[1:].lower())
