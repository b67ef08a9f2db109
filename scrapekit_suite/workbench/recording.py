"""Records the loaded page as a test, unless that would lose a better one."""

from contextlib import suppress

from scrapekit_suite.core.page import Download
from scrapekit_suite.core.profile import BLANK
from scrapekit_suite.core.tally import counted
from scrapekit_suite.testing import TEST_SUFFIX
from scrapekit_suite.testing.errors import SavedTestError
from scrapekit_suite.testing.folders import folder_of
from scrapekit_suite.testing.loading import LoadedDefinition
from scrapekit_suite.testing.outcome import PageResults
from scrapekit_suite.testing.recording import capture
from scrapekit_suite.testing.saved import read_test
from scrapekit_suite.workbench.errors import WorkbenchError
from scrapekit_suite.workbench.results import Json


def record_test(loaded: LoadedDefinition, download: Download, may_be_worse: bool) -> Json:
    """Give the test's `path`, or `worse` with what the page lacks of the test that is there."""
    recording, results = capture(
        loaded, download.visit, None if loaded.definition.flow else download
    )
    if results.errors:
        raise WorkbenchError(f"not recorded: {results.errors[0]}")
    if not (results.items or results.links):
        raise WorkbenchError("not recorded: this page gives no items and no links")
    folder, test = folder_of(loaded.file), recording.test
    with suppress(SavedTestError):
        earlier = read_test(folder / f"{test.name}{TEST_SUFFIX}")
        loss = _loss(earlier.expected, results)
        if loss and not may_be_worse:
            return {"worse": loss}
    test.items, test.links = results.items, results.links
    return {"path": str(recording.write(folder))}


def _loss(before: PageResults, now: PageResults) -> str | None:
    counts = (("item", before.records, now.records), ("link", before.links, now.links))
    for noun, old, new in counts:
        if len(new) < len(old):
            return f"The saved test has {counted(len(old), noun)}, and this page has {len(new)}."
    emptied = _filled(before) - _filled(now)
    if emptied:
        return f"The saved test has values for {', '.join(sorted(emptied))}; this page has none."
    return None


def _filled(results: PageResults) -> set[str]:
    pairs = (pair for record in results.records for pair in record.items())
    return {name for name, value in pairs if value not in BLANK}
