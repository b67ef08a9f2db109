"""Gets messages to the URLs of SCRAPEKIT_NOTIFY, and keeps those that cannot be sent."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, suppress
from importlib.util import find_spec
from typing import Any

from scrapekit_suite.core.digest import digest
from scrapekit_suite.core.errors import install_hint
from scrapekit_suite.core.messages import Message, Sender
from scrapekit_suite.core.worker import Worker, WorkerError
from scrapekit_suite.settings import NOTIFY
from scrapekit_suite.storage.history_file import HISTORY_ERRORS
from scrapekit_suite.storage.outbox import Outbox

SEND_TIMEOUT = 20


class Notifier:
    """Tells one scraper's owner. Its methods wait, and raise nothing.

    Without an outbox that works, nothing is remembered: each failure is news, and has one try.
    """

    def __init__(self, urls: Sequence[str], outbox: Outbox | None) -> None:
        self._urls = {digest(url): url for url in urls}
        self._outbox = outbox

    def is_news(self, is_broken: bool) -> bool:
        with suppress(*HISTORY_ERRORS):
            if self._outbox:
                return self._outbox.note_state(is_broken)
        return is_broken

    def send(self, messages: Sequence[Message]) -> list[str]:
        """Send these after any that are waiting, and return what went wrong, for the report."""
        with closing(Worker(Sender, SEND_TIMEOUT, is_quiet=True)) as worker:
            self._worker = worker
            unkept = list(messages)
            with suppress(*HISTORY_ERRORS):
                if self._outbox:
                    self._outbox.readdress(list(self._urls))
                    while unkept:
                        self._outbox.add(unkept[0], self._urls)
                        del unkept[0]
                    return list(self._empty(self._outbox))
            return list(self._send_once(unkept))

    def _empty(self, outbox: Outbox) -> Iterator[str]:
        # A wrong URL should show on the first run, and not on the night that it is needed.
        are_new = outbox.note_checked(digest(" ".join(self._urls)))
        for url_digest, url in self._urls.items():
            waiting = outbox.take(url_digest)
            if waiting:
                count, problem = self._send_in_turn(url, list(waiting.values()))
                outbox.settle(list(waiting)[:count], list(waiting)[count:])
                outcome = "was not told, and the next run tries again"
            else:
                problem = self._ask(Sender.problem_with, url) if are_new else None
                outcome = "cannot be told"
            if problem:
                outbox.note_checked(None)
                yield f"{self._named(url)} {outcome}: {problem}"

    def _send_once(self, messages: Sequence[Message]) -> Iterator[str]:
        for url in self._urls.values():
            _, problem = self._send_in_turn(url, messages)
            if problem:
                yield f"{self._named(url)} was not told: {problem}"

    def _send_in_turn(self, url: str, messages: Sequence[Message]) -> tuple[int, str | None]:
        """Return how many were sent, and what kept the next one back."""
        for count, message in enumerate(messages):
            problem = self._ask(Sender.send, url, message)
            if problem:
                return count, problem
        return len(messages), None

    def _ask(self, method: Callable[..., str | None], *args: Any) -> str | None:
        if not find_spec("apprise"):
            return install_hint("notify")
        try:
            return self._worker.call(method, *args)
        except (WorkerError, OSError) as error:
            return str(error)

    def _named(self, url: str) -> str:
        """Name a URL by its place and its scheme. Any other part may be a token."""
        place = list(self._urls.values()).index(url) + 1
        scheme = re.match(r"\w{1,20}://", url)
        return f"URL {place} of {NOTIFY.name}" + (f" ({scheme[0]})" if scheme else "")
