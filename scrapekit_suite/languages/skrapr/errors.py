"""What goes wrong with a value, and with a task."""

from typing import TypeVar

from scrapekit_suite.core.flow import FlowError, RetryableError, TaskError

_E = TypeVar("_E", bound=FlowError)


class BadValueError(ValueError):
    """A value that cannot be used. Whoever catches it adds the position."""

    def __init__(self, message: str, hint: str) -> None:
        super().__init__(message)
        self.hint = hint


class FailedAssertionError(RetryableError):
    """The page is not as it should be. Its unit is tried again from a fresh load."""


class ErrorPageError(TaskError):
    """The tab shows a response such as 403 or 404, which the definition does not expect."""

    def __init__(self, status: int) -> None:
        super().__init__(f"HTTP {status}")
        self.status = status


def detailed(error: _E, detail: str) -> _E:
    """Add what differs from page to page, apart from the message that errors are counted by."""
    if detail:
        error.add_note(detail)
    return error
