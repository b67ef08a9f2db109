"""What happened in a run, and whether that is healthy."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from scrapekit_suite.core.secrets import without_login

TALLIES = ("failed", "refused", "dropped", "unreadable", "skipped", "fallback")
# The kinds of fact that fail a run whatever their number. A job does their pages again by itself.
RUN_FAILING = ("fault", "item_error")
# The fact that an item lacks one of its files, for which a job can do its page again.
FILE_MISSING = "file_missing"
ALREADY_READ = "redirected to a page that was already read"

_SAMPLES = 3
# Items whose keys are data, not fields, would fill the report.
_MAX_FIELDS = 200
BLANK: tuple[object, ...] = (None, "", [], {})

# One count as JSON values, with its kind first. A job stores these, and `Health.replay` reads them.
Fact = Sequence[Any]


@dataclass(frozen=True, slots=True)
class Expect:
    """What a healthy run looks like."""

    min_items: int = 1
    max_errors: float = 0.1
    # The least share of items in which each of these fields has a value.
    filled: Mapping[str, float] = field(default_factory=dict)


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

    def __init__(self, name: str, health: "Health") -> None:
        self._name, self._health = name, health
        self.total = 0
        self.reasons: dict[str, Count] = {}

    def add(self, reason: str, url: str | None) -> None:
        url = url and without_login(url)
        self._health.tell(self._name, reason, url)
        self.total += 1
        count = self.reasons.get(reason) or self.reasons.setdefault(reason, Count())
        count.times += 1
        if url and len(count.samples) < _SAMPLES and url not in count.samples:
            count.samples.append(url)

    def commonest(self, most: int) -> list[tuple[str, Count]]:
        return sorted(self.reasons.items(), key=lambda pair: -pair[1].times)[:most]


class FailedCheck(NamedTuple):
    """A broken check. Its name becomes the spider's close reason."""

    check: str
    message: str


