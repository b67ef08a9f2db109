"""What a definition expects of a healthy run."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple


@dataclass(frozen=True, slots=True)
class Expect:
    """The limits past which a run fails."""

    min_items: int = 1
    max_errors: float = 0.1
    # The least share of items in which each of these fields has a value.
    filled: Mapping[str, float] = field(default_factory=dict)
    # How far the items, or a field's filled share, may fall below those of earlier runs.
    max_drop: float = 0.25


class SelectorLabel(NamedTuple):
    """A definition's selector, as a report names it."""

    # What it reads and how it is written, such as `price: .price`.
    text: str
    # Such as `shop.yaml:7`.
    place: str

    def __str__(self) -> str:
        return f"{self.text} ({self.place})"


class Watch(NamedTuple):
    """A selector that fails the run if it matches nowhere."""

    selector: SelectorLabel
    # The field that it fills, if it fills one.
    field: str | None
    # Names in `Coverage.values`, of which the first that is not 0 says how often it was tried.
    tries: tuple[str, ...]


class FailedCheck(NamedTuple):
    """Why a run has failed. The name of the check becomes the spider's close reason."""

    check: str
    message: str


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
