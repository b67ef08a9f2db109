"""The suite's item pipelines. Each is imported only by a crawl that asks for it."""

from scrapy.settings import BaseSettings
from scrapy.utils.misc import load_object

from scrapekit_suite.core.model import Definition

# Each one's setting and place. A user's own pipelines clean an item before these, or get what
# is left after them.
_PIPELINES = {
    "SCRAPEKIT_SCHEMA": ("validate.SchemaPipeline", 700),
    "SCRAPEKIT_FILES": ("files.FieldFilesPipeline", 720),
    "SCRAPEKIT_ONLY_CHANGED": ("changes.ChangesPipeline", 740),
    "SCRAPEKIT_DATABASE_URL": ("database.DatabasePipeline", 950),
}
_SAVE = ("save.SavePipeline", 900)


def add_pipelines(settings: BaseSettings, definition: Definition | None) -> None:
    """Those that the settings ask for. A hand-written spider has no definition."""
    wanted = [at for name, at in _PIPELINES.items() if settings.get(name) not in (None, "")]
    if definition and definition.saver:
        wanted.append(_SAVE)
    for path, place in wanted:
        pipeline = load_object(f"{__name__}.{path}")
        settings.setdefault_in_component_priority_dict("ITEM_PIPELINES", pipeline, place)
    if settings.get("SCRAPEKIT_FILES"):
        from scrapekit_suite.pipelines.files import prepare_for_files

        prepare_for_files(settings)
