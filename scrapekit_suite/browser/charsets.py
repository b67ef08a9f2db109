"""Tells the browser of a charset that overrides what a site declares."""

from scrapy.http import Headers

from scrapekit_suite.core.charsets import charset_named

# The Encoding Standard's names. Python's names for the same codecs mean nothing to a browser.
_NAMES = (
    *"utf-8 utf-16le utf-16be ibm866 koi8-r koi8-u macintosh x-mac-cyrillic windows-874".split(),
    *"gb18030 gbk big5 euc-jp iso-2022-jp shift_jis euc-kr".split(),
    *(f"iso-8859-{number}" for number in (*range(2, 9), 10, *range(13, 17))),
    *(f"windows-{number}" for number in range(1250, 1259)),
)


def browser_name_of(codec: str) -> str:
    return next((name for name in _NAMES if charset_named(name) == codec), codec)


def is_text(headers: Headers) -> bool:
    media_type = (headers.get("Content-Type") or b"text/html").partition(b";")[0].strip().lower()
    return media_type.startswith(b"text/") or media_type.endswith((b"xml", b"json"))


def with_charset(headers: Headers, name: str) -> Headers:
    """Return the headers of a document, declaring this charset."""
    media_type = (headers.get("Content-Type") or b"text/html").partition(b";")[0]
    changed = headers.copy()
    changed["Content-Type"] = media_type + b"; charset=" + name.encode()
    return changed
