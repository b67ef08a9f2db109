"""The checks that judge a run by its counts."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from scrapekit_suite.core.drift import RARE, Drift, drifts
from scrapekit_suite.core.expect import FailedCheck, SelectorLabel, Watch
from scrapekit_suite.core.secrets import without_login
from scrapekit_suite.core.tally import counted, percent

if TYPE_CHECKING:
    from scrapekit_suite.core.health import Health

# Over fewer records, a selector may match nowhere by chance.
ENOUGH_RECORDS = 20
# An optional field that was filled less often than this may vanish.
_MOSTLY = 0.6
# The checks that a real change of the site can fail, and that accepting the run passes.
ACCEPTABLE = ("no_match", "drift")


def failed_checks(health: "Health") -> Iterator[FailedCheck]:
    if health.item_errors.times:
        items, first = counted(health.item_errors.times, "item"), health.item_errors.samples[0]
        yield FailedCheck("pipeline", f"a pipeline failed on {items}: {first}")
    yield from _too_many_errors(health)
    yield from _unmet_expectations(health)
    if health.is_accepted:
        return
    drifted = list(drifts_of(health)) if health.is_complete else []
    for drift in drifted:
        yield FailedCheck("drift", describe(drift, health))
    yield from _unmatched(health, {drift.field for drift in drifted})


def drifts_of(health: "Health") -> Iterator[Drift]:
    told = set()
    for drift in drifts(health.profile(), health.earlier, health.expect.max_drop):
        if not (drift.kind == "filled" and _may_come_and_go(drift.field or "", health)):
            told.add(drift.field)
            yield drift
    yield from (drift for drift in _defaulted(health) if drift.field not in told)


def _may_come_and_go(name: str, health: "Health") -> bool:
    """Whether a field is said to be optional, and many items did lack it, as with a sale price.

    One or two items cannot show that, so there its being optional is enough.
    """
    is_optional = _selectors_of(name, health) and all(each.field != name for each in health.watches)
    shares = [run.fields[name].share for run in health.earlier if name in run.fields]
    return bool(is_optional) and (min(shares, default=0) < _MOSTLY or health.items <= 2)


def _defaulted(health: "Health") -> Iterator[Drift]:
    """Yield the fields that had various values, and now have nothing but their default."""
    for name, field in health.profile().fields.items() if health.earlier else ():
        if field.sampled < ENOUGH_RECORDS or field.distinct > 1:
            continue
        own = _selectors_of(name, health)
        before = [run.fields.get(name) for run in health.earlier]
        has_varied = all(run and run.sampled >= 2 * run.commonest > 0 for run in before)
        if has_varied and own and all(str(each) in health.unmatched for each in own):
            yield Drift("collapsed", f"{name} has only its default, where it varied before", name)


def _selectors_of(name: str, health: "Health") -> list[SelectorLabel]:
    labels = ((each.text.partition(":")[0], each) for each in health.selectors)
    return [each for label, each in labels if f".{label}".endswith(f".{name}")]


def describe(drift: Drift, health: "Health") -> str:
    """Add to a drift's message the selectors that may be at fault, and pages that show it."""
    if drift.field is None:
        before = health.earlier[-1].selectors
        # With no page to match on, the selectors would only hide the cause.
        tried = health.selectors if health.pages else ()
        gone = (each for each in tried if str(each) in health.unmatched)
        suspects = [f"{each} no longer matches" for each in gone if before.get(each.text)]
        pages = f"it read {counted(health.pages, 'page')}, against {health.earlier[-1].pages:,}"
        empty = health.skipped.commonest(1)
        urls = empty[0][1].samples if empty else []
        return _joined(drift.message, suspects or [pages], urls)
    own = list(map(str, _selectors_of(drift.field, health)))
    fields = health.fields
    find = fields.urls_without if drift.kind == "filled" else fields.urls_of_commonest
    return _joined(drift.message, own, find(drift.field))


def _too_many_errors(health: "Health") -> Iterator[FailedCheck]:
    failed, dropped = health.failed.total, health.dropped.total
    shares = [
        (failed, health.pages + failed, "request", "failed"),
        (dropped, health.items - health.rejected + dropped, "record", "dropped"),
    ]
    for name, count in health.unreadable.reasons.items():
        values = health.values[name] or health.fields.filled[name] + count.times
        shares.append((count.times, values, f"{name} value", "unreadable"))
    allowed = health.expect.max_errors
    for bad, total, noun, verb in shares:
        if bad and bad / max(total, bad) > allowed:
            found = f"{bad:,} of {counted(total, noun)} {verb}"
            yield FailedCheck("max_errors", f"{found}, more than the {allowed * 100:g}% allowed")


def _unmet_expectations(health: "Health") -> Iterator[FailedCheck]:
    expect = health.expect
    if health.items < expect.min_items:
        found = counted(health.items, "item")
        yield FailedCheck("min_items", f"{found}, expected at least {expect.min_items:,}")
    for name, least in expect.filled.items():
        if health.items and health.fields.share(name) < least:
            found = f"{name} is filled in {percent(health.fields.share(name))} of items"
            yield FailedCheck("filled", f"{found}, expected at least {least * 100:g}%")


def _unmatched(health: "Health", already_told: set[str | None]) -> Iterator[FailedCheck]:
    for watch in health.watches:
        if str(watch.selector) not in health.unmatched or _was_rare(watch, health):
            continue
        tries = next(filter(None, map(health.values.get, watch.tries)), 0)
        if tries >= ENOUGH_RECORDS and not (watch.field and watch.field in already_told):
            found = f"{watch.selector} matched nowhere in {tries:,} tries"
            urls = health.fields.urls_without(watch.field) if watch.field else []
            yield FailedCheck("no_match", _joined(found, [], urls))


def _was_rare(watch: Watch, health: "Health") -> bool:
    """Whether an earlier healthy run seldom found it either."""
    for run in health.earlier:
        field = run.fields.get(watch.field or "")
        if run.selectors.get(watch.selector.text) is False or (field and field.share < RARE):
            return True
    return False


def _joined(message: str, details: list[str], urls: list[str]) -> str:
    examples = [f"see {', '.join(map(without_login, urls))}"] if urls else []
    return "; ".join([message, *details, *examples])
