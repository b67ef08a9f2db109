"""Puts a clicked selector into a crawl file, and keeps the other keys that stand with it."""

from typing import Any

from scrapekit_suite.core.source import Source
from scrapekit_suite.drafting.fields import DraftedField, selector_keys
from scrapekit_suite.languages.common.yaml_file import read_yaml
from scrapekit_suite.languages.crawlfile import schema
from scrapekit_suite.workbench.editing import KeyPath, Value, set_key, value_at

# The keys that say where a value is. `re` only cuts what they have found.
_FINDING_KEYS = {*schema.keys_of(schema.Selector), "param", "step", "click", "scroll"} - {"re"}
_TYPE_KEYS = {"type", "locale", "format"}


def set_selector(
    source: Source, path: KeyPath, value: Value, is_json: bool, keeps_type: bool = True
) -> str:
    """The new text. With `keeps_type`, a type that the file has wins over the one of `value`."""
    written = value_at(read_yaml(source), path)
    if not isinstance(written, dict):
        return set_key(source, path, value)
    old = {key.lower(): own for key, own in written.items()}
    new = value
    if isinstance(value, str):
        new = {"json": value} if is_json else selector_keys(value)
    merged = _merged(old, new, keeps_type)
    if not merged.keys() >= old.keys():
        return set_key(source, path, DraftedField("", merged).written)
    # Key by key, so that the mapping keeps its layout and its comments.
    text = source.text
    for key, own in merged.items():
        if own != old.get(key):
            text = set_key(Source(source.name, text), (*path, key), own)
    return text


def _merged(old: dict[str, Any], new: dict[str, Any], keeps_type: bool) -> dict[str, Any]:
    is_plain_list = "each" in old and "fields" not in old and _FINDING_KEYS.isdisjoint(old)
    selector = {key: own for key, own in new.items() if key in _FINDING_KEYS}
    if is_plain_list and selector:
        others = {key: own for key, own in new.items() if key not in selector}
        new = {"each": DraftedField("", selector).written, **others}
    kept = {key: own for key, own in old.items() if key not in _FINDING_KEYS and key != "each"}
    # A locale or a format goes with its type.
    if keeps_type and "type" in old:
        new = {key: own for key, own in new.items() if key not in _TYPE_KEYS}
    elif old.get("type") != new.get("type"):
        kept = {key: own for key, own in kept.items() if key not in _TYPE_KEYS}
    return new | kept
