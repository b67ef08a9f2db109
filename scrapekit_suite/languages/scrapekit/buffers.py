"""Windows on a text, and the search that cuts one out of another."""

from collections.abc import Sequence
from typing import Self

INCLUDE = "include"
TO_END = "includeToEOF"

# A shorter remainder is quicker to search again than to keep notes on.
_WORTH_REMEMBERING = 1_000
_MAX_MISSES = 200

_Key = tuple[str, str, bool]
_NO_MISSES: frozenset[_Key] = frozenset()


class Search:
    """The parameters of a `PushBetween`, with its arithmetic done once."""

    __slots__ = ("close", "include_open", "key", "open", "open_length", "tail", "to_end")

    def __init__(
        self, open: str, close: str, include_open: bool, include_close: bool, to_end: bool
    ) -> None:
        self.open = open
        self.close = close
        self.open_length = len(open)
        self.include_open = include_open
        self.tail = len(close) if include_close else 0
        self.to_end = to_end
        # All that decides whether the search succeeds.
        self.key: _Key = (open, close, to_end)

    @classmethod
    def of(cls, parameters: Sequence[str]) -> Self:
        open, open_mode, close, close_mode, last = (*parameters, "", "")[:5]
        return cls(open, close, open_mode == INCLUDE, close_mode == INCLUDE, last == TO_END)


class Buffer:
    """A window on a text, with a cursor. Nothing is copied until the value is read.

    >>> row = Buffer("<td>Oslo</td><td>4</td>")
    >>> row.between("<td>", "</td>").value, row.remainder
    ('Oslo', '</td><td>4</td>')
    """

    __slots__ = ("_misses", "cursor", "end", "start", "text")

    def __init__(self, text: str, start: int = 0, end: int | None = None) -> None:
        self.text = text
        self.start = self.cursor = start
        self.end = len(text) if end is None else end
        # The cursor only advances, so a search that has failed here will always fail. Knowing
        # that keeps a loop that tries an absent delimiter from reading the page on every turn.
        self._misses = _NO_MISSES

    def __repr__(self) -> str:
        return f"<Buffer {self.preview!r}>"

    @property
    def value(self) -> str:
        """The whole window, wherever the cursor is."""
        return self.text[self.start : self.end]

    @property
    def remainder(self) -> str:
        """The window from the cursor on."""
        return self.text[self.cursor : self.end]

    @property
    def preview(self) -> str:
        """The remainder on one line, without its middle if it is long."""
        text, cursor, end = self.text, self.cursor, self.end
        if end - cursor < 80:
            shown = self.remainder
        else:
            shown = f"{text[cursor : cursor + 30]}...{text[end - 30 : end]}"
        return shown.replace("\r", " ").replace("\n", " ")

    def rewind(self) -> None:
        """Put the cursor back to the start of the window."""
        self.cursor = self.start
        self._misses = _NO_MISSES

    def between(
        self,
        open: str,
        close: str,
        *,
        include_open: bool = False,
        include_close: bool = False,
        to_end: bool = False,
    ) -> "Buffer | None":
        """Search as `PushBetween` does, moving the cursor. The new buffer is not pushed."""
        return self.cut(Search(open, close, include_open, include_close, to_end))

    def cut(self, search: Search) -> "Buffer | None":
        start = self.seek(search)
        if start < 0:
            return None
        found = Buffer(self.text, start, self.cursor)
        found._misses = self._misses  # What is not in the whole is not in a part.
        return found

    def seek(self, search: Search) -> int:
        """Move the cursor to the end of the next match and return its start, or return -1."""
        if self._misses and search.key in self._misses:
            return -1
        text = self.text
        end = self.end
        opened = text.find(search.open, self.cursor, end)
        if opened >= 0:
            inside = opened + search.open_length
            closed = text.find(search.close, inside, end) if search.close else -1
            if closed >= 0 or search.to_end:
                self.cursor = closed + search.tail if closed >= 0 else end
                return opened if search.include_open else inside
        if end - self.cursor > _WORTH_REMEMBERING and len(self._misses) < _MAX_MISSES:
            self._misses |= {search.key}
        return -1
