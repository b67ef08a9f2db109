"""A page rule or a detail: rows, their records, and where each goes on."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from scrapekit_suite.core.digest import digest
from scrapekit_suite.core.errors import ExtractionError, suggest
from scrapekit_suite.core.model import Found, Item, KeyedItem
from scrapekit_suite.core.notes import Blank, Dropped, Keyless, Skipped
from scrapekit_suite.core.profile import BLANK
from scrapekit_suite.core.visit import DETAIL_SUFFIX, Visit
from scrapekit_suite.languages.common.tree import Scalar
from scrapekit_suite.languages.crawlfile import schema
from scrapekit_suite.languages.crawlfile.conditions import Condition, RowStart
from scrapekit_suite.languages.crawlfile.fields import (
    Record,
    hidden_names,
    lacking,
    reads_nothing,
    without,
)
from scrapekit_suite.languages.crawlfile.formats import Format, format_of
from scrapekit_suite.languages.crawlfile.links import first_link, web_links
from scrapekit_suite.languages.crawlfile.list_end import Row
from scrapekit_suite.languages.crawlfile.matches import (
    Json,
    Match,
    TableRow,
    elements_of,
    raw_text_of,
)
from scrapekit_suite.languages.crawlfile.paging import Paging, page_number
from scrapekit_suite.languages.crawlfile.place import Place
from scrapekit_suite.languages.crawlfile.queries import Select
from scrapekit_suite.languages.crawlfile.reading import Reading
from scrapekit_suite.languages.crawlfile.rendering import Render, compile_render, pages_in_browser
from scrapekit_suite.languages.crawlfile.requests import RequestTemplate
from scrapekit_suite.languages.crawlfile.selectors import compile_selector, has_link, is_there
from scrapekit_suite.languages.crawlfile.sheet_pages import SheetReader
from scrapekit_suite.languages.crawlfile.tables import record_of
from scrapekit_suite.languages.crawlfile.wrong_page import (
    BOT_CHECK,
    is_headed_as_bot_check,
    may_be_notice,
    notice_in,
    redirect_away,
)


@dataclass(frozen=True, slots=True)
class Ending:
    """What is asked of a finished item, whichever of its pages finishes it."""

    rule: str
    line: int
    kind: str | None
    required: tuple[str, ...]
    key: tuple[str, ...]
    # An item of `value` and computed fields alone is never empty.
    is_constant: bool
    hidden: frozenset[str]

    @classmethod
    def compile(
        cls, keys: schema.Reads, name: str, key: Sequence[Scalar], place: Place
    ) -> "Ending":
        chain = list(item_levels_of(keys))
        fields = [(name, field) for level in chain for name, field in level.fields.items()]
        known = [*place.build.columns, *dict(fields)]
        if fields and not any(level.each and not level.fields for level in chain):
            for written in key:
                if written.text not in known:
                    hint = suggest(written.text, known, "name fields of the item")
                    message = f"the key {written.text!r} is not a field of the rule on line"
                    place.problems.add(written.position, f"{message} {keys.position.line}", hint)
        hidden = hidden_names(chain)
        for written in key:
            if written.text in hidden:
                hint = "remove 'hidden': databases and later runs know an item by its key"
                place.problems.add(written.position, f"the key {written.text!r} is hidden", hint)
        return cls(
            name,
            keys.position.line,
            kind_of(keys),
            tuple(name for name, field in fields if field.required),
            tuple(written.text for written in key),
            bool(fields) and all(reads_nothing(field) for _, field in fields),
            hidden,
        )

    def finish(self, record: Item, found: bool) -> Found:
        if not (found or self.is_constant):
            return Skipped(f"no field found anything (rule on line {self.line})")
        for what, names in ("required field", self.required), ("key", self.key):
            missing = names and lacking(record, names)
            if missing:
                return Dropped(f"the {what} {missing} is missing")
        record = without(record, self.hidden)
        return (
            KeyedItem(record, self.key, self.kind, self.rule) if self.key or self.kind else record
        )


def kind_of(keys: schema.Reads) -> str | None:
    names = [level.name.text for level in item_levels_of(keys) if level.name]
    return names[-1] if names else None


def levels_of(keys: schema.Reads) -> Iterator[schema.Reads]:
    yield keys
    if keys.detail:
        yield from levels_of(keys.detail)


def item_levels_of(keys: schema.Reads) -> Iterator[schema.Reads]:
    """Yield the rule and the details whose fields are the item's own."""
    yield keys
    if keys.detail and not keys.detail.into:
        yield from item_levels_of(keys.detail)


class Into(NamedTuple):
    """The field that gets a detail's records, the detail's step, and how the item then ends."""

    name: str
    step: str
    ending: Ending


