"""A page as a list of plain nodes, from which the browser builds its view.

No markup is sent, and of the attributes only those named here, so nothing in a page can load,
run or navigate. The view also has the very tree that selectors see, node for node.
"""

import json
from typing import Any

from scrapekit_suite.core.errors import ExtractionError
from scrapekit_suite.core.html import Element, Namespace, Node, Text
from scrapekit_suite.core.page import Page
from scrapekit_suite.languages.crawlfile.reading import Reading
from scrapekit_suite.workbench.results import Json, Mask, clipped

MAX_NODES = 200_000

_KEPT_TAGS = frozenset(
    "abbr address article aside b blockquote br caption cite code dd del dfn div dl dt em fieldset "
    "figcaption figure footer h1 h2 h3 h4 h5 h6 header hr i ins kbd legend li main mark nav ol p "
    "pre q s samp section small span strong sub sup table tbody td tfoot th thead time tr u ul "
    "var a".split()
)
_KEPT_ATTRIBUTES = ("colspan", "rowspan", "dir", "start")
_BLOCKS = frozenset("body center details dialog form hgroup html menu search summary".split())
_HIDDEN = frozenset("base col colgroup link noembed noframes script style template".split())
# These are shown as a label, made of the first of these attributes that they have.
_LABELLED = frozenset("audio canvas embed iframe img input meta object svg video".split())
_LABELS = ("alt", "content", "value", "placeholder", "title", "name")


class PageOutline:
    """`root` is None for a page that is not markup."""

    def __init__(self, page: Page) -> None:
        self.root: Node | None = None
        self.elements: list[Element] = []
        self._text, self._is_xml = page.text, False
        try:
            reading = Reading(page, {})
        except ExtractionError:
            pass
        else:
            if not isinstance(reading.root, Node):
                self._text = json.dumps(reading.root.value, ensure_ascii=False, indent=2)
            elif page.media_type != "text/plain":
                self.root, self._is_xml = reading.root, reading.is_xml
                self.elements = list(self.root.iter_elements())
        self.numbers: dict[Node, int] = {
            element: number for number, element in enumerate(self.elements)
        }

    def view(self, mask: Mask) -> Json:
        """Each node starts with its parent's number, and has a text or an element's details."""
        if self.root is None:
            return {"nodes": [[-1, mask(self._text)]], "is_text": True, "is_cut": False}
        nodes: list[list[Any]] = []
        waiting = [(-1, child) for child in reversed(self.root.children)]
        while waiting and len(nodes) < MAX_NODES:
            parent, node = waiting.pop()
            if isinstance(node, Text):
                nodes.append([parent, mask(node.data)])
            elif isinstance(node, Element) and (shown := self._shown(node, mask)):
                number = self.numbers[node]
                nodes.append([parent, number, *shown, clipped(mask(_described(node)), 60)])
                if "data-label" not in shown[1]:
                    waiting += ((number, child) for child in reversed(node.children))
        return {"nodes": nodes, "is_text": False, "is_cut": bool(waiting)}

    def _shown(self, element: Element, mask: Mask) -> tuple[str, dict[str, str]] | None:
        """The tag and attributes that stand for an element."""
        tag = element.tag
        if self._is_xml:
            return "div", {"data-xml": mask(tag)}
        if tag in _LABELLED:
            label = next(filter(None, map(element.attr, _LABELS)), "")
            if tag == "meta":
                names = map(element.attr, ("name", "property", "itemprop"))
                if not (tag := next(filter(None, names), "")):
                    return None
            return "span", {"data-label": clipped(mask(f"{tag} {label}".strip()), 120)}
        if tag in _HIDDEN or element.namespace is Namespace.SVG:
            return None
        if tag in _KEPT_TAGS:
            return tag, {
                name: mask(value) for name in _KEPT_ATTRIBUTES if (value := element.attr(name))
            }
        is_block = tag in _BLOCKS or tag in ("head", "title")
        return "div" if is_block else "span", {"data-tag": mask(tag)}


def _described(element: Element) -> str:
    name = element.attr("id")
    classes = (element.attr("class") or "").split()
    return element.tag + (f"#{name}" if name else "") + "".join(f".{word}" for word in classes)
