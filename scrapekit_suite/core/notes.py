"""What a page gives besides items and visits: facts for the closing report."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Note:
    """Equal reasons are counted together, so a reason holds nothing of one page's own."""

    reason: str


class Skipped(Note):
    """Something on a page that was left out on purpose."""


class Failed(Note):
    """The page counts as a failed request, though it may still give items."""


class Lost(Failed):
    """The page has failed, and it stands for many, so the run fails."""


class Runaway(Failed):
    """An expression has passed a limit of time or size, so the run fails."""


class Filtered(Note):
    """A record that the definition's own condition leaves out."""


class Dropped(Note):
    """A record that lacks something it must have."""


class Blank(Skipped):
    """A page with nothing of what its rule reads. It may be an error page with status 200."""


class Keyless(Dropped):
    """A page's one record, which lacks its key. That too may be an error page."""


class Fallback(Note):
    """A first choice found nothing, and a later one was used."""


@dataclass(frozen=True, slots=True)
class Unreadable(Note):
    """A value that does not fit its type. The reason is the name of its field."""

    text: str


@dataclass(frozen=True, slots=True)
class Coverage(Note):
    """The selectors that matched on a page, and how many values each typed field had."""

    matched: frozenset[str]
    values: Mapping[str, int]

    def __reduce__(self) -> tuple[object, ...]:
        # Every page brings one from the helper process, and a frozen class is slow to unpickle.
        return Coverage, (self.reason, self.matched, self.values)
