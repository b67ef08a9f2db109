"""The definition on disk."""

import codecs
import errno
import hashlib
import json
import os
import threading
from collections.abc import Collection
from pathlib import Path

from scrapekit_suite.core.atomic_write import replacing
from scrapekit_suite.core.source import Source, split_member
from scrapekit_suite.languages.loader import language_of

# The start URL of a new file, until it has a page.
STAND_IN_URL = "https://example.com/"
_STARTERS = {
    ".yaml": "start: {url}\n",
    ".yml": "start: {url}\n",
    ".json": '{{\n  "start": {json}\n}}\n',
    ".sk": "@main\n    PushBetween <title> exclude </title> exclude\n    PopIntoVar title\n",
    ".js": 'function ($, window) {{\n  return {{ title: $("title").text() }};\n}}\n',
    ".py": (
        "from scrapekit_suite.cspider import xpath\n\nstart_urls = [{json}]\n\n\n"
        'def process(spider, body, url):\n    spider.save({{"title": xpath(body, "//title")}})\n'
    ),
}


class ChangedOnDiskError(Exception):
    """Saving would undo someone else's change."""


class DefinitionFile:
    """Raises `DefinitionError` for a file that cannot be read, or is in no language."""

    def __init__(self, name: str, url: str | None, own_suffixes: Collection[str] = ()) -> None:
        self.name = name
        path, self._member = split_member(name)
        self.path = Path(str(path))
        suffix = self.path.suffix.lower()
        starter = "" if suffix in own_suffixes else _STARTERS.get(suffix)
        if starter is None:
            language_of(self.source(""))
        url = as_start_url(url or STAND_IN_URL)
        self._starter = (starter or "").format(url=url, json=json.dumps(url))
        self.can_be_drafted = suffix in (".yaml", ".yml", ".json") and suffix not in own_suffixes
        self._saving = threading.Lock()
        self.read()

    def source(self, text: str) -> Source:
        """Text from the editor, as if it were the file."""
        return Source(str(self.path), Source.of(text).text, self._member)

    def read(self) -> tuple[str, str | None]:
        """The text and its version, which is None until the file exists."""
        # In this order, a change in between shows as a conflict and is not lost.
        version = _version(self._bytes())
        return (self._starter if version is None else Source.read(self.path).text), version

    def save(self, text: str, version: str | None) -> str | None:
        """Replace that version in one step, in its own line endings. Returns the new version."""
        with self._saving:
            return self._replace(text, version)

    def _replace(self, text: str, version: str | None) -> str | None:
        old = self._bytes()
        if old is not None and _version(old) != version:
            raise ChangedOnDiskError
        data = _written_like(old or b"", self.source(text).text)
        # A link stays a link.
        target = self.path.resolve()
        if old is not None and not os.access(target, os.W_OK):
            raise PermissionError(errno.EACCES, "the file is read-only")
        target.parent.mkdir(parents=True, exist_ok=True)
        with replacing(target) as stream:
            stream.write(data)
            stream.flush()
            os.fsync(stream.fileno())
        return _version(data)

    def _bytes(self) -> bytes | None:
        try:
            return self.path.read_bytes()
        except FileNotFoundError:
            return None


def as_start_url(url: str) -> str:
    """Escape the braces, which would be ranges."""
    return url.replace("{", "%7B").replace("}", "%7D")


def _version(data: bytes | None) -> str | None:
    return None if data is None else hashlib.sha256(data).hexdigest()


def _written_like(old: bytes, text: str) -> bytes:
    pairs = old.count(b"\r\n")
    counts = {"\n": old.count(b"\n") - pairs, "\r\n": pairs, "\r": old.count(b"\r") - pairs}
    mark = codecs.BOM_UTF8 if old.startswith(codecs.BOM_UTF8) else b""
    return mark + text.replace("\n", max(counts, key=counts.__getitem__)).encode()
