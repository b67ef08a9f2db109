"""Check nodes against the classes of `schema`, and fill those in."""

import re
from collections.abc import Callable, Iterator
from typing import Any, Literal, TypeVar, get_args, get_origin

from scrapekit_suite.core.errors import suggest
from scrapekit_suite.core.health import share
from scrapekit_suite.languages.crawlfile import schema
from scrapekit_suite.languages.crawlfile.problems import Problems
from scrapekit_suite.languages.crawlfile.syntax import Items, Node, Pairs, Scalar

_Keys = TypeVar("_Keys", bound=schema.Keys)
_TRUE, _FALSE = "true|yes|on", "false|no|off"
_SCALARS: dict[Any, tuple[str, Callable[[str], Any], str, str]] = {
    int: ("[0-9]{1,18}", int, "a whole number", "write 0 or more"),
    float: (r"[0-9]{1,18}\.?[0-9]*|\.[0-9]+", float, "a number", "write it like 1.5"),
    bool: (f"{_TRUE}|{_FALSE}", lambda at: at in _TRUE.split("|"), "true or false", "write one"),
    schema.Share: (".*", share, "a percentage", "write it like 10%"),
}
_COMMENT_AS_VALUE = re.compile(r"[:-]\s+(#\S+)")


class Reader:
    """A value that does not fit is reported and left out, so that reading goes on."""

    def __init__(self, problems: Problems) -> None:
        self._problems = problems

    def keys(self, node: Node, kind: type[_Keys], label: str) -> _Keys:
        known = dict(schema.keys_of(kind))  # type: ignore[arg-type]
        short = known.pop("short", None)
        values: dict[str, Any] = {}
        if isinstance(node, Scalar) and short:
            values["short"] = self._value(node, short.kind, label)
        elif isinstance(node, Items) and issubclass(kind, schema.Selector):
            hint = (
                "use 'each' for a list of values or 'try' for choices; quote text that opens with ["
            )
            self._problems.add(node.position, f"{label} must be one selector, not a list", hint)
        else:
            for key, value in self._pairs(node, label, fold_case=True):
                name = key.text.upper() if kind.upper_case else key.text.lower()
                if name in known:
                    values[known[name].attribute] = self._value(value, known[name].kind, repr(name))
                elif name != "$schema":
                    hint = suggest(name, known, f"the keys here are {', '.join(known)}")
                    self._problems.add(key.position, f"unknown key {key.text!r}", hint)
        given = {name: value for name, value in values.items() if value is not None}
        return kind(position=node.position, **given)

    def _value(self, node: Node, kind: Any, label: str) -> Any:
        origin, inner = get_origin(kind), get_args(kind)
        if origin is list:
            items = node.items if isinstance(node, Items) else [node]
            values = (self._value(item, inner[0], label) for item in items)
            return [value for value in values if value is not None]
        if origin is dict:
            pairs = self._pairs(node, label, fold_case=False)
            named = {key.text: self._value(at, inner[1], repr(key.text)) for key, at in pairs}
            return {name: value for name, value in named.items() if value is not None}
        if isinstance(kind, type) and issubclass(kind, schema.Keys):
            return self.keys(node, kind, label)
        if kind is schema.Data:
            return schema.Data(node)
        if kind is schema.Constant and isinstance(node, Scalar):
            return node
        text = self._text(node, label)
        if text is None or kind is schema.Text:
            return text
        word = text.text.strip().lower()
        if origin is Literal:
            with self._problems.catch(text.position, suggest(word, inner, _choose(inner))):
                if word not in inner:
                    raise ValueError(f"{label} cannot be {text.text!r}")
                return word
            return None
        pattern, convert, wanted, hint = _SCALARS[kind]
        with self._problems.catch(text.position, hint):
            if not re.fullmatch(pattern, word):
                raise ValueError(f"{label} must be {wanted}")
            return convert(word)
        return None

    def _text(self, node: Node, label: str) -> Scalar | None:
        if not isinstance(node, Scalar):
            hint = "quote text that starts with [ or {, or that has ': ' in it"
            self._problems.add(node.position, f"{label} must be text", hint)
        elif node.value is None or not node.text.strip():
            self._empty(node, label)
        else:
            return node
        return None

    def _empty(self, node: Scalar, label: str) -> None:
        comment = _COMMENT_AS_VALUE.search(node.position.line_text)
        hint = f"# starts a comment in YAML: write '{comment[1]}'" if comment else "give it a value"
        self._problems.add(node.position, f"{label} is empty", hint)

    def _pairs(self, node: Node, label: str, *, fold_case: bool) -> Iterator[tuple[Scalar, Node]]:
        if isinstance(node, Scalar) and node.value is None:
            self._empty(node, label)
        elif not isinstance(node, Pairs):
            hint = "write 'key: value' lines, with a space after each colon"
            self._problems.add(node.position, f"{label} must be a mapping", hint)
        else:
            lines: dict[str, int] = {}
            for key, value in node.pairs:
                name = key.text.lower() if fold_case else key.text
                if name in lines:
                    hint = f"it is already on line {lines[name]}; keep one"
                    self._problems.add(key.position, f"repeated key {key.text!r}", hint)
                    continue
                lines[name] = key.position.line
                yield key, value


def _choose(choices: tuple[str, ...]) -> str:
    return f"choose from {', '.join(choices)}"
