"""Values from the environment, kept out of logs and off the disk."""

import json
import re
import string
from collections.abc import Callable, Mapping
from functools import cache, cached_property
from typing import Any

# Masking anything shorter would garble a log, and hide nothing.
SHORTEST_MASKED = 3
SHORTEST_UNIQUE = 8
_MARK = "\0"
_DIGITS = string.digits + string.ascii_lowercase


@cache
def _spellings(char: str) -> list[str]:
    """How a character may stand in a URL, a URL within one, markup, JSON or a traceback.

    Each place in the list is the same kind of spelling for every character.
    """
    if char.isascii() and char.isalnum():
        return [char]
    from html.entities import codepoint2name

    code, utf8 = ord(char), char.encode(errors="replace")
    forms = [
        "".join(form % byte for byte in encoded)
        for encoded in (utf8, char.encode("cp1252", errors="xmlcharrefreplace"))
        for form in ("%%%02X", "%%%02x", "%%25%02X", "%%25%02x")
    ]
    forms += [char, json.dumps(char)[1:-1], repr(char)[1:-1], repr(utf8)[2:-1], f"\\{char}"]
    units = char.encode("utf-16-be", errors="replace").hex(" ", 2).split()
    forms += ["".join(f"\\u{case(unit)}" for unit in units) for case in (str.lower, str.upper)]
    numbered = (
        "&#%d;",
        "&#%03d;",
        "&#x%x;",
        "&#x%X;",
        "&#x%04x;",
        "&#x%04X;",
        r"\x%02x",
        r"\x%02X",
    )
    forms += [form % code for form in numbered]
    name = "apos" if char == "'" else codepoint2name.get(code)
    return [*forms, f"&{name};" if name else char, "+" if char == " " else forms[0]]


@cache
def _any_spelling(char: str) -> str:
    longest_first = sorted(dict.fromkeys(_spellings(char)), key=len, reverse=True)
    return "|".join(map(re.escape, longest_first))


def _pattern(value: str) -> str:
    """Matches every spelling of a value, with a group for each character."""
    return "".join(f"({_any_spelling(char)})" for char in value)


def pattern_for(secret: str) -> str:
    """Matches every spelling, but not a short one such as `ada` inside a word. It has no groups."""
    spelt = "".join(f"(?:{_any_spelling(char)})" for char in secret)
    if len(secret) >= SHORTEST_UNIQUE:
        return spelt
    kind = "0-9" if secret.isdecimal() else "A-Za-z"
    return rf"(?:(?<![{kind}])|(?<=%[0-9A-Fa-f]{{2}})){spelt}(?![{kind}])"


class Secrets:
    def __init__(self, values: Mapping[str, str] | None = None) -> None:
        longest_first = sorted((values or {}).items(), key=lambda pair: -len(pair[1]))
        self._values = {name: value for name, value in longest_first if value}

    def __bool__(self) -> bool:
        return bool(self._values)

    def __repr__(self) -> str:
        return f"Secrets({self.names})"

    @property
    def names(self) -> list[str]:
        return list(self._values)

    def mask(self, text: str) -> str:
        """Write `***` for each secret.

        >>> Secrets({"KEY": "a b/c"}).mask("GET /?key=a%20b%2fc")
        'GET /?key=***'
        """
        return self._maskable.sub("***", text) if self._values else text

    def mask_within(self, data: Any) -> Any:
        return _map_texts(data, self.mask) if self._values else data

    def hide(self, data: Any) -> Any:
        """Put a reference in the place of each secret, at any depth. `reveal` undoes it."""
        return _map_texts(data, lambda text: self._any.sub(self._reference, text))

    def reveal(self, data: Any) -> Any:
        return _map_texts(
            data, lambda text: re.sub(f"{_MARK}([^{_MARK}]*){_MARK}", self._spelt, text)
        )

    def _reference(self, found: re.Match[str]) -> str:
        """The variable's name, and which spelling each character had."""
        for name, value in self._values.items():
            if spelt := re.fullmatch(_pattern(value), found[0]):
                pairs = zip(value, spelt.groups(), strict=True)
                choices = "".join(_DIGITS[_spellings(char).index(at)] for char, at in pairs)
                return f"{_MARK}{name}:{choices}{_MARK}"
        # A mark that a page supplied becomes an empty reference, so it cannot call up a secret.
        return _MARK * 2

    def _spelt(self, reference: re.Match[str]) -> str:
        name, _, choices = reference[1].rpartition(":")
        if not name:
            return _MARK
        if name not in self._values:
            return "***"
        # The variable may have been given a new value since.
        forms = map(_spellings, self._values[name])
        picks = (
            int(choice, len(_DIGITS)) for choice in choices.ljust(len(self._values[name]), "0")
        )
        return "".join(
            form[min(pick, len(form) - 1)] for form, pick in zip(forms, picks, strict=False)
        )

    @cached_property
    def _any(self) -> re.Pattern[str]:
        return re.compile("|".join([*map(_pattern, self._values.values()), _MARK]))

    @cached_property
    def _maskable(self) -> re.Pattern[str]:
        values = (value for value in self._values.values() if len(value) >= SHORTEST_MASKED)
        return re.compile("|".join(map(pattern_for, values)) or "(?!)")


def _map_texts(data: Any, change: Callable[[str], str]) -> Any:
    """Change every text but the keys of mappings."""
    if isinstance(data, str):
        return change(data)
    if isinstance(data, bytes):
        return change(data.decode(errors="surrogateescape")).encode(errors="surrogateescape")
    if type(data) is dict:
        return {key: _map_texts(value, change) for key, value in data.items()}
    if type(data) in (list, tuple):
        return type(data)(_map_texts(value, change) for value in data)
    return data
