"""HTML and XML, nested as DataTreeGrab nests them. This is not HTML5, on purpose.

One pass finds the token at which each element ends. Nodes and their texts are made when a path
first asks for them, since most of a page is never visited.
"""

import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from scrapekit_suite.languages.datadef.entities import decode_text, replace_controls, trimmed
from scrapekit_suite.languages.datadef.markup import (
    RAW_TAGS,
    Attributes,
    Markup,
    closes_itself,
    raw_text,
    tag_of,
)
from scrapekit_suite.languages.datadef.status import PageError, Status
from scrapekit_suite.languages.datadef.tree import Dialect, Node, Tree

# A list whose items are never closed nests one level for each, so real pages go deep.
MAX_NESTING = 5_000

_XML = re.compile(r"\s*<\?xml")


@dataclass(slots=True)
class _Role:
    """What a token does to the tree. With no field set, it does nothing."""

    # The tag of the element that it starts.
    tag: str = ""
    # For an element that can have content, the role that all end tags of its name share.
    end: "_Role | None" = None
    # Whether the token holds the element's text and end tag too, as a script's does.
    is_whole: bool = False
    # For an end tag, how many elements it may still close.
    open_count: int = 0


class HtmlNode(Node):
    """An element. `text` is its own text, and `tail` is what follows its end tag."""

    __slots__ = ("_children", "_start", "child_index", "tag")

    dtree: "HtmlTree"
    parent: "HtmlNode | None"
    child_index: int
    tag: str
    # The number of the token that starts it.
    _start: int
    _children: "list[HtmlNode] | None"

    @property
    def children(self) -> list["HtmlNode"]:
        if self._children is None:
            tree = self.dtree
            roles, ends, level = tree._roles, tree._ends, self.level + 1
            children: list[HtmlNode] = []
            number, end = self._start + 1, ends[self._start]
            while number < end:
                tag = roles[number].tag
                if tag:
                    # Calling an `__init__` would make this loop half as slow again.
                    child = HtmlNode()
                    child.dtree, child.parent, child.level = tree, self, level
                    child.tag, child.child_index = tag, len(children)
                    child._start, child._children = number, None
                    children.append(child)
                    number = ends[number] or number
                number += 1
            self._children = children
        return self._children

    @property
    def text(self) -> str:
        tree, start = self.dtree, self._start
        if tree._ends[start]:
            return tree._text_after(start)
        return trimmed(self._raw_text()) if tree._roles[start].is_whole else ""

    @property
    def tail(self) -> str:
        tree, start = self.dtree, self._start
        end = tree._ends[start] or start
        if self.parent is None or end == tree._ends[self.parent._start]:
            return ""
        if self.tag in RAW_TAGS and not tree._roles[start].is_whole:
            # What is inside a script that must be empty follows it, as with any other element.
            return tree._text_after(end, self._raw_text())
        return tree._text_after(end)

    def _raw_text(self) -> str:
        return replace_controls(raw_text(self.dtree._tokens[self._start], self.tag))

    @property
    def attributes(self) -> Mapping[str, str | None]:
        tree = self.dtree
        return tree._attributes[tree._tokens[self._start]]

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
        markup = Markup(text)
        self._tokens, self._texts = markup.tokens, markup.texts
        self._attributes = Attributes()
        # Only the tags that end somewhere get children.
        containers = markup.ended.difference(tag.lower() for tag in autoclose_tags)
        self._roles = list(map(_roles(markup.distinct, containers).__getitem__, markup.tokens))
        self._ends, self._ignored = _nest(self._roles)
        self.root = root = HtmlNode()
        root.dtree, root.parent, root.tag, root._children = self, None, "root", None
        root.level = root.child_index = root._start = 0
        self.is_cut_off = markup.is_cut_off or self._lacks_outer_end(text, markup.ended)

    def _lacks_outer_end(self, text: str, ended: set[str]) -> bool:
        """The element that holds the whole page must end: <html>, or the first one of XML."""
        tags = [node.tag for node in self.root.children]
        if len(tags) < 2:
            return False
        if "html" in tags:
            return "html" not in ended
        return bool(_XML.match(text)) and tags[0] not in ended

    def _text_after(self, number: int, text: str = "") -> str:
        """Add to `text` what follows a token, up to the next one that starts or ends an element."""
        while True:
            piece = self._texts[number]
            if not piece.isascii():
                piece = replace_controls(piece)
            text += decode_text(piece) if "&" in piece else piece
            number += 1
            if number not in self._ignored:
                return trimmed(text) if "\n" in text or "\r" in text else text.strip()


def _roles(tokens: Iterable[str], containers: set[str]) -> dict[str, _Role]:
    nothing = _Role()
    ends = {tag: _Role() for tag in containers}
    starts = {tag: _Role(tag, end, tag in RAW_TAGS) for tag, end in ends.items()}
    roles = {}
    for token in tokens:
        tag = tag_of(token).lower()
        if not tag or token[0] == "/":
            roles[token] = ends.get(tag, nothing)
        elif tag in starts and not ("/>" in token and closes_itself(token)):
            roles[token] = starts[tag]
        else:
            roles[token] = _Role(tag)
    return roles


def _nest(roles: list[_Role]) -> tuple[list[int], set[int]]:
    """Pair the tokens. This runs for every tag of every page, so it does as little as it can.

    Return, for each token, the number of the one that ends what it opens, or else 0. Return too
    the numbers of the tokens that do nothing, which text runs on across.
    """
    ends, ignored = [0] * len(roles), set()
    # The token that opened the current element, and the end tag that it expects.
    current, expected = 0, None
    # The tokens that opened the elements around it.
    around: list[int] = []
    for number, role in enumerate(roles):
        if role.end is not None:
            if len(around) >= MAX_NESTING:
                message = f"the markup is nested more than {MAX_NESTING:,} levels deep"
                raise PageError.of(Status.UNUSABLE_PAGE, message)
            if not role.is_whole:
                around.append(current)
                current, expected = number, role.end
                expected.open_count += 1
        elif role.open_count > 0:
            role.open_count -= 1
            if role is not expected:
                if expected is None:
                    ignored.add(number)
                    continue
                # An end tag for another element closes the current one as well, but no more.
                if expected.open_count:
                    expected.open_count -= 1
                    if around[-1]:
                        ends[current] = number
                        current = around.pop()
            ends[current] = number
            current = around.pop()
            expected = roles[current].end
        elif not role.tag:
            ignored.add(number)
    for unclosed in (*around, current):
        ends[unclosed] = len(roles)
    return ends, ignored
