"""A page as a list of plain nodes, from which the browser builds its view.

No markup is sent, so the view has the very tree that selectors see, node for node. It comes in two
forms: as the site looks, or plain, which shows what the site's styles hide.
"""

from dataclasses import replace
from typing import Any

from scrapekit_suite.core.errors import ExtractionError
from scrapekit_suite.core.html import Element, Namespace, Node, Text
from scrapekit_suite.core.page import Page
from scrapekit_suite.core.views import unpack_views
from scrapekit_suite.drafting.table_rules import as_sheet
from scrapekit_suite.languages.crawlfile.reading import Reading
from scrapekit_suite.workbench.json_outline import JsonOutline
from scrapekit_suite.workbench.results import Json, Mask, clipped
from scrapekit_suite.workbench.styling import Styling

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
    """Markup has a `root`, JSON has `data`, and any other page has neither."""

    def __init__(self, page: Page) -> None:
        self.root: Node | None = None
        self.data: JsonOutline | None = None
        self.elements: list[Element] = []
        self.page, self.view_count = page, 1
        self._is_xml = self._is_sheet = False
        try:
            self._take_last_view()
            if sheet := as_sheet(self.page):
                self.page, self._is_sheet = sheet, True
            self.reading = reading = Reading(self.page, {})
        except ExtractionError:
            pass
        else:
            if not isinstance(reading.root, Node):
                self.data = JsonOutline(reading.root.value, MAX_NODES // 2)
            elif self.page.media_type != "text/plain":
                self.root, self._is_xml = reading.root, reading.is_xml
                self.elements = list(self.root.iter_elements())
        self.numbers: dict[Node, int] = {
            element: number for number, element in enumerate(self.elements)
        }

    def view(self, mask: Mask, is_styled: bool, files_url: str | None) -> Json:
        """Each node starts with its parent's number, and has a text or an element's details."""
        if self.data:
            return {"nodes": self.data.nodes(mask), "form": "json", "is_cut": self.data.is_cut}
        if self.root is None:
            return {"nodes": [[-1, mask(self.page.text)]], "form": "text", "is_cut": False}
        is_styled = is_styled and not (self._is_xml or self._is_sheet)
        styling = Styling(self.reading.absolute(""), files_url, mask)
        nodes: list[list[Any]] = []
        waiting = [(-1, child) for child in reversed(self.root.children)]
        while waiting and len(nodes) < MAX_NODES:
            parent, node = waiting.pop()
            if isinstance(node, Text):
                is_css = is_styled and parent >= 0 and self.elements[parent].tag == "style"
                nodes.append([parent, styling.css(node.data) if is_css else mask(node.data)])
            elif isinstance(node, Element):
                shown = styling.shown(node) if is_styled else self._plain(node, mask)
                if shown is None:
                    continue
                number = self.numbers[node]
                nodes.append([parent, number, *shown, clipped(mask(_described(node)), 60)])
                if node.tag != "iframe" and (is_styled or "data-label" not in shown[1]):
                    waiting += ((number, child) for child in reversed(node.children))
        form = "data" if self._is_xml or self._is_sheet else "styled" if is_styled else "plain"
        return {"nodes": nodes, "form": form, "is_cut": bool(waiting)}

    def _take_last_view(self) -> None:
        """Of a page that was clicked, scrolled or captured, show what was read last."""
        packed = unpack_views(self.page.text)
        if packed and packed.views:
            url, text, is_json = packed.views[-1]
            headers = {b"Content-Type": b"application/json" if is_json else b"text/html"}
            self.page = replace(self.page, text=text, url=url, headers=headers)
            self.view_count = len(packed.views)

    def _plain(self, element: Element, mask: Mask) -> tuple[str, dict[str, str]] | None:
        """The tag and attributes that stand for an element in the plain form."""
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
