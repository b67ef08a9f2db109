"""The names and values of headers, as Scrapy's own handler spells them."""

from functools import lru_cache

from twisted.web.http_headers import Headers


@lru_cache(1000)
def header_name(name: bytes) -> bytes:
    """Return the usual spelling of a name. Raise `ValueError` if it cannot be one.

    >>> header_name(b"content-TYPE"), header_name(b"etag")
    (b'Content-Type', b'ETag')
    """
    ((spelt, _),) = Headers({name: []}).getAllRawHeaders()
    return spelt


def on_one_line(value: bytes) -> bytes:
    r"""Take the line breaks out of a value, where they would begin another header.

    >>> on_one_line(b"a\r\nCookie: b")
    b'a Cookie: b'
    """
    return b" ".join(value.splitlines())
