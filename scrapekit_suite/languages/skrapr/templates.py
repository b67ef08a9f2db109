"""Tokens in double braces: parsed once, and filled in one pass."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from scrapekit_suite.core.errors import suggest
from scrapekit_suite.languages.skrapr.errors import BadValueError
from scrapekit_suite.languages.skrapr.tokens import Tokens

MAX_BLOCK_DEPTH = 20

# A colon belongs to names such as xlink:href, but {{a:1}} is JavaScript.
_NAME = r"(?:\.\./)*+[$@\w](?:[\w$.-]|:(?=[^\W\d]))*+"
_ARGUMENT = rf"""(?:\w++=)?+(?:\(?{_NAME}\)*+|"[^"{{}}]*+"|'[^'{{}}]*+')"""
_TAG = re.compile(
    rf"""\{{\{{(?P<third>\{{)? \s*+
    (?: (?P<sign>[\#/^>])\s*+(?P<block>[A-Za-z][\w-]*+) (?P<rest>\s[^{{}}]*+)?
      | (?P<name>{_NAME}) (?P<arguments>(?:\s++{_ARGUMENT})*+) \s*+ )
    \}}\}}(?(third)\}})""",
    re.VERBOSE,
)
_BLOCKS = ("if", "unless")
_BLOCK_HINT = "the blocks are {{#if x}}...{{else}}...{{/if}} and {{#unless x}}...{{/unless}}"


class Token(NamedTuple):
    name: str
    kebab: bool = False


@dataclass(frozen=True, slots=True)
class _Block:
    word: str
    name: str
    body: list["_Part"] = field(default_factory=list)
    otherwise: list["_Part"] = field(default_factory=list)


_Part = str | Token | _Block
_Lookup = Callable[[str], str]


class Filled(NamedTuple):
    """The author's text and the page's values, kept apart: a value stands between two texts."""

    texts: tuple[str, ...]
    values: tuple[str, ...]
    is_one_token: bool = False

    def join(self, values: Sequence[str]) -> str:
        return "".join(map("".join, zip(self.texts, [*values, ""], strict=True)))


class SkraprTemplate:
    """A text with tokens and blocks in it.

    >>> filled = SkraprTemplate("/p/{{ ID }}{{#if q}}?q={{q}}{{/if}}").fill(Tokens({"id": "7"}))
    >>> filled.join(filled.values)
    '/p/7'
    """

    def __init__(self, text: str, fixed: Mapping[str, str] = {}) -> None:
        """`fixed` are the tokens whose values are known already."""
        self._parts = _parse(text)
        self._fixed = fixed
        self.names = tuple(name for name in dict.fromkeys(_names(self._parts)) if name not in fixed)
        non_blank = [part for part in self._parts if not isinstance(part, str) or part.strip()]
        self._is_one_token = len(non_blank) == 1 and isinstance(non_blank[0], Token)

    @property
    def opening(self) -> str:
        """The text before the first token."""
        return str(self._parts[0])

    def fill(self, tokens: Tokens) -> Filled:
        def text(name: str) -> str:
            return self._fixed.get(name) or tokens.text(name)

        return self._fill(text, text)

    def samples(self) -> list[Filled]:
        """Fill it with 1 for every token: once with each block's test false, and once true."""
        return [self._fill(lambda _: "", lambda _: "1"), self._fill(lambda _: "1", lambda _: "1")]

    def _fill(self, tested: _Lookup, written: _Lookup) -> Filled:
        texts, values = [""], []
        for part in _chosen(self._parts, tested):
            if isinstance(part, str):
                texts[-1] += part
            else:
                value = written(part.name)
                values.append(kebaberize(value) if part.kebab else value)
                texts.append("")
        return Filled(tuple(texts), tuple(values), self._is_one_token)


def kebaberize(text: str) -> str:
    """Write a text in lower case, with hyphens between its words.

    >>> kebaberize("BlueHTMLShirt no_2")
    'blue-html-shirt-no-2'
    """
    marked = []
    for before, char, after in zip(f" {text}", text, f"{text[1:]} ", strict=False):
        ends_word = before.islower() or before.isdigit() or (before.isupper() and after.islower())
        marked.append(f"-{char}" if char.isupper() and ends_word else char)
    return re.sub(r"[\s_]", "-", "".join(marked)).lower()


def _parse(text: str) -> list[_Part]:
    top: list[_Part] = []
    # Each open block, and the list that holds it.
    stack: list[tuple[_Block, list[_Part]]] = []
    parts, end = top, 0
    for tag in _TAG.finditer(text):
        parts.append(text[end : tag.start()])
        end = tag.end()
        if tag["sign"] == "/":
            if not stack or stack[-1][0].word != tag["block"].lower():
                raise BadValueError("a closing token has no block to close", _BLOCK_HINT)
            parts = stack.pop()[1]
        elif tag["sign"]:
            block = _block(tag)
            parts.append(block)
            stack.append((block, parts))
            parts = block.body
            if len(stack) > MAX_BLOCK_DEPTH:
                message = f"blocks are nested more than {MAX_BLOCK_DEPTH} deep"
                raise BadValueError(message, "simplify the template")
        elif tag["name"].lower() == "else" and not tag["arguments"]:
            if not stack or parts is not stack[-1][0].body:
                raise BadValueError("this {{else}} belongs to no block", _BLOCK_HINT)
            parts = stack[-1][0].otherwise
        else:
            parts.append(_token(tag["name"], tag["arguments"].strip()))
    if stack:
        word = stack[-1][0].word
        raise BadValueError(f"{{{{#{word}}}}} is not closed", f"end it with {{{{/{word}}}}}")
    top.append(text[end:])
    return top


def _block(tag: re.Match[str]) -> _Block:
    word, name = tag["block"].lower(), (tag["rest"] or "").strip()
    if tag["sign"] != "#" or word not in _BLOCKS:
        raise BadValueError(f"unknown block {tag['sign'] + tag['block']!r}", _BLOCK_HINT)
    if not re.fullmatch(_NAME, name):
        raise BadValueError(f"#{word} takes one token name", _BLOCK_HINT)
    return _Block(word, name)


def _token(name: str, argument: str) -> Token:
    if not argument:
        return Token(name)
    if name.lower() != "kebaberize":
        hint = suggest(name, ["kebaberize"], "the only helper is kebaberize")
        raise BadValueError(f"unknown helper {name!r}", hint)
    if not re.fullmatch(_NAME, argument):
        raise BadValueError("kebaberize takes one token name", "write {{kebaberize title}}")
    return Token(argument, kebab=True)


def _names(parts: list[_Part]) -> Iterator[str]:
    for part in parts:
        if not isinstance(part, str):
            yield part.name
        if isinstance(part, _Block):
            yield from _names(part.body + part.otherwise)


def _chosen(parts: list[_Part], lookup: _Lookup) -> Iterator[str | Token]:
    for part in parts:
        if isinstance(part, _Block):
            holds = bool(lookup(part.name)) == (part.word == "if")
            yield from _chosen(part.body if holds else part.otherwise, lookup)
        else:
            yield part
