"""HTML and XML, nested as DataTreeGrab nests them. This is not HTML5, on purpose."""

import re
from collections.abc import Iterable, Mapping
from types import MappingProxyType

from scrapekit_suite.languages.datadef.entities import (
    decode_attribute,
    decode_text,
    replace_controls,
)
from scrapekit_suite.languages.datadef.status import PageError, Status
from scrapekit_suite.languages.datadef.tree import Dialect, Node, Tree

# A list whose items are never closed nests one level for each, so real pages go deep.
MAX_NESTING = 5_000

TAG_NAME = r"[a-zA-Z][^\s/>]*+"
_ATTRIBUTE_NAME = r"[^\s/>][^\s/=>]*+"
_VALUE = r"""(?:"[^"]*+"|'[^']*+'|[^\s>]*+)"""
_ATTRIBUTES = rf"(?>(?:[\s/]*+{_ATTRIBUTE_NAME}(?:\s*+=++\s*+{_VALUE})?)*)"
_ATTRIBUTE = re.compile(rf"({_ATTRIBUTE_NAME})(?:\s*+(=)=*+\s*+({_VALUE}))?", re.ASCII)
# Text, then the markup that ends it. Markup that is never closed takes the rest of the page, so
# that nothing is scanned twice. An element that holds only text is one token, with its end tag.
_TOKEN = re.compile(
    rf"""((?>[^<]*+(?:<(?![a-zA-Z!?]|/[a-zA-Z])[^<]*+)*))
    (?: <((?i:(script|style))(?=[\s/>])|{TAG_NAME}) ({_ATTRIBUTES}) [\s/]*?
        (?: (/)> | > (?(3) (.*?)(?=</(?i:\3)[\s/>]|\Z) | (?:([^<]++)</\2>)? ) )
      | </({TAG_NAME})[^>]*+>
      | <!--.*?--\s*+> | <!\[CDATA\[.*?\]\]> | <(?!!--|!\[CDATA\[)[!?][^>]*+>
      | (<).* | \Z )""",
    re.ASCII | re.DOTALL | re.VERBOSE,
)
_XML = re.compile(r"\s*<\?xml")
_END_TAG_SCAN = re.compile(rf"<(?:/({TAG_NAME})|[a-zA-Z/!?])[^>]*+", re.ASCII)


class HtmlNode(Node):
    """An element. `text` is its own text, and `tail` is what follows its end tag."""

    __slots__ = ("_markup", "child_index", "children", "tag", "tail", "text")

    dtree: "HtmlTree"
    parent: "HtmlNode | None"
    children: list["HtmlNode"]
    child_index: int

    def __init__(self, dtree: "HtmlTree", parent: "HtmlNode | None", tag: str, markup: str) -> None:
        self.dtree = dtree
        self.parent = parent
        self.tag = tag
        self._markup = markup
        self.text = self.tail = ""
        self.children = []
        if parent is None:
            self.level = self.child_index = 0
        else:
            self.level = parent.level + 1
            self.child_index = len(parent.children)
            parent.children.append(self)

    @property
    def attributes(self) -> Mapping[str, str | None]:
        return self.dtree._attributes[self._markup]

    def attribute(self, name: str) -> str | None:
        return self.attributes.get(name.lower())

    def children_by_tag(self, tag: str) -> list["HtmlNode"]:
        return [child for child in self.children if child.tag == tag.lower()]

    def __repr__(self) -> str:
        shown = f"<{self.tag}"
        for name, value in self.attributes.items():
            shown += f" {name}" if value is None else f" {name}={value!r}"
        texts = (("text", self.text), ("tail", self.tail))
        return f"{shown}>" + "".join(f" {name}={text!r}" for name, text in texts if text)


class _Attributes(dict[str, Mapping[str, str | None]]):
    """The attributes in a tag's markup, parsed on demand: most are never read, or repeat."""

    def __missing__(self, markup: str) -> Mapping[str, str | None]:
        found: dict[str, str | None] = {}
        for name, equals, value in _ATTRIBUTE.findall(markup):
            if value.startswith(("'", '"')) and value.endswith(value[0], 1):
                value = value[1:-1]
            found[name.lower()] = decode_attribute(value).strip() if equals else None
        self[markup] = attributes = MappingProxyType(found)
        return attributes


class HtmlTree(Tree):
    """A parsed HTML or XML page. Markup that is nested too deeply raises `PageError`.

    >>> print(HtmlTree("<ul class=x><li>a<li>b</ul>").outline())
    <root>
      <ul class='x'>
        <li> tail='a'
        <li> tail='b'
    """

    dialect = Dialect.HTML
    root: HtmlNode

    def __init__(self, text: str, autoclose_tags: Iterable[str] = ()) -> None:
        self._attributes = _Attributes()
        self.root = HtmlNode(self, None, "root", "")
        ended = {name.lower() for name in set(_END_TAG_SCAN.findall(text))}
        self._build(text, ended.difference(name.lower() for name in autoclose_tags))
        # The element that holds the whole page must end: <html>, or the first one of XML.
        tags = [node.tag for node in self.root.children]
        outermost = None
        if "html" in tags:
            outermost = "html"
        elif tags and _XML.match(text):
            outermost = tags[0]
        if outermost and outermost not in ended and len(tags) > 1:
            self.is_cut_off = True

    def _build(self, page: str, containers: set[str]) -> None:
        """Add the page's nodes. Only `containers`, the tags that end somewhere, get children."""
        open_count = dict.fromkeys(containers, 0)
        has_controls = not page.isascii() and replace_controls(page) != page
        # Text goes to `last`: as its text if it is still the current node, else as its tail.
        current = last = self.root
        pending = ""
        for token in _TOKEN.finditer(page):
            text, tag, _, markup, slash, raw, leaf_text, end, unfinished = token.groups("")
            if text:
                if has_controls:
                    text = replace_controls(text)
                pending += decode_text(text) if "&" in text else text
            if end:
                end = end.lower()
                if not open_count.get(end):
                    continue
                open_count[end] -= 1
                if current.parent is None:
                    continue
            elif not tag:
                self.is_cut_off |= bool(unfinished)
                continue
            if pending:
                _attach_text(pending, last, current)
            if tag:
                tag = tag.lower()
                last = HtmlNode(self, current, tag, markup)
                pending = raw or leaf_text
                if has_controls:
                    pending = replace_controls(pending)
                if "&" in leaf_text:
                    pending = decode_text(pending)
                if not slash and tag in open_count:
                    if last.level > MAX_NESTING:
                        message = f"the markup is nested more than {MAX_NESTING:,} levels deep"
                        raise PageError.of(Status.UNUSABLE_PAGE, message)
                    if leaf_text:
                        _attach_text(pending, last, last)
                        pending = ""
                    else:
                        open_count[tag] += 1
                        current = last
                continue
            pending = ""
            # An end tag for another element closes the current one as well, but no more than that.
            if current.tag != end and open_count[current.tag]:
                open_count[current.tag] -= 1
                last, current = current, current.parent or current
            if current.parent is not None:
                last, current = current, current.parent
        _attach_text(pending, last, current)


def _attach_text(pending: str, last: HtmlNode, current: HtmlNode) -> None:
    text = pending.strip()
    if text:
        text = text.replace("\n", "").replace("\r", "")
        if last is current:
            last.text = text
        else:
            last.tail = text
