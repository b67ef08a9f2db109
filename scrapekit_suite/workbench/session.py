"""One file and one page. The browser calls these methods, each on a thread of its own."""

import threading
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from itertools import count

from scrapekit_suite.core.secrets import Secrets
from scrapekit_suite.core.worker import Worker
from scrapekit_suite.project import current_project
from scrapekit_suite.settings import WORKBENCH_TIMEOUT
from scrapekit_suite.workbench.bench import Bench, Loaded, is_detail
from scrapekit_suite.workbench.editing import Value
from scrapekit_suite.workbench.errors import SHOWN_ERRORS, WorkbenchError
from scrapekit_suite.workbench.file import ChangedOnDiskError, DefinitionFile
from scrapekit_suite.workbench.results import Json
from scrapekit_suite.workbench.tasks import SavedFileTasks

DEFAULT_SECONDS = 15
# A download has limits of its own, which end it sooner.
_TASK_TIMEOUT = 900


class Session:
    """Raises `DefinitionError` or `WorkbenchError` for a file or a setting that cannot be read."""

    def __init__(
        self, name: str, url: str | None, args: Mapping[str, str], settings: Mapping[str, str]
    ) -> None:
        project = current_project(settings)
        try:
            self._file = DefinitionFile(name, url, project.bundle.more_suffixes)
        except OSError as error:
            raise WorkbenchError(f"{name}: cannot read this file: {error.strerror}") from None
        self._url = url or ""
        self._loaded: Loaded | None = None
        self._secrets = Secrets()
        self._numbers = count(1)
        self._saving = threading.Lock()
        self._make_bench = partial(Bench, args, settings)
        self._bench = Worker(
            self._make_bench,
            WORKBENCH_TIMEOUT.read(project.settings) or WORKBENCH_TIMEOUT.default,
            SHOWN_ERRORS,
        )
        self._tasks = Worker(partial(SavedFileTasks, args, settings), _TASK_TIMEOUT, SHOWN_ERRORS)

    def open(self) -> Json:
        return {"name": self._file.name, **self.disk(), **self._address()}

    def disk(self) -> Json:
        try:
            text, version = self._file.read()
        except OSError as error:
            raise WorkbenchError(f"cannot read the file: {error.strerror}") from None
        return {"text": text, "version": version}

    def save(self, text: str, version: str | None) -> Json:
        try:
            with self._saving:
                return {"version": self._file.save(text, version)}
        except ChangedOnDiskError:
            return {"conflict": True}
        except OSError as error:
            raise WorkbenchError(f"cannot save the file: {error.strerror}") from None
        except UnicodeEncodeError:
            raise WorkbenchError("cannot save the file: it holds half a character") from None

    def load(self, url: str) -> Json:
        """As the saved file would fetch it. With no URL, its first start URL is loaded."""
        file = start = note = None
        if (saved := self.disk())["version"]:
            try:
                start, self._secrets = self._bench.call(
                    Bench.start_of, self._file.source(saved["text"])
                )
                file = self._file.name
            except SHOWN_ERRORS as error:
                cause = self.mask(str(error)).partition("\n")[0]
                note = f"This page was fetched without the saved file: {cause}"
        # The browser knows an address with a secret in it only by its mask.
        url = self._url if url and url == self.mask(self._url) else url or start or ""
        if not url:
            return {"url": ""}
        download = self._tasks.call(SavedFileTasks.fetch, file, url)
        self._url = download.url or url
        self._loaded = Loaded(download, self._secrets, next(self._numbers))
        self._bench.make = partial(self._make_bench, self._loaded)
        # If this is stopped, the next worker starts with the page.
        with suppress(*SHOWN_ERRORS):
            self._bench.call(Bench.load, self._loaded)
        return {**self._address(), "step": download.visit.step, "note": note}

    def record(self, step: str) -> Json:
        if not self._loaded:
            raise WorkbenchError("load a page first")
        # A file that never ends is found here, under the short time limit.
        self.run(self.disk()["text"], step, may_run_code=True)
        download = self._loaded.download
        if step != download.visit.step and (is_detail(step) or is_detail(download.visit.step)):
            download = download._replace(visit=download.visit._replace(step=step, values={}))
        return {"path": self._tasks.call(SavedFileTasks.record, self._file.name, download)}

    def run(self, text: str, step: str, may_run_code: bool) -> Json:
        return self._bench.call(Bench.run, self._file.source(text), step, may_run_code)

    def stop(self) -> Json:
        self._bench.stop()
        return {}

    def view(self) -> Json:
        return self._bench.call(Bench.view)

    def page_source(self) -> Json:
        return self._bench.call(Bench.page_source)

    def propose(self, text: str, step: str, number: int) -> Json:
        return self._bench.call(Bench.propose, self._file.source(text), step, number)

    def accept(self, text: str, step: str, keys: list[str], value: Value) -> Json:
        return self._bench.call(Bench.accept, self._file.source(text), step, keys, value)

    def step(self, text: str, at: int, until: str | None) -> Json:
        return self._bench.call(Bench.step, self._file.source(text), at, until)

    def tree(self, text: str, toggled: list[str]) -> Json:
        return self._bench.call(Bench.tree, self._file.source(text), toggled)

    def mask(self, text: str) -> str:
        text = self._secrets.mask(text)
        return self._loaded.secrets.mask(text) if self._loaded else text

    def interrupt(self) -> None:
        self._bench.refuse_calls()
        self._tasks.refuse_calls()

    def close(self) -> None:
        self._bench.close()
        self._tasks.close()

    def _address(self) -> Json:
        return {
            "url": self.mask(self._url),
            "status": self._loaded and self._loaded.download.status,
        }
