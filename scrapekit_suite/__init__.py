"""Write a definition, not a spider."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from scrapekit_suite.core.errors import (
    DefinitionError,
    ExtractionError,
    Position,
    Problem,
    RunFailed,
)
from scrapekit_suite.core.flow import FlowSettings, ScriptedExtractor, extract_offline
from scrapekit_suite.core.page import Page
from scrapekit_suite.core.visit import Visit

if TYPE_CHECKING:
    from scrapekit_suite.addon import Addon
    from scrapekit_suite.core.model import Definition, Item
    from scrapekit_suite.core.source import Source
    from scrapekit_suite.core.starts import Starts
    from scrapekit_suite.drafting.drafts import draft
    from scrapekit_suite.languages.loader import load
    from scrapekit_suite.running.items import run

__version__ = "0.2.0"

__all__ = [
    "Addon",
    "Definition",
    "DefinitionError",
    "ExtractionError",
    "Item",
    "Page",
    "Position",
    "Problem",
    "RunFailed",
    "Source",
    "Starts",
    "Visit",
    "draft",
    "load",
    "run",
]
# Loading and extracting do without Scrapy, and pytest imports this package for the plugin in every
# project of an environment.
_IMPORTED_ON_USE = {
    "Addon": "addon",
    "Definition": "core.model",
    "Item": "core.model",
    "Source": "core.source",
    "Starts": "core.starts",
    "draft": "drafting.drafts",
    "load": "languages.loader",
    "run": "running.items",
}


def _extract_in_browser(step: ScriptedExtractor, page: Page, settings: FlowSettings) -> list[Any]:
    # Most definitions need no browser, so it is imported only now.
    from scrapekit_suite.browser.offline import extract

    return extract(step, page, settings)


extract_offline.host = _extract_in_browser


def __getattr__(name: str) -> Any:
    if name not in _IMPORTED_ON_USE:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_IMPORTED_ON_USE[name]}"), name)
