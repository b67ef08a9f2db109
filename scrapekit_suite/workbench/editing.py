"""Sets one key of a crawl file, and leaves every other character as it was."""

import json
import re
from contextlib import suppress
from typing import Any

from scrapekit_suite.core.errors import DefinitionError, Position
from scrapekit_suite.core.source import Source
from scrapekit_suite.drafting.writing import inline
from scrapekit_suite.languages.common.tree import Items, Node, Pairs, Scalar, plain
from scrapekit_suite.languages.common.yaml_file import read_yaml
from scrapekit_suite.workbench.errors import WorkbenchError

KeyPath = tuple[str | int, ...]
# Plain data, as a crawl file holds it.
Value = Any

# These are written a key to a line, and anything else on one line.
_SPREAD = ("fields", "detail")
_TOKEN = re.compile(
    r"""(?<![^\s{\[,:])(?:"(?:[^"\\]|\\.)*+"|'(?:[^']|'')*+')|(?P<blank>\s+|(?<!\S)\#.*)|."""
)
_PROPERTIES = re.compile(r"(?:&\S+\s+)?")


def set_key(source: Source, path: KeyPath, value: Value) -> str:
    """The text with the key at the end of `path` added or replaced."""
    root = read_yaml(source)
    # Reading the result back catches whatever layout is too odd for this module, such as aliases.
    with suppress(LookupError, TypeError, DefinitionError):
        text, spelt, whole = _Editor(source).set(root, path, value)
        wanted = plain(root)
        holder = wanted
        for key in spelt[:-1]:
            holder = holder[key]
        holder[spelt[-1]] = whole
        if plain(read_yaml(Source(source.name, text))) == wanted:
            return text
    line = f"{path[-1]}: {inline(value)}"
    raise WorkbenchError(f"this file's layout cannot be edited safely; write it yourself: {line}")


def value_at(root: Node, path: KeyPath) -> Value:
    """What a file has at a path, or None."""
    node = root
    for index, name in enumerate(path):
        if isinstance(name, int):
            node = node.items[name] if isinstance(node, Items) else node
            continue
        is_own_name = index > 0 and path[index - 1] == "fields"
        pair = _pair(node, name, fold_case=not is_own_name) if isinstance(node, Pairs) else None
        if pair is None:
            return None
        node = pair[1]
    return plain(node)


def _nested(path: KeyPath, value: Value) -> Value:
    return {str(path[0]): _nested(path[1:], value)} if path else value


