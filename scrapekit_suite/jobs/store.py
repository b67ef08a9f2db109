"""What a job asks of the place where it is kept. A store does not read the data that it holds."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

FORMAT_VERSION = 1


class StoreError(Exception):
    """Nothing more can be stored. Its message holds no password."""


class StoreAwayError(StoreError):
    """It may be back soon. The call that failed can be made again, even if it took effect."""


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
    """All of it is stored or none, and none if its lease has been settled already."""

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
    """Each call is atomic. Calls come one at a time, though not always from one thread."""

    # For messages.
    place: str
    # Whether other processes use it too, over a network.
    is_shared: bool

    def begin(self, header: str, first: Task) -> str:
        """Make the job, unless it exists. Return its header."""

    def lease(self, count: int, takes_suspect: bool) -> list[Lease]:
        """A suspect has been with two workers that died. A worker gets one at a time."""

    def renew(self, receipts: Sequence[str]) -> None: ...

    def release(self, receipts: Sequence[str]) -> None:
        """Queue these again."""

    def commit(self, commits: Sequence[Commit]) -> bool:
        """Return whether all were stored."""

    def unsettled(self) -> int:
        """How many tasks are queued or leased."""

    def log(self, after: int, count: int) -> list[Logged]:
        """Empty only at the end of the log."""

    def reopen(self, position: int, task: Task, claims: Sequence[str]) -> None:
        """Take an entry out of the log, free its claims and queue its task again."""

    def note(self, name: str) -> str | None: ...

    def set_note(self, name: str, value: str) -> None: ...

    def remove(self) -> None: ...

    def close(self) -> None: ...
