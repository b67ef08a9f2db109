"""The feed formats."""

from scrapy.settings import BaseSettings

from scrapekit_suite.bridge import add_entries
from scrapekit_suite.exporters.json import JsonExporter, JsonLinesExporter


def offer_formats(settings: BaseSettings) -> None:
    """Formats that Scrapy lacks, for every spider. Called before the spider is known."""


def replace_formats(settings: BaseSettings) -> None:
    """Safer versions of Scrapy's own, for the suite's spiders."""
    lines = dict.fromkeys(("jsonlines", "jsonl", "jl"), JsonLinesExporter)
    add_entries(settings, "FEED_EXPORTERS", {"json": JsonExporter, **lines})
