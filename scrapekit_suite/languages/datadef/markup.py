"""Cuts HTML or XML into tokens and the texts between them, by DataTreeGrab's rules.

A token is a tag, a comment, a declaration, or a whole `script` or `style`, as it is written but
for its first `<`. An HTML5 tokenizer would cut `<title>`, CDATA and odd attributes differently.
"""

import re
from collections.abc import Mapping
from types import MappingProxyType

from scrapekit_suite.languages.datadef.entities import decode_attribute

TAG_NAME = r"[a-zA-Z][^\s/>]*+"
RAW_TAGS = ("script", "style")

_ATTRIBUTE_NAME = r"[^\s/>][^\s/=>]*+"
_VALUE = r"""(?:"[^"]*+"|'[^']*+'|[^\s>]*+)"""
_ATTRIBUTES = rf"(?>(?:[\s/]*+{_ATTRIBUTE_NAME}(?:\s*+=++\s*+{_VALUE})?)*)"
_RAW_ELEMENTS = "|".join(
    rf"""[sS](?i:{tag[1:]})(?=[\s/>]) {_ATTRIBUTES} [\s/]*?
    (?: /> | > (?>[^<]*+(?:<(?!/(?i:{tag})[\s/>])[^<]*+)*) (?:<[^>]*+>)? )"""
    for tag in RAW_TAGS
)
# Only a quicker way to match most start tags. Nested choices cost far less than a repeated group.
_TIDY_START_TAG = "[a-z][a-z0-9]*+" + r"""(?:>|[ ][a-z-]++="[^"]*+" """ * 6 + ">" + ")" * 6
# Markup that is never closed takes the rest of the page, so that nothing is scanned twice.
_TOKEN = re.compile(
    rf"""<(?:(
        /[a-zA-Z][^>]*+>
      | {_RAW_ELEMENTS}
      | {_TIDY_START_TAG}
      | {TAG_NAME} {_ATTRIBUTES} [\s/]*+>
      | !--.*?--\s*+> | !\[CDATA\[.*?\]\]> | (?!!--|!\[CDATA\[)[!?][^>]*+>
    ) | (?:[!?]|/?[a-zA-Z]).* )""",
    re.ASCII | re.DOTALL | re.VERBOSE,
)
_NAME = re.compile(rf"/?({TAG_NAME})", re.ASCII)
_START_TAG = re.compile(rf"{TAG_NAME}{_ATTRIBUTES}[\s/]*?(/?)>", re.ASCII)
_ATTRIBUTE = re.compile(rf"({_ATTRIBUTE_NAME})(?:\s*+(=)=*+\s*+({_VALUE}))?", re.ASCII)
_END_TAG_SCAN = re.compile(rf"<(?:/({TAG_NAME})|[a-zA-Z/!?])[^>]*+", re.ASCII)


class Markup:
    """A page in pieces. `texts[n]` follows `tokens[n]`, and an empty token starts the page.

    >>> page = Markup("a<P>b<!-- c --></p><i")
    >>> page.tokens, page.texts, page.is_cut_off
    (['', 'P>', '!-- c -->', '/p>'], ['a', 'b', '', ''], True)
    """

    def __init__(self, page: str) -> None:
        pieces = _TOKEN.split(page)
        pieces.insert(0, "")
        self.is_cut_off = pieces[-2] is None
        if self.is_cut_off:
            del pieces[-2:]
        self.tokens: list[str] = pieces[::2]
        self.texts: list[str] = pieces[1::2]
        # Pages repeat their tokens, so whatever is read from one is read once.
        self.distinct = set(self.tokens)
        # The scan for end tags starts afresh at each token, so it can leave out the repeats.
        # It needs the whole page only if a "</" or the unclosed rest lies outside the tokens.
        if self.is_cut_off or "</" in "".join(self.texts):
            scanned = page
        else:
            scanned = "".join(f"<{token}>" for token in self.distinct if "</" in f"<{token}")
        # The tags that end somewhere on the page, be it in a comment or a script.
        self.ended = {tag.lower() for tag in set(_END_TAG_SCAN.findall(scanned))}


def tag_of(token: str) -> str:
    """Return the tag that a token starts or ends, as it is written, or else no text."""
    found = _NAME.match(token)
    return found[1] if found else ""


def closes_itself(token: str) -> bool:
    """Say whether a start tag ends in `/>`, where the slash is not part of a value.

    >>> closes_itself("a href='/'/>"), closes_itself("a href=/>")
    (True, False)
    """
    return bool(_start_tag(token)[1])


def raw_text(token: str, tag: str) -> str:
    """Return what stands between the tags of a `script` or `style` token."""
    content = token[_start_tag(token).end() :]
    return re.split(rf"(?ai)</{tag}[\s/>]", content)[0]


class Attributes(dict[str, Mapping[str, str | None]]):
    """The attributes of each token, parsed on demand: most are never read, or repeat."""

    def __missing__(self, token: str) -> Mapping[str, str | None]:
        found: dict[str, str | None] = {}
        tag = tag_of(token)
        end = _start_tag(token).end() if tag.lower() in RAW_TAGS else len(token)
        for name, equals, value in _ATTRIBUTE.findall(token, len(tag), end - 1):
            if value.startswith(("'", '"')) and value.endswith(value[0], 1):
                value = value[1:-1]
            found[name.lower()] = decode_attribute(value).strip() if equals else None
        self[token] = attributes = MappingProxyType(found)
        return attributes


def _start_tag(token: str) -> re.Match[str]:
    found = _START_TAG.match(token)
    assert found
    return found
