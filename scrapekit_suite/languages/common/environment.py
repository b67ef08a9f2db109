"""Where the environment variables that a definition names are looked up."""

import os
from collections.abc import Callable
from contextvars import ContextVar

# A saved-page test compiles a file with stand-ins, since it must run without the secrets.
lookup: ContextVar[Callable[[str], str | None]] = ContextVar("lookup", default=os.environ.get)
