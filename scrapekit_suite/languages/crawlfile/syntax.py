"""YAML or JSON text as plain nodes that know their place."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from ruamel.yaml import YAML, nodes
from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.reader import ReaderError

from scrapekit_suite.core.errors import DefinitionError, Position, Problem
from scrapekit_suite.core.source import Source

MAX_NESTING = 50
# Counted with every alias written out, so that a few lines cannot stand for a billion values.
MAX_VALUES = 100_000

_LEADING_TABS = re.compile(r"^\t+", re.MULTILINE)
_SPACE_INDENT = re.compile(r"^ +[^\s#]", re.MULTILINE)
_TAB_AFTER_MARK = re.compile(r"""^ *(?:-[ \t]+)?(?:(?:[\w-]+|"[^"\n]*"):[ \t]+)?""", re.MULTILINE)
_TRAILING_BLANKS = re.compile(r"(?<![ \t])[ \t]++$", re.MULTILINE)
_TYPED_TAGS = {f"tag:yaml.org,2002:{name}" for name in ("null", "bool", "int", "float")}


@dataclass(frozen=True, slots=True)
class Scalar:
    """`text` is as written, so that `1.10` can stay text; `value` is as YAML reads it."""

    text: str
    value: str | int | float | bool | None
    position: Position


@dataclass(frozen=True, slots=True)
class Items:
    items: list["Node"]
    position: Position


@dataclass(frozen=True, slots=True)
class Pairs:
    """A mapping, repeated keys included."""

    pairs: list[tuple[Scalar, "Node"]]
    position: Position


Node = Scalar | Items | Pairs


def plain(node: Node, scalar: Callable[[Scalar], Any] = lambda at: at.value) -> Any:
    """A node as dicts and lists, with each scalar read by `scalar`."""
    if isinstance(node, Pairs):
        return {key.text: plain(value, scalar) for key, value in node.pairs}
    return [plain(item, scalar) for item in node.items] if isinstance(node, Items) else scalar(node)


def parse(source: Source) -> Node:
    return _Parser(source).parse()


def _without_tabs(text: str) -> str:
    """YAML forbids tabs, but they mean one thing only unless they are mixed with space indents."""
    if "\t" not in text:
        return text
    text = _TRAILING_BLANKS.sub("", text)
    if not _SPACE_INDENT.search(text):
        text = _LEADING_TABS.sub(lambda tabs: "  " * len(tabs[0]), text)
    return _TAB_AFTER_MARK.sub(lambda found: found[0].replace("\t", " "), text)


class _Parser:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._parsed = Source(source.name, _without_tabs(source.text))
        self._yaml = YAML(typ="safe", pure=True)
        self._values = 0

    def parse(self) -> Node:
        text = self._parsed.text
        try:
            root = self._yaml.compose(text)
        except MarkedYAMLError as error:
            raise DefinitionError(self._syntax_problem(error)) from None
        except ReaderError as error:
            before = text[: error.position].split("\n")
            position = self._source.position(len(before), len(before[-1]) + 1)
            problem = Problem(position, "a control character", "remove it; save the file as UTF-8")
            raise DefinitionError(problem) from None
        except RecursionError:
            raise DefinitionError(_too_deep(self._source.position())) from None
        if root is None:
            hint = "begin with a line such as 'start: https://example.com/'"
            raise DefinitionError(Problem(self._source.position(), "this file is empty", hint))
        return self._convert(root, 0)

    def _position(self, mark: Any) -> Position:
        line = min(mark.line, len(self._source.lines) - 1)
        written, parsed = self._source.lines[line], self._parsed.lines[line]
        widened = len(parsed.rstrip()) - len(written.rstrip())
        return self._source.position(line + 1, max(1, mark.column + 1 - widened))

    def _syntax_problem(self, error: MarkedYAMLError) -> Problem:
        cause = error.problem or error.context or ""
        # For an unclosed quote or bracket, where it opens says more than the end of the file.
        unclosed = error.context_mark and re.search("end of stream|stream end", cause)
        position = self._position(error.context_mark if unclosed else error.problem_mark)
        if "\t" in position.line_text and re.search(r"\\t|\btab", cause):
            return Problem(position, "a tab, which YAML does not allow here", "use spaces only")
        if "unknown escape" in cause:
            hint = "put text with backslashes in single quotes"
        elif unclosed:
            hint = "close the quote or bracket that opens here"
        else:
            hint = "check the indentation, and quote text that has any of : , { } [ ] @ * > in it"
        return Problem(position, f"not valid YAML: {cause}", hint)

    def _convert(self, node: nodes.Node, depth: int) -> Node:
        position = self._position(node.start_mark)
        self._values += 1
        if depth > MAX_NESTING:
            raise DefinitionError(_too_deep(position))
        if self._values > MAX_VALUES:
            message = f"this file has more than {MAX_VALUES:,} values"
            raise DefinitionError(Problem(position, message, "put long lists of URLs in url_file"))
        if not str(node.tag).startswith("tag:yaml.org,2002:"):
            raise DefinitionError(Problem(position, "text that starts with !", "put it in quotes"))
        if isinstance(node, nodes.SequenceNode):
            return Items([self._convert(item, depth + 1) for item in node.value], position)
        if isinstance(node, nodes.MappingNode):
            return Pairs(self._pairs(node, depth + 1), position)
        return self._scalar(node, position)

    def _scalar(self, node: nodes.Node, position: Position) -> Scalar:
        # JSON writes a character beyond the first 65,536 as two escapes, which YAML keeps apart.
        text = node.value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        if str(node.tag) not in _TYPED_TAGS:
            return Scalar(text, text, position)
        try:
            return Scalar(text, self._yaml.constructor.construct_object(node), position)
        except (ValueError, KeyError, IndexError):
            return Scalar(text, text, position)

    def _pairs(self, mapping: nodes.MappingNode, depth: int) -> list[tuple[Scalar, Node]]:
        own: list[tuple[Scalar, Node]] = []
        merged: dict[str, tuple[Scalar, Node]] = {}
        for key_node, value_node in mapping.value:
            key, value = self._convert(key_node, depth), self._convert(value_node, depth)
            if not isinstance(key, Scalar):
                raise DefinitionError(Problem(key.position, "a key must be text", "quote it"))
            if isinstance(value, Scalar) and not value.text:
                # YAML places a value that is left out at whatever comes next.
                value = replace(value, position=key.position)
            if str(key_node.tag) != "tag:yaml.org,2002:merge":
                own.append((key, value))
                continue
            for base in value.items if isinstance(value, Items) else [value]:
                if not isinstance(base, Pairs):
                    problem = Problem(key.position, "<< needs a mapping", "write '<<: *name'")
                    raise DefinitionError(problem)
                for pair in base.pairs:
                    merged.setdefault(pair[0].text, pair)
        written = {key.text for key, _ in own}
        return [pair for name, pair in merged.items() if name not in written] + own


def _too_deep(position: Position) -> Problem:
    return Problem(position, f"nested more than {MAX_NESTING} levels deep", "flatten it")
