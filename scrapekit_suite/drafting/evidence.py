"""A page beside the values that were recorded for it: which row is which, and where values are."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any, NamedTuple, Protocol

from scrapekit_suite.core.html import Element, Node
from scrapekit_suite.core.page import Page
from scrapekit_suite.core.visit import START_STEP, Visit
from scrapekit_suite.drafting.elements import own_texts, upward
from scrapekit_suite.drafting.prices import Strikes
from scrapekit_suite.drafting.spots import TEXT, Spot
from scrapekit_suite.languages.crawlfile.outline import Outline, Probe
from scrapekit_suite.languages.crawlfile.reading import Reading

# For each probe, its value. A probe is left out where the recording does not tell.
Wanted = dict[Probe, Any]
_NOT_VALUES = ("class", "style", "id")


class Recorded(Protocol):
    """What a definition gave for a page while it still worked."""

    @property
    def items(self) -> Sequence[Any]: ...

    @property
    def visits(self) -> Sequence[Visit]: ...


class Case(NamedTuple):
    """A row, and what was recorded for it."""

    page: "Evidence"
    row: Node
    record: Wanted
    # The same row on the page as it was recorded.
    row_before: Node | None

    def scope(self, probe: Probe) -> Node:
        return self.page.root if probe.from_page else self.row

    def spots(self, probe: Probe) -> list[Spot]:
        """Where the row now has the value that was recorded for a probe."""
        return self.page.spots(probe, self.record[probe], self.row)


def is_blank(value: Any) -> bool:
    return value in (None, "", [], {})


class Evidence:
    """A page with its recorded values. `before` is the page as recorded, if that is known."""

    def __init__(
        self, outline: Outline, page: Page, recorded: Recorded, before: Page | None
    ) -> None:
        self.outline = outline
        self.reading = Reading(page, {})
        self.before = Evidence(outline, before, recorded, None) if before else None
        self._recorded = recorded
        self._spots: dict[Probe, dict[Any, list[Spot]]] = {}
        self._spots_in: dict[tuple[Probe, Any], dict[Node, list[Spot]]] = {}

    @property
    def is_markup(self) -> bool:
        return isinstance(self.reading.root, Node) and not self.reading.is_xml

    @property
    def root(self) -> Node:
        assert isinstance(self.reading.root, Node)
        return self.reading.root

    @cached_property
    def strikes(self) -> Strikes:
        return Strikes(self.root)

    @cached_property
    def records(self) -> list[Wanted]:
        step, recorded = f"{self.outline.step}.detail", self._recorded
        carried = self.reading.page.visit.values.get("record", {})
        rows = [(item, None) for item in recorded.items]
        waiting = [
            (visit.values["record"], visit.url) for visit in recorded.visits if visit.step == step
        ]
        records = []
        for record, link in [*rows, *waiting]:
            wanted: Wanted = {probe: link for probe in self.outline.probes if probe.role == "link"}
            for probe in self.outline.probes:
                if probe.role == "field" and probe.name in record:
                    value = record[probe.name]
                    if is_blank(value) or value not in (probe.default, carried.get(probe.name)):
                        wanted[probe] = value
            records.append(wanted)
        return records

    @cached_property
    def links(self) -> Wanted:
        """What `next` and `follow` gave."""
        visits, wanted = self._recorded.visits, Wanted()
        follows = {
            probe: self.read(probe, self.root)
            for probe in self.outline.probes
            if probe.role == "follow"
        }
        given = {url for urls in follows.values() for url in urls}
        lost = [
            visit.url for visit in visits if visit.step == START_STEP and visit.url not in given
        ]
        for probe in self.outline.probes:
            if probe.role == "next":
                wanted[probe] = next(
                    (visit.url for visit in visits if visit.step == self.outline.step), None
                )
            elif probe.role == "follow":
                wanted[probe] = follows[probe] or lost
        return wanted

    def read(self, probe: Probe, row: Node, css: str | None = None) -> Any:
        return probe.reader(css)(row, self.reading)

    def rows(self, css: str | None = None) -> list[Node]:
        each = self.outline.each
        matches = self.read(each, self.root, css) if each else [self.root]
        return [match for match in matches if isinstance(match, Node)]

    def spots(self, probe: Probe, value: Any, row: Node | None = None) -> list[Spot]:
        """Where a value stands. A list stands where its first value does."""
        if probe not in self._spots:
            self._spots[probe] = self._index(probe)
        first = value[0] if isinstance(value, list) and value else value
        spots = [] if isinstance(first, list | dict) else self._spots[probe].get(first, [])
        if row is None or probe.from_page or not isinstance(row, Element):
            return spots
        if spots and (probe, first) not in self._spots_in:
            within = self._spots_in[probe, first] = {}
            for spot in spots:
                for node in _around([spot]):
                    within.setdefault(node, []).append(spot)
        return self._spots_in[probe, first].get(row, []) if spots else []

    def pairs(self, rows: Sequence[Node]) -> dict[int, Node]:
        """By its number, the row of each record that can be told from the rest by its values."""
        if not self.outline.each:
            return {0: rows[0]} if self.records else {}
        known, best = set(rows), {}
        for number, record in enumerate(self.records):
            scores = Counter(
                row for spots in self.telling(record) for row in known.intersection(_around(spots))
            )
            (first, most), (_, second) = [*scores.most_common(2), (rows[0], 0), (rows[0], 0)][:2]
            if most > second:
                best[number] = first
        claims = Counter(best.values())
        return {number: row for number, row in best.items() if claims[row] == 1}

    def telling(self, record: Wanted) -> Iterator[list[Spot]]:
        """The places of each value that few other records have."""
        for probe, value in record.items():
            if not (probe.from_page or is_blank(value)) and self._counts[probe, repr(value)] < 4:
                yield self.spots(probe, value)

    @cached_property
    def _counts(self) -> Counter[tuple[Probe, str]]:
        return Counter(
            (probe, repr(value)) for record in self.records for probe, value in record.items()
        )

    def _index(self, probe: Probe) -> dict[Any, list[Spot]]:
        index: dict[Any, list[Spot]] = {}
        # Children first, so that a wrapper is known for one.
        wrapped: dict[object, set[Any]] = {}
        for element in reversed(self.root.select("*")):
            inside = wrapped.pop(element, set())
            whole = probe.value_of(element, self.reading)
            found = {} if whole in inside else {"": whole}
            wrapped.setdefault(element.parent, set()).add(whole)
            own = next((text.data for text in own_texts(element)), "")
            if own and probe.type != "url" and (part := probe.value_of(own, self.reading)) != whole:
                found[TEXT] = part
            for name in element.attrs:
                if name not in _NOT_VALUES and (text := element.attr(name)):
                    found[f"::attr({name})"] = probe.value_of(text, self.reading)
            for ending, value in found.items():
                if value is not None:
                    index.setdefault(value, []).append(Spot(element, ending))
        return {value: spots[::-1] for value, spots in index.items()}


def _around(spots: list[Spot]) -> set[Node]:
    return {outer for spot in spots for outer in upward(spot.element)}
