"""`detail: {into}`: the records of all of a detail's pages become a list in one item.

The pages are read one after another, and each visit carries what has been gathered so far. So a
job that is killed goes on where it was, on any worker.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from scrapekit_suite.core.errors import ExtractionError
from scrapekit_suite.core.model import Found, KeyedItem
from scrapekit_suite.core.notes import Failed, Lost, Note
from scrapekit_suite.core.page import Page
from scrapekit_suite.core.rendering import Rendering
from scrapekit_suite.core.secrets import Secrets
from scrapekit_suite.core.visit import GATHERING_PREFIX, Visit
from scrapekit_suite.languages.crawlfile.list_shape import find_list
from scrapekit_suite.languages.crawlfile.pages import PageStep
from scrapekit_suite.languages.crawlfile.reading import Reading
from scrapekit_suite.languages.crawlfile.rules import Into
from scrapekit_suite.languages.crawlfile.wrong_page import notice_in

MAX_RECORDS = 100_000

# The waiting `record` and whether it has `found` anything, the list's `name`, the `records` that
# are done, what is `queued` behind the visit, and whether a record `has_gaps` for want of a page.
_State = Mapping[str, Any]


@dataclass(frozen=True, slots=True)
class GatheringStep:
    """Stands around each step from a detail with `into` down, and takes in what that gives."""

    inner: "PageStep | GatheringStep"
    into: Into
    # A job stores a visit's values as they are, so queued requests hide their own secrets.
    secrets: Secrets

    def extract(self, page: Page) -> list[Found]:
        state, step, visit = self._opened(page.visit)
        results = step.extract(replace(page, visit=visit))
        if self._key not in page.visit.values and all(isinstance(it, Note) for it in results):
            _check_empty_page(page)
        return self._gathered(state, results)

    def rendering(self, visit: Visit) -> Rendering | None:
        _, step, visit = self._opened(visit)
        return step.rendering(visit)

    def expects(self, visit: Visit, status: int) -> bool:
        _, step, visit = self._opened(visit)
        return step.expects(visit, status)

    def stands_for_many(self, visit: Visit, status: int | None) -> bool:
        _, step, own_visit = self._opened(visit)
        # Its first page is a detail like any other, unless a list around it is lost with it.
        return self._key in visit.values and step.stands_for_many(own_visit, status)

    def rescue(self, visit: Visit) -> Iterable[Found]:
        return [self._finished(self._opened(visit)[0], None)]

    def go_on_without(self, visit: Visit, status: int) -> Iterable[Found]:
        state, step, own_visit = self._opened(visit)
        is_of_one_record = visit.step != self.into.step and not self.stands_for_many(visit, status)
        if not (is_of_one_record or self.expects(visit, status)):
            return self.rescue(visit)
        if isinstance(step, GatheringStep):
            return self._gathered(state, step.go_on_without(own_visit, status))
        return self._gathered(state, step.rescue(own_visit))

    def with_args(self, args: Mapping[str, Any]) -> "GatheringStep":
        return replace(self, inner=self.inner.with_args(args))

    @property
    def _key(self) -> str:
        return GATHERING_PREFIX + self.into.step

    def _opened(self, visit: Visit) -> tuple[_State, "PageStep | GatheringStep", Visit]:
        """Return the state, and the step and the visit that know nothing of it."""
        values = dict(visit.values)
        state = values.pop(self._key, None)
        if state is None:
            state = {"record": values.pop("record", {}), "found": values.pop("found", False)}
            state["name"] = self.into.name
        # The item's fields serve placeholders and expressions, but are not in each record.
        return state, self.inner.with_args(state["record"]), visit._replace(values=values)

    def _gathered(self, state: _State, results: Iterable[Found]) -> list[Found]:
        """Take in what a page gave. Return its notes and links, and the next visit or the item."""
        others: list[Found] = []
        queued: list[dict[str, Any]] = []
        has_gaps = state.get("has_gaps", False)
        for found in results:
            if isinstance(found, Note) or (isinstance(found, Visit) and found.once):
                others.append(found)
            elif isinstance(found, Visit):
                queued.append({"visit": self._stored(found)})
            else:
                has_gaps |= isinstance(found, KeyedItem) and bool(found.unfetched)
                queued.append({"record": dict(found)})
        queued += state.get("queued", ())
        # Records keep the order of their rows, so some wait behind another row's detail.
        done = next((index for index, entry in enumerate(queued) if "visit" in entry), len(queued))
        records = [*state.get("records", ()), *(entry["record"] for entry in queued[:done])]
        if len(records) > MAX_RECORDS:
            others.append(Lost(f"more than {MAX_RECORDS:,} records for {self.into.name!r}"))
        if any(isinstance(found, Failed) for found in others):
            return [*others, self._finished(state, None)]
        state = {**state, "records": records, "queued": queued[done + 1 :], "has_gaps": has_gaps}
        if done == len(queued):
            return [*others, self._finished(state, records)]
        following = self._restored(queued[done]["visit"])
        return [*others, following._replace(values={**following.values, self._key: state})]

    def _finished(self, state: _State, records: list[Any] | None) -> Found:
        """Make the item. A list that has lost a page is null, and never a shorter list."""
        name, ending = self.into.name, self.into.ending
        item = ending.finish({**state["record"], name: records}, state["found"] or bool(records))
        if isinstance(item, dict) and (records is None or state.get("has_gaps")):
            return KeyedItem(item, ending.key, ending.kind, ending.rule, (name,))
        return item

    def _stored(self, visit: Visit) -> dict[str, Any]:
        request = {"url": visit.url, "headers": dict(visit.headers), "body": visit.body}
        return {**visit._asdict(), **self.secrets.hide(request)}

    def _restored(self, fields: Mapping[str, Any]) -> Visit:
        request = {name: fields[name] for name in ("url", "headers", "body")}
        return Visit(**{**fields, **self.secrets.reveal(request)})


def _check_empty_page(page: Page) -> None:
    """Raise `ExtractionError` for a first page that has no rows because it is an error."""
    reading = Reading(page, {})
    notice = notice_in(reading) or find_list(reading, None).error
    if notice:
        raise ExtractionError(notice, page.url)
