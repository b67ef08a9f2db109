"""What a click on an element could add to a crawl file."""

import re
from collections.abc import Iterator
from itertools import chain, count, islice

from scrapekit_suite.core.html import Element, Node
from scrapekit_suite.drafting.proposals import is_meaningful, row_selectors, selectors_for
from scrapekit_suite.languages.crawlfile import markup, schema
from scrapekit_suite.languages.crawlfile.link_text import link_in
from scrapekit_suite.languages.crawlfile.matches import Match, text_of
from scrapekit_suite.workbench.editing import Value, inline
from scrapekit_suite.workbench.errors import WorkbenchError
from scrapekit_suite.workbench.results import Json, Mask, clipped
from scrapekit_suite.workbench.rule import OpenRule, element_of

_MOST_ROW_CHOICES = 3
_A_LIST = 6
_CANDIDATES = 6
_ROWS_TRIED = 50
_NEVER_ROWS = frozenset("html head body br meta td th tbody thead".split())
_NAMES_BY_TAG = {"a": "title", "img": "image", "time": "date", "p": "text", "title": "title"}
_NAMES_BY_TAG |= {f"h{level}": "title" for level in range(1, 7)}
# Where an element with no text keeps its value.
_VALUE_ATTRIBUTES = ("content", "datetime", "value", "title", "alt")


class Picker:
    """Each choice has the `key` that it sets; a field also has a `name`."""

    def __init__(self, rule: OpenRule, mask: Mask) -> None:
        if rule.keys is None:
            raise WorkbenchError("no rule is for this page: add one whose 'match' fits its URL")
        self._rule, self._keys, self._mask = rule, rule.keys, mask
        self.taken = list(rule.keys.fields)
        found = map(element_of, rule.rows()) if rule.keys.each else ()
        self._rows = [row for row in found if row]

    def choices(self, element: Element) -> list[Json]:
        """The likeliest first."""
        rows = set(self._rows)
        row = next((at for at in _upward(element) if at in rows), None)
        fields = list(self._fields(element, row))
        new_rows = [] if row else list(islice(self._row_choices(element), _MOST_ROW_CHOICES))
        wants_rows = not self._rows and not self._keys.fields
        ordered = [*new_rows, *fields] if wants_rows else [*fields, *new_rows]
        return [*ordered, *self._links(element, row)]

    def _row_choices(self, element: Element) -> Iterator[Json]:
        for group in _repeats(element):
            if selector := next(row_selectors(group), None):
                yield self._choice("each", selector, list(group), text_of(group[0]))

    def _fields(self, element: Element, row: Element | None) -> Iterator[Json]:
        link = _link_around(element, row)
        more = {"from": "page"} if self._keys.each and not row else {}
        selector, matches = self._selector(element, row)
        if text := text_of(element):
            yield self._field(_name_for(element, row), selector, more, matches, text)
        elif element.attr("src") is not None:
            url = {**more, "type": "url"}
            yield self._field(_name_for(element, row), selector, url, matches, link_in(element))
        if attribute := next(filter(element.attr, _VALUE_ATTRIBUTES), None):
            read = f"@{attribute}" if selector == "." else f"{selector}::attr({attribute})"
            name = "alt" if attribute == "alt" else _name_for(element, row)
            yield self._field(name, read, more, matches, element.attr(attribute))
        if link:
            selector, matches = self._selector(link, row)
            yield self._field("url", selector, {**more, "type": "url"}, matches, link_in(link))

    def _links(self, element: Element, row: Element | None) -> Iterator[Json]:
        if not (link := _link_around(element, row)):
            return
        selector, matches = self._selector(link, row)
        if row and not self._keys.detail:
            yield self._choice("detail", {"link": selector}, matches, link_in(link))
        if not row:
            yield self._choice("next", selector, matches, link_in(link))
        if not row and isinstance(self._keys, schema.Rule) and not self._keys.follow:
            selector = _of_its_kind(link) or selector
            links = markup.css(selector)(self._rule.root)
            yield self._choice("follow", selector, links, link_in(link))

    def _selector(self, element: Element, row: Element | None) -> tuple[str, list[Match]]:
        """In a row, the best selector that also does well in the other rows."""
        if element == row:
            return ".", list(self._rows)
        if row is None:
            if selector := next(selectors_for(element, self._rule.root), None):
                return selector, [element]
            raise WorkbenchError("no CSS selector reaches this element; try XPath")
        candidates = list(islice(selectors_for(element, row), _CANDIDATES))
        if not candidates:
            raise WorkbenchError("no CSS selector reaches this element; try XPath")

        def reach(selector: str) -> int:
            """A looser selector may find more, but only the same kind of element counts."""
            firsts = _firsts(selector, self._rows[:_ROWS_TRIED])
            return sum(isinstance(at, Element) and _is_like(at, element) for at in firsts)

        best = max(candidates, key=reach)
        return best, _firsts(best, self._rows)

    def _field(
        self, name: str, selector: str, more: dict[str, str], found: list[Match], sample: str | None
    ) -> Json:
        kind = "xpath" if markup.is_xpath(selector) else "css"
        value: Value = {kind: selector, **more} if more else selector
        names = chain([name], (f"{name}_{number}" for number in count(2)))
        free = next(at for at in names if at not in self._keys.fields)
        return self._choice("fields", value, found, sample) | {"name": self._mask(free)}

    def _choice(self, key: str, value: Value, matches: list[Match], sample: str | None) -> Json:
        return {
            "key": key,
            "value": value,
            "written": inline(value),
            "replaces": key != "fields" and bool(getattr(self._keys, key)),
            "elements": self._rule.numbers(matches),
            "sample": clipped(self._mask(sample or ""), 120),
        }


