"""What `run` and its child process say to each other.

The parent sends a `CrawlOrder`, and then `BATCH_READ` for each batch that it takes. It hangs up to
end the crawl. The child sends batches, each a list of pickled items, and then the report or the
error that kept the crawl from starting.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from scrapekit_suite.core.model import Definition

BATCH_READ = b"."


class CrawlOrder(NamedTuple):
    """The crawl that the child is to run."""

    # Its name, or what compiles it.
    definition: str | Callable[[], "Definition"]
    args: dict[str, Any]
    settings: dict[str, Any]
