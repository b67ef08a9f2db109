"""How reading a page can end, and the categories of warnings."""

import re
import warnings
from enum import IntEnum, IntFlag
from typing import Literal

from scrapekit_suite.core.errors import ExtractionError


class Status(IntEnum):
    """How reading a page ended. The numbers are DataTreeGrab's."""

    ABORTED = -1
    OK = 0
    BAD_JSON = 4
    EMPTY_PAGE = 5
    CUT_OFF = 6
    NO_START_NODE = 7
    OTHER_DIALECT = 8
    UNUSABLE_PAGE = 10
    NO_ROWS = 14


class Flag(IntFlag):
    """Errors that do not stop the work."""

    NONE = 0
    SORT_FAILED = 16
    UNQUOTE_FAILED = 32
    TEXT_REPLACE_FAILED = 64
    BAD_VALUE_PATH = 2048
    BAD_LINK_DEF = 4096


class PageError(ExtractionError):
    """A page that gives no tree, or none that the definition can read."""

    status = Status.UNUSABLE_PAGE

    @classmethod
    def of(cls, status: Status, message: str) -> "PageError":
        error = cls(message)
        error.status = status
        return error


class Severity(IntFlag):
    SERIOUS = 1
    BAD_DEFINITION = 2
    BAD_DATA = 4


class DataTreeWarning(UserWarning):
    """The root of all the categories."""

    severity = Severity.BAD_DATA
    caller = 0


class DataWarning(DataTreeWarning):
    """A page could not be sorted, or seems to be cut off."""


class DefinitionWarning(DataTreeWarning):
    """The definition does not fit, or does not fit this page."""


class ConversionWarning(DefinitionWarning):
    """Found while checking the definition."""

    severity = Severity.BAD_DEFINITION


class ParseWarning(DefinitionWarning):
    """A path found nothing, a link has no usable value, or a filter is empty."""

    severity = Severity.SERIOUS


class CalcWarning(DefinitionWarning):
    """A value could not be formatted or converted."""


class UrlWarning(DataTreeWarning):
    """From building a request."""

    severity = Severity.BAD_DEFINITION


class LinkWarning(DataTreeWarning):
    """From turning a row into an item."""


Action = Literal["error", "ignore", "always", "default", "module", "once"]


def warning_module(severity: int, caller: int) -> str:
    """Name a warning's module after its severity and caller, so that filters can match them."""
    return f"scrapekit_suite.datadef:{severity:d}:{caller}"


def filter_warnings(
    action: Action,
    category: type[DataTreeWarning] = DataTreeWarning,
    message: str = "",
    *,
    severity: int = ~0,
    caller: int | None = None,
) -> None:
    """`warnings.filterwarnings`, narrowed to the severities in a mask and to one caller."""
    levels = "|".join(f"{level:d}" for level in Severity if level & severity)
    callers = ".+" if caller is None else re.escape(str(caller))
    warnings.filterwarnings(
        action, message, category, rf"scrapekit_suite\.datadef:({levels}):{callers}\Z"
    )
