"""What happened in a run. The report, the stats and the verdict are all made from it."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from functools import partial
from typing import Any

from scrapekit_suite.core.checks import failed_checks
from scrapekit_suite.core.expect import Expect, FailedCheck, SelectorLabel, Watch
from scrapekit_suite.core.profile import FieldCounts, Profile
from scrapekit_suite.core.secrets import Secrets, without_login
from scrapekit_suite.core.tally import Count, Tally

TALLIES = ("failed", "refused", "dropped", "unreadable", "skipped", "filtered", "fallback")
# The kinds of fact that fail a run whatever their number. A job does their pages again by itself.
RUN_FAILING = ("fault", "item_error")
# The fact that an item lacks one of its files, for which a job can do its page again.
FILE_MISSING = "file_missing"
ALREADY_READ = "redirected to a page that was already read"

# One count as JSON values, with its kind first. A job stores these, and `Health.replay` reads them.
Fact = Sequence[Any]


class Health:
    """The one place where a run's facts are counted."""

    def __init__(
        self, expect: Expect, selectors: Sequence[SelectorLabel] = (), watches: Sequence[Watch] = ()
    ) -> None:
        self.expect = expect
        self.started = datetime.now(UTC)
        self.selectors = selectors
        self.watches = watches
        # Is told of each count but those of items.
        self.journal: Callable[[Fact], None] | None = None
        # Checks that no count shows to have failed, such as a feed that could not be written.
        self.other_failed_checks: list[FailedCheck] = []
        # What the reader of the report should know besides, such as where the items are.
        self.notices: list[str] = []
        # The earlier healthy runs, oldest first, and whether this one is right even if it differs.
        self.earlier: Sequence[Profile] = ()
        self.is_accepted = False
        # See `Profile`.
        self.start_list = ""
        # Whether the crawl was stopped before its end: by accident, or at a limit that was set.
        self.was_stopped = self.is_sample = False
        # How many items were added, changed and removed, once a run has found that out.
        self.changes: Mapping[str, int] | None = None
        # Whether the caller of `run` has left early, and so wants nothing of the run kept.
        self.is_given_up = False
        # A login's tokens. They change during a run, so texts lose them as they are counted.
        self.tokens = Secrets()
        self.clear_counts()

    def clear_counts(self) -> None:
        self.pages = 0
        # The pages whose earlier results were used, by the reason.
        self.reused: Counter[str] = Counter()
        self.fields = FieldCounts()
        self.kinds: Counter[str] = Counter()
        # Items that a pipeline then found to be bad. They count as dropped too.
        self.rejected = 0
        # Items that pipelines dropped for reasons of their own, and items on which they raised.
        self.items_dropped = 0
        self.item_errors = Count()
        self.failed = self._tally("failed")
        self.refused = self._tally("refused")
        self.dropped = self._tally("dropped")
        self.skipped = self._tally("skipped")
        self.filtered = self._tally("filtered")
        self.unreadable = self._tally("unreadable")
        self.fallback = self._tally("fallback")
        # For each typed field: its values, readable or not. For each `Watch`: its tries.
        self.values: Counter[str] = Counter()
        self.unmatched = dict.fromkeys(map(str, self.selectors))
        self._profile = Profile(-1)

    def _tally(self, kind: str) -> Tally:
        return Tally(partial(self.tell, kind), lambda text: self.tokens.mask(text))

    @property
    def items(self) -> int:
        return self.fields.items

    @property
    def is_complete(self) -> bool:
        """Whether the run stands for the whole site, so that it can be compared and remembered."""
        has_excused_losses = self.failed.total and self.expect.max_errors >= 1
        return not (self.was_stopped or self.is_sample or has_excused_losses)

    @property
    def is_healthy(self) -> bool:
        return not any(self.failed_checks())

    def has_failed(self, check: str) -> bool:
        return any(failed.check == check for failed in self.failed_checks())

    def failed_checks(self) -> Iterator[FailedCheck]:
        yield from self.other_failed_checks
        yield from failed_checks(self)

    def profile(self) -> Profile:
        """Sum the run up for the history."""
        if (self._profile.items, self._profile.pages) != (self.items, self.pages):
            self._profile = Profile(
                self.items,
                self.pages,
                dict(self.kinds),
                {str(name): self.fields.profile_of(name) for name in self.fields.filled},
                {each.text: str(each) not in self.unmatched for each in self.selectors},
                self.start_list,
            )
        return self._profile

    def tell(self, *fact: Any) -> None:
        if self.journal:
            self.journal(fact)

    def count_page(self) -> None:
        self.tell("page")
        self.pages += 1

    def count_reuse(self, way: str) -> None:
        self.tell("reused", way)
        self.reused[way] += 1

    def count_item(
        self,
        fields: Mapping[str, Any],
        kind: str | None,
        declares: bool,
        url: str | None = None,
        raw: bool = True,
    ) -> None:
        """Count an item; see `FieldCounts.add`."""
        if kind:
            self.kinds[kind] += 1
        self.fields.add(fields, declares, url and self.tokens.mask(url), raw)

    def count_coverage(self, matched: Collection[str], values: Mapping[str, int]) -> None:
        if values:
            self.tell("values", values)
            self.values.update(values)
        for selector in [selector for selector in self.unmatched if selector in matched]:
            self.tell("matched", selector)
            del self.unmatched[selector]

    def reject(self, reason: str) -> None:
        """Count an item that a pipeline has dropped as bad."""
        self.tell("rejected")
        self.rejected += 1
        self.dropped.add(reason, None)

    def count_dropped_item(self) -> None:
        self.tell("item_dropped")
        self.items_dropped += 1

    def count_item_error(self, message: str) -> None:
        message = self.tokens.mask(message)
        self.tell("item_error", message)
        self.item_errors.add(message)

    def lose_page(self, reason: str, url: str, check: str = "lost_page") -> None:
        """Count a failed page that stands for many, such as a list's. That fails the run."""
        self.failed.add(reason, url)
        if self.expect.max_errors < 1:
            self.fail_check(check, f"{without_login(url)}: {reason}", of_page=True)

    def fail_check(self, check: str, message: str, *, of_page: bool = False) -> None:
        """Fail the run. A job keeps a failure `of_page` until that page is done again.

        Only the first message for each check is kept.
        """
        message = self.tokens.mask(message)
        if of_page:
            self.tell("fault", check, message)
        if check not in dict(self.other_failed_checks):
            self.other_failed_checks.append(FailedCheck(check, message))

    def replay(self, fact: Fact) -> None:
        """Count again what `journal` was told."""
        match fact:
            case ["page"]:
                self.pages += 1
            case ["reused", way]:
                self.reused[way] += 1
            case ["values", values]:
                self.values.update(values)
            case ["matched", selector]:
                self.unmatched.pop(selector, None)
            case ["rejected"]:
                self.rejected += 1
            case ["item_dropped"]:
                self.items_dropped += 1
            case ["item_error", message]:
                self.item_errors.add(message)
            case ["fault", check, message]:
                self.fail_check(check, message)
            case [name, reason, url] if name in TALLIES:
                getattr(self, name).add(reason, url)
