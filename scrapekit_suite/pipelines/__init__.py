"""The suite's item pipelines."""

from scrapy.settings import BaseSettings

from scrapekit_suite.core.model import Definition
from scrapekit_suite.pipelines.save import SavePipeline

__all__ = ["SavePipeline", "add_pipelines"]


def add_pipelines(settings: BaseSettings, definition: Definition | None) -> None:
    """Those that the settings ask for. A hand-written spider has no definition."""
    if definition and definition.saver:
        add = settings.setdefault_in_component_priority_dict
        add("ITEM_PIPELINES", SavePipeline, SavePipeline.PRIORITY)
