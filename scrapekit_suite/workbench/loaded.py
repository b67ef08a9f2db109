"""What a session and its bench tell each other about a page."""

from typing import NamedTuple

from scrapekit_suite.core.page import Download
from scrapekit_suite.core.secrets import Secrets
from scrapekit_suite.core.source import Source
from scrapekit_suite.core.visit import Visit
from scrapekit_suite.workbench.results import is_detail


class Loaded(NamedTuple):
    download: Download
    # Those of the definition that fetched it, which the page may repeat.
    secrets: Secrets
    number: int
    # The text that fetched it, if any did.
    source: Source | None = None
    # Where its styles and images are served, if they are.
    files_url: str | None = None


class FirstPage(NamedTuple):
    """What fetching needs to know of a definition."""

    url: str | None
    secrets: Secrets
    has_proxy: bool


def visit_as(visit: Visit, step: str) -> Visit:
    """A page's visit for another step. What it carries is of use only to its own kind."""
    is_same_kind = step == visit.step or not (is_detail(step) or is_detail(visit.step))
    return visit._replace(step=step, values=visit.values if is_same_kind else {})
