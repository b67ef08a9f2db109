"""Pick a definition's language and compile it."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from scrapekit_suite.core.model import Definition
from scrapekit_suite.core.source import File, Source

if TYPE_CHECKING:
    from scrapekit_suite.formats.scrapekit import Engine


def load(
    path: File, args: Mapping[str, Any] | None = None, *, engine: "Engine | None" = None
) -> Definition:
    from scrapekit_suite.formats.scrapekit import compile_definition

    return compile_definition(Source.read(path), args or {}, engine)
