"""Counts of what went wrong, by reason, and the words for numbers in a report."""

from collections.abc import Callable
from dataclasses import dataclass, field

from scrapekit_suite.core.secrets import without_login

SAMPLES = 3
# A reason may name a host or quote a value, so there could be one for every item.
_MOST_REASONS = 1000
_OTHER_REASONS = "other reasons"


@dataclass(slots=True)
class Count:
    """How often something came up, with the first few examples."""

    times: int = 0
    samples: list[str] = field(default_factory=list)

    def add(self, sample: str | None) -> None:
        self.times += 1
        if sample and len(self.samples) < SAMPLES and sample not in self.samples:
            self.samples.append(sample)


class Tally:
    """How often each reason came up, with a few of its URLs."""

    def __init__(
        self, on_add: Callable[[str, str | None], None], mask: Callable[[str], str]
    ) -> None:
        self._on_add, self._mask = on_add, mask
        self.total = 0
        self.reasons: dict[str, Count] = {}

    def add(self, reason: str, url: str | None) -> None:
        reason, url = self._mask(reason), url and self._mask(without_login(url))
        self._on_add(reason, url)
        self.total += 1
        if len(self.reasons) >= _MOST_REASONS and reason not in self.reasons:
            reason = _OTHER_REASONS
        count = self.reasons.get(reason) or self.reasons.setdefault(reason, Count())
        count.add(url)

    def commonest(self, most: int) -> list[tuple[str, Count]]:
        return sorted(self.reasons.items(), key=lambda pair: -pair[1].times)[:most]


def counted(number: int, noun: str) -> str:
    """
    >>> counted(1, "item"), counted(1200, "page")
    ('1 item', '1,200 pages')
    """
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def percent(rate: float) -> str:
    """Write a share, in which only all is 100%, and only none is 0%.

    >>> percent(0.9999), percent(0.0001), percent(0.5)
    ('99.9%', '0.1%', '50%')
    """
    tenths = round(rate * 1000) if rate in (0, 1) else min(999, max(1, round(rate * 1000)))
    return f"{tenths / 10:g}%"
