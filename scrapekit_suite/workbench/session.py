"""One browser tab's work on the file. The tab calls these methods, each on a thread of its own."""

import threading
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from scrapekit_suite.core.visit import Visit
from scrapekit_suite.core.worker import Worker
from scrapekit_suite.drafting.sites import PageSource
from scrapekit_suite.languages.crawlfile.editors import json_schema
from scrapekit_suite.workbench.bench import Bench
from scrapekit_suite.workbench.editing import Value
from scrapekit_suite.workbench.errors import SHOWN_ERRORS, WorkbenchError
from scrapekit_suite.workbench.file import STAND_IN_URL, ChangedOnDiskError, DefinitionFile
from scrapekit_suite.workbench.loaded import FirstPage, Loaded, visit_as
from scrapekit_suite.workbench.page_history import PageHistory
from scrapekit_suite.workbench.results import Json, is_detail
from scrapekit_suite.workbench.tasks import SiteTasks

# A download has limits of its own, which end it sooner.
_TASK_TIMEOUT = 900


@dataclass(frozen=True)
class Setup:
    """What the command was given, which is the same for every tab."""

    file: DefinitionFile
    url: str
    args: Mapping[str, str]
    settings: Mapping[str, str]
    run_timeout: float
    # Whether the project sends its requests through proxies.
    has_proxies: bool
    # Where a draft gets more pages.
    pages: PageSource | None


