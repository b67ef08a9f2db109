"""Why a page was never asked for."""

from scrapy.exceptions import DownloadCancelledError, IgnoreRequest


class HostUnavailableError(IgnoreRequest):
    """Its host is not to be asked. That is a failure, and no retry mends it."""


class WithdrawnError(DownloadCancelledError):
    """The crawl is stopping, and the request was still waiting for its turn."""
