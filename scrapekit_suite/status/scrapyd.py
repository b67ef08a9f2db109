"""The runs of each scraper, as the reports on a scrapyd server have them."""

import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import datetime
from email.utils import parsedate_to_datetime
from functools import partial
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import quote, unquote
from uuid import UUID

import requests

from scrapekit_suite.core.secrets import without_login
from scrapekit_suite.status.records import PastRun, RunRecord, is_named, verdict_of
from scrapekit_suite.storage.history import KILLED
from scrapekit_suite.storage.scrapers import Scraper

_TIMEOUT = 30
_AT_ONCE = 4
_LINK = re.compile(r'<a href="([^"/?]+/?)"')


class ServerError(Exception):
    """A server's reports cannot be read. Its message holds no password."""


class ServerReports:
    """Reads a server. Its login is in the URL or in ~/.netrc."""

    def __init__(self, url: str, most: int) -> None:
        self._url = url.rstrip("/")
        # How many of each spider's newest reports are read.
        self._most = most
        self._session = requests.Session()

    def records(self, name: str | None) -> list[RunRecord]:
        runs: dict[Scraper, list[PastRun]] = {}
        with self._session, ThreadPoolExecutor(_AT_ONCE) as threads:
            for project in self._ask("listprojects.json", "projects"):
                for scraper, run in self._runs_of(project, threads):
                    runs.setdefault(scraper, []).append(run)
        return [
            RunRecord(scraper, sorted(own, key=lambda run: run.started))
            for scraper, own in runs.items()
            if name is None or is_named(scraper, name)
        ]

    def _runs_of(
        self, project: str, threads: ThreadPoolExecutor
    ) -> Iterator[tuple[Scraper, PastRun]]:
        ask_running = partial(self._ask, f"listjobs.json?project={quote(project)}", "running")
        running = ask_running()
        folder = f"logs/{quote(project)}/_reports/"
        found = []
        for link in self._links(folder, "/"):
            files = _newest(self._links(folder + link, ".json"), self._most)
            responses = threads.map(self._get, [folder + link + file for file in files])
            found += [(link, *pair) for pair in zip(files, responses, strict=True)]
        # A job that began or ended meanwhile was not killed.
        running_jobs = {job["id"] for job in running + ask_running()}
        for link, file, response in found:
            is_running = unquote(file).removesuffix(".json") in running_jobs
            # A report may have been removed since, or be half written.
            with suppress(ValueError, KeyError, TypeError, AttributeError):
                report = response.json()
                scraper = _scraper_of(project, unquote(link[:-1]), report)
                yield scraper, _run_of(report, response.headers["Last-Modified"], is_running)

    def _links(self, folder: str, ending: str) -> list[str]:
        response = self._get(folder)
        links = _LINK.findall(response.text) if response.ok else []
        return [link for link in links if link.endswith(ending)]

    def _ask(self, path: str, key: str) -> list[Any]:
        try:
            return list(self._get(path).json()[key])
        except (ValueError, KeyError, TypeError):
            raise self._error("does not respond as scrapyd does: check the URL") from None

    def _get(self, path: str) -> requests.Response:
        try:
            response = self._session.get(f"{self._url}/{path}", timeout=_TIMEOUT)
        except requests.RequestException as error:
            raise self._error(f"gave no response ({type(error).__name__})") from None
        if response.status_code == 401:
            raise self._error("did not accept the login: put it in ~/.netrc, or in the URL")
        if not response.ok and response.status_code != 404:
            raise self._error(f"responded with HTTP {response.status_code}")
        return response

    def _error(self, what: str) -> ServerError:
        return ServerError(f"{without_login(self._url)} {what}")


def _newest(files: list[str], most: int) -> list[str]:
    """The ids that scrapyd makes hold their time. Of any other, only its report tells."""
    times = {}
    for file in files:
        with suppress(ValueError):
            job = UUID(file.removesuffix(".json"))
            if job.version == 1:
                times[file] = job.time
    others = [file for file in files if file not in times]
    return others + sorted(times, key=times.__getitem__)[-most:]


def _scraper_of(project: str, spider: str, report: dict[str, Any]) -> Scraper:
    given = str(report.get("definition") or "")
    name = PurePosixPath(given).stem or spider
    return Scraper(name, f"{project}/{given or spider}", str(report.get("arguments") or ""))


def _run_of(report: dict[str, Any], modified: str, is_running: bool) -> PastRun:
    # The reports of version 0.1.0 have no times.
    if "started" in report:
        started = datetime.fromisoformat(report["started"]).timestamp()
    else:
        started = parsedate_to_datetime(modified).timestamp()
    failed = report["faults"][0] if report["faults"] else None
    if failed and failed["check"] == "unfinished":
        return PastRun(started, "running") if is_running else PastRun(started, "killed", KILLED)
    if failed and failed["check"] == "overlap":
        raise ValueError("this job left the work to another")
    cause = failed and f"{failed['check']}: {failed['message']}"
    duration = float(report["duration"]) if "duration" in report else None
    filled = {name: float(share) for name, share in report["filled"].items()}
    verdict = verdict_of(report["healthy"], cause)
    return PastRun(started, verdict, cause, int(report["items"]), duration, filled)
