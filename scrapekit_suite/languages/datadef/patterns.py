"""Regular expressions as Python 2 ran them, which is what definitions were written for."""

import re
from collections.abc import Callable, Iterator
from typing import Any

_PIECE = re.compile(
    r"\\.|\(\?(?P<flags>[iLmsux]+)\)|(?P<set>\[\^?\]?(?:\\.|[^\]\\])*\]?)", re.DOTALL
)
# Python 3 reserves doubled signs and "[" inside a set.
_IN_SET = re.compile(r"\\.|[\[&~|]|(?<=-)-", re.DOTALL)
_ESCAPE = re.compile(r"\\.", re.DOTALL)
_FLAGS = {"i": re.I, "m": re.M, "s": re.S, "x": re.X, "u": re.U, "L": re.NOFLAG}
_SPECIAL = re.compile(r"[\\^$.*+?()\[\]{}|]")


class Pattern:
    r"""A compiled regular expression. A source that is none raises ValueError.

    >>> Pattern(r"\s*").split("a  bc"), Pattern("x*").replacer("-")("axb")
    (['a', 'bc'], '-a-b-')
    """

    def __init__(self, source: str, flags: re.RegexFlag = re.NOFLAG) -> None:
        try:
            self.regex = _compile(source, flags)
        except (re.error, OverflowError, RecursionError) as error:
            raise ValueError(getattr(error, "msg", "it is too large")) from None
        self._literal = None if _SPECIAL.search(source) else source

    def matches(self, text: str) -> Iterator[re.Match[str]]:
        """All matches but an empty one that directly follows another."""
        offset, last_end = 0, -1
        while offset <= len(text):
            match = self.regex.search(text, offset)
            if match is None:
                return
            start, end = match.span()
            if end > start or start != last_end:
                yield match
            offset, last_end = end + (end == start), end

    def separators(self, text: str) -> Iterator[re.Match[str]]:
        return (match for match in self.matches(text) if match[0])

    def split(self, text: str) -> list[Any]:
        if self._literal:
            return text.split(self._literal)
        parts: list[Any] = []
        offset = 0
        for match in self.separators(text):
            parts += (text[offset : match.start()], *match.groups())
            offset = match.end()
        return [*parts, text[offset:]]

    def sub(self, replace: Callable[[re.Match[str]], str], text: str) -> str:
        parts: list[str] = []
        offset = 0
        for match in self.matches(text):
            parts += (text[offset : match.start()], replace(match))
            offset = match.end()
        return "".join(parts) + text[offset:]

    def replacer(self, template: str) -> Callable[[str], str]:
        """Return a function that replaces each match. An unknown group raises ValueError."""
        literal = self._literal
        if "\\" not in template:
            if literal:
                return lambda text: text.replace(literal, template)
            return lambda text: self.sub(lambda _: template, text)
        known = _ESCAPE.sub(_keep_unknown_escape, template)
        try:
            self.regex.sub(known, "")
        except (re.error, IndexError) as error:
            raise ValueError(getattr(error, "msg", str(error))) from None
        return lambda text: self.sub(lambda match: match.expand(known), text)


def _compile(source: str, flags: re.RegexFlag) -> re.Pattern[str]:
    def translate(piece: re.Match[str]) -> str:
        nonlocal flags
        if piece["set"]:
            return "[" + _IN_SET.sub(_translate_in_set, piece[0][1:])
        if not piece["flags"]:
            return piece[0][1] if _is_unknown(piece[0], "AbBdDsSwWZafnrtvx") else piece[0]
        for letter in piece["flags"]:
            flags |= _FLAGS[letter]
        return ""

    translated = _PIECE.sub(translate, source)
    return re.compile(translated, flags if flags & re.UNICODE else flags | re.ASCII)


def _translate_in_set(piece: re.Match[str]) -> str:
    if len(piece[0]) == 1:
        return "\\" + piece[0]
    return piece[0][1] if _is_unknown(piece[0], "bdDsSwWafnrtvx") else piece[0]


def _keep_unknown_escape(escape: re.Match[str]) -> str:
    """Python 2 kept an unknown escape in a replacement as it was, where Python 3 refuses it."""
    return "\\" + escape[0] if _is_unknown(escape[0], "abfnrtvg") else escape[0]


def _is_unknown(escape: str, known: str) -> bool:
    letter = escape[1]
    return letter.isascii() and letter.isalpha() and letter not in known
