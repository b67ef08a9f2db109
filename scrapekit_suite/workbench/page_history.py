"""The page that a tab has loaded, and those that it can go back to."""

from collections import deque
from itertools import count
from typing import NamedTuple
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

from scrapekit_suite.core.page import Download
from scrapekit_suite.core.secrets import Secrets
from scrapekit_suite.core.source import Source
from scrapekit_suite.workbench.errors import WorkbenchError
from scrapekit_suite.workbench.loaded import Loaded
from scrapekit_suite.workbench.results import Json
from scrapekit_suite.workbench.site_files import SiteFiles

_PAGES_KEPT = 20
_BEHIND_A_PROXY = (
    "The page's styles and images are not fetched, since they would go round the proxy."
)


class _Entry(NamedTuple):
    loaded: Loaded
    files: SiteFiles | None


class PageHistory:
    """`url` is the address bar's. While it is loading, or if it has failed, there is no page."""

    def __init__(self, url: str, files_origin: str) -> None:
        self.url, self._files_origin = url, files_origin
        # Those of the text that was last used to load.
        self.secrets = Secrets()
        self.current: Loaded | None = None
        self.files: SiteFiles | None = None
        self._earlier: deque[_Entry] = deque(maxlen=_PAGES_KEPT)
        self._numbers = count(1)

    def page(self) -> Loaded:
        if self.current is None:
            raise WorkbenchError("load a page first")
        return self.current

    def leave(self, url: str) -> None:
        """Set out for an address. Loading the same one again adds nothing to go back to."""
        if self.current and url != self.url:
            self._earlier.append(_Entry(self.current, self.files))
        self.url, self.current, self.files = url, None, None

    def arrive(self, download: Download, source: Source | None, has_proxy: bool) -> Loaded:
        self.url = download.url or self.url
        files_url = None
        if not (has_proxy or _has_system_proxy(self.url)):
            sent = download.exchange.sent_headers if download.exchange else {}
            agents = (value for name, value in sent.items() if name.lower() == "user-agent")
            self.files = SiteFiles(self.url, next(agents, None))
            files_url = f"{self._files_origin}/{self.files.key}"
        self.current = Loaded(download, self.secrets, next(self._numbers), source, files_url)
        return self.current

    def back(self) -> Loaded:
        if not self._earlier:
            raise WorkbenchError("there is no earlier page")
        self.current, self.files = self._earlier.pop()
        self.url = self.current.download.url or ""
        return self.current

    def note(self) -> str | None:
        return None if self.files else _BEHIND_A_PROXY

    def address(self) -> Json:
        download = self.current.download if self.current else None
        return {
            "url": self.mask(self.url),
            "status": download and download.status,
            "step": download and download.visit.step,
            "can_go_back": bool(self._earlier),
        }

    def mask(self, text: str) -> str:
        text = self.secrets.mask(text)
        return self.current.secrets.mask(text) if self.current else text

    def unmasked(self, url: str) -> str:
        """The browser knows an address with a secret in it only by its mask."""
        return self.url if url and url == self.mask(self.url) else url


def _has_system_proxy(url: str) -> bool:
    parts = urlsplit(url)
    return parts.scheme in getproxies() and not proxy_bypass(parts.hostname or "")
