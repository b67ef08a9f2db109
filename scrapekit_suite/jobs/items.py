"""An item as JSON values in a job's log, and back as an instance of its class."""

import sys
from typing import Any

from itemadapter import ItemAdapter

from scrapekit_suite.core.model import KeyedItem
from scrapekit_suite.storage.sink import Envelope

# The classes of the items that this process has stored, which may not be in any module.
_classes_seen: dict[str, type] = {}


def stored_item(envelope: Envelope) -> list[Any]:
    """Return the item's fields, what it was made of, and the rest of its envelope if it has any."""
    item = envelope.item
    if isinstance(item, KeyedItem):
        stored: list[Any] = [dict(item), [item.key, item.kind, item.rule]]
    else:
        stored = [dict(ItemAdapter(item)), _class_name(type(item))]
    if envelope.unfetched or envelope.version or envelope.page:
        stored.append([envelope.unfetched, envelope.version, envelope.is_unchanged, envelope.page])
    return stored


def restored_item(stored: list[Any]) -> Envelope:
    fields, made_of, *more = stored
    unfetched, version, is_unchanged, page = more[0] if more else ((), None, False, "")
    if isinstance(made_of, list):
        key, kind, rule = made_of
        item: Any = KeyedItem(fields, tuple(key), kind, rule)
    else:
        item = _instance(_item_class(made_of), fields) if made_of else fields
    version = version and tuple(version)
    return Envelope(item, None, tuple(unfetched), version, is_unchanged, page)


def _class_name(kind: type) -> str | None:
    if kind is dict:
        return None
    name = f"{kind.__module__}.{kind.__qualname__}"
    _classes_seen[name] = kind
    return name


def _item_class(name: str) -> type:
    """Find a class that the crawl has loaded anyway, or else `dict`: a store imports no code."""
    if name in _classes_seen:
        return _classes_seen[name]
    module, _, attribute = name.rpartition(".")
    found = getattr(sys.modules.get(module), "__dict__", {}).get(attribute)
    return found if isinstance(found, type) and ItemAdapter.is_item_class(found) else dict


def _instance(kind: Any, fields: dict[str, Any]) -> Any:
    """Make the item again without its constructor, whose changes the fields have had already."""
    declared = ItemAdapter.get_field_names_from_class(kind)
    if kind is dict or (declared is not None and not fields.keys() <= set(declared)):
        return fields  # the class has changed since
    if hasattr(kind, "model_construct"):  # pydantic
        return kind.model_construct(**fields)
    item = kind.__new__(kind)
    if isinstance(item, dict):
        item.update(fields)
    elif hasattr(kind, "fields"):  # Scrapy's own
        item = kind(fields)
    else:
        for name, value in fields.items():
            object.__setattr__(item, name, value)
    return item
