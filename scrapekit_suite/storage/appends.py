"""How much of a job a file already holds, so that `-o` adds each item once.

A job keeps a mark for each file that it has added to. A mark knows its file by its content, which
survives a move to another folder or container, and by its place, which survives a rewrite.
"""

import json
import socket
from collections.abc import Sequence
from contextlib import suppress
from hashlib import blake2b
from pathlib import Path
from typing import IO, Any, NamedTuple, Protocol

from scrapekit_suite.core.digest import digest
from scrapekit_suite.storage.files import size_and_time

# A job's note that it has tried pages again whose items a file may hold already.
HAS_REPLACED_ITEMS = "has_replaced_items"
_TAIL_BYTES = 2**16
# Adding to a file may rewrite this much of its end, such as the bracket that closes JSON.
_ENDING_BYTES = 16
_MARKS_KEPT = 100


class Notes(Protocol):
    """Named texts that a job keeps."""

    async def note(self, name: str) -> str | None: ...

    async def set_note(self, name: str, value: str) -> None: ...


class _Start(NamedTuple):
    """A file as it was before a job added to it."""

    # How many of its bytes stay in their place, a digest of the last of those, and the rest.
    size: int
    tail: str
    ending_in_hex: str

    @classmethod
    def of(cls, path: Path) -> "_Start":
        with suppress(FileNotFoundError), path.open("rb") as file:
            size = file.seek(max(0, path.stat().st_size - _ENDING_BYTES))
            return cls(size, _tail_of(path, size), file.read().hex())
        return cls(0, "", "")


class _Mark(NamedTuple):
    # How far the job's log was in the file.
    position: int
    # The size of the file then, and a digest of its end.
    size: int
    tail: str
    # Empty until the file is known to have been moved into its place.
    place: str = ""
    # A `_Start`, if all that follows it in the file is this job's.
    start: Sequence[Any] | None = None


class Appends:
    """The marks of one feed. `name` is its URI, with any placeholders, and `target` its file."""

    def __init__(self, notes: Notes, name: str, target: Path, has_placeholders: bool) -> None:
        self._notes = notes
        self._note = f"appended:{digest(Path(name).name)}"
        self._target = target
        self._has_placeholders = has_placeholders
        self._full_name = f"{socket.gethostname()} {Path(name).absolute()}"
        # A name such as `%(time)s.jsonl` is a new file each time, wherever the job runs.
        self._place = digest(name if has_placeholders else self._full_name)
        self._marks: list[_Mark] = []
        self._start: _Start | None = None
        self._rewinds = False

    async def position(self) -> int:
        """Return how far the job's log is in the file."""
        stored = await self._notes.note(self._note)
        self._marks = [_Mark(*fields) for fields in json.loads(stored or "[]")]
        if not (self._has_placeholders or self._target.exists()):
            self._start = _Start.of(self._target)
            return 0
        held = [mark for mark in self._marks if self._is_of_target(mark)]
        if not held:
            position = await self._position_in_version_1()
            self._start = None if position else _Start.of(self._target)
            return position
        self._start = self._start_of(held[-1])
        self._rewinds = bool(self._start and await self._notes.note(HAS_REPLACED_ITEMS))
        return 0 if self._rewinds else max(mark.position for mark in held)

    def rewind(self, copy: IO[bytes]) -> None:
        """Take the job's items out of a copy of the file, if `position` has asked for them anew."""
        if self._start and self._rewinds:
            copy.seek(self._start.size)
            copy.truncate()
            copy.write(bytes.fromhex(self._start.ending_in_hex))

    async def announce(self, draft: Path, position: int) -> None:
        """Mark a draft before it is moved, since a kill may come just after that."""
        size = draft.stat().st_size
        self._marks.append(_Mark(position, size, _tail_of(draft, size), start=self._start))
        await self._save()

    async def confirm(self) -> None:
        """Note that the draft which was announced is now the file."""
        *others, announced = self._marks
        self._marks = [mark for mark in others if mark.place != self._place]
        self._marks.append(announced._replace(place=self._place))
        await self._save()

    def _start_of(self, mark: _Mark) -> _Start | None:
        """Return None if another program has added to the file, or its first part has changed."""
        size, _ = size_and_time(self._target) or (None, None)
        if not mark.start or size != mark.size or mark.tail != _tail_of(self._target, size):
            return None
        start = _Start(*mark.start)
        return start if not start.size or start.tail == _tail_of(self._target, start.size) else None

    def _is_of_target(self, mark: _Mark) -> bool:
        return mark.place == self._place or mark.tail == _tail_of(self._target, mark.size)

    async def _save(self) -> None:
        await self._notes.set_note(self._note, json.dumps(self._marks[-_MARKS_KEPT:]))

    async def _position_in_version_1(self) -> int:
        """That noted the positions before and after a move, the draft, and the file as it was."""
        stored = await self._notes.note(f"added:{digest(self._full_name)}")
        before, after, draft, file_then = json.loads(stored) if stored else (0, 0, "", None)
        is_unchanged = file_then and tuple(file_then) == size_and_time(self._target)
        return int(before if draft and (Path(draft).exists() or is_unchanged) else after)


def _tail_of(path: Path, size: int) -> str:
    """Return a digest of the bytes that come just before `size`."""
    with suppress(FileNotFoundError), path.open("rb") as file:
        file.seek(max(0, size - _TAIL_BYTES))
        return blake2b(file.read(min(size, _TAIL_BYTES)), digest_size=12).hexdigest()
    return ""
