"""Reads and writes a test: `NAME.test.json`, and beside it the page or the HAR."""

import hashlib
import json
import re
from dataclasses import MISSING, dataclass, field, fields
from datetime import datetime
from itertools import chain, groupby, repeat
from pathlib import Path
from typing import Any, get_origin
from zoneinfo import ZoneInfo

from scrapekit_suite.browser.test_hooks import Clock
from scrapekit_suite.core.atomic_write import replacing
from scrapekit_suite.core.errors import suggest
from scrapekit_suite.core.page import Download, Exchange
from scrapekit_suite.core.visit import Visit
from scrapekit_suite.testing import TEST_SUFFIX
from scrapekit_suite.testing.errors import SavedTestError
from scrapekit_suite.testing.outcome import PageResults, visit_from

VERSION = 1
MAX_FILE_BYTES = 256 * 2**20
_PAGE_KINDS = ("html", "json", "xml", "txt", "xlsx")
_KINDS = {
    str: "a text",
    int: "a whole number",
    bool: "true or false",
    list: "a list",
    dict: "an object",
}
_LINE_END = re.compile(rb"(?<!\r)(\r*+)\n")


@dataclass(kw_only=True)
class SavedResponse:
    """A page but for its body."""

    url: str
    status: int = 200
    charset: str = "utf-8"
    headers: dict[str, str] = field(default_factory=dict)
    # For ZScrape, which shows them to its parsers.
    sent_headers: dict[str, str] = field(default_factory=dict)
    redirects: list[Any] = field(default_factory=list)
    # The file's extension.
    kind: str = "html"
    # The file has LF alone, so Git may convert it. This has runs of lines: "1x40" is 40 with a CR.
    line_ends: str = ""
    # Of the page as it was recorded, which tells whether the file has been replaced since.
    checksum: str = ""


@dataclass(kw_only=True)
class SavedTest:
    """The keys of a test's file."""

    version: int
    request: Any
    time: str
    zone: str
    clock_runs: bool = False
    # The `base` of `file.json#base`.
    member: str = ""
    args: dict[str, Any] = field(default_factory=dict)
    secret_args: list[str] = field(default_factory=list)
    environment: dict[str, str] = field(default_factory=dict)
    settings: dict[str, Any] = field(default_factory=dict)
    # None where a browser loads every page, from the HAR.
    response: Any = None
    items: list[Any]
    links: list[Any]

    @property
    def visit(self) -> Visit:
        return visit_from(self.request)

    @property
    def clock(self) -> Clock:
        return Clock(datetime.fromisoformat(self.time), self.zone, self.clock_runs)

    @property
    def expected(self) -> PageResults:
        # An earlier version may have saved a link with a token that is now hidden.
        return PageResults(self.items, PageResults.of(map(visit_from, self.links)).links)

    @property
    def name(self) -> str:
        """Its file name, which the request decides, so that recording again replaces the test."""
        visit = self.visit
        identity = [visit._replace(values={}, depth=0), self.member, sorted(self.args.items())]
        words = re.findall("[a-z0-9]+", visit.url.split("/", 3)[-1].lower())
        return f"{'-'.join(words)[:50].strip('-') or 'index'}-{checksum(_json(identity))[:6]}"

    def download(self, body: bytes, charset: str | None = None) -> Download:
        """Return the page as it was downloaded. `charset` is one that the definition insists on."""
        response: SavedResponse = self.response
        headers = {name.encode(): value.encode() for name, value in response.headers.items()}
        redirects = tuple((status, url) for status, url in response.redirects)
        exchange = Exchange(response.sent_headers, redirects) if response.sent_headers else None
        charset = charset or response.charset
        return Download(body, response.url, charset, headers, self.visit, response.status, exchange)


@dataclass
class Recording:
    """A test with what it replays."""

    test: SavedTest
    body: bytes | None = None
    har: bytes | None = None

    @classmethod
    def read(cls, path: Path) -> "Recording":
        test, har = read_test(path), _beside(path, "har")
        body = None
        if test.response:
            body = _read(_beside(path, f"page.{test.response.kind}"))
            body = _with_line_ends(body, test.response.line_ends)
        return cls(test, body, _read(har) if body is None or har.exists() else None)

    def write(self, folder: Path, path: Path | None = None) -> Path:
        path, response = path or folder / f"{self.test.name}{TEST_SUFFIX}", self.test.response
        files = {"har": self.har, **{f"page.{kind}": None for kind in _PAGE_KINDS}}
        if self.body is not None:
            runs = [(crs, len(list(lines))) for crs, lines in groupby(_LINE_END.findall(self.body))]
            spelt = " ".join(f"{len(crs)}x{lines}" for crs, lines in runs)
            response.line_ends = spelt if any(crs for crs, _ in runs) else ""
            files[f"page.{response.kind}"] = _LINE_END.sub(b"\n", self.body)
        for suffix, content in files.items():
            _write(_beside(path, suffix), content)
        write_test(path, self.test)
        return path


