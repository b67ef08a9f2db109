"""HTTP/1.1 requests, written as Scrapy's own handler does."""

import re
from urllib.parse import urlsplit

from scrapy import Request
from scrapy.utils.httpobj import urlparse_cached

from scrapekit_suite._scrapy import header_lists
from scrapekit_suite.speedups.connections import Origin, Tunnel
from scrapekit_suite.speedups.http1_headers import header_name, on_one_line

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
    headers = {header_name(name): values for name, values in header_lists(request.headers).items()}
    proxy = request.meta.get("proxy")
    if proxy and is_secure:
        logins = headers.pop(_PROXY_LOGIN, [])
        origin = origin._replace(tunnel=_tunnel_to(origin, _proxy_at(proxy), logins))
    elif proxy:
        origin, target = _proxy_at(proxy), request.url.partition("#")[0]
    lines = [f"{request.method} {target} HTTP/1.1".encode()]
    if request.method == "POST":
        if b"Content-Length" in headers or b"Transfer-Encoding" in headers:
            raise ValueError("the request frames its own body")
        lines.append(b"Content-Length: %d" % len(request.body))
    elif request.method != "GET" or request.body:
        raise ValueError(f"unusual request: {request}")
    if b"Host" not in headers:
        lines.append(f"Host: {url.netloc.removesuffix(f':{usual_port}')}".encode())
    lines += [name + b": " + on_one_line(value) for name in headers for value in headers[name]]
    return origin, b"\r\n".join(lines) + b"\r\n\r\n" + request.body


def _proxy_at(proxy: str) -> Origin:
    url = urlsplit(proxy if "://" in proxy else f"http://{proxy.lstrip('/')}")
    if url.scheme != "http" or not url.hostname or "@" in url.netloc:
        raise ValueError("unusual proxy")
    return Origin(url.hostname, url.port or 80, is_secure=False)


def _tunnel_to(origin: Origin, proxy: Origin, logins: list[bytes]) -> Tunnel:
    host = f"[{origin.host}]" if ":" in origin.host else origin.host
    authority = f"{host}:{origin.port}".encode()
    lines = [b"CONNECT " + authority + b" HTTP/1.1", b"Host: " + authority]
    lines += [_PROXY_LOGIN + b": " + on_one_line(login) for login in logins[-1:]]
    return Tunnel(proxy.host, proxy.port, b"\r\n".join(lines) + b"\r\n\r\n")
