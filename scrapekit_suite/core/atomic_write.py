"""Replacing a file in one step."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A file to write to. If that goes well, it takes the place and the mode of `path`."""
    # In a folder of its own, a draft gets the usual mode and needs no unique name.
    with tempfile.TemporaryDirectory(dir=path.parent, prefix=f".{path.name[:50]}.") as folder:
        draft = Path(folder, path.name)
        with draft.open("w+b") as file:
            yield file
        with suppress(FileNotFoundError):
            shutil.copymode(path, draft)
        draft.replace(path)
