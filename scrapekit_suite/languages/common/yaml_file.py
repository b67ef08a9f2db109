"""Reads a YAML file into the positioned tree. JSON is YAML too."""

import re
from dataclasses import replace
from typing import Any

from ruamel.yaml import YAML, nodes
from ruamel.yaml.error import MarkedYAMLError
from ruamel.yaml.reader import ReaderError

from scrapekit_suite.core.errors import DefinitionError, Position
from scrapekit_suite.core.source import Source
from scrapekit_suite.languages.common.spaces import ODD_SPACE, ODD_SPACES, plain_spaces
from scrapekit_suite.languages.common.tree import Items, Node, Pairs, Scalar, join_surrogates
from scrapekit_suite.languages.common.yaml_errors import find_mistake

MAX_NESTING = 50
# Counted with every alias written out, so that a few lines cannot stand for a billion values.
MAX_VALUES = 100_000

_LEADING_TABS = re.compile(r"^\t+", re.MULTILINE)
_SPACE_INDENT = re.compile(r"^ +[^\s#]", re.MULTILINE)
_TAB_AFTER_MARK = re.compile(r"""^ *(?:-[ \t]+)?(?:(?:[\w-]+|"[^"\n]*"):[ \t]+)?""", re.MULTILINE)
_TRAILING_BLANKS = re.compile(r"(?<![ \t])[ \t]++$", re.MULTILINE)
_TYPED_TAGS = {f"tag:yaml.org,2002:{name}" for name in ("null", "bool", "int", "float")}
_SPACE = f"[ \t{ODD_SPACES}]"
# A line's indentation, dashes and key, and then the rest of it.
_LINE = re.compile(
    rf"""^({_SPACE}*+(?:-{_SPACE}++)*+(?:(?:\w[\w -]*+|"[^"\n]*"|'[^'\n]*'):{_SPACE}++)?)(.*)""",
    re.MULTILINE,
)
_SPACE_BEFORE_COMMENT_OR_END = re.compile(rf"(?<!{_SPACE}){_SPACE}++(?=#{_SPACE}|$)")
# Nearly everyone puts a space after the # of a comment, and no CSS id has one.
_TIGHT_COMMENT = re.compile(rf"[ \t]+#(?!{_SPACE}|#).*")


def read_yaml(source: Source) -> Node:
    """Return the file's top node, or raise `DefinitionError`."""
    return _Parser(source).parse()


def _without_odd_spaces(text: str) -> str:
    """Make no-break spaces plain where they lay the file out. Those inside a value stay."""

    def mend(line: re.Match[str]) -> str:
        opening, rest = line.groups()
        if rest.startswith(("[", "]", "{", "}", '"', "'")):
            rest = plain_spaces(rest)
        else:
            rest = _SPACE_BEFORE_COMMENT_OR_END.sub(lambda spaces: " " * len(spaces[0]), rest)
        return ODD_SPACE.sub(" ", opening) + rest

    return _LINE.sub(mend, text) if ODD_SPACE.search(text) else text


def _without_tabs(text: str) -> str:
    """Replace tabs, which YAML forbids. Tab indents among space indents are unclear, and stay."""
    if "\t" not in text:
        return text
    text = _TRAILING_BLANKS.sub("", text)
    if not _SPACE_INDENT.search(text):
        text = _LEADING_TABS.sub(lambda tabs: "  " * len(tabs[0]), text)
    return _TAB_AFTER_MARK.sub(lambda found: found[0].replace("\t", " "), text)


class _Parser:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._parsed = Source(source.name, _without_tabs(_without_odd_spaces(source.text)))
        self._yaml = YAML(typ="safe", pure=True)
        self._values = 0

    def parse(self) -> Node:
        text = self._parsed.text
        try:
            root = self._yaml.compose(text)
        except MarkedYAMLError as error:
            mark, message, hint = find_mistake(text, error)
            position = self._position(mark)
            raise DefinitionError.at(position, f"not valid YAML: {message}", hint) from None
        except ReaderError as error:
            before = text[: error.position].split("\n")
            position = self._source.position(len(before), len(before[-1]) + 1)
            hint = "remove it; save the file as UTF-8"
            raise DefinitionError.at(position, "a control character", hint) from None
        except RecursionError:
            raise _too_deep(self._source.position()) from None
        if root is None:
            hint = "begin with a line such as 'start: https://example.com/'"
            raise DefinitionError.at(self._source.position(), "this file is empty", hint)
        return self._convert(root, 0)

    def _position(self, mark: Any) -> Position:
        line = min(mark.line, len(self._source.lines) - 1)
        written, parsed = self._source.lines[line], self._parsed.lines[line]
        widened = len(parsed.rstrip()) - len(written.rstrip())
        return self._source.position(line + 1, max(1, mark.column + 1 - widened))

    def _convert(self, node: nodes.Node, depth: int) -> Node:
        position = self._position(node.start_mark)
        self._values += 1
        if depth > MAX_NESTING:
            raise _too_deep(position)
        if self._values > MAX_VALUES:
            message = f"this file has more than {MAX_VALUES:,} values"
            raise DefinitionError.at(position, message, "put long lists of URLs in url_file")
        if not str(node.tag).startswith("tag:yaml.org,2002:"):
            raise DefinitionError.at(position, "text that starts with !", "put it in quotes")
        if isinstance(node, nodes.SequenceNode):
            return Items([self._convert(item, depth + 1) for item in node.value], position)
        if isinstance(node, nodes.MappingNode):
            return Pairs(self._pairs(node, depth + 1), position)
        return self._scalar(node, position)

    def _scalar(self, node: nodes.Node, position: Position) -> Scalar:
        text = join_surrogates(node.value)
        if str(node.tag) not in _TYPED_TAGS:
            is_unquoted = not node.style  # type: ignore[attr-defined, unused-ignore]
            comment = _TIGHT_COMMENT.match(self._parsed.text, node.end_mark.index)
            return Scalar(text, text, position, comment[0] if comment and is_unquoted else "")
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
                raise DefinitionError.at(key.position, "a key must be text", "quote it")
            if isinstance(value, Scalar) and not value.text:
                # YAML places a value that is left out at whatever comes next.
                value = replace(value, position=key.position)
            if str(key_node.tag) != "tag:yaml.org,2002:merge":
                own.append((key, value))
                continue
            for base in value.items if isinstance(value, Items) else [value]:
                if not isinstance(base, Pairs):
                    raise DefinitionError.at(
                        key.position, "<< needs a mapping", "write '<<: *name'"
                    )
                for pair in base.pairs:
                    merged.setdefault(pair[0].text, pair)
        written = {key.text for key, _ in own}
        return [pair for name, pair in merged.items() if name not in written] + own


def _too_deep(position: Position) -> DefinitionError:
    return DefinitionError.at(position, f"nested more than {MAX_NESTING} levels deep", "flatten it")