def checksum(data: bytes) -> str:
    return hashlib.blake2b(data, digest_size=8).hexdigest()


def kind_of(media_type: str) -> str:
    return next((kind for kind in _PAGE_KINDS if kind in (media_type or "html")), "txt")


def read_test(path: Path) -> SavedTest:
    try:
        data = json.loads(_read(path))
        if isinstance(data, dict) and str(data.get("version", VERSION)) != str(VERSION):
            raise ValueError(f"it has version {data['version']!r}, and only {VERSION} is known")
        test: SavedTest = _checked(SavedTest, data)
        if test.response is not None:
            test.response = _checked(SavedResponse, test.response)
            if test.response.kind not in _PAGE_KINDS:
                raise ValueError(f"'kind' must be one of {', '.join(_PAGE_KINDS)}")
            if not re.fullmatch(r"(?:\d{1,4}x\d{1,9} ?)*", test.response.line_ends):
                raise ValueError("'line_ends' cannot be read")
            if not all(isinstance(value, str) for value in test.response.headers.values()):
                raise ValueError("each of 'headers' must be a text")
            test.download(b"")
        if not all(isinstance(item, dict) for item in test.items):
            raise ValueError("each item must be an object")
        test.clock.time.astimezone(ZoneInfo(test.zone))
        for visit in (test.visit, *map(visit_from, test.links)):
            link = visit._asdict()
            if not all(
                isinstance(link[name], type(default))
                for name, default in Visit("")._asdict().items()
            ):
                raise ValueError("the request or a link has a value of the wrong type")
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError, OSError) as error:
        cause = f"not valid JSON: {error}" if isinstance(error, json.JSONDecodeError) else error
        raise SavedTestError(f"{path} is damaged ({cause}): mend it, or record it again") from None
    return test


def write_test(path: Path, test: SavedTest) -> None:
    data = _own_keys(test)
    if test.response:
        data["response"] = _own_keys(test.response)
    _write(path, _json(data))


def _own_keys(keys: Any) -> dict[str, Any]:
    values = ((key, getattr(keys, key.name)) for key in fields(keys))
    return {key.name: value for key, value in values if value or key.name in ("items", "links")}


def _checked(kind: Any, data: Any) -> Any:
    if not isinstance(data, dict):
        raise ValueError("an object was expected")
    known = {key.name: key for key in fields(kind)}
    for name, value in data.items():
        if name not in known:
            raise ValueError(f"unknown key {name!r}: {suggest(name, known, 'remove it')}")
        wanted: Any = get_origin(known[name].type) or known[name].type
        if wanted is not Any and not isinstance(value, wanted):
            raise ValueError(f"{name!r} must be {_KINDS[wanted]}")
    for name, key in known.items():
        if name not in data and key.default is MISSING and key.default_factory is MISSING:
            raise ValueError(f"{name!r} is missing")
    return kind(**data)


def _json(data: Any) -> bytes:
    # Half of a surrogate pair becomes JSON's own escape for it.
    return f"{json.dumps(data, indent=2, ensure_ascii=False)}\n".encode(errors="backslashreplace")


def _with_line_ends(body: bytes, line_ends: str) -> bytes:
    if not line_ends and b"\r" not in body:
        return body
    runs = (map(int, run.split("x")) for run in line_ends.split())
    ends = chain.from_iterable(repeat(b"\r" * crs + b"\n", lines) for crs, lines in runs)
    return _LINE_END.sub(lambda _: next(ends, b"\n"), body)


def _beside(path: Path, suffix: str) -> Path:
    return path.with_name(f"{path.name.removesuffix(TEST_SUFFIX)}.{suffix}")


def _read(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise SavedTestError(f"{path} is larger than the limit of {MAX_FILE_BYTES >> 20} MiB")
        return path.read_bytes()
    except OSError as error:
        raise SavedTestError(f"cannot read {path}: {error.strerror}") from None


def _write(path: Path, content: bytes | None) -> None:
    """Write it whole or not at all. None removes the file."""
    try:
        if content is None:
            path.unlink(missing_ok=True)
            return
        path.parent.mkdir(exist_ok=True)
        with replacing(path) as file:
            file.write(content)
    except OSError as error:
        raise SavedTestError(f"cannot write {path}: {error.strerror}") from None