@dataclass(frozen=True, slots=True)
class Level:
    """How one page of an item is read. `step` names it in visits."""

    step: str
    ending: Ending
    each: Select | None
    # None where a row is the record as it stands.
    record: Record | None
    paging: Paging | None
    detail: "Detail | None"
    gives_records: bool
    render: Render | None
    format: Format
    where: Condition | None
    sheets: SheetReader | None
    # Its records become a list in an item, so a page with no rows leaves nothing out.
    is_gathered: bool

    @classmethod
    def compile(cls, keys: schema.Reads, step: str, ending: Ending, place: Place) -> "Level":
        # Names of the counts that say how often a selector was tried; see `read`.
        tries = f"{step} rows", f"{step} empty rows"
        with place.watching(None, None if keys.optional else (f"{step} pages",)):
            each = compile_selector(keys.each, place.at("each"), is_there) if keys.each else None
        row = place.row(each.kind) if each else place
        record = Record.compile(keys.fields, row, tries) if keys.fields or not each else None
        detail = None
        after = row.after(*keys.fields) if record else replace(row, any_name=True)
        if keys.detail:
            detail = Detail.compile(keys.detail, step + DETAIL_SUFFIX, ending, after, tries)
        where = Condition.compile(keys.where, after, record, tries) if keys.where else None
        gives_records = bool(each or keys.fields or detail or isinstance(keys, schema.Detail))
        if keys.where and not gives_records:
            hint = "add 'each' or 'fields'; to choose links, use 'allow' or 'deny'"
            place.problems.add(keys.where.position, "'where' has no records to judge", hint)
        requested_next = None if not keys.next or pages_in_browser(keys.next) else keys.next
        paging = Paging.compile(requested_next, place) if requested_next else None
        select, render = each.select if each else None, compile_render(keys, place)
        return cls(
            step,
            ending,
            select,
            record,
            paging,
            detail,
            gives_records,
            render,
            format_of(keys),
            where,
            SheetReader.compile(keys),
            isinstance(keys, schema.Detail) and bool(keys.into),
        )

    def levels(self) -> Iterator["Level"]:
        yield self
        if self.detail:
            yield from self.detail.level.levels()

    def read(self, reading: Reading) -> tuple[list[Found], list[Row]]:
        """Return the page's items and details and, if it has a `next`, what each row held."""
        if self.format is Format.JSON:
            reading.require_json()
        if not self.gives_records:
            return [], []
        carried = reading.page.visit.values
        matches = elements_of(self.each(reading.root, reading)) if self.each else [reading.root]
        if not matches:
            is_first = "record" not in carried and page_number(reading.page.visit) == 1
            if is_first and reading.page.url and is_headed_as_bot_check(reading):
                raise ExtractionError(BOT_CHECK, reading.page.url)
            reading.count(f"{self.step} pages")
            is_misplaced = self.format is Format.DATA and reading.is_html
            if self.is_gathered and not is_misplaced:
                return [], []
            where = " in HTML, where JSON or XML was expected" if is_misplaced else ""
            may_be_error = is_first and (
                is_misplaced or notice_in(reading) or may_be_notice(reading)
            )
            note = Blank if may_be_error else Skipped
            return [note(f"'each' found no rows{where} (rule on line {self.ending.line})")], []
        reading.has_rows = True
        results: list[Found] = []
        rows: list[Row] = []
        empty_rows = 0
        for match in matches:
            reading.found = False
            start = RowStart.of(reading) if self.where else None
            record = self._record(match, reading, carried.get("record", {}))
            # A list judges its own pages.
            if not self.each and ("record" in carried or not self.paging):
                self._check_page(record, reading)
            found = reading.found or carried.get("found", False)
            visit = self.detail.visit(match, reading, record, found) if self.detail else None
            is_empty = not (reading.found or visit)
            empty_rows += is_empty
            is_listed = self.paging and (self.each or not is_empty)
            row = self._row(match, reading, record, visit, is_empty) if is_listed else None
            refusal = None
            if self.where and start and (found or visit or self.ending.is_constant):
                refusal = self.where.refusal(record, reading, start)
            if row:
                rows.append(row.left_out() if refusal else row)
            result = refusal or visit or self._finish(record, found)
            results.append(result if self.each else self._as_of_whole_page(result, record, reading))
        reading.count(f"{self.step} rows", len(matches) - empty_rows)
        reading.count(f"{self.step} empty rows", empty_rows)
        return results, rows

    def read_alone(self, reading: Reading) -> Iterator[Found]:
        """Yield a page's items as they stand, for when no more requests can be made for them."""
        for found in self.read(reading)[0]:
            if isinstance(found, Visit):
                yield self._finish(found.values["record"], found.values["found"], was_lost=True)
            else:
                yield found

    def rescue(self, carried: Mapping[str, Any], found: bool, was_lost: bool = False) -> Found:
        """Finish an item without this page, which it has no link to or which `was_lost`."""
        record = self.record.unread(carried) if self.record else dict(carried)
        refusal = self.where.refusal_without_page(record) if self.where else None
        item = refusal or self._finish(record, found, was_lost)
        if not (was_lost and isinstance(item, dict)):
            return item
        own = self._field_names()
        unfetched = tuple(name for name in own if carried.get(name) is None and name in item)
        return KeyedItem(item, self.ending.key, self.ending.kind, self.ending.rule, unfetched)

    def _field_names(self) -> Iterator[str]:
        """Yield the fields that this page and its details give the item."""
        yield from self.record.fields if self.record else ()
        if self.detail:
            into = self.detail.into
            yield from [into.name] if into else self.detail.level._field_names()

    def _check_page(self, record: Item, reading: Reading) -> None:
        """Raise `ExtractionError` for what a site has sent in place of a record's own page."""
        names = self.record.expected if self.record and reading.page.url else ()
        missing = sum(record[name] in BLANK for name in names)
        if not missing or 2 * missing < len(names):
            return
        reason = redirect_away(reading) or notice_in(reading, only_headings=missing < len(names))
        if reason:
            raise ExtractionError(reason, reading.page.url)

    def _as_of_whole_page(self, result: Found, record: Item, reading: Reading) -> Found:
        """Mark what may come of an error page, so that it takes no earlier values away."""
        if isinstance(result, Skipped):
            return Blank(result.reason)
        if isinstance(result, Dropped) and lacking(record, self.ending.key):
            return Keyless(result.reason)
        names = self.record.expected if self.record else ()
        is_blank = bool(names) and all(record[name] in BLANK for name in names)
        if is_blank and len(names) == 1:
            # One field alone may well be missing.
            is_blank = may_be_notice(reading, record.values())
        if is_blank and isinstance(result, KeyedItem) and result.key:
            own = (name for name in self._field_names() if name in result)
            unfetched = tuple(name for name in own if result[name] in BLANK)
            return KeyedItem(result, result.key, result.kind, result.rule, unfetched)
        return result

    def _finish(self, record: Item, found: bool, was_lost: bool = False) -> Found:
        if self.detail and self.detail.into:
            # With no link there is nothing to gather, but a lost page may have had a link.
            record = {**record, self.detail.into.name: None if was_lost else []}
        elif self.detail:
            return self.detail.level.rescue(record, found, was_lost)
        return self.ending.finish(record, found)

    def _row(
        self, match: Match, reading: Reading, record: Item, detail: Visit | None, is_empty: bool
    ) -> Row:
        if is_empty:
            return Row(match, raw_text_of(match), is_empty, None)
        values = self.record.content(record, match, reading) if self.record else [*record.values()]
        request = detail and (detail.url, detail.body)
        key = [record.get(name) for name in self.ending.key]
        identity: object = None if not key else request if None in key else key
        if identity and self.paging and self.paging.continues_rows:
            identity = [identity, raw_text_of(match)]
        return Row(match, (values, request), is_empty, identity)

    def _record(self, row: Match, reading: Reading, carried: Mapping[str, Any]) -> Item:
        if self.record:
            return self.record.read(row, reading, carried)
        own: Mapping[str, Any] = {}
        if isinstance(row, TableRow):
            own = record_of(row)
        elif isinstance(row, Json) and isinstance(row.value, dict):
            own = row.value
        present = {name: value for name, value in own.items() if value not in (None, "")}
        reading.found = bool(present)
        return {**carried, **own} | {name: carried[name] for name in carried if name not in present}


