"""Web addresses, read as a browser reads them."""

import re
from collections.abc import Sequence
from functools import lru_cache
from ipaddress import ip_address
from urllib.parse import quote, unquote_to_bytes, urlsplit

from ada_url import join_url, normalize_url

WEB_SCHEMES = ("http://", "https://")
_NOT_ASCII = re.compile(r"[^\x00-\x7f]+")


def web_url(text: str) -> str:
    """Normalise an absolute http(s) URL, or raise ValueError.

    >>> web_url("HTTPS://Example.com:443/a b")
    'https://example.com/a%20b'
    """
    text = text.strip()
    if not text.lower().startswith(WEB_SCHEMES):
        raise ValueError("a URL must start with http:// or https://")
    try:
        return normalize_url(text)
    except ValueError:
        raise ValueError("the host or port of this URL is not valid") from None


def resolve(base: str | None, link: str, encoding: str = "utf-8") -> str | None:
    """Make a link absolute. Return None if it is malformed, or relative with no base.

    >>> resolve("http://example.com/a/b", "../c?q=é", "cp1252")
    'http://example.com/c?q=%E9'
    """
    if not link.isascii() and encoding != "utf-8":
        link = _encode_query(link, encoding)
    try:
        return join_url(base, link) if base else normalize_url(link)
    except ValueError:
        return None


def _encode_query(link: str, encoding: str) -> str:
    """A site expects its queries back in the charset of its pages, unless that is UTF-16."""
    if encoding.startswith("utf"):
        return link
    address, hash_mark, fragment = link.partition("#")
    path, question_mark, query = address.partition("?")
    query = _NOT_ASCII.sub(
        lambda run: quote(run[0], encoding=encoding, errors="xmlcharrefreplace"), query
    )
    return path + question_mark + query + hash_mark + fragment


def host_of(url: str) -> str:
    """The host of a normalised URL, with its port unless that is the scheme's own.

    >>> host_of("http://ada@example.com:8080/a")
    'example.com:8080'
    """
    return url.split("/", 3)[2].rpartition("@")[2]


def origin_of(url: str) -> str:
    """The scheme and host of a normalised URL.

    >>> origin_of("http://ada@example.com:8080/a")
    'http://example.com:8080'
    """
    return f"{url.partition(':')[0]}://{host_of(url)}"


def is_local(url: str) -> bool:
    """Whether a normalised URL names this machine or a private network, by its host alone.

    >>> is_local("http://localhost:8000/"), is_local("http://[::1]/"), is_local("http://a.test/")
    (True, True, False)
    """
    host = urlsplit(url).hostname or ""
    try:
        return not ip_address(host).is_global
    except ValueError:
        return f".{host.rstrip('.')}".endswith((".localhost", ".local", ".internal"))


def is_chosen(url: str, allow: Sequence[re.Pattern[str]], deny: Sequence[re.Pattern[str]]) -> bool:
    """Whether one of `allow`, if there are any, is found in a URL, and none of `deny`."""
    if any(pattern.search(url) for pattern in deny):
        return False
    return not allow or any(pattern.search(url) for pattern in allow)


def path_and_query(url: str) -> tuple[bytes, bytes]:
    """What tells whether a response is from the place that was asked for.

    A request may escape more characters than its link did, and a last slash does not count.

    >>> path_and_query("http://example.com/a%7Cb/?c=%5B1%5D")
    (b'/a|b', b'c=[1]')
    """
    parts = urlsplit(url)
    return unquote_to_bytes(parts.path.rstrip("/")), unquote_to_bytes(parts.query)


def page_key(url: str) -> str:
    """One spelling for a page, whatever its fragment and the order of its query.

    >>> page_key("http://example.com/a?y=2&x=1#top")
    'http://example.com/a?x=1&y=2'
    """
    if "?" not in url and "%" not in url:
        return url.partition("#")[0]
    return _canonical(url)


# A site's menus link to the same pages from everywhere.
@lru_cache(4096)
def _canonical(url: str) -> str:
    from w3lib.url import canonicalize_url

    return canonicalize_url(url)
