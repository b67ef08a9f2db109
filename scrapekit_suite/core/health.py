"""What happened in a run, and whether that is healthy."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from scrapekit_suite.core.errors import printable

_SAMPLES = 3
_REASONS_SHOWN = 8


@dataclass(frozen=True, slots=True)
class Expect:
    """What a healthy run looks like."""

    min_items: int = 1
    max_errors: float = 0.1


def share(text: str) -> float:
    """Read `10%` or `0.1`, or raise ValueError. A bare `1` or `10` could mean a count.

    >>> share("12.5 %"), share("0")
    (0.125, 0.0)
    """
    found = re.fullmatch(r"\s*([0-9]+(?:\.[0-9]+)?)\s*(%?)\s*", text)
    if found and found[2] and float(found[1]) <= 100:
        return float(found[1]) / 100
    if found and not found[2] and float(found[1]) < 1:
        return float(found[1])
    raise ValueError(f"{text!r} is not a percentage from 0% to 100%")


@dataclass(slots=True)
class Count:
    times: int = 0
    samples: list[str] = field(default_factory=list)


class Tally:
    """How often each reason came up, with a few of its URLs."""

    def __init__(self) -> None:
        self.total = 0
        self.reasons: dict[str, Count] = {}

    def add(self, reason: str, url: str | None) -> None:
        self.total += 1
        count = self.reasons.get(reason) or self.reasons.setdefault(reason, Count())
        count.times += 1
        if url and len(count.samples) < _SAMPLES and url not in count.samples:
            count.samples.append(url)

    def commonest(self) -> list[tuple[str, Count]]:
        return sorted(self.reasons.items(), key=lambda pair: -pair[1].times)[:_REASONS_SHOWN]


class Fault(NamedTuple):
    """A broken check. Its name becomes the spider's close reason."""

    check: str
    message: str


class Health:
    """The one place where a run's facts are counted."""

    def __init__(self, expect: Expect) -> None:
        self.expect = expect
        self.pages = 0
        self.items = 0
        self.failed = Tally()
        self.refused = Tally()
        self.skipped = Tally()
        # Faults that no count shows, such as a feed that could not be written.
        self.other_faults: list[Fault] = []

    @property
    def tallies(self) -> dict[str, Tally]:
        return {"failed": self.failed, "refused": self.refused, "skipped": self.skipped}

    def faults(self) -> Iterator[Fault]:
        yield from self.other_faults
        failed, allowed = self.failed.total, self.expect.max_errors
        requests = self.pages + failed
        if failed and failed / requests > allowed:
            message = f"{failed:,} of {counted(requests, 'request')} failed"
            yield Fault("max_errors", f"{message}, more than the {allowed * 100:g}% allowed")
        if self.items < self.expect.min_items:
            wanted = self.expect.min_items
            yield Fault("min_items", f"{counted(self.items, 'item')}, expected at least {wanted:,}")

    def report(self) -> list[str]:
        """The lines of the closing report."""
        lines = [f"{counted(self.items, 'item')} from {counted(self.pages, 'page')}"]
        for kind, tally in self.tallies.items():
            shown = tally.commonest()
            for reason, count in shown:
                samples = f" ({', '.join(count.samples)})" if count.samples else ""
                lines.append(f"{kind} {count.times:,}: {reason}{samples}")
            if others := tally.total - sum(count.times for _, count in shown):
                lines.append(f"{kind} {others:,} more")
        lines += [f"FAILED {fault.check}: {fault.message}" for fault in self.faults()]
        # Reasons may quote what a site sent.
        return list(map(printable, lines))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
