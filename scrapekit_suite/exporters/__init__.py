"""The feed formats. They are imported only by a crawl that has a feed."""

from scrapy.settings import BaseSettings

from scrapekit_suite.components import add_entries
from scrapekit_suite.exporters.check import FeedCheck
from scrapekit_suite.storage.files import LINE_FORMATS

_LINES = f"{__name__}.json.JsonLinesExporter"
# Formats that Scrapy lacks. `scrapy crawl -O` looks for a format before it runs any add-on, so a
# project that wants these there names them in its own FEED_EXPORTERS.
NEW_FORMATS = {
    "parquet": f"{__name__}.tables.ParquetExporter",
    "xlsx": f"{__name__}.tables.XlsxExporter",
}
SAFER_FORMATS = {
    "csv": f"{__name__}.tables.CsvExporter",
    "json": f"{__name__}.json.JsonExporter",
    "xml": f"{__name__}.xml.XmlExporter",
    **dict.fromkeys(LINE_FORMATS, _LINES),
}


def offer_formats(settings: BaseSettings) -> None:
    """For every spider. Called before the spider is known."""
    add_entries(settings, "FEED_EXPORTERS", NEW_FORMATS)
    settings.setdefault_in_component_priority_dict("EXTENSIONS", FeedCheck, 0)


def replace_formats(settings: BaseSettings) -> None:
    """For the suite's spiders."""
    offer_formats(settings)
    add_entries(settings, "FEED_EXPORTERS", SAFER_FORMATS)
