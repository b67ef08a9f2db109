"""Local files that are written beside their target, and moved into its place in one step."""

import glob
import json
import os
import shutil
import socket
from contextlib import suppress
from pathlib import Path
from typing import IO

LINE_FORMATS = ("jsonlines", "jsonl", "jl")
_CHUNK = 2**16


class Draft:
    """The next content of a file. Until `publish`, the file itself stays as it is."""

    def __init__(self, target: Path) -> None:
        self.target = target
        self.path = self._beside(f"{socket.gethostname()}-{os.getpid()}.partial")
        self.failed_path = self._beside("failed")
        self._copied: tuple[int, int] | None = None

    def check(self) -> None:
        """Raise `OSError` if it cannot be made."""
        self.path.touch()
        self.path.unlink()

    def open(self, as_copy: bool) -> IO[bytes]:
        """Open it empty, or as a copy of the target, to be added to."""
        self._copied = size_and_time(self.target)
        file = self.path.open("w+b")
        if self.target.exists():
            shutil.copymode(self.target, self.path)
            if as_copy:
                with self.target.open("rb") as earlier:
                    shutil.copyfileobj(earlier, file)
        return file

    @property
    def is_outdated(self) -> bool:
        """Whether another program has changed the target since `open`."""
        return size_and_time(self.target) != self._copied

    def publish(self) -> None:
        self.path.replace(self.target)

    def set_aside(self) -> None:
        self.path.replace(self.failed_path)

    def discard(self) -> None:
        self.path.unlink(missing_ok=True)

    def remove_abandoned(self) -> None:
        """Remove the drafts that killed runs on this machine have left beside the target."""
        if os.name != "posix":
            return
        prefix = f"{self.target.name}.{socket.gethostname()}-"
        for draft in self.target.parent.glob(f"{glob.escape(prefix)}*.partial"):
            with suppress(OSError, ValueError):
                if not _is_running(int(draft.stem.removeprefix(prefix))):
                    draft.unlink()

    def _beside(self, ending: str) -> Path:
        return self.target.with_name(f"{self.target.name}.{ending}")


def mend_last_line(file: IO[bytes]) -> None:
    """Make a JSON Lines file end with a whole line, and leave it at its end.

    An editor may leave the last line open. A full disk or a kill may leave half an item.
    """
    start = file.seek(0, os.SEEK_END)
    line = b""
    while start and b"\n" not in line:
        size = min(start, max(_CHUNK, len(line)))
        start = file.seek(start - size)
        line = file.read(size) + line
    line = line.rpartition(b"\n")[2]
    end = file.seek(0, os.SEEK_END)
    if _is_half_an_item(line):
        file.seek(end - len(line))
        file.truncate()
    elif line:
        file.write(b"\n")


def size_and_time(path: Path) -> tuple[int, int] | None:
    """Return what changes when a file does, or None if it does not exist."""
    with suppress(FileNotFoundError):
        found = path.stat()
        return found.st_size, found.st_mtime_ns
    return None


def _is_half_an_item(line: bytes) -> bool:
    try:
        json.loads(line.decode(errors="replace"))
    except ValueError:
        return line.startswith(b"{")
    return False


def _is_running(process: int) -> bool:
    try:
        os.kill(process, 0)
    except ProcessLookupError:
        return False
    return True
