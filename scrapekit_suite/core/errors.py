"""What can go wrong, and where."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from difflib import get_close_matches
from typing import Any, Self

_EXCERPT_WIDTH = 100


@dataclass(frozen=True, slots=True)
class Position:
    """A place in a file. Lines and columns count from 1."""

    file: str
    line: int = 1
    column: int = 1
    line_text: str = field(default="", compare=False, repr=False)

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}"

    def excerpt(self) -> list[str]:
        """The line, cut to fit a terminal, and a caret under the column."""
        if not self.line_text.strip():
            return []
        first = max(0, self.column - _EXCERPT_WIDTH + 20)
        shown = printable(self.line_text[first : first + _EXCERPT_WIDTH])
        return [shown.rstrip(), " " * (self.column - 1 - first) + "^"]


@dataclass(frozen=True, slots=True)
class Problem:
    """One mistake in a definition, and what to do about it."""

    position: Position
    message: str
    hint: str

    def render(self, severity: str = "error") -> str:
        details = [*self.position.excerpt(), f"hint: {self.hint}"]
        return "\n    ".join([f"{self.position}: {severity}: {self.message}", *details])


class MissingInput(Problem):
    """An argument or an environment variable that each run must supply, and this one has not."""


class DefinitionError(Exception):
    """A definition cannot be run. It carries every problem found, in the order of the file."""

    def __init__(self, *problems: Problem) -> None:
        super().__init__(*problems)
        self.problems = problems

    @classmethod
    def at(cls, position: Position, message: str, hint: str) -> Self:
        """Make the error for a single problem."""
        return cls(Problem(position, message, hint))

    @property
    def line(self) -> int:
        return self.problems[0].position.line

    def __str__(self) -> str:
        return "\n".join(problem.render() for problem in self.problems)


class SeveralDefinitionsError(DefinitionError):
    """A file holds several definitions, and none of its `members` was named."""

    members: tuple[str, ...] = ()


class UnknownDefinitionError(DefinitionError):
    """A file is in none of the languages."""


class UnreadableFileError(DefinitionError):
    """A file cannot be opened. `reason` is the system's."""

    reason = ""


class ExtractionError(Exception):
    """One page gave no result. `position` is the place in the definition that was running."""

    def __init__(
        self, message: str, url: str | None = None, position: Position | None = None
    ) -> None:
        super().__init__(message, url, position)
        self.message = message
        self.url = url
        self.position = position

    @property
    def reason(self) -> str:
        """The error without its page, so that equal errors can be counted together."""
        return f"{self.position}: {self.message}" if self.position else self.message

    def __str__(self) -> str:
        return f"{self.reason} (on {self.url})" if self.url else self.reason


class CrawlError(Exception):
    """A crawl that was started from Python did not succeed."""


class RunFailed(CrawlError):  # noqa: N818
    """A run that was started from Python has ended, and is not healthy. `report` tells why."""

    def __init__(self, report: dict[str, Any]) -> None:
        super().__init__(report)
        self.report = report

    def __str__(self) -> str:
        return "; ".join(printable(failed["message"]) for failed in self.report["faults"])


class StoreError(Exception):
    """A job's store cannot be used. Its message holds no password."""


def described(error: BaseException | None) -> str:
    """Name an error that was not foreseen, for a report."""
    return f"{type(error).__name__}: {error}"


def printable(text: str) -> str:
    """Keep escape codes off the terminal: each control character becomes one space."""
    return "".join(char if char.isprintable() else " " for char in text)


def bad_setting(message: str, hint: str) -> DefinitionError:
    return DefinitionError.at(Position("<settings>"), message, hint)


def install_hint(extra: str) -> str:
    return f"install the `{extra}` extra: pip install '.[{extra}]' in the checkout"


def suggest(word: str, known: Iterable[str], otherwise: str) -> str:
    """Return a hint that names the known word closest to `word`, or else `otherwise`.

    >>> suggest("Feilds", ["each", "fields"], "remove it")
    "did you mean 'fields'?"
    """
    spellings = {name.lower(): name for name in known}
    close = get_close_matches(word.lower(), spellings, n=1)
    return f"did you mean {spellings[close[0]]!r}?" if close else otherwise
