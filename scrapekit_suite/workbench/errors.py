"""The errors whose text the workbench shows to its user."""

from scrapekit_suite.core.errors import DefinitionError
from scrapekit_suite.core.worker import WorkerError
from scrapekit_suite.testing.errors import SavedTestError


class WorkbenchError(Exception):
    """A request cannot be met. Its text is for the user."""


SHOWN_ERRORS = (WorkbenchError, WorkerError, DefinitionError, SavedTestError)
