"""The suite's kinds of Scrapy's exceptions, by which its components tell outcomes apart."""

from scrapy.exceptions import DownloadCancelledError, DropItem, IgnoreRequest

from scrapekit_suite.core.health import ALREADY_READ


class HostUnavailableError(IgnoreRequest):
    """Its host is not to be asked. That is a failure, and no retry mends it."""


class WithdrawnError(DownloadCancelledError):
    """The crawl is stopping, and the request was still waiting for its turn."""


class AlreadyReadError(IgnoreRequest):
    """A redirect leads to a page that the crawl has read already."""

    def __init__(self) -> None:
        super().__init__(ALREADY_READ)


class ReportedDropError(DropItem):
    """One of the suite's pipelines drops an item, and has counted it in the report itself."""
