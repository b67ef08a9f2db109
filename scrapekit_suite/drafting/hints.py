"""Repair hints: for a crawl file's selector that has stopped matching, one that works again."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from scrapekit_suite.core.errors import ExtractionError
from scrapekit_suite.core.model import Definition
from scrapekit_suite.core.page import Page
from scrapekit_suite.core.source import Source
from scrapekit_suite.core.tally import counted
from scrapekit_suite.drafting.evidence import Case, Evidence, Recorded, is_blank
from scrapekit_suite.drafting.field_hints import FieldSearch, UnsureError
from scrapekit_suite.drafting.row_hints import each_for
from scrapekit_suite.languages.crawlfile.outline import Outline, Outlines, Probe


class Sample(NamedTuple):
    page: Page
    recorded: Recorded
    # The page that gave the recorded values, if it is still there.
    before: Page | None


class Hint(NamedTuple):
    probe: Probe
    # None if there is no sure replacement, and then `reason` says why.
    selector: str | None
    reason: str

    def __str__(self) -> str:
        probe, old = self.probe, _quoted(self.probe.written)
        place = f"{probe.position.file}:{probe.position.line}: {probe.name}"
        if self.selector is None:
            return f"{place}: no sure replacement for {old}: {self.reason}"
        return f"{place}: replace {old} with {_quoted(self.selector)}, {self.reason}"


def hints_for(file: str, definition: Definition, samples: Sequence[Sample]) -> list[Hint]:
    """A hint for each lost selector. `samples` are all recorded pages, failing or not."""
    outlines = Outlines(Source.read(file), definition)
    pages: dict[Outline, list[Evidence]] = {}
    for sample in samples:
        with suppress(ExtractionError):
            if outline := outlines.for_page(sample.page):
                evidence = Evidence(outline, *sample)
                if evidence.is_markup and (not evidence.before or evidence.before.is_markup):
                    pages.setdefault(outline, []).append(evidence)
    hints = [hint for outline, own in pages.items() for hint in _hints(outline, own)]
    # A `follow` beside `pages` belongs to every rule.
    return list({hint.probe: hint for hint in hints}.values())


def _hints(outline: Outline, pages: list[Evidence]) -> Iterator[Hint]:
    checked = f"which gives the recorded values on {counted(len(pages), 'page')}"
    each, rows_are_lost = None, False
    if outline.each and any(page.records and not page.rows() for page in pages):
        each = each_for(pages, _kept(outline.each, any(page.rows() for page in pages)))
        rows_are_lost = each is None
        reason = checked if each else "the recorded rows cannot be told on every page"
        yield Hint(outline.each, each, reason)
    cases: list[Case] | None = None
    for probe in outline.probes:
        is_of_rows = probe.role in ("field", "link")
        states = [_state(page, probe, each) for page in pages]
        if "lost" not in states or (is_of_rows and rows_are_lost):
            continue
        try:
            if is_of_rows:
                own = cases = cases or [case for page in pages for case in _cases(page, each)]
            else:
                own = [Case(page, page.root, page.links, None) for page in pages]
            yield Hint(
                probe, FieldSearch(probe, own).selector(_kept(probe, "works" in states)), checked
            )
        except UnsureError as doubt:
            yield Hint(probe, None, str(doubt))


def _state(page: Evidence, probe: Probe, each: str | None) -> str:
    is_of_rows = probe.role in ("field", "link")
    records, rows = (page.records, page.rows(each)) if is_of_rows else ([page.links], [page.root])
    if not all(is_blank(page.read(probe, row)) for row in rows):
        return "works"
    return "unused" if all(is_blank(record.get(probe)) for record in records) else "lost"


def _cases(page: Evidence, each: str | None) -> Iterator[Case]:
    if not page.records:
        return
    pairs = page.pairs(page.rows(each))
    if len(pairs) * 2 <= len(page.records):
        raise UnsureError("too few of the recorded rows can be told on the page")
    before = page.before
    old_rows = before and (before.rows() or before.rows(each))
    old_pairs = before.pairs(old_rows) if before and old_rows else {}
    for number, row in pairs.items():
        yield Case(page, row, page.records[number], old_pairs.get(number))


def _kept(probe: Probe, works_somewhere: bool) -> str:
    return probe.written if works_somewhere and probe.is_css else ""


def _quoted(selector: str) -> str:
    """A selector as YAML and JSON both read it."""
    return json.dumps(selector, ensure_ascii=False)
