"""Local feed files, written beside their target and moved into its place when the run is judged."""

import glob
import os
import shutil
import socket
from collections.abc import Callable, Iterable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import IO, Any, Self

from scrapy import Spider
from scrapy.crawler import Crawler
from scrapy.extensions.feedexport import FileFeedStorage

from scrapekit_suite.core.health import Health
from scrapekit_suite.exporters import LINE_FORMATS


class LocalFile(FileFeedStorage):
    def __init__(self, crawler: Crawler, uri: str, feed_options: dict[str, Any]) -> None:
        super().__init__(uri, feed_options=feed_options)
        self._spider: Any = crawler.spider
        # A link stays a link.
        self.target = Path(os.path.realpath(self.path))
        self.appends = self.write_mode == "ab"
        is_plain = "postprocessing" not in feed_options
        self._is_lines = is_plain and feed_options["format"] in LINE_FORMATS
        self._draft = self._beside(f"{socket.gethostname()}-{os.getpid()}.partial")
        self._copied: object = None
        self._is_whole = False
        self.has_items = True
        # Is called with the draft before that becomes the target.
        self.before_move: Callable[[Path], None] = lambda _: None

    @classmethod
    def from_crawler(cls, crawler: Crawler, uri: str, *, feed_options: dict[str, Any]) -> Self:
        return cls(crawler, uri, feed_options)

    @property
    def is_special(self) -> bool:
        """A device or a pipe, which must not be replaced."""
        path = Path(self.path)
        return (
            path.is_relative_to("/dev/fd")
            or self.path in ("/dev/stdout", "/dev/stderr")
            or (path.exists() and not path.is_file())
        )

    def check(self) -> None:
        """Raise now what would otherwise show only once there are items."""
        if self.target.is_dir():
            raise OSError("it is a folder")
        if self.is_special:
            return
        if self.target.exists() and self.write_mode == "xb":
            raise OSError("it exists, and the feed's mode is 'create'")
        self.target.parent.mkdir(parents=True, exist_ok=True)
        if not self._is_direct:
            self._draft.touch()
            self._draft.unlink()

    @property
    def _is_direct(self) -> bool:
        """Lines can be added as they come, unless a job must add them exactly once."""
        return self.is_special or (self.appends and self._is_lines and not self._spider.job)

    def open(self, spider: Spider) -> IO[bytes]:
        if self.is_special:
            return Path(self.path).open("ab")
        if self.write_mode == "xb" and self.target.exists():
            raise FileExistsError(self.path)
        self.target.parent.mkdir(parents=True, exist_ok=True)
        file = self.target.open("a+b") if self._is_direct else self._open_draft()
        if self._is_lines and file.tell():
            # A killed run, or an editor, may have left the last line open.
            file.seek(-1, os.SEEK_END)
            file.write(b"" if file.read(1) == b"\n" else b"\n")
        return file

    def _open_draft(self) -> IO[bytes]:
        self._spider.judge.outputs.append(self)
        self._copied = state_of(self.target)
        file = self._draft.open("w+b")
        if self.target.exists():
            shutil.copymode(self.target, self._draft)
            if self.appends:
                with self.target.open("rb") as earlier:
                    shutil.copyfileobj(earlier, file)
        return file

    def store(self, file: IO[bytes]) -> None:
        with file:
            file.flush()
            if not self._is_direct:
                os.fsync(file.fileno())
        self._is_whole = True

    def publish(self, health: Health) -> None:
        left = f"{self.path} is {'left as it was' if self.target.exists() else 'not written'}"
        is_whole = self._is_whole and "feed" not in dict(health.other_failed_checks)
        if self.appends and state_of(self.target) != self._copied:
            health.fail_check("feed", f"another program has changed {self.path} meanwhile")
        elif is_whole and (self.appends or not any(health.failed_checks())):
            self.before_move(self._draft)
            try:
                self._draft.replace(self.target)
            except OSError:
                health.notices.append(f"{left}; this run's items are in {self._draft}")
                raise
            self._tidy(is_new=not self.appends)
            return
        # A job has its items safe in its store, and may need the room.
        if self.has_items and (is_whole or not self._spider.job):
            self._draft.replace(self._beside("failed"))
            part = "this run's items" if is_whole else "the items that could be written"
            kept = self._beside("failed") if Path(self.path).is_symlink() else f"{self.path}.failed"
            left += f"; {part} are in {kept}"
        self._draft.unlink(missing_ok=True)
        health.notices.append(left)

    def _tidy(self, is_new: bool) -> None:
        """Remove what failed and killed runs left beside a file that has now been written anew."""
        if is_new:
            self._beside("failed").unlink(missing_ok=True)
        start = f"{self.target.name}.{socket.gethostname()}-"
        if os.name == "posix" and (is_new or self._spider.job):
            for draft in self.target.parent.glob(f"{glob.escape(start)}*.partial"):
                with suppress(OSError, ValueError):
                    if not _is_running(int(draft.stem.removeprefix(start))):
                        draft.unlink()

    def _beside(self, ending: str) -> Path:
        return self.target.with_name(f"{self.target.name}.{ending}")


def turn_at(files: Iterable[Path]) -> ExitStack:
    """Wait until no other process has a turn at their folders. Closing the result ends this one."""
    turn = ExitStack()
    # Where there are no such locks, `publish` still sees a file that has changed.
    with suppress(ImportError, OSError):
        import fcntl

        for folder in sorted({file.parent for file in files}):
            turn.callback(os.close, handle := os.open(folder, os.O_RDONLY))
            fcntl.flock(handle, fcntl.LOCK_EX)
    return turn


def state_of(path: Path) -> list[int]:
    with suppress(FileNotFoundError):
        found = path.stat()
        return [found.st_size, found.st_mtime_ns]
    return []


def _is_running(process: int) -> bool:
    try:
        os.kill(process, 0)
    except ProcessLookupError:
        return False
    return True
