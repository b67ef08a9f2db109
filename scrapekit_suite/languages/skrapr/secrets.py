"""`{{env.NAME}}`: a secret from the environment, read when the file is loaded."""

import re
from urllib.parse import quote

from scrapekit_suite.languages.common.environment import lookup
from scrapekit_suite.languages.skrapr.errors import BadValueError
from scrapekit_suite.languages.skrapr.templates import Filled

# In capitals only, so that a template can still read an element's member `env`.
_TOKEN = re.compile(r"\{\{\s*env\.([A-Z_][A-Z0-9_]*)\s*\}\}")


class UnsetVariableError(BadValueError):
    """The file is right, but this run lacks a variable that it names."""


class Environment:
    """The variables that one file uses."""

    def __init__(self) -> None:
        self.used: dict[str, str] = {}

    def tokens_in(self, text: str, is_url: bool) -> dict[str, str]:
        """Return the value of each such token in a text, by the token's name."""
        tokens = {}
        for token in _TOKEN.finditer(text):
            name = token[1]
            value = lookup.get()(name)
            # An empty one is nearly always a secret that a deployment failed to pass on.
            if not value:
                message = f"the environment variable {name} is not set, or is empty"
                raise UnsetVariableError(message, f"set it: export {name}=...")
            self.used[name] = value
            is_in_query = is_url and "?" in text[: token.start()]
            tokens[f"env.{name}"] = quote(value, safe="") if is_in_query else value
        return tokens


def with_secrets(text: str, tokens: dict[str, str]) -> Filled:
    """Fill in these tokens alone. Outside templates, other braces are the author's own text."""
    pieces = _TOKEN.split(text)
    values = tuple(tokens[f"env.{name}"] for name in pieces[1::2])
    return Filled(tuple(pieces[::2]), values, bool(_TOKEN.fullmatch(text.strip())))
