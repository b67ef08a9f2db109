"""One module for each kind of database, named for the start of its URLs' scheme.

A module's `DIALECT` is its subclass of `Dialect`. It is imported only when a URL asks for it.
"""

import re
from importlib import import_module
from pkgutil import iter_modules

from scrapekit_suite.storage.sql.dialect import DatabaseError, Dialect


def dialect_for(url: str) -> Dialect:
    """Make the dialect whose module's name starts the URL's scheme."""
    if not re.match(r"[\w+]+://", url):
        raise DatabaseError("this is not a database URL")
    names = [module.name for module in iter_modules(__path__)]
    for name in names:
        if url.lower().startswith(name):
            dialect: Dialect = import_module(f"{__name__}.{name}").DIALECT(url)
            return dialect
    raise DatabaseError(f"the URL must be for one of these databases: {', '.join(names)}")
