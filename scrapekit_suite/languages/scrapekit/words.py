"""Cut one line of a script into words."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_BARE = re.compile(r"\S+")
_QUOTED = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*"')
_COMMENT = re.compile(r"\s#")


class Word(NamedTuple):
    text: str
    column: int
    quoted: bool

    @property
    def may_start_comment(self) -> bool:
        return not self.quoted and self.text.startswith("#")


def read_words(line: str, offset: int = 0) -> Iterator[Word]:
    r"""The words from `offset` on. Only the caller knows where a comment may start.

    >>> [word.text for word in read_words(r'href=" "say \"hi\""x')]
    ['href="', 'say "hi"', 'x']
    """
    while first := _BARE.search(line, offset):
        start = first.start()
        closing = _closing_quote(line, start)
        if closing:
            yield Word(line[start + 1 : closing].replace('\\"', '"'), start + 1, quoted=True)
            offset = closing + 1
        else:
            yield Word(first[0], start + 1, quoted=False)
            offset = first.end()


def _closing_quote(line: str, start: int) -> int | None:
    if line[start] != '"':
        return None
    quoted = _QUOTED.match(line, start)
    if quoted:
        return quoted.end() - 1
    # Every later quote is escaped. The last one closes the word, as in "C:\".
    last = line.rfind('"')
    return last if last > start else None


def read_name(line: str, offset: int) -> str:
    """The name of a function or label, which starts at `offset`, just after its `@` or `:`.

    >>> read_name(":step two # note", 1)
    'step two'
    """
    rest = line[offset:]
    if rest.lstrip().startswith('"'):
        return next(read_words(line, offset)).text
    return _COMMENT.split(rest, maxsplit=1)[0].strip()
