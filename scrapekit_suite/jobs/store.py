"""What a job asks of the place where it is kept. A store does not read the data that it holds."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

from scrapekit_suite.core.errors import StoreError

# Version 2 keeps scraped text as it is, and more of what pipelines and checks say of each item.
FORMAT_VERSION = 2


class StoreAwayError(StoreError):
    """The store may be back soon. The call can be made again, even if it took effect."""


class Task(NamedTuple):
    """Work to queue, unless one with this key, and no greater depth, was ever queued."""

    key: str
    depth: int
    priority: int
    data: bytes


class Lease(NamedTuple):
    receipt: str
    data: bytes
    # How many workers have died with it.
    deaths: int = 0


class Commit(NamedTuple):
    """What a task gave. All of it is stored or none, and none if its lease is settled already."""

    receipt: str | None
    tasks: Sequence[Task] = ()
    # For the log, unless it is empty.
    data: bytes = b""
    # Names that only the first commit to ask for them gets. The first stands for the page, and
    # one that does not get it asks for no others. An empty name asks for nothing.
    claims: Sequence[str] = ()


class Logged(NamedTuple):
    # Counted from 1, and never used twice.
    position: int
    # The indexes of the claims that it did not get.
    lost: Sequence[int]
    data: bytes


class Store(Protocol):
    """Keeps a job. Each call is atomic, and calls come one at a time, from any thread."""

    # For messages.
    place: str
    # Whether other processes use it too, over a network.
    is_shared: bool

    def begin(self, header: str, first: Task) -> str:
        """Make the job, unless it exists. Return its header."""

    def lease(self, count: int, takes_suspect: bool) -> list[Lease]:
        """Hand out tasks. A suspect has been with two workers that died, and goes alone."""

    def renew(self, receipts: Sequence[str]) -> None: ...

    def release(self, receipts: Sequence[str]) -> None:
        """Queue these again."""

    def commit(self, commits: Sequence[Commit]) -> bool:
        """Store what tasks gave, and return whether all was stored."""

    def unsettled(self) -> int:
        """How many tasks are queued or leased."""

    def log(self, after: int, count: int) -> list[Logged]:
        """Read entries. The result is empty only at the end of the log."""

    def reopen(self, position: int, task: Task, claims: Sequence[str]) -> None:
        """Take an entry out of the log, free its claims and queue its task again."""

    def note(self, name: str) -> str | None: ...

    def set_note(self, name: str, value: str) -> None: ...

    def set_note_once(self, name: str, value: str) -> str:
        """Set a note unless it is set, and return what it then says."""

    def take_turn(self) -> bool:
        """Become, or stay, the one worker that saves the items. A turn runs out like a lease."""

    def end_turn(self) -> None: ...

    def remove(self) -> None: ...

    def close(self) -> None: ...