def _firsts(selector: str, rows: list[Element]) -> list[Match]:
    query = markup.css(selector)
    return [found[0] for row in rows if (found := query(row))]


def _of_its_kind(link: Element) -> str | None:
    """A selector for a link in a list, and for the same link in the other rows."""
    for rows in _repeats(link)[:1]:
        own = next(at for at in _upward(link) if at in rows)
        for selector in islice(selectors_for(link, own), 1):
            links = [at for at in _firsts(selector, rows) if isinstance(at, Element)]
            return next(row_selectors(links), None)
    return None


def _upward(element: Element) -> list[Element]:
    return [element, *(at for at in element.ancestors if isinstance(at, Element))]


def _link_around(element: Element, row: Element | None) -> Element | None:
    for at in _upward(element):
        if at.tag == "a" and at.attr("href"):
            return at
        if at == row:
            break
    return None


def _classes(element: Element) -> list[str]:
    return list(filter(is_meaningful, (element.attr("class") or "").split()))


def _is_like(one: Element, other: Element) -> bool:
    """The same tag, and a class in common unless neither has one."""
    ours, theirs = _classes(one), _classes(other)
    return one.tag == other.tag and (ours == theirs or not set(ours).isdisjoint(theirs))


def _is_row_like(one: Element, other: Element) -> bool:
    if one.tag != other.tag:
        return False
    if one.tag == "tr":
        return bool(one.select_one("td")) == bool(other.select_one("td"))
    inside = [{child.tag for child in at if isinstance(child, Element)} for at in (one, other)]
    # A list may mark only some of its rows with a class, such as `featured`.
    return _is_like(one, other) or (
        not (_classes(one) and _classes(other)) and bool(inside[0]) and inside[0] == inside[1]
    )


def _repeats(element: Element) -> list[list[Element]]:
    """The lists of rows that an element may stand in, the likeliest first."""
    groups: dict[tuple[Element, ...], tuple[bool, bool, int, int]] = {}
    upward = _upward(element)
    for height, row in enumerate(upward):
        if row.tag in _NEVER_ROWS:
            continue
        siblings = _rows_in(row.parent, row)
        if (len(siblings) > 1 or _classes(row)) and isinstance(parent := row.parent, Element):
            # A grid or a series of tables splits one list among several parents.
            parents = [at for at in upward[-1].iter_elements(parent.tag) if _is_twin(at, parent)]
            cousins = [at for each in parents for at in _rows_in(each, row)]
            whole, part = (cousins, siblings) if _classes(row) else (siblings, cousins)
            # Records hold several values, and come in numbers. Of such lists, the nearest wins.
            is_prose = row.tag == "p" and not _classes(row)
            is_rich = not is_prose and len(list(islice(row.stripped_strings, 2))) > 1
            has_siblings = len({at.parent for at in whole}) < len(whole)
            groups[tuple(part)] = (has_siblings, False, 0, -height)
            groups[tuple(whole)] = (has_siblings, is_rich, min(len(whole), _A_LIST), -height)
    ranked = sorted(groups, key=groups.__getitem__, reverse=True)
    return [list(group) for group in ranked if len(group) > 1]


def _is_twin(one: Element, other: Element) -> bool:
    above = zip(_upward(one)[:3], _upward(other)[:3], strict=False)
    return all(_is_like(ours, theirs) for ours, theirs in above)


def _rows_in(parent: Node | None, model: Element) -> list[Element]:
    return [at for at in parent or () if isinstance(at, Element) and _is_row_like(at, model)]


def _name_for(element: Element, row: Element | None) -> str:
    words = [element.attr(name) for name in ("itemprop", "property", "name")]
    words += [_header_of(element), *_classes(element), _NAMES_BY_TAG.get(element.tag)]
    if element != row and isinstance(element.parent, Element):
        words += _classes(element.parent)
    names = (re.sub(r"\W+", "_", word).strip("_").lower()[:30] for word in words if word)
    return next(filter(None, names), "text")


def _header_of(element: Element) -> str | None:
    """The heading above a table's cell."""
    if element.tag != "td" or not (table := element.closest("table")):
        return None
    column = sum(isinstance(at, Element) for at in element.previous_siblings)
    header = table.select_one(f"tr:first-child > th:nth-child({column + 1})")
    return text_of(header) if header else None