class _Editor:
    def __init__(self, source: Source) -> None:
        self._text, self._lines = source.text, source.lines
        self._is_json = source.name.lower().endswith(".json")
        indents = re.findall(r"^([ \t]+)[^\s#]", source.text, re.MULTILINE)
        self._unit: str = min(indents, key=len, default="  ")

    def set(self, node: Node, path: KeyPath, value: Value) -> tuple[str, KeyPath, Value]:
        """The new text, the path of the key written as the file spells it, and its value."""
        spelt: list[str | int] = []
        in_flow = False
        for index, name in enumerate(path):
            in_flow = in_flow or self._text[self._start(node)] in "{["
            if isinstance(name, int):
                # One value on its own stands for a list.
                if isinstance(node, Items):
                    node = node.items[name]
                    spelt.append(name)
                continue
            if not isinstance(node, Pairs):
                raise TypeError
            is_own_name = index > 0 and path[index - 1] == "fields"
            pair = _pair(node, name, fold_case=not is_own_name)
            rest = path[index + 1 :]
            is_empty = pair and isinstance(pair[1], Scalar) and pair[1].value is None
            if pair and rest and not is_empty:
                spelt.append(pair[0].text)
                node = pair[1]
                continue
            written, whole = pair[0].text if pair else name, _nested(rest, value)
            if pair:
                text = self._replace(pair[0], whole, in_flow)
            else:
                text = (self._add_in_flow if in_flow else self._add)(node, name, whole)
            return text, (*spelt, written), whole
        raise LookupError

    def _add(self, mapping: Pairs, name: str, value: Value) -> str:
        keys = sorted((key for key, _ in mapping.pairs), key=lambda key: key.position.line)
        indent = self._indent(keys[-1].position)
        entry = f"{indent}{self._entry(name, value, indent)}"
        fields = _pair(mapping, "fields", fold_case=True)
        if name == "each" and fields and fields[0].position.line_text.startswith(indent):
            # Above `fields`, and above the comment that goes with it.
            line = fields[0].position.line - 1
            while line and self._lines[line - 1].startswith(f"{indent}#"):
                line -= 1
        else:
            line = self._last_line(keys[-1].position)
        return "\n".join([*self._lines[:line], entry, *self._lines[line:]])

    def _add_in_flow(self, mapping: Pairs, name: str, value: Value) -> str:
        start = self._start(mapping)
        end = self._end(start + 1, stops="}")
        last = mapping.pairs[-1][0].position if mapping.pairs else None
        is_spread = last and not last.line_text[: last.column - 1].strip()
        gap = f"\n{self._indent(last)}" if last and is_spread else " " * bool(last)
        comma = "," * (self._text[end - 1] not in "{,")
        # A comment stays on the line of the value that it is about.
        comment = re.compile(r"[ \t]+#.*|").match(self._text, end)
        after = comment.end() if comment and is_spread else end
        entry = self._flow_entry(name, value)
        return f"{self._text[:end]}{comma}{self._text[end:after]}{gap}{entry}{self._text[after:]}"

    def _replace(self, key: Scalar, value: Value, in_flow: bool) -> str:
        start, place = self._offset(key.position), key.position
        if in_flow:
            end = self._end(start, stops=",}")
            return self._text[:start] + self._flow_entry(key.text, value) + self._text[end:]
        # A comment on the key's own line stays there.
        comment = place.line_text[self._end(start, stops="\n") - start + place.column - 1 :]
        first, *more = self._entry(key.text, value, self._indent(place)).split("\n")
        lines = [place.line_text[: place.column - 1] + first + comment, *more]
        return "\n".join(
            [*self._lines[: place.line - 1], *lines, *self._lines[self._last_line(place) :]]
        )

    def _entry(self, name: str, value: Value, indent: str) -> str:
        if name.lower() not in _SPREAD or not isinstance(value, dict):
            return f"{inline(name)}: {inline(value)}"
        inner = indent + self._unit
        lines = (f"\n{inner}{self._entry(key, own, inner)}" for key, own in value.items())
        return f"{name}:{''.join(lines)}"

    def _flow_entry(self, name: str, value: Value) -> str:
        pair: Any = {name: value}
        return (json.dumps(pair, ensure_ascii=False) if self._is_json else inline(pair))[1:-1]

    def _last_line(self, key: Position) -> int:
        """Of the value of a key in a block mapping."""
        last, width = key.line, len(self._indent(key))
        for number, line in enumerate(self._lines[key.line :], key.line + 1):
            words = line.lstrip()
            depth = len(line) - len(words)
            if not words or (words.startswith("#") and depth <= width):
                continue
            if depth < width or (depth == width and not re.match(r"-(?:\s|$)|[}\]]", words)):
                break
            last = number
        return last

    def _end(self, start: int, stops: str) -> int:
        """Where the text from `start` ends, without blanks and comments, before one of `stops`."""
        end, depth = start, 0
        for token in _TOKEN.finditer(self._text, start):
            if ("\n" in stops and "\n" in token[0]) or (depth == 0 and token[0] in tuple(stops)):
                break
            if not token["blank"]:
                depth += (token[0] in ("{", "[")) - (token[0] in ("}", "]"))
                end = token.end()
        return end

    def _indent(self, key: Position) -> str:
        before = key.line_text[: key.column - 1]
        # In a file that is indented with tabs, a tab is as wide as a dash and a space.
        return re.sub(r"-\s", "\t", before) if self._unit == "\t" else before.replace("-", " ")

    def _offset(self, place: Position) -> int:
        return sum(len(line) + 1 for line in self._lines[: place.line - 1]) + place.column - 1

    def _start(self, node: Node) -> int:
        anchor = _PROPERTIES.match(self._text, self._offset(node.position))
        assert anchor
        return anchor.end()


def _pair(mapping: Pairs, name: str, *, fold_case: bool) -> tuple[Scalar, Node] | None:
    fits = (
        pair
        for pair in mapping.pairs
        if (pair[0].text.lower() if fold_case else pair[0].text) == name
    )
    return next(fits, None)
