"""Text with `${name}` in it."""

import json
import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

from scrapekit_suite.core.errors import DefinitionError, Problem, suggest
from scrapekit_suite.formats.crawlfile.syntax import Scalar

PAGE_URL = "page.url"
_MARK = re.compile(r"\$\$\{|\$\{([^{}]*)(\}?)")


@dataclass(frozen=True, slots=True)
class Template:
    """Literal text, then pairs of a name and the literal text after it."""

    opening: str
    rest: tuple[tuple[str, str], ...]

    @classmethod
    def parse(cls, written: Scalar, known: Collection[str]) -> "Template":
        text, literals, names, problems = written.text, [""], [], []
        done = 0
        for mark in _MARK.finditer(text):
            literals[-1] += text[done : mark.start()]
            done = mark.end()
            if mark[1] is None:
                literals[-1] += "${"
                continue
            name = mark[1].strip()
            if not mark[2]:
                hint = "add the }, or write $${ for a literal ${"
                problems.append(Problem(written.position, "a placeholder is not closed", hint))
            elif name not in known:
                hint = suggest(name, known, "declare it under 'args', or as a field above this one")
                problems.append(Problem(written.position, f"unknown placeholder {name!r}", hint))
            names.append(name)
            literals.append("")
        literals[-1] += text[done:]
        if problems:
            raise DefinitionError(*problems)
        return cls(literals[0], tuple(zip(names, literals[1:], strict=True)))

    def fill(self, values: Mapping[str, Any], *, url: bool = False) -> str | None:
        """Return None if a value is missing. In a `url`, values cannot add parts of their own."""
        text = self.opening
        for name, literal in self.rest:
            value = values.get(name)
            if value is None:
                return None
            value = as_text(value)
            if url and text:
                value = quote(value, safe="" if "?" in text or "#" in text else "/")
            text += value + literal
        return text


def as_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    return json.dumps(value, ensure_ascii=False, default=str)
