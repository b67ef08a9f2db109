"""Messages to a scraper's owner, and sending them with Apprise."""

import logging
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import Any, NamedTuple

from scrapekit_suite.core.errors import printable

_CAUSES_SHOWN = 5
_LONGEST_CAUSE = 1000


class Message(NamedTuple):
    """Plain text for a person."""

    # One of Apprise's types: failure, success or info.
    kind: str
    title: str
    body: str


def broken_message(title: str, started: float, causes: Sequence[str]) -> Message:
    lines = [f"The run of {local_time(started)} failed."]
    lines += [printable(cause[:_LONGEST_CAUSE]) for cause in causes[:_CAUSES_SHOWN]]
    return Message("failure", printable(f"{title} is broken"), "\n".join(lines))


def recovered_message(title: str, started: float, items: str) -> Message:
    body = f"The run of {local_time(started)} was healthy, with {items}."
    return Message("success", printable(f"{title} has recovered"), body)


def changes_message(title: str, started: float, counts: Mapping[str, Any]) -> Message | None:
    kinds = ("added", "changed", "removed")
    found = ", ".join(f"{counts[kind]:,} {kind}" for kind in kinds if counts.get(kind))
    body = f"The run of {local_time(started)} found {found}."
    return Message("info", printable(f"{title} has changes"), body) if found else None


def local_time(seconds: float) -> str:
    return f"{datetime.fromtimestamp(seconds).astimezone():%Y-%m-%d %H:%M %Z}"


class Sender:
    """Talks to Apprise. It lives in a worker, which can be ended if a service hangs."""

    def __init__(self) -> None:
        # Apprise's log may quote a URL.
        logging.disable()

    def problem_with(self, url: str) -> str | None:
        return None if self._service(url) else "Apprise cannot use this URL"

    def send(self, url: str, message: Message) -> str | None:
        """Return why a message was not sent, or None if it was."""
        service = self._service(url)
        if not service:
            return self.problem_with(url)
        # Told that it is text, Apprise escapes it for services that take HTML or Markdown.
        result = service.notify(message.body, message.title, message.kind, body_format="text")
        return None if result else "the service could not be reached, or refused it"

    def _service(self, url: str) -> Any:
        from apprise import Apprise

        return Apprise(url)
