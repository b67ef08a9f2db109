"""Reads the addresses of proxies."""

import re
from collections.abc import Iterable
from urllib.parse import quote, urlsplit

HINT = "URLs such as http://user:password@proxy.example:8080"


def proxy_urls(written: str | Iterable[str]) -> tuple[str, ...]:
    """Return each proxy's URL once, or raise a ValueError that shows no password.

    >>> proxy_urls("one.example:8080, HTTPS://ada:s3cret@two.example/")
    ('http://one.example:8080', 'https://ada:s3cret@two.example')
    """
    texts = re.split(r"[,\s]+", written) if isinstance(written, str) else written
    urls = [_proxy_url(text.strip()) for text in texts if text.strip()]
    if not urls:
        raise ValueError("no proxy is named")
    return tuple(dict.fromkeys(urls))


def with_escaped_login(text: str) -> str:
    """Escape what a URL's login may not hold.

    >>> with_escaped_login("http://ada:a/b, c@proxy.example")
    'http://ada:a%2Fb%2C%20c@proxy.example'
    """
    scheme = re.match(r"\w+://|", text)
    assert scheme
    login, _, host = text[scheme.end() :].rpartition("@")
    return f"{scheme[0]}{quote(login, safe=':%')}@{host}"


def _proxy_url(text: str) -> str:
    try:
        url = urlsplit(text if "://" in text else f"http://{text}")
        is_whole = url.hostname and url.port != 0 and not (url.query or url.fragment)
    except ValueError:
        is_whole = False
    if not is_whole or url.path.strip("/"):
        raise ValueError("a proxy's URL cannot be read (in a password, write / ? # as %2F %3F %23)")
    if url.scheme not in ("http", "https"):
        raise ValueError(f"a proxy must be http or https, and one is {url.scheme}")
    return f"{url.scheme}://{url.netloc}"
