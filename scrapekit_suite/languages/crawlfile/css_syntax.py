"""Splits CSS into its selectors and their parts. The HTML parser checks the rest of the grammar."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_ESCAPE = r"\\(?:[0-9a-fA-F]{1,6}\s?|.)"
_NAME = rf"(?:[\w-]|[^\x00-\xa0]|{_ESCAPE})++"
_STRING = r""" (?: "(?:[^"\\]|\\.)*+" | '(?:[^'\\]|\\.)*+' ) """
_ARGUMENT = rf"\(\s*(?:{_STRING}|{_NAME})\s*\)"
_PART = re.compile(
    rf"""
      (?P<comment> /\*.*?\*/ )
    | (?P<ending> ::text\b | ::attr{_ARGUMENT} )
    | (?P<contains> :contains{_ARGUMENT} )
    | (?P<open> :(?:not|is|where|has|matches)\( )
    | (?P<close> \) )
    | (?P<pseudo> :{_NAME} (?: \( (?: {_STRING} | [^()] | \([^()]*\) )*+ \) )? )
    | (?P<attribute> \[ (?!\s*\d) (?: {_STRING} | \\. | [^\]] )*+ \] )
    | (?P<class> \.{_NAME} )
    | (?P<id> \#{_NAME} )
    | (?P<type> (?: (?:{_NAME}|\*)? \| )? (?!\d) (?:{_NAME}|\*) )
    | (?P<combinator> [ \t\r\n\f>+~,] )
    """,
    re.VERBOSE | re.IGNORECASE | re.DOTALL,
)
_NOT_EQUAL = re.compile(rf"(\[\s*{_NAME}\s*)!=")
_PREFIXED = re.compile(r"([\w-]+)(?:\||\\:)(.+)")


class Part(NamedTuple):
    # The name of its group in `_PART`.
    kind: str
    text: str

    @property
    def argument(self) -> str:
        """What stands in the brackets of `:contains()` or `::attr()`."""
        written = self.text.partition("(")[2][:-1].strip()
        return re.sub(_ESCAPE, _unescaped, written[1:-1] if written[0] in "'\"" else written)


DESCENDANT, ANY = Part("combinator", " "), Part("type", "*")
_COMMA = Part("combinator", ",")


class Chain(NamedTuple):
    """One selector of a list."""

    parts: list[Part]
    # `::text` or `::attr(name)`.
    ending: Part | None
    # Whether the ending is also read in every descendant, as in `p ::text`.
    is_deep: bool

    @property
    def text(self) -> str:
        return joined(self.parts)

    def steps(self) -> list[tuple[str, list[Part]]]:
        """Each compound selector, such as `a.next`, with the combinator before it."""
        steps: list[tuple[str, list[Part]]] = [("", [])]
        for part, is_outer in _with_levels(self.parts):
            if is_outer and part.kind == "combinator":
                steps.append((part.text, []))
            else:
                steps[-1][1].append(part)
        return steps


def parse_css(selector: str, *, xml: bool) -> list[Chain]:
    """Raises ValueError."""
    chains: list[list[Part]] = [[]]
    for part, is_outer in _with_levels(_parts(selector.strip(), xml)):
        if is_outer and part == _COMMA:
            chains.append([])
        else:
            chains[-1].append(part)
    return list(map(_chain, chains))


def joined(parts: list[Part]) -> str:
    return "".join(part.text for part in parts)


def _chain(parts: list[Part]) -> Chain:
    if not parts or parts[-1].kind != "ending":
        return Chain(parts, None, is_deep=False)
    *parts, ending = parts
    if not parts or parts[-1].kind == "combinator":
        parts.append(ANY)
    if parts[-2:] == [DESCENDANT, ANY]:
        return Chain(parts[:-2], ending, is_deep=True)
    return Chain(parts, ending, is_deep=False)


def _parts(selector: str, xml: bool) -> list[Part]:
    """A space is kept only where it is a combinator."""
    parts: list[Part] = []
    position = 0
    while position < len(selector):
        found = _PART.match(selector, position)
        if not found or not found.lastgroup:
            raise ValueError(f"cannot read {selector[position : position + 20]!r}")
        position = found.end()
        if found[0].isspace():
            if parts and parts[-1].kind not in ("combinator", "open"):
                parts.append(DESCENDANT)
        elif found.lastgroup != "comment":
            if found.lastgroup in ("combinator", "close") and parts[-1:] == [DESCENDANT]:
                parts.pop()
            parts += _standard(Part(found.lastgroup, found[0]), xml)
    return parts


def _standard(part: Part, xml: bool) -> list[Part]:
    """Spell parsel's additions, and the prefixes of XML, in a way that the tree understands."""
    if part.kind == "open" and part.text.lower() == ":matches(":
        return [Part("open", ":is(")]
    if part.kind == "attribute" and _NOT_EQUAL.match(part.text):
        equal = Part("attribute", _NOT_EQUAL.sub(r"\1=", part.text, count=1))
        return [Part("open", ":not("), equal, Part("close", ")")]
    prefixed = _PREFIXED.fullmatch(part.text) if xml and part.kind == "type" else None
    if prefixed:
        return [Part("type", prefixed[2]), Part("attribute", rf"[xmlns\:{prefixed[1]}]")]
    return [part]


def _with_levels(parts: list[Part]) -> Iterator[tuple[Part, bool]]:
    """Each part, and whether it stands outside all brackets."""
    depth = 0
    for part in parts:
        depth += (part.kind == "open") - (part.kind == "close")
        yield part, depth == 0


def _unescaped(escape: re.Match[str]) -> str:
    written = escape[0][1:]
    return chr(min(int(written, 16), 0x10FFFF)) if re.match("[0-9a-fA-F]", written) else written
