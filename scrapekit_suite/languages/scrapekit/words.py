"""Cut one line of a script into words."""

import re
from collections.abc import Iterator
from typing import NamedTuple

_BARE = re.compile(r"\S+")
_QUOTED = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*"')
_NOT_SPACE = re.compile(r"\S")
_COMMENT = re.compile(r"\s#")


class Word(NamedTuple):
    text: str
    column: int
    quoted: bool

    @property
    def may_start_comment(self) -> bool:
        return not self.quoted and self.text.startswith("#")


def read_words(line: str, at: int = 0) -> Iterator[Word]:
    r"""The words from index `at` on. Only the caller knows where a comment may start.

    >>> [word.text for word in read_words(r'href=" "say \"hi\""x')]
    ['href="', 'say "hi"', 'x']
    """
    while first := _NOT_SPACE.search(line, at):
        start = first.start()
        if closing := _closing_quote(line, start):
            yield Word(line[start + 1 : closing].replace('\\"', '"'), start + 1, quoted=True)
            at = closing + 1
        elif bare := _BARE.match(line, start):
            yield Word(bare.group(), start + 1, quoted=False)
            at = bare.end()


def _closing_quote(line: str, start: int) -> int | None:
    if line[start] != '"':
        return None
    if quoted := _QUOTED.match(line, start):
        return quoted.end() - 1
    # Every later quote is escaped. The last one closes the word, as in "C:\".
    last = line.rfind('"')
    return last if last > start else None


def read_name(line: str, at: int) -> str:
    """The name of a function or label, which starts at index `at`, just after its `@` or `:`.

    >>> read_name(":step two # note", 1)
    'step two'
    """
    rest = line[at:]
    if rest.lstrip().startswith('"'):
        return next(read_words(line, at)).text
    return _COMMENT.split(rest, maxsplit=1)[0].strip()
