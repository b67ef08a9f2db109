"""The suite's kinds of Scrapy's exceptions, and the reason that a report shows for an error."""

from scrapy.exceptions import DownloadCancelledError, DropItem, IgnoreRequest
from scrapy.spidermiddlewares.httperror import HttpError

from scrapekit_suite._scrapy import TOO_LARGE, reason_in_text
from scrapekit_suite.core.health import ALREADY_READ

_REASON_SHOWN = 100


class HostUnavailableError(IgnoreRequest):
    """The request's host is not to be asked. That is a failure, and no retry mends it."""


class StillRefusedError(IgnoreRequest):
    """The site asks for a login in place of this page, and a new login has not helped."""


class AlreadyReadError(IgnoreRequest):
    """A redirect leads to a page that the crawl has read already."""

    def __init__(self) -> None:
        super().__init__(ALREADY_READ)


class WithdrawnError(DownloadCancelledError):
    """The crawl is stopping, and the request was still waiting for its turn."""

    def __init__(self) -> None:
        super().__init__("the crawl is stopping")


class TooLargeError(DownloadCancelledError):
    """The response is larger than allowed, as it was sent or once it is unpacked."""

    def __init__(self, max_size: int) -> None:
        super().__init__(f"the response is larger than {max_size} bytes")


class ReportedDropError(DropItem):
    """One of the suite's pipelines drops an item, and has counted it in the report itself."""


def reason_for(error: BaseException | None) -> str:
    """Say in a few words why a request gave no page. A report groups pages by these."""
    if isinstance(error, HttpError):
        return f"HTTP {error.response.status}"
    if isinstance(error, TooLargeError):
        return TOO_LARGE
    if isinstance(error, HostUnavailableError):
        return str(error)[:_REASON_SHOWN]
    if reason := reason_in_text(error):
        return reason
    if isinstance(error, IgnoreRequest):
        return str(error)[:_REASON_SHOWN] or "ignored by a middleware"
    return type(error).__name__


def is_refusal(error: BaseException | None) -> bool:
    """Whether the crawl chose not to fetch the page, as for robots.txt, rather than failed to."""
    return type(error) is IgnoreRequest and not reason_in_text(error)