@dataclass(frozen=True, slots=True)
class Detail:
    """Makes the request for the page on which a row's record goes on."""

    link: Select | None
    request: RequestTemplate | None
    level: Level
    into: Into | None

    @classmethod
    def compile(
        cls, keys: schema.Detail, step: str, ending: Ending, row: Place, tries: tuple[str, ...]
    ) -> "Detail":
        sends_more = keys.method or keys.headers or keys.form or keys.body
        if bool(keys.link) == bool(keys.url) or (keys.link and sends_more):
            hint = "write 'link: a', or a request that begins with 'url'"
            row.problems.add(keys.position, "a detail needs either 'link' or 'url'", hint)
        with row.watching(None, None if keys.optional else tries):
            link = compile_selector(keys.link, row.at("link"), has_link) if keys.link else None
        request = RequestTemplate.compile(keys, keys.url, row) if keys.url else None
        page = replace(row, in_row=False, kind="either")
        into = Into(keys.into.text, step, ending) if keys.into else None
        if into:
            page = page.at(into.name)
            ending = Ending.compile(keys, ending.rule, (), page)
        level = Level.compile(keys, step, ending, page)
        return cls(link.select if link else None, request, level, into)

    def visit(self, row: Match, reading: Reading, record: Item, found: bool) -> Visit | None:
        reading.records.append(record)
        visit = url = None
        if self.link:
            url = first_link(self.link(row, reading), reading)
        elif self.request and (visit := self.request.visit(reading.values)):
            url = next(web_links([visit.url], reading), None)
        reading.records.pop()
        if url is None:
            return None
        values, depth = {"record": record, "found": found}, reading.page.visit.depth
        visit = visit or Visit(url)
        if reading.page.wants_stamps:
            # All of the row, since it may show a change in a value that only the detail reads.
            visit = visit._replace(stamp=digest(raw_text_of(row)))
        return visit._replace(url=url, step=self.level.step, depth=depth, values=values, once=False)