class Session:
    """Has a page and two workers of its own. Each `text` is the editor's, saved or not."""

    def __init__(self, setup: Setup, files_origin: str) -> None:
        self._setup, self._file = setup, setup.file
        self.history = PageHistory(setup.url, files_origin)
        self.mask = self.history.mask
        self._links: list[Visit] = []
        self._loading = threading.Lock()
        self._stop_count = 0
        self._make_bench = partial(Bench, setup.args, setup.settings)
        self._bench = Worker(self._make_bench, setup.run_timeout, SHOWN_ERRORS)
        self._has_run_code = False
        make_tasks = partial(SiteTasks, setup.args, setup.settings, setup.pages)
        self._tasks = Worker(make_tasks, _TASK_TIMEOUT, SHOWN_ERRORS)

    def open(self) -> Json:
        about = {"name": self._file.name, "can_be_drafted": self._file.can_be_drafted}
        return about | self.disk() | self.history.address() | {"schema": json_schema()}

    def disk(self) -> Json:
        try:
            text, version = self._file.read()
        except OSError as error:
            raise WorkbenchError(f"cannot read the file: {error.strerror}") from None
        return {"text": text, "version": version}

    def save(self, text: str, version: str | None) -> Json:
        try:
            return {"version": self._file.save(text, version)}
        except ChangedOnDiskError:
            return {"conflict": True}
        except OSError as error:
            raise WorkbenchError(f"cannot save the file: {error.strerror}") from None
        except UnicodeEncodeError:
            raise WorkbenchError("cannot save the file: it holds half a character") from None

    def load(self, text: str, url: str, step: str | None = None) -> Json:
        """Fetch a page as `text` would, by default its first. After a `failure` there is none."""
        stop_count = self._stop_count
        with self._loading:
            source, first, note = self._file.source(text), None, None
            try:
                first = self._bench.call(Bench.start_of, source)
                self.history.secrets = first.secrets
            except SHOWN_ERRORS as error:
                cause = self.mask(str(error)).partition("\n")[0]
                note = f"This page was fetched without the definition: {cause}"
            link, came_from = self._link_to(url, step), self.history.url
            url = link.url if link else self.history.unmasked(url) or _start_url(first)
            if not url:
                return {"url": ""}
            self.history.leave(url)
            try:
                self._show(None)
                if self._stop_count != stop_count:
                    raise WorkbenchError("this was stopped")
                used = source if first else None
                download = self._tasks.call(SiteTasks.fetch, used, url, link, came_from)
            except SHOWN_ERRORS as error:
                return self.history.address() | {"failure": self.mask(str(error))}
            has_proxy = self._setup.has_proxies or bool(first and first.has_proxy)
            self._show(self.history.arrive(download, used, has_proxy))
            return self.history.address() | {"note": note or self.history.note()}

    def back(self) -> Json:
        with self._loading:
            self._show(self.history.back())
            return self.history.address()

    def stop_loading(self) -> Json:
        self._stop_count += 1
        self._tasks.stop()
        return {}

    def draft(self) -> Json:
        return self._tasks.call(SiteTasks.draft, self._file.name, self.history.page().download)

    def record(self, text: str, version: str | None, step: str, may_be_worse: bool) -> Json:
        """Save the text and record the page, unless the text fails on it."""
        download = self.history.page().download
        # A file that never ends is found here, under the short timeout.
        result = self.run(text, step, may_run_code=True)
        if "table" not in result:
            raise WorkbenchError(f"not saved or recorded: {result['problems'][0]['message']}")
        if result["outdated"]:
            raise WorkbenchError(f"not recorded: '{result['outdated'][0]}' has changed: load again")
        saved = self.save(text, version)
        if "conflict" in saved:
            return saved
        if is_detail(step) or is_detail(download.visit.step):
            download = download._replace(visit=visit_as(download.visit, step))
        try:
            return saved | self._tasks.call(
                SiteTasks.record, self._file.name, download, may_be_worse
            )
        except SHOWN_ERRORS as error:
            return saved | {"failure": self.mask(str(error))}

    def run(self, text: str, step: str, may_run_code: bool) -> Json:
        if may_run_code and self._has_run_code:
            self._renew_bench()
        result = self._bench.call(Bench.run, self._file.source(text), step, may_run_code)
        has_code = result.get("is_code") or result.get("calls_own_functions")
        self._has_run_code |= bool(has_code) or result.get("language") == "own"
        return self._keeping_links(result)

    def run_on_site(self, text: str, step: str) -> Json:
        source = self._file.source(text)
        found = self._tasks.call(SiteTasks.run_on_site, source, self.history.page().download)
        return self._keeping_links(self._bench.call(Bench.run, source, step, True, found))

    def stop(self) -> Json:
        self._bench.stop()
        return {}

    def view(self, is_styled: bool) -> Json:
        return self._bench.call(Bench.view, is_styled)

    def page_source(self) -> Json:
        return self._bench.call(Bench.page_source)

    def propose(self, text: str, step: str, number: int) -> Json:
        return self._bench.call(Bench.propose, self._file.source(text), step, number)

    def accept(self, text: str, step: str, keys: list[str], value: Value, keeps_type: bool) -> Json:
        source = self._file.source(text)
        return self._bench.call(Bench.accept, source, step, keys, value, keeps_type)

    def step(self, text: str, at: int, until: str | None) -> Json:
        return self._bench.call(Bench.step, self._file.source(text), at, until)

    def tree(self, text: str, chosen: dict[str, bool]) -> Json:
        return self._bench.call(Bench.tree, self._file.source(text), chosen)

    def interrupt(self) -> None:
        self._bench.refuse_calls()
        self._tasks.refuse_calls()

    def close(self) -> None:
        self.interrupt()
        self._bench.close()
        self._tasks.close()

    def _link_to(self, url: str, step: str | None) -> Visit | None:
        """The request with which this page leads to an address, or with which it was itself."""
        own = [self.history.current.download.visit] if self.history.current else []
        for visit in [*self._links, *(visit for visit in own if visit.values)]:
            is_wanted = visit.step == step if step else bool(visit.values)
            if is_wanted and self.mask(visit.url) == url:
                return visit
        return Visit(self.history.unmasked(url), step) if step and is_detail(step) else None

    def _keeping_links(self, result: Json) -> Json:
        """The requests stay here, since they may hold secrets."""
        self._links = result.pop("visits", self._links)
        return result

    def _show(self, loaded: Loaded | None) -> None:
        self._bench.make = partial(self._make_bench, loaded)
        # If this is stopped, the next worker starts with the page.
        with suppress(*SHOWN_ERRORS):
            self._bench.call(Bench.load, loaded)

    def _renew_bench(self) -> None:
        """A user's modules stay imported, so only a new process sees changes to them."""
        used, self._bench = (
            self._bench,
            Worker(self._bench.make, self._setup.run_timeout, SHOWN_ERRORS),
        )
        self._has_run_code = False
        used.close()


def _start_url(first: FirstPage | None) -> str:
    return first.url if first and first.url and first.url != STAND_IN_URL else ""
