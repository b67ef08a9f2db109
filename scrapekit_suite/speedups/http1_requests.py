"""HTTP/1.1 requests, written as Scrapy's own handler does."""

import re
from urllib.parse import urlsplit

from scrapy import Request
from scrapy.utils.httpobj import urlparse_cached
from twisted.web import http_headers

from scrapekit_suite._scrapy import header_lists
from scrapekit_suite.speedups.connections import Origin, Tunnel

_PRINTABLE = re.compile(r"[!-~]+")
_PROXY_LOGIN = b"Proxy-Authorization"


def encode_request(request: Request) -> tuple[Origin, bytes]:
    """Return where to send a GET or a POST, and its bytes. Raise `ValueError` for an odd one."""
    url = urlparse_cached(request)
    host, port = url.hostname, url.port
    if not host or "@" in url.netloc or not _PRINTABLE.fullmatch(request.url):
        raise ValueError(f"unusual URL: {request.url}")
    is_secure = url.scheme == "https"
    usual_port = 443 if is_secure else 80
    origin = Origin(host, usual_port if port is None else port, is_secure)
    target = (url.path or "/") + (url.params and f";{url.params}") + (url.query and f"?{url.query}")
    # Twisted's class checks the names, and takes line breaks out of the values.
    headers = http_headers.Headers(header_lists(request.headers))
    proxy = request.meta.get("proxy")
    if proxy and is_secure:
        origin = origin._replace(tunnel=_tunnel_to(origin, _proxy_at(proxy), headers))
        headers.removeHeader(_PROXY_LOGIN)
    elif proxy:
        origin, target = _proxy_at(proxy), request.url.partition("#")[0]
    lines = [f"{request.method} {target} HTTP/1.1".encode()]
    if request.method == "POST":
        if headers.hasHeader(b"Content-Length") or headers.hasHeader(b"Transfer-Encoding"):
            raise ValueError("the request frames its own body")
        lines.append(b"Content-Length: %d" % len(request.body))
    elif request.method != "GET" or request.body:
        raise ValueError(f"unusual request: {request}")
    if not headers.hasHeader(b"Host"):
        lines.append(f"Host: {url.netloc.removesuffix(f':{usual_port}')}".encode())
    for name, values in headers.getAllRawHeaders():
        lines += [name + b": " + value for value in values]
    return origin, b"\r\n".join(lines) + b"\r\n\r\n" + request.body


def _proxy_at(proxy: str) -> Origin:
    url = urlsplit(proxy if "://" in proxy else f"http://{proxy.lstrip('/')}")
    if url.scheme != "http" or not url.hostname or "@" in url.netloc:
        raise ValueError("unusual proxy")
    return Origin(url.hostname, url.port or 80, is_secure=False)


def _tunnel_to(origin: Origin, proxy: Origin, headers: http_headers.Headers) -> Tunnel:
    host = f"[{origin.host}]" if ":" in origin.host else origin.host
    authority = f"{host}:{origin.port}".encode()
    lines = [b"CONNECT " + authority + b" HTTP/1.1", b"Host: " + authority]
    lines += [
        _PROXY_LOGIN + b": " + login for login in headers.getRawHeaders(_PROXY_LOGIN, [])[-1:]
    ]
    return Tunnel(proxy.host, proxy.port, b"\r\n".join(lines) + b"\r\n\r\n")
