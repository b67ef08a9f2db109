"""Text with `${name}` in it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

from scrapekit_suite.core.errors import MissingInput, suggest
from scrapekit_suite.core.login import TOKEN_MARK
from scrapekit_suite.languages.common.environment import lookup
from scrapekit_suite.languages.common.tree import Scalar
from scrapekit_suite.languages.crawlfile.matches import as_text
from scrapekit_suite.languages.crawlfile.place import Place

PAGE_URL = "page.url"
_ENV = "env."
_TOKEN = "login.token"
_MARK = re.compile(r"\$\$\{|\$\{([^{}]*)(\}?)")


@dataclass(frozen=True, slots=True)
class Template:
    """Literal text, then pairs of a name and the literal text after it."""

    opening: str
    rest: tuple[tuple[str, str], ...]
    environment: Mapping[str, str]

    @classmethod
    def parse(cls, written: Scalar, place: Place) -> "Template":
        text, literals, names, environment = written.text, [""], [], {}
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
                place.problems.add(written.position, "a placeholder is not closed", hint)
            elif name.startswith(_ENV):
                environment.update(_variable(name, written, place))
            elif name == _TOKEN:
                environment[name] = TOKEN_MARK
                place.build.token_uses.append(written.position)
            elif name not in place.names and not place.any_name:
                declare = f"declare it under 'args' or as a field above, or write ${{env.{name}}}"
                if name == PAGE_URL:
                    declare = "there is no page yet: use it in a field or a detail"
                hint = suggest(name, place.names, declare)
                place.problems.add(written.position, f"unknown placeholder {name!r}", hint)
            names.append(name)
            literals.append("")
        literals[-1] += text[done:]
        return cls(literals[0], tuple(zip(names, literals[1:], strict=True)), environment)

    @property
    def only_name(self) -> str:
        """The placeholder's name if the text is one placeholder and no more, or else ""."""
        if self.opening or len(self.rest) != 1:
            return ""
        name, after = self.rest[0]
        return "" if after else name

    def fill(self, values: Mapping[str, Any], *, url: bool = False) -> str | None:
        """Put the values in, or return None if one is missing.

        In a `url` they are escaped, so that they cannot add parts of their own.
        """
        text = self.opening
        for name, literal in self.rest:
            value = self.environment[name] if name in self.environment else values.get(name)
            if value is None:
                return None
            value = as_text(value)
            if url and text:
                value = quote(value, safe="" if "?" in text or "#" in text else "/")
            elif url:
                value = value.replace("{", "%7B").replace("}", "%7D")  # not a range
            text += value + literal
        return text


def _variable(name: str, written: Scalar, place: Place) -> dict[str, str]:
    variable = name.removeprefix(_ENV)
    # An empty one is nearly always a secret that a deployment failed to pass on.
    value = lookup.get()(variable)
    if not value:
        message = f"the environment variable {variable} is not set, or is empty"
        hint = f"set it: export {variable}=..."
        place.problems.errors.append(MissingInput(written.position, message, hint))
        return {}
    place.build.secrets[variable] = value
    return {name: value}
