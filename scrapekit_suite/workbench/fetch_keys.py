"""Tells when an edit changes how the page is fetched, so that the loaded one is out of date."""

from typing import Any

from scrapekit_suite.core.errors import DefinitionError
from scrapekit_suite.core.source import Source
from scrapekit_suite.languages.crawlfile.extending import parse_with_bases
from scrapekit_suite.languages.loader import language_of
from scrapekit_suite.languages.skrapr.syntax import SkraprFile
from scrapekit_suite.workbench.editing import KeyPath, value_at


def fetch_keys(source: Source | None, rule_path: KeyPath) -> dict[str, Any]:
    """The keys that decide what is fetched for the rule at this path, with their values."""
    try:
        language = source and language_of(source)
    except DefinitionError:
        return {}
    keys: dict[str, Any] = {}
    if source and language == "skrapr":
        data = SkraprFile(source).data
        keys = {key: data[key] for key in data if key.lower() in ("startup", "blockedurls")}
    elif source and language == "crawl":
        root = parse_with_bases(source)
        keys = {key: value_at(root, (key,)) for key in ("login", "headers", "proxies", "settings")}
        keys["render"] = value_at(root, (*rule_path, "render"))
        if any(value_at(root, (*rule_path, "next", key)) for key in ("click", "scroll")):
            keys["next"] = value_at(root, (*rule_path, "next"))
    return {key: value for key, value in keys.items() if value}


def changed_keys(before: dict[str, Any], now: dict[str, Any]) -> list[str]:
    return [key for key in {**before, **now} if before.get(key) != now.get(key)]
