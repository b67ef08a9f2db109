"""Where a list stands in its pages, so that a page with no rows can be told from a wrong page."""

from collections import deque
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import Any, NamedTuple

from scrapekit_suite.core.html import Element, Node
from scrapekit_suite.languages.crawlfile.matches import Json, Match, TableRow, node_of
from scrapekit_suite.languages.crawlfile.paging import digest
from scrapekit_suite.languages.crawlfile.reading import Reading

# What the pages of one site share around their content.
_FRAME = "link[href], script[src], header a[href], nav a[href], footer a[href]"
_FRAME_PARTS = 20
_LEAST_FRAME_PARTS = 4
_ANCESTORS = 3
_JSON_VALUES_SEARCHED = 200
_ERROR_KEYS = ("error", "errors", "error_code", "errorCode", "fault")

_Path = list[str | int]


class ListPlace(NamedTuple):
    """What a page has where earlier pages had their rows."""

    # How many things stand there, whether `each` takes them or not, and what they hold.
    size: int = 0
    content: object = None
    # Why the page cannot be one of the list.
    error: str | None = None
    # Whether it is built like the earlier pages. None if they had nothing to tell that by.
    is_alike: bool | None = None
    # Whether the element that held the rows is gone.
    lacks_container: bool = False


def shape_of(reading: Reading, row: Match | None) -> dict[str, Any]:
    """Describe a page and the place of one of its rows, as JSON values."""
    root = reading.root
    shape: dict[str, Any] = {"kind": _kind_of(reading), "had_rows": row is not None}
    if isinstance(root, Json):
        if row is not root:
            shape["path"] = _path_of_list(root.value, row.value if isinstance(row, Json) else None)
        return shape
    shape["frame"] = list(islice(_frame_of(root), _FRAME_PARTS))
    element = node_of(row) if isinstance(row, Node | TableRow) else None
    if isinstance(element, Element) and isinstance(element.parent, Element):
        shape["row"] = [element.tag, element.parent.tag, _signature(element.parent)]
    return shape


def find_list(reading: Reading, shape: Mapping[str, Any] | None) -> ListPlace:
    """Look for the list. With no `shape`, this is the first page."""
    root = reading.root
    if shape and shape["kind"] != _kind_of(reading):
        return ListPlace(error=f"{_kind_of(reading)} where the pages before were {shape['kind']}")
    if isinstance(root, Json):
        return _in_json(root.value, shape.get("path") if shape else _path_of_list(root.value, None))
    return _in_markup(root, shape) if shape else ListPlace()


def _kind_of(reading: Reading) -> str:
    return "JSON" if isinstance(reading.root, Json) else "XML" if reading.is_xml else "HTML"


def _in_json(value: Any, path: _Path | None) -> ListPlace:
    has_error = isinstance(value, dict) and _tells_of_an_error(value)
    for step in path or ():
        try:
            value = value[step]
        except (LookupError, TypeError):
            return ListPlace(error="JSON without the list that the pages before had")
    if path is not None and isinstance(value, list) and value:
        return ListPlace(len(value), value)
    if has_error:
        return ListPlace(error="JSON with an error in place of the list")
    # Some servers write an empty list as null.
    if path is not None and value:
        return ListPlace(error="JSON without the list that the pages before had")
    return ListPlace()


def _tells_of_an_error(body: dict[str, Any]) -> bool:
    has_failed = body.get("success") is False or body.get("ok") is False
    status = str(body.get("status")).lower()
    return has_failed or status in ("error", "fail", "failed") or any(map(body.get, _ERROR_KEYS))


def _path_of_list(root: Any, row: object) -> _Path | None:
    """Find the list that holds a row or, if the row was made from its members, the longest."""
    longest: tuple[int, _Path | None] = (0, None)
    waiting: deque[tuple[_Path, Any]] = deque([([], root)])
    for _ in range(_JSON_VALUES_SEARCHED):
        if not waiting:
            break
        path, value = waiting.popleft()
        if isinstance(value, list):
            if isinstance(row, dict | list) and any(member is row for member in value):
                return path
            is_of_records = bool(value) and isinstance(value[0], dict | list)
            size = len(value) if is_of_records or row is not None else 0
            longest = max(longest, (size, path), key=lambda pair: pair[0])
            waiting += [([*path, 0], value[0])] if len(value) == 1 else []
        elif isinstance(value, dict):
            if isinstance(row, dict) and any(member is row for member in value.values()):
                return None  # the rows are an object's members
            waiting += (([*path, name], member) for name, member in value.items())
    return longest[1]


def _in_markup(root: Node, shape: Mapping[str, Any]) -> ListPlace:
    is_alike = None
    if len(shape["frame"]) >= _LEAST_FRAME_PARTS:
        shared = set(shape["frame"]).intersection(_frame_of(root))
        is_alike = len(shared) * 4 >= len(shape["frame"])
    if "row" not in shape:
        return ListPlace(is_alike=is_alike)
    row_tag, parent_tag, signature = shape["row"]
    parents = [parent for parent in root.find_all(parent_tag) if _signature(parent) == signature]
    children = (child for parent in parents for child in parent.children)
    texts = [row.text for row in children if isinstance(row, Element) and row.tag == row_tag]
    # Any page has a body.
    has_container = bool(parents) and parent_tag != "body"
    return ListPlace(
        len(texts), texts, is_alike=has_container or is_alike, lacks_container=not parents
    )


def _frame_of(root: Node) -> Iterator[str]:
    for element in root.select(_FRAME):
        address = element.attr("href") or element.attr("src") or ""
        yield digest(address.partition("?")[0])[:6]


def _signature(element: Element) -> str:
    """Digest an element's tag and classes, with those of its nearest ancestors."""
    line = [element, *islice(element.ancestors, _ANCESTORS - 1)]
    # The classes of `body` often hold the page's number.
    parts = [
        (node.tag, node.tag not in ("body", "html") and node.attr("class"))
        for node in line
        if isinstance(node, Element)
    ]
    return digest(parts)[:8]
