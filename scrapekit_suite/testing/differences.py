"""How two outcomes differ: in any value, or only in what is no longer found."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from difflib import SequenceMatcher
from itertools import zip_longest
from os.path import commonprefix
from typing import Any
from unicodedata import normalize

from scrapekit_suite.core.tally import counted
from scrapekit_suite.core.visit import GATHERING_PREFIX, START_STEP
from scrapekit_suite.testing.outcome import PageResults

_ABSENT: Any = object()
_WIDTH = 70
# A field that so many records all had is no optional one.
_MANY = 4
# Where a link carries a row that waits for its detail page, or the records of a list so far.
_CARRIED = re.compile(rf"^\.values\.(record\b|{GATHERING_PREFIX}[^.]*(\.detail)+(\.record\b)?)")
_END_TAG = re.compile(r"</[a-zA-Z]\w*>")


def differences(recorded: PageResults, now: PageResults) -> Iterator[str]:
    """Describe what differs, field by field.

    >>> recorded = PageResults([{"a": 1, "b": [2]}])
    >>> list(differences(recorded, PageResults([{"a": 1, "b": [3], "c": None}])))
    ['item 1: b[1]: 2 -> 3', 'item 1: c: added null']
    """
    if now.errors:
        yield from (f"error: {error}" for error in now.errors)
        return
    for noun, old, new in (
        ("item", recorded.items, now.items),
        ("link", recorded.links, now.links),
    ):
        if old and not new:
            yield f"no {noun}s, where there were {len(old):,}"
            continue
        for number, before, after in _aligned(old, new):
            for path, change in _changes(before, after):
                path = _CARRIED.sub("", path).removeprefix(".")
                yield f"{noun} {number}: {path and f'{path}: '}{change}"


def _aligned(old: Sequence[Any], new: Sequence[Any]) -> Iterator[tuple[int, Any, Any]]:
    """Pair the rows that differ, so that one row more does not make all later ones differ."""
    left, right = list(map(_as_json, old)), list(map(_as_json, new))
    if left == right:
        return
    for kind, first, last, new_first, new_last in SequenceMatcher(None, left, right).get_opcodes():
        pairs = zip_longest(old[first:last], new[new_first:new_last], fillvalue=_ABSENT)
        for step, (before, after) in enumerate(pairs if kind != "equal" else ()):
            yield (new_first if before is _ABSENT else first) + step + 1, before, after


def _changes(old: Any, new: Any, path: str = "") -> Iterator[tuple[str, str]]:
    if isinstance(old, dict) and isinstance(new, dict):
        for name in {**old, **new}:
            yield from _changes(old.get(name, _ABSENT), new.get(name, _ABSENT), f"{path}.{name}")
    elif isinstance(old, list) and isinstance(new, list) and old and new:
        for number, before, after in _aligned(old, new):
            yield from _changes(before, after, f"{path}[{number}]")
    elif old is _ABSENT:
        yield path, f"added {_cut(_as_json(new))}"
    elif new is _ABSENT:
        yield path, f"removed {_cut(_as_json(old))}"
    elif _as_json(old) != _as_json(new):
        left, right = _as_json(old), _as_json(new)
        if normalize("NFKC", left) == normalize("NFKC", right):  # they would look alike
            left, right = json.dumps(old), json.dumps(new)
        same = len(commonprefix([left, right]))  # noqa: RUF071
        skipped = same - _WIDTH // 3 if same > _WIDTH - 10 else 0
        yield path, f"{_cut(left, skipped)} -> {_cut(right, skipped)}"


def _as_json(value: Any) -> str:
    return json.dumps(value, sort_keys=True, ensure_ascii=False)


def _cut(text: str, skipped: int = 0) -> str:
    return "..." * bool(skipped) + text[skipped:][:_WIDTH] + "..." * (len(text) > skipped + _WIDTH)


def losses(recorded: PageResults, matched: set[str], now: PageResults) -> Iterator[str]:
    """Describe what has stopped matching. `matched` are the recorded page's selectors."""
    if now.errors:
        yield from (f"error: {error}" for error in now.errors)
        return
    old, new = recorded.records, now.records
    # To a field that says whether something is there, no match is a value like any other.
    flags = {name for record in old for name, value in record.items() if value is True}
    stopped = [
        selector for selector in sorted(matched - now.matched) if _field_of(selector) not in flags
    ]
    if old and not new:
        yield f"no items, where there were {len(old):,}"
        stopped = [selector for selector in stopped if _field_of(selector) == "each"] or stopped
    yield from (f"stopped matching: {selector}" for selector in stopped)
    before, after = _filled(old), _filled(new)
    for path, times in before.items() if new else ():
        is_rare = times == len(old) >= _MANY and after[path] * 2 < len(new)
        is_told = path.rpartition(".")[2] in map(_field_of, stopped)
        is_inner = "." in path and not after[path.rpartition(".")[0]]
        if (is_rare or not after[path]) and not is_told and not is_inner:
            share = f"{after[path]:,} of {counted(len(new), 'item')}"
            earlier = f"{times:,} of {len(old):,}"
            yield f"stopped matching: {path} is filled in {share}, and was in {earlier}"
    # A script that misses its mark and goes on takes the text around it.
    for name in sorted(before.keys() & _with_markup(new, all) - _with_markup(old, any)):
        yield f"stopped matching: {name} now holds markup"
    steps = {visit.step for visit in now.visits}
    for step, links in Counter(visit.step for visit in recorded.visits).items():
        if step not in steps and not stopped:
            kind = "" if step == START_STEP else f" to {step}"
            yield f"no links{kind}, where there were {links:,}"


def _with_markup(records: Sequence[Any], in_which: Callable[[Iterable[bool]], bool]) -> set[str]:
    names = {name for record in records for name in record}
    return {
        name
        for name in names
        if in_which(bool(_END_TAG.search(str(record.get(name)))) for record in records)
    }


def _field_of(selector: str) -> str:
    return selector.partition(": ")[0].rpartition(".")[2]


def _filled(records: Sequence[Any]) -> Counter[str]:
    return Counter(path for record in records for path in dict.fromkeys(_paths(record)))


def _paths(value: Any, prefix: str = "") -> Iterator[str]:
    """Yield the paths of the fields that have a value, also in lists of records."""
    if isinstance(value, list):
        if prefix == "row.":  # a data_def's columns, which have no names
            yield from (
                f"row.{number}"
                for number, cell in enumerate(value, 1)
                if cell not in (None, "", [])
            )
        for member in value:
            yield from _paths(member, prefix)
    elif isinstance(value, dict):
        for name, member in value.items():
            if member not in (None, "", [], {}):
                yield prefix + name
                yield from _paths(member, f"{prefix}{name}.")
