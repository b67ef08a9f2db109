"""Keeps the cookies of Scrapy's jar and of the browser the same."""

import asyncio
from contextlib import suppress
from http.cookiejar import Cookie
from typing import Any
from urllib.parse import urlsplit

from playwright.async_api import BrowserContext
from playwright.async_api import Error as PlaywrightError
from scrapy import Request
from scrapy.crawler import Crawler
from scrapy.downloadermiddlewares.cookies import CookiesMiddleware
from scrapy.http import Response
from scrapy.http.cookies import CookieJar

from scrapekit_suite._scrapy import cookie_jars
from scrapekit_suite.browser.tab import BrowserTab
from scrapekit_suite.core.urls import origin_of

# A cookie in Playwright's terms, and its domain, path and name.
_Fields = dict[str, Any]
_Key = tuple[str, str, str]
# Python's jar adds this to a host with no dot, such as localhost.
_LOCAL = ".local"
# The end of the year 9999, after which Playwright refuses an expiry.
_LAST_SECOND = 253402300799
_READ_SECONDS = 30
_SAME_SITE = ("Strict", "Lax", "None")


class SharedCookies:
    """Copies only what has changed on one side, since the other's cookies may be newer."""

    def __init__(self, crawler: Crawler) -> None:
        self._middleware = crawler.get_downloader_middleware(CookiesMiddleware)
        self._lock = asyncio.Lock()
        self._context: BrowserContext | None = None
        # The value that both sides last had.
        self._shared: dict[_Key, str] = {}
        # Only these can have been deleted there: the browser may refuse a cookie.
        self._in_browser: set[_Key] = set()
        # The Cookie header that each origin was last given, for requests that have no jar.
        self._headers: dict[str, set[str]] = {}
        # The hosts with no dot that were rendered, which tells them from real `.local` names.
        self._bare_hosts: set[str] = set()

    async def to_browser(self, tab: BrowserTab, request: Request) -> None:
        """Give the browser what is new in the jar, or else in the request's Cookie header."""
        jar, host = self._jar_of(request), urlsplit(request.url).hostname or ""
        if "." not in host:
            self._bare_hosts.add(host)
        async with self._lock, tab.state.live.limited(None):
            context = self._follow(tab.state.live.page.context)
            changed_in_jar = [] if jar is None else self._changes_in(jar)
            changed = changed_in_jar if jar else changed_in_jar + self._changes_in_header(request)
            if changed:
                await _add(context, changed)
                taken: list[Any] = await context.cookies()
                self._in_browser |= set(map(_key_of, changed_in_jar)) & set(map(_key_of, taken))

    async def from_browser(self, context: BrowserContext, request: Request) -> None:
        """Give the request's jar what is new in the browser."""
        jar = self._jar_of(request)
        if jar is None:
            return
        async with self._lock:
            try:
                async with asyncio.timeout(_READ_SECONDS):
                    cookies: list[Any] = await context.cookies()
            except Exception:
                return  # the browser has died, which whoever uses it will hear of
            self._follow(context)
            now = {_key_of(fields): fields for fields in cookies if fields["name"]}
            in_jar = {_key_of(_for_browser(cookie, self._bare_hosts)): cookie for cookie in jar}
            for key in self._in_browser - now.keys():
                shared, cookie = self._shared.pop(key, None), in_jar.get(key)
                if cookie and cookie.value == shared:
                    jar.clear(cookie.domain, cookie.path, cookie.name)
            for key, fields in now.items():
                if self._shared.get(key) != fields["value"]:
                    self._shared[key] = fields["value"]
                    jar.set_cookie(_for_jar(fields, in_jar.get(key)))
            self._in_browser = set(now)

    def drop_outdated(self, response: Response, request: Request) -> None:
        """Keep Scrapy from storing a Set-Cookie that a script has replaced, or another URL sent."""
        if self._jar_of(request) is None or "rendered" not in response.flags:
            return
        current = {f"{name}={value}".encode() for (*_, name), value in self._shared.items()}
        lines = response.headers.getlist("Set-Cookie") if response.url == request.url else []
        response.headers.pop("Set-Cookie", None)
        for line in lines:
            if line.partition(b";")[0].strip() in current:
                response.headers.appendlist("Set-Cookie", line)

    def _jar_of(self, request: Request) -> CookieJar | None:
        """Return the default jar if the request uses it. The browser has only one to share."""
        has_own = (
            request.meta.get("dont_merge_cookies") or request.meta.get("cookiejar") is not None
        )
        return cookie_jars(self._middleware)[None] if self._middleware and not has_own else None

    def _follow(self, context: BrowserContext) -> BrowserContext:
        if context is not self._context:  # the browser is new, or was started again
            self._context = context
            self._shared, self._in_browser, self._headers = {}, set(), {}
        return context

    def _changes_in(self, jar: CookieJar) -> list[_Fields]:
        cookies = (
            _for_browser(cookie, self._bare_hosts) for cookie in jar if not cookie.is_expired()
        )
        now = {_key_of(fields): fields for fields in cookies}
        changed = [
            fields for key, fields in now.items() if self._shared.get(key) != fields["value"]
        ]
        for domain, path, name in self._shared.keys() - now.keys():
            expired = {"value": "", "expires": 1, "secure": name.startswith("__")}
            changed.append({"domain": domain, "path": path, "name": name, **expired})
        self._shared = {key: fields["value"] for key, fields in now.items()}
        return changed

    def _changes_in_header(self, request: Request) -> list[_Fields]:
        header = (request.headers.get("Cookie") or b"").decode(errors="replace")
        origin, pairs = origin_of(request.url), set(filter(None, header.split("; ")))
        changed = [pair.partition("=") for pair in pairs - self._headers.get(origin, set())]
        self._headers[origin] = pairs
        return [{"name": name, "value": value, "url": origin} for name, _, value in changed]


