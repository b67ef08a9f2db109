"""The output of earlier runs, which a feed that appends finds in its file."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from scrapekit_suite.core.atomic_write import replacing


@contextmanager
def earlier_in(file: Any) -> Iterator[IO[bytes] | None]:
    """Open what a feed's file already holds. That is None for an empty file or a stream."""
    if _is_copy(file):
        try:
            yield file
        finally:
            file.seek(0, 2)
    elif path := _appended_path(file):
        with path.open("rb") as earlier:
            yield earlier
    else:
        yield None


@contextmanager
def whole_content_of(file: Any) -> Iterator[IO[bytes]]:
    """A file to write to. Only once that has gone well does it replace what `file` holds."""
    if path := _appended_path(file):
        with replacing(path) as content:
            yield content
        return
    with tempfile.TemporaryFile() as content:
        yield content
        if _is_copy(file):
            file.seek(0)
            file.truncate()
        content.seek(0)
        shutil.copyfileobj(content, file)


def holds_output(path: Path) -> bool:
    """Whether a file has content. Standard output has none, even if it is sent to a file."""
    is_stream = str(path).startswith(("/dev/std", "/dev/fd/", "/proc/"))
    return not is_stream and path.is_file() and path.stat().st_size > 0


def _is_copy(file: Any) -> bool:
    """Whether this is the copy that the suite's storage hands over, which we may change."""
    can = (getattr(file, name, bool)() for name in ("readable", "seekable"))
    return all(can) and file.tell() > 0


def _appended_path(file: Any) -> Path | None:
    """The path of a file that Scrapy's storage has opened, in a mode that cannot read."""
    is_real = getattr(file, "mode", None) == "ab" and isinstance(file.name, str | Path)
    return Path(file.name).resolve() if is_real and holds_output(Path(file.name)) else None
