"""What a page gave, as the JSON that a test keeps."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from scrapekit_suite.core.jsonable import as_json
from scrapekit_suite.core.notes import Coverage, Failed, Note
from scrapekit_suite.core.secrets.scrubbing import scrub_headers, scrub_request
from scrapekit_suite.core.visit import Visit

# What paging carries to notice a repeat or an end. It changes with any word of a page.
_DIGESTS = ("before", "list", "read", "session")


@dataclass(frozen=True)
class PageResults:
    items: list[Any] = field(default_factory=list)
    # A URL, or for a link that is more than that, the fields of its visit.
    links: list[Any] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)
    # The selectors of a crawl file that matched. A test does not keep them.
    matched: set[str] = field(default_factory=set)

    @classmethod
    def of(cls, results: Iterable[Any]) -> "PageResults":
        outcome, urls = cls(), set()
        for found in results:
            if isinstance(found, Visit):
                link = link_of(found)
                if not isinstance(link, str) or link not in urls:
                    outcome.links.append(link)
                    urls.add(link if isinstance(link, str) else "")
            elif isinstance(found, Failed):
                outcome.errors.append(found.reason)
            elif isinstance(found, Coverage):
                outcome.matched.update(found.matched)
            elif not isinstance(found, Note):
                value = as_json(found)
                outcome.items.append(value if isinstance(value, dict) else {"value": value})
        return outcome

    @property
    def visits(self) -> list[Visit]:
        return list(map(visit_from, self.links))

    @property
    def records(self) -> list[Any]:
        """The items, and the rows that wait for a detail page or for the rest of a list."""
        records = list(self.items)
        for visit in self.visits:
            if visit.gatherings:
                state = visit.gatherings[-1]
                records.append({**state["record"], state["name"]: state["records"]})
            elif "record" in visit.values and "page" not in visit.values:
                records.append(visit.values["record"])
        return records


def link_of(visit: Visit) -> Any:
    """Return a visit as a test keeps it: only what differs from a plain link, and no secret.

    >>> link_of(Visit("https://example.com/", headers={"Cookie": "a=1"}))
    'https://example.com/'
    """
    public = visit._replace(
        url=scrub_request(visit.url),
        body=scrub_request(visit.body),
        headers=scrub_headers(visit.headers),
        values={name: value for name, value in visit.values.items() if name not in _DIGESTS},
    )
    plain = Visit._field_defaults
    own = {name: value for name, value in public._asdict().items() if value != plain.get(name)}
    return public.url if len(own) == 1 else as_json(own)


def visit_from(link: str | Mapping[str, Any]) -> Visit:
    return Visit(link) if isinstance(link, str) else Visit(**link)
