"""A run's health as data and as text. The stats and the closing report come from the data."""

import json
import re
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from scrapekit_suite.core import robots_hint
from scrapekit_suite.core.errors import printable
from scrapekit_suite.core.expect import Expect, FailedCheck
from scrapekit_suite.core.health import TALLIES, Health
from scrapekit_suite.core.secrets import Secrets
from scrapekit_suite.core.tally import counted, percent

REPORT_VERSION = 1
_REASONS_KEPT = 100
_REASONS_SHOWN = 8
# The labels of the selectors of `next`, and of those without which a list does not go on.
_PAGING = re.compile(r"next(?:\.while|\.last)?: ")
_GOES_ON = re.compile(r"next(?:\.while)?: ")


def report_of(health: Health, secrets: Secrets) -> dict[str, Any]:
    """Return the report as JSON values, with secrets masked."""
    failed = [check._asdict() for check in health.failed_checks()]
    report: dict[str, Any] = {
        "version": REPORT_VERSION,
        "healthy": not failed,
        "faults": failed,
        "notices": health.notices,
        "started": health.started.isoformat(timespec="seconds"),
        "duration": round((datetime.now(UTC) - health.started).total_seconds(), 3),
        "compared_with": len(health.earlier) if health.is_complete else 0,
        "pages": health.pages,
        "items": health.items,
        "dropped_by_pipelines": health.items_dropped,
        "kinds": dict(health.kinds),
        "filled": {name: health.fields.share(name) for name in health.fields.filled},
        "never_matched": list(health.unmatched),
    }
    if health.changes:
        report["changes"] = dict(health.changes)
    if health.reused:
        report["reused"] = {way: health.reused[way] for way in ("not_asked", "not_modified")}
    for kind in TALLIES:
        tally = getattr(health, kind)
        reasons = [
            {"reason": reason, "count": count.times, "samples": count.samples}
            for reason, count in tally.commonest(_REASONS_KEPT)
        ]
        report[kind] = {"count": tally.total, "reasons": reasons}
    return secrets.mask_within(report)  # type: ignore[no-any-return]


def failed_report(failed_checks: Iterable[tuple[str, str]]) -> dict[str, Any]:
    """Return the report of a run of which nothing is known but the checks that it failed."""
    health = Health(Expect(min_items=0))
    health.other_failed_checks += map(FailedCheck._make, failed_checks)
    return report_of(health, Secrets())


def save_report(report: dict[str, Any], file: Path) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(json.dumps(report, indent=2) + "\n")


def report_lines(report: dict[str, Any]) -> list[str]:
    kinds = ", ".join(f"{count:,} {kind}" for kind, count in report["kinds"].items())
    items = counted(report["items"], "item") + (kinds and f" ({kinds})")
    lines = [f"{items} from {counted(report['pages'], 'page')}"]
    rates = ", ".join(f"{name} {percent(rate)}" for name, rate in report["filled"].items())
    if rates:
        lines.append(f"filled: {rates}")
    for name in "changes", "reused":
        if name in report:
            counts = (f"{count:,} {way.replace('_', ' ')}" for way, count in report[name].items())
            lines.append(f"{name}: {', '.join(counts)}")
    if report["dropped_by_pipelines"]:
        lines.append(f"pipelines dropped {counted(report['dropped_by_pipelines'], 'item')}")
    # With no page to match on, the selectors would only hide the cause.
    if report["pages"]:
        lines += _unmatched_lines(report)
    for kind in TALLIES:
        tally = report[kind]
        shown = tally["reasons"][:_REASONS_SHOWN]
        for entry in shown:
            samples = f" ({', '.join(entry['samples'])})" if entry["samples"] else ""
            lines.append(f"{kind} {entry['count']:,}: {entry['reason']}{samples}")
        others = tally["count"] - sum(entry["count"] for entry in shown)
        if others:
            lines.append(f"{kind} {others:,} more")
    lines += [f"FAILED {failed['check']}: {failed['message']}" for failed in report["faults"]]
    reasons = [
        entry["reason"] for kind in ("failed", "refused") for entry in report[kind]["reasons"]
    ]
    # A healthy crawl passes forbidden links by as a matter of course.
    if report["faults"] and any(robots_hint.FORBIDDEN in reason for reason in reasons):
        lines.append(robots_hint.HINT)
    lines += report["notices"]
    # Reasons may quote what a site sent.
    return list(map(printable, lines))


def _unmatched_lines(report: dict[str, Any]) -> Iterator[str]:
    """A list of one page gives its paging nothing to match, which is no sign of a fault."""
    unmatched = report["never_matched"]
    # A field may have the name `next` too.
    is_harmless = report["healthy"] and "next" not in report["filled"]
    ended = [each for each in unmatched if is_harmless and _GOES_ON.match(each)]
    for selector in unmatched:
        if selector in ended[:1]:
            yield f"the list has one page, going by {selector}"
        elif not (ended and _PAGING.match(selector)):
            yield f"never matched: {selector}"


def report_stats(report: dict[str, Any]) -> dict[str, Any]:
    stats = {name: report[name] for name in ("pages", "items", "never_matched")}
    stats |= {f"items/{kind}": count for kind, count in report["kinds"].items()}
    stats |= {f"filled/{name}": rate for name, rate in report["filled"].items()}
    for kind in TALLIES:
        tally = report[kind]
        stats[kind] = tally["count"]
        for entry in tally["reasons"][:_REASONS_SHOWN]:
            stats[f"{kind}/{entry['reason']}"] = entry["count"]
    for name in "changes", "reused":
        stats |= {f"{name}/{way}": count for way, count in report.get(name, {}).items()}
    return {f"scrapekit/{name}": value for name, value in stats.items()}
