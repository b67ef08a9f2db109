"""The sessions of the open browser tabs."""

import threading
from collections.abc import Mapping

from scrapekit_suite.drafting.sites import PageSource
from scrapekit_suite.project import current_project
from scrapekit_suite.settings import PROXIES, WORKBENCH_TIMEOUT
from scrapekit_suite.workbench.errors import WorkbenchError
from scrapekit_suite.workbench.file import DefinitionFile
from scrapekit_suite.workbench.session import Session, Setup

MAX_TABS = 12


class Sessions:
    """Raises `DefinitionError` or `WorkbenchError` for a file or a setting that cannot be read."""

    def __init__(
        self,
        name: str,
        url: str | None,
        args: Mapping[str, str],
        settings: Mapping[str, str],
        pages: PageSource | None,
    ) -> None:
        project = current_project(settings)
        try:
            file = DefinitionFile(name, url, project.bundle.more_suffixes)
        except OSError as error:
            raise WorkbenchError(f"{name}: cannot read this file: {error.strerror}") from None
        timeout = WORKBENCH_TIMEOUT.read(project.settings) or WORKBENCH_TIMEOUT.default
        has_proxies = bool(project.settings.get(PROXIES.name))
        self._setup = Setup(file, url or "", args, settings, timeout, has_proxies, pages)
        # By the tab's id, the one that was used last at the end.
        self._open: dict[str, Session] = {}
        self._lock = threading.Lock()
        self.is_closing = False

    def of(self, tab: str, files_origin: str) -> Session:
        """A tab that has gone may not have said so, and one too many ends the longest unused."""
        with self._lock:
            if self.is_closing:
                raise WorkbenchError("the workbench is closing")
            session = self._open.pop(tab, None) or Session(self._setup, files_origin)
            self._open[tab] = session
            unused = list(self._open)[:-MAX_TABS]
        for other in unused:
            self.leave(other)
        return session

    def all(self) -> list[Session]:
        return list(self._open.values())

    def leave(self, tab: str) -> None:
        with self._lock:
            session = self._open.pop(tab, None)
        if session:
            session.close()

    def interrupt(self) -> None:
        """End the calls that are under way. A signal handler calls it, so it takes no lock."""
        self.is_closing = True
        for session in self.all():
            session.interrupt()

    def close(self) -> None:
        self.interrupt()
        for session in self.all():
            session.close()
