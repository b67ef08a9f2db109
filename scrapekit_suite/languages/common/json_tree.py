"""Builds the positioned tree of a JSON or JSON5 text, which a parser has already accepted."""

import json
import re

from scrapekit_suite.core.errors import Position
from scrapekit_suite.core.source import Source
from scrapekit_suite.languages.common.tree import Items, Node, Pairs, Scalar, join_surrogates

_TOKEN = re.compile(
    r"""//[^\n]*+ | /\*.*?(?:\*/|\Z)
    | (?P<bracket>[{}\[\]])
    | (?P<quote>["']) (?P<quoted>(?:[^"'\\]++|\\.?|(?!(?P=quote)).)*) (?P=quote)?
    | (?P<bare>[^\s\ufeff{}\[\],:"'/]++)""",
    re.VERBOSE | re.DOTALL,
)
_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|(.))", re.DOTALL)
_ESCAPED = {"b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v", "0": "\0", "\n": ""}
_LITERAL = re.compile(r"true|false|null|-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?")


def json_tree(source: Source) -> Node:
    """Return the top node. Numbers in a form that only JSON5 has keep their text as value."""
    file = Items([], source.position())
    open_nodes: list[Items | Pairs] = [file]
    key: Scalar | None = None
    for token in _TOKEN.finditer(source.text):
        if token.lastgroup is None:  # a comment
            continue
        parent = open_nodes[-1]
        if token["bracket"] in ("}", "]"):
            if parent is not file:
                open_nodes.pop()
            continue
        node = _node(token, source.position_at(token.start()))
        if isinstance(parent, Items):
            parent.items.append(node)
        elif key is not None:
            parent.pairs.append((key, node))
            key = None
        elif isinstance(node, Scalar):
            key = node
        if not isinstance(node, Scalar):
            open_nodes.append(node)
    return file.items[0] if file.items else file


def _node(token: re.Match[str], position: Position) -> Node:
    if token["bracket"]:
        return Pairs([], position) if token["bracket"] == "{" else Items([], position)
    text = token["bare"] or token["quoted"]
    if "\\" in text:
        text = join_surrogates(_ESCAPE.sub(_unescape, text))
    is_literal = token["bare"] and _LITERAL.fullmatch(text)
    return Scalar(text, json.loads(text) if is_literal else text, position)


def _unescape(escape: re.Match[str]) -> str:
    digits = escape[1] or escape[2]
    return chr(int(digits, 16)) if digits else _ESCAPED.get(escape[3], escape[3])
