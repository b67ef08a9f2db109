"""Says where the table differs from what a run would give, and why."""

from collections.abc import Iterator

from scrapekit_suite.core.model import Found
from scrapekit_suite.core.tally import counted
from scrapekit_suite.core.visit import Visit
from scrapekit_suite.workbench.results import is_detail

# Its kind and its text.
TableNote = tuple[str, str]

ON_A_COPY = (
    "preview",
    "This is a copy of the page, with no scripts and no network, so a run may give more. "
    "Press Run to try the site itself, with sub-flows.",
)
ON_THE_SITE = (
    "run",
    "This ran on the site: this page and its sub-flows, up to 20 pages. "
    "Its targets are under Links, and did not run.",
)
_WITHOUT_DETAILS = (
    "These rows are shown without their detail pages, which may fill, change or drop them. "
    "Open one under Links to see its whole item."
)
_WITHOUT_ITS_ROW = (
    "This page was not opened from its row under Links, so the row's fields are empty."
)


def page_notes(visit: Visit, found: list[Found], view_count: int) -> Iterator[TableNote]:
    if any(
        isinstance(own, Visit) and is_detail(own.step) and "record" in own.values for own in found
    ):
        yield "detail", _WITHOUT_DETAILS
    if is_detail(visit.step) and not visit.values:
        yield "detail", _WITHOUT_ITS_ROW
    if view_count > 1:
        yield "page", f"The items are from {view_count} views, of which the last is shown."


def gathered_so_far(found: list[Found]) -> tuple[list[Found], list[TableNote]]:
    """A detail with `into` has no item before its last page. Until then, show its records."""
    for index, visit in enumerate(found):
        if isinstance(visit, Visit) and visit.gatherings:
            state = visit.gatherings[0]
            waiting = [entry["record"] for entry in state["queued"] if "record" in entry]
            records = [*state["records"], *waiting]
            text = (
                f"The item's list has {counted(len(records), 'record')} so far, which are shown. "
                "It goes on at the page under Links."
            )
            shown = [*found[:index], *records, visit._replace(values={}), *found[index + 1 :]]
            return shown, [("into", text)]
    return found, []
