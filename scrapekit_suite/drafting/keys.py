"""Chooses the field that identifies a list's items."""

from collections.abc import Sequence

from scrapekit_suite.drafting.fields import DraftedField


def key_among(fields: Sequence[DraftedField]) -> str | None:
    """A field that identifies every row. A wrong key would drop items, so a title is none."""
    # A row may stand on two pages, and then a key is all the more needed.
    count = len(set(zip(*(field.values for field in fields), strict=False)))
    for name in ("id", "sku", "isbn", "guid", "uuid", "url", "link", "slug"):
        for field in fields:
            is_unique = all(field.values) and len(set(field.values)) == count > 1
            if field.name == name and is_unique and not field.doubt:
                return name
    return None
