"""Values from the environment, kept out of logs and off the disk."""

import json
import re
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

# Masking anything shorter would garble a log, and hide nothing.
_SHORTEST_MASKED = 3
_SHORTEST_UNIQUE = 8
_MARK = "\0"


def _spellings(char: str) -> list[str]:
    """How a character may stand in a URL, a form, a JSON body or a traceback. Longest first."""
    if char.isascii() and char.isalnum():
        return [char]
    encoded = [char.encode(errors="replace"), char.encode("cp1252", errors="xmlcharrefreplace")]
    forms = ["".join(form % byte for byte in at) for at in encoded for form in ("%%%02X", "%%%02x")]
    forms += [json.dumps(char)[1:-1], repr(char)[1:-1], repr(encoded[0])[2:-1], f"\\{char}", char]
    return sorted(dict.fromkeys(forms + ["+"] * (char == " ")), key=len, reverse=True)


def _pattern(value: str) -> str:
    """Matches every spelling of a value, with a group for each character."""
    return "".join(f"({'|'.join(map(re.escape, _spellings(char)))})" for char in value)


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
                choices = "".join(f"{_spellings(char).index(at):x}" for char, at in pairs)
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
        picks = (int(choice, 16) for choice in choices.ljust(len(self._values[name]), "0"))
        return "".join(
            form[min(pick, len(form) - 1)] for form, pick in zip(forms, picks, strict=False)
        )

    @cached_property
    def _any(self) -> re.Pattern[str]:
        return re.compile("|".join([*map(_pattern, self._values.values()), _MARK]))

    @cached_property
    def _maskable(self) -> re.Pattern[str]:
        values = (value for value in self._values.values() if len(value) >= _SHORTEST_MASKED)
        return re.compile("|".join(map(_on_its_own, values)) or "(?!)")


def _on_its_own(value: str) -> str:
    """A user name such as `ada` also stands inside words, where it is no secret."""
    if len(value) >= _SHORTEST_UNIQUE:
        return _pattern(value)
    return rf"(?:(?<![A-Za-z])|(?<=%[0-9A-Fa-f][A-Fa-f])){_pattern(value)}(?![A-Za-z])"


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
