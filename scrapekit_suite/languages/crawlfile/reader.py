"""Checks a crawl file's nodes against the classes of `schema`, and fills those in."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any, Literal, TypeVar, get_args, get_origin

from scrapekit_suite.core.errors import suggest
from scrapekit_suite.core.expect import share
from scrapekit_suite.languages.common.problems import Problems
from scrapekit_suite.languages.common.spaces import plain_spaces
from scrapekit_suite.languages.common.tree import Items, Node, Pairs, Scalar, plain
from scrapekit_suite.languages.crawlfile import schema

_Keys = TypeVar("_Keys", bound=schema.Keys)
_TRUE, _FALSE = "true|yes|on", "false|no|off"
_SCALARS: dict[Any, tuple[str, Callable[[str], Any], str, str]] = {
    int: ("[0-9]{1,18}", int, "a whole number", "write 0 or more"),
    float: (r"[0-9]{1,18}\.?[0-9]*|\.[0-9]+", float, "a number", "write it like 1.5"),
    bool: (
        f"{_TRUE}|{_FALSE}",
        lambda word: word in _TRUE.split("|"),
        "true or false",
        "write one",
    ),
    schema.Share: (".*", share, "a percentage", "write it like 10%"),
}
# What other scrapers call it.
_WORDS_FOR_EACH = ("all", "getall", "list", "many", "multiple")
_COMMENT_AS_VALUE = re.compile(r"[:-]\s+(#\S+)")
# The values of these keys have no spaces, so a # after one can only start a comment.
_ONE_WORD_KEYS = frozenset(
    """start url file into sitemap hosts match allow deny extends name key method param header
    locale proxies encoding json jsonld microdata scrapekit data_def zscrape skrapr
    cspider""".split()
)
# These keys hold a selector, as does the short form of any `schema.Selector`.
_SELECTOR_KEYS = frozenset({"css", "xpath", "json", "wait", "click", "fill", "select", "scroll"})
_CURLY_QUOTES = ("\u2018", "\u2019", "\u201c", "\u201d", "\u201e")


def read_keys(node: Node, kind: type[_Keys], label: str, problems: Problems) -> _Keys:
    """Fill in a class of `schema`. A value that does not fit is reported and left out."""
    return _KeyChecker(problems).keys(node, kind, label, "")


class _KeyChecker:
    """In each method, `label` names the value in messages, and `under` is the schema's key."""

    def __init__(self, problems: Problems) -> None:
        self._problems = problems

    def keys(self, node: Node, kind: type[_Keys], label: str, under: str) -> _Keys:
        known = dict(schema.keys_of(kind))  # type: ignore[arg-type]
        short = known.pop("short", None)
        is_selector = issubclass(kind, schema.Selector)
        values: dict[str, Any] = {}
        if isinstance(node, Scalar) and short:
            values["short"] = self._value(node, short.kind, label, "css" if is_selector else under)
        elif isinstance(node, Items) and is_selector:
            hint = (
                "use 'each' for a list of values or 'try' for choices; quote text that opens with ["
            )
            self._problems.add(node.position, f"{label} must be one selector, not a list", hint)
        else:
            for key, value in self._pairs(node, label, fold_case=True):
                name = key.text.upper() if kind.upper_case else key.text.lower()
                if name in known:
                    wanted = known[name]
                    values[wanted.attribute] = self._value(value, wanted.kind, repr(name), name)
                elif name != "$schema":
                    hint = suggest(name, known, f"the keys here are {', '.join(known)}")
                    if name in _WORDS_FOR_EACH and "each" in known:
                        hint = "to read every match, put the selector under 'each'"
                    self._problems.add(key.position, f"unknown key {key.text!r}", hint)
        given = {name: value for name, value in values.items() if value is not None}
        return kind(position=node.position, **given)

    def _value(self, node: Node, kind: Any, label: str, under: str) -> Any:
        origin, inner = get_origin(kind), get_args(kind)
        if origin is list:
            items = node.items if isinstance(node, Items) else [node]
            values = (self._value(item, inner[0], label, under) for item in items)
            return [value for value in values if value is not None]
        if origin is dict:
            named = {
                key.text: self._value(member, inner[1], repr(key.text), under)
                for key, member in self._pairs(node, label, fold_case=False)
            }
            return {name: value for name, value in named.items() if value is not None}
        if isinstance(kind, type) and issubclass(kind, schema.Keys):
            return self.keys(node, kind, label, under)
        if kind is schema.Data:
            plain(node, lambda scalar: self._check_comment(scalar, label, under))
            return schema.Data(node)
        if kind is schema.Constant and isinstance(node, Scalar):
            self._check_comment(node, label, under)
            return node
        text = self._text(node, label)
        if text is None:
            return None
        if kind is schema.Text:
            self._check_comment(text, label, under)
            return self._selector(text) if under in _SELECTOR_KEYS else text
        return self._word(text, kind, label)

    def _word(self, text: Scalar, kind: Any, label: str) -> Any:
        """Read a number, a flag, or one of several choices."""
        word = text.text.strip().lower()
        if get_origin(kind) is Literal:
            choices = get_args(kind)
            if word in choices:
                return word
            hint = suggest(word, choices, f"choose from {', '.join(choices)}")
            self._problems.add(text.position, f"{label} cannot be {text.text!r}", hint)
            return None
        pattern, convert, wanted, hint = _SCALARS[kind]
        with self._problems.catch(text.position, hint):
            if not re.fullmatch(pattern, word):
                raise ValueError(f"{label} must be {wanted}")
            return convert(word)
        return None

    def _check_comment(self, scalar: Scalar, label: str, under: str) -> None:
        """Refuse `div #price`, which YAML would cut to `div` without a word."""
        if scalar.cut_off and under not in _ONE_WORD_KEYS:
            whole = (scalar.text + scalar.cut_off).rstrip().replace("'", "''")
            message = f"# starts a comment in YAML, which cuts {label} short"
            hint = f"write '{whole}' in quotes or, if it is a comment, put a space after the #"
            self._problems.add(scalar.position, message, hint)

    def _selector(self, written: Scalar) -> Scalar:
        """Mend or refuse pasted characters that CSS would take for part of an element's name."""
        if written.text.startswith(_CURLY_QUOTES):
            hint = "write plain quotes: ' or \""
            self._problems.add(written.position, "this selector is in curly quotes", hint)
        text = plain_spaces(written.text)
        return written if text == written.text else replace(written, text=text, value=text)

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
