"""A downloaded or saved page."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from scrapekit_suite.core.visit import Visit

if TYPE_CHECKING:
    from turbohtml import Document


@dataclass
class Page:
    """Decoded text, parsed at most once. `url` is the address after redirects, if it is known."""

    text: str
    url: str | None = None
    content_type: str = ""
    encoding: str = "utf-8"
    visit: Visit = field(default=Visit(""))
    status: int = 200

    @cached_property
    def tree(self) -> "Document":
        from scrapekit_suite.core.tree import parse_html

        return parse_html(self.text, self.url)


class Download(NamedTuple):
    """A page as bytes. `charset` overrides what the page declares."""

    body: bytes
    url: str | None = None
    charset: str | None = None
    content_type: str = ""
    visit: Visit = Visit("")
    status: int = 200

    def page(self) -> Page:
        """Decode as a browser would."""
        from w3lib.encoding import html_to_unicode

        declared = self.charset and f"charset={self.charset}"
        encoding, text = html_to_unicode(declared, self.body, url=self.url)
        return Page(text, self.url, self.content_type, encoding, self.visit, self.status)
