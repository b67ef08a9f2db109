"""The views of one rendered page: its list after each step, or the JSON that it fetched.

They travel in the response's body, after the markup. So the HTTP cache, the parsing worker and a
saved test each keep them with no code of their own.
"""

import json
from collections.abc import Sequence
from typing import NamedTuple

from scrapekit_suite.core.errors import ExtractionError

_VERSION = 1
_OPENING = '<script type="application/x-scrapekit-views">'
_CLOSING = "</script>"


class View(NamedTuple):
    url: str
    text: str
    is_json: bool = False


class Views(NamedTuple):
    views: Sequence[View]
    # Why the list was not read to its end.
    error: str | None = None


def pack_views(markup: str, found: Views) -> str:
    """Return a body that shows `markup` and holds the views.

    >>> found = Views([View("u", "<p>a"), View("u", "<p></script>")], "cut short")
    >>> unpack_views(pack_views("<p>a", found)) == found
    True
    """
    views = [(url, None if text == markup else text, is_json) for url, text, is_json in found.views]
    data = {"version": _VERSION, "views": views, "error": found.error}
    text = json.dumps(data, ensure_ascii=False).replace("<", "\\u003c")
    return f"{markup}{_OPENING}{text}{_CLOSING}"


def unpack_views(body: str) -> Views | None:
    """Return None for a body that holds no views, such as a page that was saved by hand."""
    markup, opening, rest = body.rpartition(_OPENING)
    if not opening:
        return None
    try:
        data = json.loads(rest.rpartition(_CLOSING)[0])
        if data["version"] != _VERSION:
            raise ExtractionError("the page was saved by a newer version: record it again")
        views = [
            View(url, markup if text is None else text, is_json)
            for url, text, is_json in data["views"]
        ]
        return Views(views, data["error"])
    except (ValueError, LookupError, TypeError):
        raise ExtractionError("the views that were saved with the page are damaged") from None
