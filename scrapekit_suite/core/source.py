"""The text of a definition, and positions in it."""

import os
import re
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from functools import cached_property
from importlib.resources.abc import Traversable
from itertools import accumulate
from pathlib import Path, PurePath

from scrapekit_suite.core.errors import DefinitionError, Position, UnreadableFileError

MAX_DEFINITION_BYTES = 5 * 2**20

# A Traversable is a file inside a package, which may be a zipped egg.
File = str | os.PathLike[str] | Traversable
# Member names and array indexes from the top of a file, such as ("rules", 2, "tasks").
JsonPath = tuple[str | int, ...]


_texts_read: ContextVar[list[str] | None] = ContextVar("texts_read", default=None)


@contextmanager
def texts_read() -> Iterator[list[str]]:
    """Gathers every file that loading reads: a definition, and all that it names."""
    texts: list[str] = []
    token = _texts_read.set(texts)
    try:
        yield texts
    finally:
        _texts_read.reset(token)
        for text in texts:  # they count for an outer gathering too
            note_read(text)


def _on_disk_or_zipped(path: Path) -> Traversable:
    archive = next((folder for folder in path.parents if folder.is_file()), None)
    if archive is None:
        return path
    import zipfile

    inside = path.relative_to(archive).as_posix()
    return zipfile.Path(archive, inside) if zipfile.is_zipfile(archive) else path


def split_member(file: File) -> tuple[File, str | None]:
    """Take `file.json#base` apart, unless a file has that very name."""
    if isinstance(file, str | os.PathLike) and not Path(file).exists():
        path, mark, member = os.fspath(file).rpartition("#")
        if mark and path and not re.search(r"[/\\]", member):
            return path, member
    return file, None


def read_bytes(file: File, max_bytes: int) -> bytes:
    """Raises `DefinitionError` for a file that is missing or too large."""
    name = str(file)
    path = _on_disk_or_zipped(Path(file)) if isinstance(file, str | os.PathLike) else file
    try:
        with path.open("rb") as stream:
            data = stream.read(max_bytes + 1)
    except OSError as error:
        reason = error.strerror or "it does not exist"
        message = f"cannot read this file: {reason}"
        unreadable = UnreadableFileError.at(Position(name), message, "check the path")
        unreadable.reason = reason
        raise unreadable from None
    if len(data) > max_bytes:
        message = f"this file is larger than the limit of {max_bytes // 2**20} MiB"
        raise DefinitionError.at(Position(name), message, "is it the right file?")
    return data


def note_read(text: str) -> None:
    """Count a file's content among those that `texts_read` gathers."""
    texts = _texts_read.get()
    if texts is not None:
        texts.append(text)


@dataclass(frozen=True)
class Source:
    """A file's name and text. Lines end with LF, whatever the file used."""

    name: str
    text: str
    # What follows `#` in `file.json#base`: the member of the file to run.
    member: str | None = None

    @classmethod
    def of(cls, text: str, name: str = "<text>") -> "Source":
        return cls(name, text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n"))

    @classmethod
    def read(cls, file: File, max_bytes: int = MAX_DEFINITION_BYTES) -> "Source":
        return cls.decode(read_bytes(file, max_bytes), str(file))

    @classmethod
    def decode(cls, data: bytes, name: str) -> "Source":
        try:
            source = cls.of(data.decode(), name)
        except UnicodeDecodeError as error:
            lines = cls.of(data[: error.start].decode()).lines
            position = Position(name, len(lines), len(lines[-1]) + 1, lines[-1])
            message = "this file is not UTF-8"
            raise DefinitionError.at(position, message, "save it as UTF-8") from None
        note_read(source.text)
        return source

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    @property
    def stem(self) -> str:
        return PurePath(self.name).stem

    def sibling(self, name: str) -> str:
        """A path that this file names, which is relative to its folder."""
        return os.path.normpath(PurePath(self.name).parent / name)

    def position(self, line: int = 1, column: int = 1) -> Position:
        text = self.lines[line - 1] if line <= len(self.lines) else ""
        return Position(self.name, line, column, text)

    def position_at(self, offset: int) -> Position:
        """The position of the character at this index of `text`."""
        line = bisect_right(self._line_starts, offset)
        return self.position(line, offset - self._line_starts[line - 1] + 1)

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *accumulate(len(line) + 1 for line in self.lines[:-1])]
