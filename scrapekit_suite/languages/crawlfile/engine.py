"""What the caller adds to crawl files."""

import keyword
from collections.abc import Callable, Mapping
from typing import Any


class Engine:
    """Holds your own functions for expressions. One that it cannot use raises ValueError."""

    def __init__(self, *, functions: Mapping[str, Callable[..., Any]] | None = None) -> None:
        self.functions = dict(functions or {})
        for name, function in self.functions.items():
            if not str(name).isidentifier() or keyword.iskeyword(name):
                raise ValueError(f"{name!r} cannot be the name of a function")
            if not callable(function):
                raise ValueError(f"the function {name!r} cannot be called")