class Health:
    """The one place where a run's facts are counted."""

    def __init__(self, expect: Expect, selectors: tuple[str, ...] = ()) -> None:
        self.expect = expect
        self._selectors = selectors
        # Is told of each count but those of items.
        self.journal: Callable[[Fact], None] | None = None
        # Faults that no count shows, such as a feed that could not be written.
        self.other_failed_checks: list[FailedCheck] = []
        # What the reader of the report should know besides, such as where the items are.
        self.notices: list[str] = []
        # Whether the crawl was stopped before its end.
        self.was_stopped = False
        self.clear_counts()

    def clear_counts(self) -> None:
        self.pages = 0
        self.items = 0
        # Items that a pipeline then found to be bad. They count as dropped too.
        self.rejected = 0
        # Items that pipelines dropped for reasons of their own, and items on which they raised.
        self.items_dropped = 0
        self.item_errors = Count()
        self.failed = Tally("failed", self)
        self.refused = Tally("refused", self)
        self.dropped = Tally("dropped", self)
        self.skipped = Tally("skipped", self)
        self.unreadable = Tally("unreadable", self)
        self.fallback = Tally("fallback", self)
        self.kinds: Counter[str] = Counter()
        # For each field: the items that have a value in it, and those that could have.
        self.filled: Counter[str] = Counter()
        self.declared: Counter[str] = Counter()
        # For each typed field: its values, readable or not.
        self.values: Counter[str] = Counter()
        self.unmatched = dict.fromkeys(self._selectors)

    def tell(self, *fact: Any) -> None:
        if self.journal:
            self.journal(fact)

    def count_page(self) -> None:
        self.tell("page")
        self.pages += 1

    def count_item(self, fields: Mapping[str, Any], kind: str | None, declares: bool) -> None:
        """`declares` is whether the item holds all of its kind's fields, blank or not."""
        self.items += 1
        if kind:
            self.kinds[kind] += 1
        filled, declared = self.filled, self.declared
        for name, value in fields.items():
            if name in filled or len(filled) < _MAX_FIELDS:
                filled[name] += value not in BLANK
                declared[name] += declares

    def count_coverage(self, matched: Collection[str], values: Mapping[str, int]) -> None:
        if values:
            self.tell("values", values)
            self.values.update(values)
        for selector in [selector for selector in self.unmatched if selector in matched]:
            self.tell("matched", selector)
            del self.unmatched[selector]

    def reject(self, reason: str) -> None:
        self.tell("rejected")
        self.rejected += 1
        self.dropped.add(reason, None)

    def count_dropped_item(self) -> None:
        self.tell("item_dropped")
        self.items_dropped += 1

    def count_item_error(self, message: str) -> None:
        self.tell("item_error", message)
        self.item_errors.times += 1
        self.item_errors.samples = self.item_errors.samples or [message]

    @property
    def is_healthy(self) -> bool:
        return not any(self.failed_checks())

    def has_failed(self, check: str) -> bool:
        return any(failed.check == check for failed in self.failed_checks())

    def fail_check(self, check: str, message: str, *, of_page: bool = False) -> None:
        """Only the first for each check. A job keeps a fault `of_page` until that is done again."""
        if of_page:
            self.tell("fault", check, message)
        if check not in dict(self.other_failed_checks):
            self.other_failed_checks.append(FailedCheck(check, message))

    def replay(self, fact: Fact) -> None:
        match fact:
            case ["page"]:
                self.pages += 1
            case ["values", values]:
                self.values.update(values)
            case ["matched", selector]:
                self.unmatched.pop(selector, None)
            case ["rejected"]:
                self.rejected += 1
            case ["item_dropped"]:
                self.items_dropped += 1
            case ["item_error", message]:
                self.count_item_error(message)
            case ["fault", check, message]:
                self.fail_check(check, message)
            case [name, reason, url] if name in TALLIES:
                getattr(self, name).add(reason, url)

    def fill_rate(self, name: str) -> float:
        return self.filled[name] / (self.declared[name] or self.items or 1)

    def failed_checks(self) -> Iterator[FailedCheck]:
        yield from self.other_failed_checks
        if self.item_errors.times:
            items, first = counted(self.item_errors.times, "item"), self.item_errors.samples[0]
            yield FailedCheck("pipeline", f"a pipeline failed on {items}: {first}")
        yield from self._too_many(self.failed.total, self.pages + self.failed.total, "request")
        records = self.items - self.rejected + self.dropped.total
        yield from self._too_many(self.dropped.total, records, "record", "dropped")
        for name, count in self.unreadable.reasons.items():
            values = self.values[name] or self.filled[name] + count.times
            yield from self._too_many(count.times, values, f"{name} value", "unreadable")
        if self.items < self.expect.min_items:
            wanted = self.expect.min_items
            yield FailedCheck(
                "min_items", f"{counted(self.items, 'item')}, expected at least {wanted:,}"
            )
        for name, least in self.expect.filled.items():
            if self.items and self.fill_rate(name) < least:
                found = f"{name} is filled in {percent(self.fill_rate(name))} of items"
                yield FailedCheck("filled", f"{found}, expected at least {least * 100:g}%")

    def _too_many(
        self, bad: int, of: int, noun: str, verb: str = "failed"
    ) -> Iterator[FailedCheck]:
        allowed = self.expect.max_errors
        if bad and bad / max(of, bad) > allowed:
            found = f"{bad:,} of {counted(of, noun)} {verb}"
            yield FailedCheck("max_errors", f"{found}, more than the {allowed * 100:g}% allowed")


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def percent(rate: float) -> str:
    """Only all is 100%, and only none is 0%.

    >>> percent(0.9999), percent(0.0001), percent(0.5)
    ('99.9%', '0.1%', '50%')
    """
    tenths = round(rate * 1000) if rate in (0, 1) else min(999, max(1, round(rate * 1000)))
    return f"{tenths / 10:g}%"