async def _add(context: BrowserContext, cookies: list[Any]) -> None:
    try:
        await context.add_cookies(cookies)
    except PlaywrightError:
        # One cookie that a browser would not take spoils the whole call.
        for cookie in cookies:
            with suppress(PlaywrightError):
                await context.add_cookies([cookie])


def _key_of(fields: _Fields) -> _Key:
    return fields["domain"], fields["path"], fields["name"]


def _for_browser(cookie: Cookie, bare_hosts: set[str]) -> _Fields:
    fields = {
        "name": cookie.name,
        "value": cookie.value or "",
        "domain": _browser_domain(cookie.domain, bare_hosts),
        "path": cookie.path,
        "secure": cookie.secure,
        "httpOnly": _attribute(cookie, "HttpOnly") is not None,
        "expires": min(cookie.expires or -1, _LAST_SECOND),
    }
    same_site = (_attribute(cookie, "SameSite") or "").capitalize()
    return fields | {"sameSite": same_site} if same_site in _SAME_SITE else fields


def _browser_domain(domain: str, bare_hosts: set[str]) -> str:
    """Return the browser's spelling. A host with no dot, or an address, has no subdomains."""
    host = domain.lstrip(".")
    if host.removesuffix(_LOCAL) in bare_hosts:
        return host.removesuffix(_LOCAL)
    return host if host.replace(".", "").isdigit() else domain


def _attribute(cookie: Cookie, name: str) -> str | None:
    """Return an attribute that Python's jar keeps under whatever spelling the site used."""
    for spelling in (
        name,
        name.lower(),
        name.capitalize(),
        name.upper(),
        name[0].lower() + name[1:],
    ):
        if cookie.has_nonstandard_attr(spelling):
            return cookie.get_nonstandard_attr(spelling) or ""
    return None


def _for_jar(fields: _Fields, replaced: Cookie | None) -> Cookie:
    domain = fields["domain"] + ("" if "." in fields["domain"] else _LOCAL)
    domain = replaced.domain if replaced else domain
    is_session = fields["expires"] < 0
    return Cookie(
        version=0,
        name=fields["name"],
        value=fields["value"],
        port=None,
        port_specified=False,
        domain=domain,
        domain_specified=domain.startswith("."),
        domain_initial_dot=domain.startswith("."),
        path=fields["path"],
        path_specified=True,
        secure=fields["secure"],
        expires=None if is_session else int(fields["expires"]),
        discard=is_session,
        comment=None,
        comment_url=None,
        rest={"SameSite": fields["sameSite"]} | ({"HttpOnly": ""} if fields["httpOnly"] else {}),
    )
