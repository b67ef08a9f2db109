"""A downloaded or saved page."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Self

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

    @classmethod
    def decode(cls, body: bytes, url: str | None = None, charset: str | None = None) -> Self:
        """Decode as a browser would. `charset` overrides what the page declares."""
        from w3lib.encoding import html_to_unicode

        encoding, text = html_to_unicode(charset and f"charset={charset}", body, url=url)
        return cls(text, url, encoding=encoding)

    @cached_property
    def tree(self) -> "Document":
        from scrapekit_suite.core.tree import parse_html

        return parse_html(self.text, self.url)
