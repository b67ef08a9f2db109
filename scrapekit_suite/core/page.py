"""A downloaded or saved page."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple

from scrapekit_suite.core.visit import Visit

if TYPE_CHECKING:
    from scrapekit_suite.core.html import Document


class Exchange(NamedTuple):
    """The request's headers and the redirects that led to a page."""

    sent_headers: Mapping[str, str] = {}
    # The status of each redirect, and where it led.
    redirects: tuple[tuple[int, str], ...] = ()
    set_cookies: tuple[str, ...] = ()


@dataclass
class Page:
    """Decoded text, parsed at most once. `url` is the address after redirects, if it is known."""

    text: str
    url: str | None = None
    headers: Mapping[bytes, bytes] = field(default_factory=dict)
    encoding: str = "utf-8"
    visit: Visit = field(default=Visit(""))
    status: int = 200
    exchange: Exchange | None = None
    # Whether the visits that it gives are to have a `stamp`.
    wants_stamps: bool = False
    # What each of `Definition.parts` has given for this page, by its `id`.
    parts: dict[int, list[Any]] = field(default_factory=dict)
    # The bytes of an XLSX workbook, which has no text.
    workbook: bytes = b""

    def header(self, name: str) -> str | None:
        """A header of the response, in any case. Repeats are joined with commas."""
        wanted = name.lower().encode()
        found = (value for key, value in self.headers.items() if key.lower() == wanted)
        return next((value.decode(errors="replace") for value in found), None)

    @property
    def content_type(self) -> str:
        return self.header("Content-Type") or ""

    @property
    def media_type(self) -> str:
        """Such as `text/html`, with no charset."""
        return self.content_type.partition(";")[0].strip().lower()

    @cached_property
    def tree(self) -> "Document":
        from scrapekit_suite.core.html import parse_html

        return parse_html(self.text, self.url)


class Download(NamedTuple):
    """A page as bytes. `charset` overrides what the page declares."""

    body: bytes
    url: str | None = None
    charset: str | None = None
    headers: Mapping[bytes, bytes] = {}
    visit: Visit = Visit("")
    status: int = 200
    exchange: Exchange | None = None
    wants_stamps: bool = False

    def page(self) -> Page:
        """Decode as a browser would."""
        from w3lib.encoding import html_to_unicode

        rest = self.visit, self.status, self.exchange, self.wants_stamps
        if is_workbook(self.body):
            return Page("", self.url, self.headers, "utf-8", *rest, workbook=self.body)
        declared = self.charset and f"charset={self.charset}"
        encoding, text = html_to_unicode(declared, self.body, url=self.url)
        return Page(text, self.url, self.headers, encoding, *rest)


def is_workbook(body: bytes) -> bool:
    """Whether this is XLSX, which servers send under many types."""
    return body.startswith(b"PK\x03\x04") and b"xl/workbook.xml" in body
